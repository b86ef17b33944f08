"""The tables of mixes of solos."""

import pandas as pd

from timbrel.evaluate.scores import count_confusions
from timbrel.store import Examples
from timbrel.studies.mixes.grading import (
    average_seeds,
    expand_min_durations,
    grade_groups,
    grade_instruments,
    stack_prediction_rows,
)
from timbrel.studies.unknown_players import flag_unknown_players


@flag_unknown_players
def build_mixes_tables(
    predictions: list[Examples],
    mix_trained_predictions: list[Examples],
    parts: Examples,
    min_durations_s: list[float],
) -> dict[str, pd.DataFrame]:
    """Grade each method's ``predictions``.

    ``mixes_mean`` and ``mixes_conditions`` add ``mix_trained_predictions``, those of Livshin's
    methods when other players' mixes are in the training set too.
    """
    notes = _stack_drawn_mixes(predictions)
    headline = grade_groups(notes, parts.rows, ["method", "lineup", "seed", "voices"])
    all_notes = pd.concat([notes, _stack_drawn_mixes(mix_trained_predictions)])
    keys = ["lineup", "method", "trained_on"]
    conditions = grade_groups(
        expand_min_durations(all_notes, min_durations_s),
        parts.rows,
        [*keys, "min_note_s", "seed", "voices"],
    )
    confusions = count_confusions(notes[notes["truth"] != ""], ["lineup", "method"])
    return {
        "mixes": _summarize_line_up(headline, "all"),
        "mixes_paper_instruments": _summarize_line_up(headline, "papers"),
        "mixes_mean": average_seeds(
            _select_lowest_minimum(conditions).drop(columns="voices"), keys
        ),
        "mixes_conditions": average_seeds(conditions, [*keys, "min_note_s", "voices"]),
        "mixes_per_instrument": grade_instruments(notes, parts.rows, ["lineup", "method"]),
        "mixes_confusions": confusions.assign(rendered=headline["rendered"].any()),
    }


@flag_unknown_players
def build_mixes_miqr_tables(
    predictions: list[Examples], parts: Examples, min_durations_s: list[float], removed_pct: float
) -> dict[str, pd.DataFrame]:
    """Grade each mix without the ``removed_pct`` of its notes that are most outlying."""
    keys = ["lineup", "method", "min_note_s", "voices"]
    notes = expand_min_durations(_stack_drawn_mixes(predictions), min_durations_s)
    notes = notes.reset_index(drop=True)
    outlier_counts = notes.groupby(["method", "min_note_s", "mix"])["outlying"]
    removed_counts = (outlier_counts.transform("size") * removed_pct / 100).round()
    is_removed = outlier_counts.rank(method="first", ascending=False) <= removed_counts
    masked_notes = notes.assign(predicted=notes["predicted"].mask(is_removed, ""))
    table, before, removed_as_wrong = (
        grade_groups(rows, parts.rows, [*keys, "seed"]).set_index([*keys, "seed"])
        for rows in (notes[~is_removed], notes, masked_notes)
    )
    table.insert(1, "instrument_before_pct", before["instrument_pct"])
    table.insert(2, "instrument_dropped_as_wrong_pct", removed_as_wrong["instrument_pct"])
    table.insert(3, "removed_pct", 100 * (1 - table["notes"] / before["notes"]))
    table = table.reset_index()
    return {
        "mixes_miqr": _summarize_line_up(_select_lowest_minimum(table), "all"),
        "mixes_miqr_conditions": average_seeds(table, keys),
    }


def _stack_drawn_mixes(predictions: list[Examples]) -> pd.DataFrame:
    return stack_prediction_rows(predictions).query("lineup != 'pieces'")


def _select_lowest_minimum(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["min_note_s"] == table["min_note_s"].min()].drop(columns="min_note_s")


def _summarize_line_up(table: pd.DataFrame, lineup: str) -> pd.DataFrame:
    return average_seeds(table[table["lineup"] == lineup], ["method", "voices"])
