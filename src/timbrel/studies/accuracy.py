"""The accuracy tables of notes, scored from stored predictions."""

import pandas as pd

from timbrel.evaluate import scores
from timbrel.store import Examples

_KEYS = ["taxonomy", "database", "classifier"]
_POOLED_KEYS = ["taxonomy", "classifier"]


def build_minus1_tables(predictions: list[Examples]) -> dict[str, pd.DataFrame]:
    """Score each database after training on all the others, and average over databases."""
    rows = _concat_rows(predictions)
    table = scores.summarize_scores(rows, _KEYS)
    means = table.groupby(_POOLED_KEYS, sort=False).agg(
        databases=("accuracy_pct", "count"),
        accuracy_pct=("accuracy_pct", "mean"),
        class_mean_pct=("class_mean_pct", "mean"),
    )
    details = _build_detail_tables("minus1", rows, _KEYS)
    return {"minus1": table, "minus1_mean": means.reset_index()} | details


def build_seven_instruments_table(predictions: list[Examples]) -> pd.DataFrame:
    """Score Minus-1 restricted to Livshin's seven instruments, in training and in testing."""
    return scores.summarize_scores(_concat_rows(predictions), _KEYS)


def build_self_classification_tables(predictions: list[Examples]) -> dict[str, pd.DataFrame]:
    """Score one third of each database after training on the other two thirds."""
    rows = _concat_rows(predictions)
    table = scores.summarize_scores(rows, _KEYS, rounds=True)
    return {"self_classification": table} | _build_detail_tables("self_classification", rows, _KEYS)


def build_merged_table(predictions: list[Examples]) -> pd.DataFrame:
    """Score the merged databases after training on two thirds of each."""
    return scores.summarize_scores(_concat_rows(predictions), _POOLED_KEYS, rounds=True)


def build_leave_one_out_table(predictions: list[Examples]) -> pd.DataFrame:
    """Score each source after training on the rest of its database."""
    return scores.summarize_scores(_concat_rows(predictions), _KEYS)


def build_mutual_tables(predictions: list[Examples]) -> dict[str, pd.DataFrame]:
    """Score each database after training on each other one alone."""
    rows = _concat_rows(predictions).rename(columns={"split": "trained_on"})
    keys = [*_KEYS, "trained_on"]
    table = scores.summarize_scores(_add_missing_pairs(rows), keys)
    return {"mutual": table} | _build_detail_tables("mutual", rows, keys)


def _add_missing_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """Add untestable rows for each pair of databases whose shared sources left no test row."""
    pair = ["database", "trained_on"]
    notes = rows[[*_KEYS, "path", "key", "truth"]].drop_duplicates()
    candidates = notes.merge(rows[["trained_on"]].drop_duplicates(), how="cross")
    is_tested = pd.MultiIndex.from_frame(candidates[pair]).isin(
        pd.MultiIndex.from_frame(rows[pair])
    )
    missing = candidates[~is_tested & (candidates["database"] != candidates["trained_on"])]
    return pd.concat([rows, missing.assign(predicted="", testable=False)], ignore_index=True)


def _concat_rows(predictions: list[Examples]) -> pd.DataFrame:
    rows = pd.concat([part.rows for part in predictions], ignore_index=True)
    return rows.sort_values(["taxonomy", "database"], kind="stable")


def _build_detail_tables(name: str, rows: pd.DataFrame, keys: list[str]) -> dict[str, pd.DataFrame]:
    return {
        f"{name}_per_class": scores.score_classes(rows, keys),
        f"{name}_confusions": scores.count_confusions(rows, keys),
    }
