"""Find the sounds that are copies of one recording, and give them one source and one label."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from timbrel import audio
from timbrel.datasets.corrections import EXCLUDED
from timbrel.datasets.fingerprints import OPENING_S, compute_similarity, trim_to_onset
from timbrel.datasets.links import get_file_digests, link_sources, merge_names, unify_spellings
from timbrel.digests import JsonCache
from timbrel.sources import compute_code_digest
from timbrel.store import Examples

MIN_SIMILARITY = 0.975  # of the waveforms of two copies
_MIN_COSINE = 0.95  # between the fingerprints of two sounds whose waveforms are compared
_ORDERING_COUNT, _HASH_BITS, _NEIGHBOR_COUNT = 24, 32, 3
_MAX_MISSES = 4  # two sounds that each failed so many comparisons are not compared
_IDENTICAL_SIMILARITY = 0.99  # a rejection needs a closer match than a shared source does


type Match = tuple[str, str, float]  # two keys and their similarity


def list_openings(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each usable sound of the index ``rows`` once, cut to its first `OPENING_S`."""
    rows = rows[rows["reason"] == ""].drop_duplicates("key").sort_values("key")
    return rows.assign(end_s=np.fmin(rows["end_s"], rows["start_s"] + OPENING_S))


def list_file_openings(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `list_openings` of the whole files of ``rows``, keyed by their content digests."""
    return list_openings(rows.assign(key=get_file_digests(rows), start_s=0.0, end_s=np.nan))


def find_matches(fingerprints: Examples, cache: JsonCache | None = None) -> list[Match]:
    """Return enough matches to link all the copies of each recording.

    Parameters
    ----------
    fingerprints
        The rows of `list_openings`, with the values of `compute_fingerprint`.
    cache
        Receives the similarity of each compared pair, and is consulted first. It is not saved.
    """
    cache, version = cache or JsonCache(), compute_code_digest("datasets.fingerprints")[:8]
    sounds = list(fingerprints.rows[["key", "file", "start_s", "end_s"]].itertuples(index=False))

    @lru_cache(maxsize=64)
    def read_waveform(sound_index: int) -> np.ndarray:
        _, file, start_s, end_s = sounds[sound_index]
        return trim_to_onset(*audio.read(file, start_s=start_s, end_s=end_s))

    def compare_sounds(first: int, second: int) -> float:
        cache_key = f"{version} {sounds[first].key} {sounds[second].key}"
        return cache.get_or_compute(
            cache_key, lambda: compute_similarity(read_waveform(first), read_waveform(second))
        )

    matches, linked, misses = [], DisjointSet(range(len(sounds))), Counter[int]()
    for first, second in find_candidate_pairs(fingerprints.values.to_numpy()):
        if min(misses[first], misses[second]) >= _MAX_MISSES or linked.connected(first, second):
            continue
        if (score := compare_sounds(first, second)) >= MIN_SIMILARITY:
            linked.merge(first, second)
            matches.append((sounds[first].key, sounds[second].key, score))
        else:
            misses.update((first, second))
    return matches


def find_candidate_pairs(fingerprints: np.ndarray) -> list[list[int]]:
    """Return the index pairs of similar ``fingerprints``, in descending order of cosine.

    ``fingerprints`` has shape ``(sound_count, FINGERPRINT_SIZE)`` and rows of unit length. They are
    sorted by a random-hyperplane hash, and each is compared only with its next neighbours. Several
    such orderings make a close pair adjacent with high probability, in ``O(n log n)`` time.
    """
    rng = np.random.default_rng(0)
    pairs = [np.zeros((0, 2), int)]
    for _ in range(_ORDERING_COUNT):
        planes = rng.standard_normal((fingerprints.shape[1], _HASH_BITS), np.float32)
        order = np.argsort(np.packbits(fingerprints @ planes > 0).view(">u4"), kind="stable")
        ordered = fingerprints[order]
        for step in range(1, _NEIGHBOR_COUNT + 1):
            is_close = np.einsum("ij,ij->i", ordered[:-step], ordered[step:]) >= _MIN_COSINE
            pairs.append(np.column_stack([order[:-step][is_close], order[step:][is_close]]))
    unique = np.unique(np.sort(np.concatenate(pairs)), axis=0)
    cosines = np.einsum("ij,ij->i", fingerprints[unique[:, 0]], fingerprints[unique[:, 1]])
    return unique[np.argsort(-cosines, kind="stable")].tolist()


def review_rows(
    rows: pd.DataFrame, matches: Sequence[Match] = (), file_matches: Sequence[Match] = ()
) -> pd.DataFrame:
    """Merge linked sources, and reject identical sounds whose labels disagree.

    Parameters
    ----------
    rows : pandas.DataFrame
        The index rows of one or more databases.
    matches : sequence of Match
        Pairs of keys of sounds that are one recording. Rows with equal keys need no match.
    file_matches : sequence of Match
        Pairs of content digests of whole files that are one recording.

    Returns
    -------
    pandas.DataFrame
        ``rows`` with the ``source`` of `link_sources`, one spelling of each ``collection``, an
        updated ``reason``, and two new columns: ``recording``, a name that only copies have, and
        ``similarity``, the best to another copy.
    """
    keys = rows["key"].where(rows["key"] != "")
    recordings = merge_names(keys, [match[:2] for match in matches])
    is_copy = recordings.notna() & recordings.duplicated(keep=False)
    scores = {key: score for *pair, score in sorted(matches, key=lambda m: m[2]) for key in pair}
    similarity = keys.map(scores).astype(float).mask(keys.duplicated(keep=False), 1.0)
    identical = merge_names(keys, [m[:2] for m in matches if m[2] >= _IDENTICAL_SIMILARITY])
    conflicts = _find_label_conflicts(rows[is_copy], identical)
    names = (rows["database"] + ":" + rows["path"])[is_copy].groupby(recordings).transform("min")
    return rows.assign(
        source=link_sources(rows, recordings, [match[:2] for match in file_matches]),
        collection=unify_spellings(rows["collection"]),
        reason=rows["reason"].mask(rows["reason"] == "", conflicts).fillna(""),
        recording=names.reindex(rows.index, fill_value=""),
        similarity=similarity.where(is_copy, 0.0),
    )


def _find_label_conflicts(copies: pd.DataFrame, groups: pd.Series) -> pd.Series:
    """Return a reason for each of ``copies`` whose group has a row with another label."""
    labelled = copies[(copies["instrument"] != "") & (copies["reason"] != EXCLUDED)]
    conflicting = labelled[labelled.groupby(groups)["instrument"].transform("nunique") > 1]
    reasons = {}
    for _, group in conflicting.groupby(groups):
        labels = list(group.drop_duplicates("instrument").itertuples())
        for row_index, instrument in group["instrument"].items():
            other = next(row for row in labels if row.instrument != instrument)
            reasons[row_index] = (
                f"identical to {other.database}:{other.path}, which has a different label, "
                f"{other.instrument}"
            )
    return pd.Series(reasons, dtype=str)
