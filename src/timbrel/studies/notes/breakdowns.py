"""Accuracy across databases, broken down by dynamic and by vibrato."""

import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.scores import summarize_scores
from timbrel.store import Examples

_DYNAMIC_RANKS = {"ppp": 0, "pp": 1, "p": 2, "mp": 3, "mf": 4, "f": 5, "ff": 6, "fff": 7}


def build_dynamic_tables(
    notes: Examples, minus1: list[Examples], mutual: Examples
) -> dict[str, pd.DataFrame]:
    """Score the predictions ``minus1`` and ``mutual`` for each dynamic, softest first."""
    requirements.require_dynamics(notes.rows)
    return _build_breakdown_tables("dynamic", minus1, mutual)


def build_vibrato_tables(
    notes: Examples, minus1: list[Examples], mutual: Examples
) -> dict[str, pd.DataFrame]:
    """Score the predictions ``minus1`` and ``mutual`` for notes with and without vibrato."""
    requirements.require_vibrato(notes.rows)
    return _build_breakdown_tables("vibrato", minus1, mutual)


def _build_breakdown_tables(
    column: str, minus1: list[Examples], mutual: Examples
) -> dict[str, pd.DataFrame]:
    def summarize_labelled_rows(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        labelled_rows = rows[rows[column] != ""].sort_values(
            ["taxonomy", column, "database"], key=_get_sort_key, kind="stable"
        )
        return summarize_scores(labelled_rows, keys)

    keys = ["taxonomy", "database", "classifier", column]
    minus1_rows = pd.concat([part.rows for part in minus1], ignore_index=True)
    mutual_rows = mutual.rows.rename(columns={"split": "trained_on"})
    return {
        f"minus1_by_{column}": summarize_labelled_rows(minus1_rows, keys),
        f"minus1_by_{column}_mutual": summarize_labelled_rows(mutual_rows, [*keys, "trained_on"]),
    }


def _get_sort_key(column: pd.Series) -> pd.Series:
    return column.map(_DYNAMIC_RANKS) if column.name == "dynamic" else column
