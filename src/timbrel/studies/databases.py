"""Index the databases of the config, and account for every sound in them."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from timbrel.datasets.index import build_index
from timbrel.features.gather import SOUND_COLUMNS
from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy

_log = logging.getLogger(__name__)


def index_database(
    kind: str,
    database: str,
    options: Mapping[str, Any],
    instruments: Sequence[Mapping[str, Any]],
    cache: str,
) -> Examples:
    """Return a row for each sound; ``options`` are those of `build_index`."""
    taxonomy = Taxonomy(instruments)
    return Examples.from_rows(
        build_index(name=database, kind=kind, taxonomy=taxonomy, cache=Path(cache), **options)
    )


def build_inventory_tables(
    notes: Examples, indexes: list[Examples], reviews: list[Examples], rejections: list[Examples]
) -> dict[str, pd.DataFrame]:
    """Return the tables ``databases``, ``rejected`` and ``duplicates``.

    Parameters
    ----------
    notes
        The usable notes.
    indexes, reviews
        The index rows of every database, before and after the review.
    rejections
        The index rows of the notes that their extractor rejected.
    """
    rows = Examples.concat([*rejections, *reviews]).rows
    rejected = rows[rows["reason"] != ""].drop_duplicates([*SOUND_COLUMNS, "start_s"])
    rejected = rejected.sort_values(["database", "path", "start_s"])
    _log.info("Rejected %d sounds; rejected.csv gives the reasons", len(rejected))
    return {
        "databases": _count_notes(notes.rows),
        "rejected": rejected[["database", "path", "reason", "start_s"]],
        "duplicates": _list_duplicates(
            Examples.concat(reviews).rows, Examples.concat([*rejections, *indexes]).rows
        ),
    }


def _list_duplicates(reviewed_rows: pd.DataFrame, unreviewed_rows: pd.DataFrame) -> pd.DataFrame:
    """List the copies of each recording, except labelled files that are unusable in themselves."""
    is_unusable = (unreviewed_rows["reason"] != "") & (unreviewed_rows["instrument"] != "")
    is_listed = ~reviewed_rows["key"].isin(unreviewed_rows["key"][is_unusable])
    copies = reviewed_rows[is_listed & (reviewed_rows["recording"] != "")]
    if len(copies):
        _log.info("%d sounds are copies of others; duplicates.csv lists them", len(copies))
    copies = copies.sort_values(["recording", "database", "path", "start_s"])
    columns = ["recording", "database", "path", "start_s", "instrument", "source"]
    return copies[columns].assign(similarity=copies["similarity"].round(3))


def _count_notes(rows: pd.DataFrame) -> pd.DataFrame:
    if rows.empty:
        return pd.DataFrame(columns=["database", "instrument", "notes"])
    counts = rows.groupby(["database", "instrument"]).agg(
        notes=("path", "size"),
        recordings=("source", "nunique"),
        lowest_midi=("pitch", "min"),
        highest_midi=("pitch", "max"),
        rendered=("rendered", "any"),
    )
    return counts.reset_index()
