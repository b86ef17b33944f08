"""Gather the windows of every solo database, and assign them to solos and groups."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.players import assign_folds
from timbrel.features.gather import apply_review, gather_examples
from timbrel.store import Examples
from timbrel.studies.unknown_players import flag_unknown_players

CUTS = ("windows", "sized", "sparse", "notes", "low_passed")


@flag_unknown_players
def gather_solos(
    shards: list[Examples],
    review: Examples,
    instruments: Sequence[Mapping[str, Any]],
    group_count: int,
    seed: int,
) -> dict[str, Any]:
    """Return the examples of each of `CUTS`, and the table ``solos``.

    ``group_count`` and ``seed`` are passed to `label_solo_windows`.
    """
    examples = label_solo_windows(gather_examples(shards, review, instruments), group_count, seed)
    by_cut = {name: examples.take(examples.rows["cut"] == name) for name in CUTS}
    return by_cut | {"solos": _build_inventory_table(by_cut["windows"].rows)}


def label_solo_windows(examples: Examples, group_count: int = 5, seed: int = 0) -> Examples:
    """Add ``solo`` and ``group`` to the rows of gathered solos.

    The extractor's ``from_s`` and ``to_s`` become ``start_s`` and ``end_s`` in the file. The groups
    are the databases if two share an instrument, and else ``group_count`` folds of sources.
    """
    requirements.require_solos(examples.rows)
    rows = examples.rows.assign(solo=lambda rows: rows["database"] + "/" + rows["path"])
    is_excerpt = rows.groupby("solo")["key"].transform("nunique") > 1
    excerpt_start_s = rows.groupby(["solo", "key"])["start_s"].transform("min")
    rows.loc[is_excerpt, "solo"] += (
        excerpt_start_s[is_excerpt].map(" from {:g} s".format).astype(str)
    )
    if "from_s" in rows:
        rows["end_s"] = rows["start_s"] + rows.pop("to_s")
        rows["start_s"] += rows.pop("from_s")
    has_shared_instrument = rows.groupby("instrument")["database"].nunique().max() > 1
    rows["group"] = (
        rows["database"]
        if has_shared_instrument
        else rows["source"].map(assign_folds(rows, group_count, seed))
    )
    return Examples(rows, examples.values)


def _build_inventory_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Count each instrument's data. Coverage is the share of windows that are not pauses."""
    rows = rows.assign(hops=rows.groupby("solo")["window"].diff().fillna(rows["window"] + 1))
    table = rows.groupby("instrument").agg(
        solos=("solo", "nunique"),
        sources=("source", "nunique"),
        groups=("group", "nunique"),
        windows=("solo", "size"),
        coverage_pct=("hops", lambda hops: 100 / hops.mean()),
        rendered=("rendered", "any"),
    )
    return table.reset_index()


def gather_robust_windows(
    shards: list[Examples],
    review: Examples,
    notes: Examples,
    instruments: Sequence[Mapping[str, Any]],
    group_count: int,
    seed: int,
    note_review: Examples,
) -> Examples:
    """Return the solos' windows, then the notes of the instruments that the solos hold.

    ``note_review`` is the result of `features.review.link_notes`.
    """
    windows = label_solo_windows(gather_examples(shards, review, instruments), group_count, seed)
    if not len(notes):
        return windows
    notes = apply_review(notes, note_review)
    notes = notes.take(notes.rows["instrument"].isin(windows.rows["instrument"].unique()))
    return Examples.concat([windows, notes.assign(solo="", group="", window=0)])
