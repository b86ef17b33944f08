"""Protocols: ways to split rows into training and test rows.

No split has a source on both sides, and an augmentation is never a test row. Splits depend
on the names of sources, not on the order of rows.

Each function takes the ``rows`` of `Examples`, with ``database``, ``instrument`` and ``source``,
and gives `Split`s that index them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from timbrel.datasets.sharing import find_related_rows
from timbrel.evaluate.requirements import require_shared_instrument


class Split(NamedTuple):
    """A name, and the indexes of the training rows and of the test rows."""

    name: str
    train: np.ndarray
    test: np.ndarray


def is_original(rows: pd.DataFrame) -> np.ndarray:
    """Mark the rows that are not augmentations."""
    return ~rows["augmented"].to_numpy(bool) if "augmented" in rows else np.ones(len(rows), bool)


def hold_out_sources(
    rows: pd.DataFrame, name: str, test: pd.Series, among: pd.Series | bool = True
) -> Split:
    """Test on the marked rows; train on those of ``among`` that share no source with them."""
    train = among & ~find_related_rows(rows, test)
    return Split(name, np.flatnonzero(train), np.flatnonzero(test & is_original(rows)))


def hold_out_collections(rows: pd.DataFrame, name: str, test: pd.Series) -> Split:
    """Test on the mask ``test``; train on rows that share no source or collection with it."""
    return hold_out_sources(rows, name, test, ~find_related_rows(rows, test, by_collection=True))


def split_minus1(rows: pd.DataFrame, by: str = "database") -> Iterator[Split]:
    """Test each value of ``by`` on the others, pooled. Databases share no collection either."""
    require_shared_instrument(rows, by)
    build_split = hold_out_collections if by == "database" else hold_out_sources
    for group in rows[by].unique():
        yield build_split(rows, group, rows[by] == group)


def split_mutual(rows: pd.DataFrame, by: str = "database") -> Iterator[Split]:
    """Train on each value of ``by``, which names the split, and test on the unrelated rows."""
    require_shared_instrument(rows, by)
    for group in rows[by].unique():
        train = rows[by] == group
        test = ~find_related_rows(rows, train, by_collection=by == "database") & is_original(rows)
        yield Split(group, np.flatnonzero(train), np.flatnonzero(test))


def split_self_classification(
    rows: pd.DataFrame, rounds: int, seed: int, *, merged: bool = False
) -> Iterator[Split]:
    """Train on two thirds of each instrument's sources in each database, and test on the rest.

    Each database classifies itself, unless ``merged`` pools them. Splits are named by round.
    """
    databases = rows["database"]
    if merged:  # a source that is in several databases is drawn in only one
        databases = databases.groupby(rows["source"]).transform("min")
    in_database = [databases == database for database in databases.unique()]
    tested = [list(_draw_test_sources(rows[mask], rounds, seed)) for mask in in_database]
    for round_number, sources in enumerate(zip(*tested, strict=True), start=1):
        if merged:
            yield hold_out_sources(
                rows, str(round_number), rows["source"].isin(np.concatenate(sources))
            )
        else:
            for mask, test_sources in zip(in_database, sources, strict=True):
                yield hold_out_sources(
                    rows, str(round_number), mask & rows["source"].isin(test_sources), mask
                )


def split_leave_one_out(rows: pd.DataFrame, max_sources: int | None, seed: int) -> Iterator[Split]:
    """Test each source on the rest of its database, or only ``max_sources`` drawn from each."""
    for database in rows["database"].unique():
        in_database = rows["database"] == database
        sources = np.random.default_rng(seed).permutation(
            sorted(rows["source"][in_database].unique())
        )
        for source in sources[:max_sources]:
            yield hold_out_sources(
                rows, database, in_database & (rows["source"] == source), in_database
            )


def split_grouped_folds(rows: pd.DataFrame, folds: int, seed: int) -> Iterator[Split]:
    """Assign each instrument's sources to ``folds`` folds round-robin, and test each in turn."""
    sources = rows.groupby("source")["instrument"].min().sample(frac=1, random_state=seed)
    ordered_sources = sources.sort_values(kind="stable").index
    for fold in range(min(folds, len(ordered_sources))):
        yield hold_out_sources(
            rows, str(fold + 1), rows["source"].isin(ordered_sources[fold::folds])
        )


def _draw_test_sources(rows: pd.DataFrame, rounds: int, seed: int) -> Iterator[np.ndarray]:
    """Yield a third of each instrument's sources for each of ``rounds``.

    A source of several instruments, such as a player, counts towards the third of each.
    """
    rng = np.random.default_rng(seed)
    classes = [sorted(sources.unique()) for _, sources in rows.groupby("instrument")["source"]]
    for _ in range(rounds):
        drawn: set[object] = set()
        for sources in classes:
            undrawn = [source for source in rng.permutation(sources) if source not in drawn]
            missing_count = round(len(sources) / 3) - (len(sources) - len(undrawn))
            drawn.update(undrawn[: max(missing_count, 0)])
        yield np.array(list(drawn), object)
