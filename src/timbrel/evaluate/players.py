"""Protocols for solos, which keep notes apart from the solos of the same players.

Rows are windows, whose ``solo`` names their recording, and perhaps single notes, whose ``solo``
is empty. Notes and solos are by the same players if their ``collection`` is the same.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from timbrel.datasets.sharing import check_shared_sources
from timbrel.evaluate.protocols import Split, hold_out_sources, is_original, split_grouped_folds
from timbrel.taxonomy import fold_name

_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples fill 0..1 evenly, however few are taken


def is_solo(rows: pd.DataFrame) -> pd.Series:
    """Mark the rows that are part of a solo."""
    return rows["solo"].notna() & (rows["solo"] != "")


def find_same_player_rows(
    rows: pd.DataFrame, test_rows: pd.DataFrame, parts: pd.DataFrame | None = None
) -> np.ndarray:
    """Mark the ``rows`` that may not train a model which is tested on ``test_rows``.

    These are the rows of a tested source, and those of the other kind (notes or solos) in a tested
    collection. A source belongs to every collection in which it has a row.

    Parameters
    ----------
    rows, test_rows
        Rows with ``source``. Notes and solos are told apart by ``from_notes`` if there is such a
        column, and otherwise by ``solo`` and ``glued``; they then need a ``collection``.
    parts
        The ``mix``, ``source`` and ``collection`` of each part of each mix, if ``test_rows`` are
        notes of mixes. Every part of their ``mix`` then counts as tested, and one of ``rows`` is
        also marked if a tested source plays in its ``mix``.

    Returns
    -------
    numpy.ndarray of bool, shape (len(rows),)
    """
    if parts is not None:
        test_parts = parts[parts["mix"].isin(test_rows["mix"].unique())].assign(from_notes=False)
        shared_mixes = parts["mix"][parts["source"].isin(test_parts["source"])]
        return find_same_player_rows(rows, test_parts) | rows["mix"].isin(shared_mixes).to_numpy()
    is_tested_source = rows["source"].isin(test_rows["source"].unique())
    from_notes, test_from_notes = _is_from_notes(rows), _is_from_notes(test_rows)
    if len({*from_notes.unique(), *test_from_notes.unique()}) < 2:
        return is_tested_source.to_numpy()
    is_excluded = is_tested_source
    for kind in (False, True):
        tested_collections = {
            *map(fold_name, test_rows["collection"][test_from_notes == kind].unique()),
            *map(fold_name, rows["collection"][is_tested_source & (from_notes == kind)].unique()),
        }
        names = [
            name for name in rows["collection"].unique() if fold_name(name) in tested_collections
        ]
        is_excluded = is_excluded | (rows["collection"].isin(names) & (from_notes != kind))
    return rows["source"].isin(rows["source"][is_excluded].unique()).to_numpy()


def exclude_shared_players(rows: pd.DataFrame, splits: Iterable[Split]) -> Iterator[Split]:
    """Remove from the training rows of ``splits`` what `find_same_player_rows` marks.

    A split whose test sources exclude different rows becomes several splits of the same name, so
    that each source is tested without its own collections only.
    """
    kinds = pd.Series(zip(rows["collection"], _is_from_notes(rows), strict=True), rows.index)
    # Sources with the same collections and kinds exclude the same rows.
    memberships = kinds.groupby(rows["source"]).agg(frozenset)
    membership_codes = pd.factorize(rows["source"].map(memberships))[0]
    for name, train, test in splits:
        codes_by_exclusion = defaultdict(list)
        for code in np.unique(membership_codes[test]):
            test_rows = rows.iloc[test[membership_codes[test] == code]]
            codes_by_exclusion[find_same_player_rows(rows, test_rows)[train].tobytes()].append(code)
        for exclusion, codes in sorted(codes_by_exclusion.items()):
            is_excluded = np.frombuffer(exclusion, bool)
            yield Split(name, train[~is_excluded], test[np.isin(membership_codes[test], codes)])


def split_by_source(rows: pd.DataFrame, folds: int | None = None, seed: int = 0) -> Iterator[Split]:
    """Yield the splits of Minus-1 Solo: each source, or each of ``folds`` folds of sources."""
    groups = (
        rows["source"] if folds is None else rows["source"].map(assign_folds(rows, folds, seed))
    )
    return split_by_group(rows, groups)


def split_by_group(rows: pd.DataFrame, groups: pd.Series | None = None) -> Iterator[Split]:
    """Yield the splits of Minus-1 DB: each of ``groups``, by default the column ``group``."""
    if groups is None:
        check_shared_sources(rows[~_is_from_notes(rows)], "group")
    tested = (rows["group"] if groups is None else groups).where(is_solo(rows))
    names = sorted(tested.dropna().unique())
    return exclude_shared_players(
        rows, (hold_out_sources(rows, name, tested == name) for name in names)
    )


def assign_folds(rows: pd.DataFrame, fold_count: int, seed: int) -> dict[str, str]:
    """Return the name of a fold of `split_grouped_folds` for each source of solos."""
    solos = rows[is_solo(rows) & is_original(rows)]
    return {
        source: split.name
        for split in split_grouped_folds(solos, fold_count, seed)
        for source in solos["source"].iloc[split.test].unique()
    }


def subsample_training_rows(
    rows: pd.DataFrame, splits: Iterable[Split], max_rows: int
) -> Iterator[Split]:
    """Train on at most ``max_rows`` rows of each instrument, shared evenly among its sources.

    Overlapping windows repeat each other, and an instrument with more of them would win votes
    among neighbours by numbers alone. A source's share is spread over all its rows.
    """
    sources = pd.factorize(rows["source"], sort=True)[0]
    instruments = pd.factorize(rows["instrument"])[0]
    row_keys = _enumerate_within_groups(sources) * _GOLDEN_RATIO % 1
    ranks_in_source = pd.Series(row_keys).groupby(sources).rank().to_numpy()
    for name, train, test in splits:
        ordered = train[np.lexsort((sources[train], ranks_in_source[train]))]
        yield Split(
            name, np.sort(ordered[_enumerate_within_groups(instruments[ordered]) < max_rows]), test
        )


def subsample_rows(rows: pd.DataFrame, max_rows: int) -> np.ndarray:
    """Return the positions of the rows that `subsample_training_rows` would keep."""
    return next(
        subsample_training_rows(rows, [Split("", np.arange(len(rows)), np.arange(0))], max_rows)
    ).train


def select_multiclass_splits(rows: pd.DataFrame, splits: Iterable[Split]) -> list[Split]:
    """Return the ``splits`` whose training rows hold at least two instruments."""
    return [split for split in splits if rows["instrument"].iloc[split.train].nunique() > 1]


def _enumerate_within_groups(groups: np.ndarray) -> np.ndarray:
    return pd.Series(groups).groupby(groups).cumcount().to_numpy()


def _is_from_notes(rows: pd.DataFrame) -> pd.Series:
    if "from_notes" in rows:
        return rows["from_notes"].astype(bool)
    if "solo" not in rows:
        return pd.Series(True, rows.index)
    return ~is_solo(rows) | rows.get("glued", False)
