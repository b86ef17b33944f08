"""Bring the indexes of a kind together, correct them, and find the duplicates among them."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from timbrel.datasets.corrections import apply_corrections, read_corrections
from timbrel.datasets.duplicates import (
    Match,
    find_matches,
    list_file_openings,
    list_openings,
    review_rows,
)
from timbrel.datasets.index import COLUMNS
from timbrel.datasets.links import normalize_names
from timbrel.datasets.sharing import log_shared_sources
from timbrel.digests import JsonCache
from timbrel.features.cache import extract_features
from timbrel.features.extractor import Extractor
from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy

_log = logging.getLogger(__name__)


def review_notes(
    indexes: list[Examples],
    corrections_file: Path,
    instruments: Sequence[Mapping[str, Any]],
    cache: Path,
) -> dict[str, Any]:
    """Return every note's row as the study takes it, and the corrections in force."""
    corrections = read_corrections(corrections_file, Taxonomy(instruments))
    rows, table = apply_corrections(_concat_index_rows(indexes), corrections)
    notes = review_index_rows(rows, cache)
    log_shared_sources(notes.rows[notes.rows["reason"] == ""], by_collection=True)
    return {"notes": notes, "corrections": table}


def review_performances(
    solos: list[Examples], ensembles: list[Examples], cache: Path
) -> dict[str, Examples]:
    """Review solos and ensembles as one, because a part may also be among the solos."""
    rows = review_index_rows(_concat_index_rows([*solos, *ensembles]), cache)
    is_solo = rows.rows.index < sum(map(len, solos))
    log_shared_sources(rows.rows[is_solo & (rows.rows["reason"] == "")])
    return {"solos": rows.take(is_solo), "ensembles": rows.take(~is_solo)}


def link_notes(notes: Examples, performances: list[Examples], cache: Path) -> Examples:
    """Return the reviewed ``notes`` as the experiments on solos and mixes may train on them.

    A note that shares a source, a player or a recording with some of the reviewed
    ``performances`` takes their source, so that no split separates them. A note that is linked
    to several of their sources cannot take them all, and gets a ``reason``.
    """
    note_rows, performance_rows = notes.rows, _concat_index_rows(performances)
    if note_rows.empty or performance_rows.empty:
        return notes
    # The notes of the database `ann` are by the player of the solos in `flute/ann/`.
    collections = note_rows["collection"]
    names_player = normalize_names(collections).isin(normalize_names(performance_rows["player"]))
    players = note_rows["player"].mask(names_player & (note_rows["player"] == ""), collections)
    rows = pd.concat([note_rows.assign(player=players), performance_rows], ignore_index=True)
    components = review_index_rows(rows, cache).rows["source"]
    note_components = components.iloc[: len(notes)]
    linked = rows["source"].iloc[len(notes) :].groupby(components.iloc[len(notes) :])
    source_counts = note_components.map(linked.nunique())
    if linked_count := source_counts.count():
        _log.warning(
            "%d notes share a source or a recording with solos or ensemble parts, and are "
            "removed from training when those are tested; %d of them share several, and are "
            "removed from all training for solos and mixes",
            linked_count,
            (source_counts > 1).sum(),
        )
    return notes.assign(
        source=note_rows["source"].mask(source_counts == 1, note_components.map(linked.first())),
        reason=note_rows["reason"].mask(source_counts > 1, "linked to several sources of solos"),
    )


def _concat_index_rows(indexes: list[Examples]) -> pd.DataFrame:
    return (
        Examples.concat(indexes).rows if indexes else pd.DataFrame(columns=COLUMNS).astype(COLUMNS)
    )


def review_index_rows(rows: pd.DataFrame, cache: Path) -> Examples:
    """Return index ``rows`` after `review_rows`, with the copies that fingerprints reveal.

    Fingerprints and similarities are cached in the directory ``cache``.
    """
    rows = rows.reset_index(drop=True)
    sounds = list_openings(rows)
    matches = _find_copies(sounds, cache, "(fingerprints)")
    # Copies of a file that are listed with different spans match only as whole files.
    has_spans = sounds["key"].str.contains("@").any()
    file_matches = _find_copies(list_file_openings(rows), cache, "(files)") if has_spans else []
    return Examples.from_rows(review_rows(rows, matches, file_matches))


def _find_copies(sounds: pd.DataFrame, cache: Path, subdirectory: str) -> list[Match]:
    """Return the matches among ``sounds``, with fingerprints cached in ``subdirectory``."""
    if len(sounds) < 2:
        return []
    extractor = Extractor("datasets.fingerprints:compute_fingerprint")
    fingerprints = extract_features(sounds, extractor, cache / subdirectory).examples
    similarities = JsonCache(cache / "similarities.json")
    matches = find_matches(fingerprints, similarities)
    similarities.save()
    return matches
