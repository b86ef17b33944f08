"""Infer the players of solos, and merge the sources that share a name, a player or a file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import takewhile

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from timbrel.datasets.labels import normalize_name, split_words
from timbrel.datasets.readers import SoundRecord
from timbrel.taxonomy import Taxonomy

_OVERLAP_TOLERANCE_S = 1e-4  # the precision of a span in a sound's key


def normalize_names(names: pd.Series) -> pd.Series:
    """Apply `normalize_name` to each of ``names``. An empty name becomes missing."""
    return names.map({name: normalize_name(name) or None for name in names.unique()})


def unify_spellings(names: pd.Series) -> pd.Series:
    """Replace the ``names`` that are equal after `normalize_name` with the first in sort order."""
    spellings: dict[str, str] = {}
    for name in sorted(names.unique()):
        spellings.setdefault(normalize_name(name), name)
    return names.map({name: spellings[normalize_name(name)] for name in names.unique()}).astype(str)


def get_file_digests(rows: pd.DataFrame) -> pd.Series:
    """Return the content digest of each index row's file: its ``key`` without the span."""
    return rows["key"].str.replace(r"@.*", "", regex=True).where(rows["key"] != "")


def merge_names(names: pd.Series, links: Iterable[tuple[str, str]]) -> pd.Series:
    """Replace each of ``names`` with the first, in sort order, that ``links`` connects it to."""
    links = list(links)
    components = DisjointSet(name for link in links for name in link)
    for link in links:
        components.merge(*link)
    renames = {
        name: first for names in components.subsets() for first in [min(names)] for name in names
    }
    return names.mask(names.isin(renames), names.map(renames))


def link_sources(
    rows: pd.DataFrame,
    recordings: pd.Series | None = None,
    file_copies: Iterable[tuple[str, str]] = (),
) -> pd.Series:
    """Return a source for each row, such that no two sources share a recording or a player.

    Two rows are linked, whatever their databases, if they have the same ``source``,
    ``source_name`` or ``player``, if they are overlapping spans of one file, or if they are spans
    of a file that has a row with a ``default_source``. Links are transitive.

    Parameters
    ----------
    rows : pandas.DataFrame
        Index rows, with unique labels.
    recordings : pandas.Series, optional
        A label for each row. Rows with equal labels are linked too.
    file_copies : iterable of (str, str)
        Pairs of content digests of files that hold the same audio.

    Returns
    -------
    pandas.Series
        The first ``source``, in sort order, of the rows that each row is linked to.
    """
    source_names = normalize_names(rows["source_name"])
    files = merge_names(get_file_digests(rows), file_copies)
    groupings = [
        source_names,
        # A lone source may name a player. Beside a player it names a recording, so that
        # recording 1 is not mistaken for player 1.
        normalize_names(rows["player"].mask(rows["player"] == "", rows["source_name"])),
        files.where(files.isin(files[rows["default_source"]].unique())),
        _label_overlaps(rows, files),
        *([] if recordings is None else [recordings]),
    ]
    links: set[tuple[str, str]] = set()
    for labels in groupings:
        sources = rows["source"][labels.notna() & labels.duplicated(keep=False)]
        first_sources = sources.groupby(labels[sources.index]).transform("first")
        links.update(zip(sources, first_sources, strict=True))
    return merge_names(rows["source"], links)


def _label_overlaps(rows: pd.DataFrame, files: pd.Series) -> pd.Series:
    """Return a label for each row that is constant along a chain of overlapping spans of a file."""
    spans = rows[["start_s", "end_s"]].fillna(np.inf).assign(file=files).dropna()
    spans = spans.sort_values(["file", "start_s"])
    latest_end_s = spans.groupby("file")["end_s"].cummax().groupby(spans["file"]).shift()
    overlaps_previous = spans["start_s"] < latest_end_s - _OVERLAP_TOLERANCE_S
    return (~overlaps_previous).cumsum().reindex(rows.index)


def infer_players(
    sounds: Sequence[SoundRecord], taxonomy: Taxonomy, *, has_index: bool
) -> list[str]:
    """Return the directory that names each solo's player, or "" if none does.

    The layouts are ``instrument/player/take.wav`` and ``player/instrument/take.wav``. Of several
    candidate directories, the player is the outermost that divides some instrument's solos, so
    that ``woodwinds/flute/ann/2020/take.wav`` is by ``ann``. A directory that encloses every
    instrument's directory is no player.

    Parameters
    ----------
    sounds : sequence of SoundRecord
        The labelled solos of one database that have neither a source nor a player.
    taxonomy : Taxonomy
        Recognises the directories that name instruments.
    has_index : bool
        Whether an index gave the labels. Its paths may follow any layout, so only those that
        have a directory for their instrument get a player.
    """
    find_instrument = cache(taxonomy.find_singular_or_plural)

    def is_instrument(name: str, sound: SoundRecord) -> bool:
        return find_instrument(name) in (
            sound.instrument,
            sound.instrument.removesuffix("_pizzicato"),
        )

    directories = [sound.path.split("/")[:-1] for sound in sounds]
    enclosing_levels = takewhile(
        lambda names: len(set(names)) == 1 and not is_instrument(names[0], sounds[0]),
        zip(*directories, strict=False),
    )
    enclosing_count = len(list(enclosing_levels))
    candidates = []
    for sound, names in zip(sounds, directories, strict=True):
        others = [name for name in names[enclosing_count:] if not is_instrument(name, sound)]
        has_instrument_directory = len(others) < len(names[enclosing_count:])
        candidates.append(others if has_instrument_directory or not has_index else [])

    for depth in range(max(map(len, candidates), default=0)):
        players = [names[min(depth, len(names) - 1)] if names else "" for names in candidates]
        players_by_instrument = defaultdict(set)
        for sound, player in zip(sounds, players, strict=True):
            players_by_instrument[sound.instrument].add(player)
        if any(len(names) > 1 for names in players_by_instrument.values()):
            return players
    # Each instrument has one directory: a player's, unless it is named like `Flute solos`.
    return [
        ""
        if not names or any(is_instrument(word, sound) for word in split_words(names[-1]))
        else names[-1]
        for sound, names in zip(sounds, candidates, strict=True)
    ]
