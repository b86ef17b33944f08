"""Scores of predictions, in percent.

Predictions are rows with ``truth`` and ``predicted``. Where they also have ``testable``, a row in
which it is false has a class that was not in training, and is not scored.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from timbrel.evaluate.intervals import INTERVAL_COLUMNS, compute_intervals, group_rows

_SUMMARY_COLUMNS = [
    "notes",
    "accuracy_pct",
    *INTERVAL_COLUMNS,
    "class_mean_pct",
    "notes_left_out",
    "rounds",
]


def score_hits(rows: pd.DataFrame) -> pd.Series:
    """Return 100 for each of ``rows`` whose prediction is correct, and 0 for each other."""
    return 100.0 * (rows["truth"] == rows["predicted"])


def score_estimator(fitted: Any, X: Any, y: np.ndarray) -> float:
    """Return the accuracy of the classifier ``fitted`` on features ``X`` with true labels ``y``."""
    return 100 * float(np.mean(fitted.predict(X) == y))


def compute_accuracy_pct(rows: pd.DataFrame) -> float:
    """Return the accuracy over the testable ``rows``, or NaN if there are none."""
    return float(score_hits(_select_testable(rows)).mean())


def compute_class_mean_pct(rows: pd.DataFrame) -> float:
    """Return the mean of each class's accuracy over the testable ``rows``, or NaN if none."""
    tested = _select_testable(rows)
    return float(score_hits(tested).groupby(tested["truth"]).mean().mean())


def summarize_scores(
    rows: pd.DataFrame, keys: Sequence[str], *, rounds: bool = False
) -> pd.DataFrame:
    """Score each combination of ``keys``, with a 95% interval.

    Parameters
    ----------
    rows : pandas.DataFrame
        Predictions, with ``truth``, ``predicted`` and, optionally, ``testable``.
    keys : sequence of str
        The columns to group by.
    rounds : bool
        Treat each ``split`` as a round, and compute the interval over rounds instead of notes.

    Returns
    -------
    pandas.DataFrame
        A row for each group. ``notes`` counts a round's test notes, and ``notes_left_out`` those
        whose class was not in training. The scores of a group with no testable note are NaN.
    """
    records = []
    for key, group in group_rows(rows.reset_index(drop=True), keys):
        tested = _select_testable(group)
        samples = pd.DataFrame({"score": score_hits(tested).reindex(group.index)})
        round_count = group["split"].nunique() if rounds else 1
        if rounds:
            by_round = samples["score"].groupby(group["split"])
            samples = by_round.agg(score="mean", sample_size="count")
        interval = compute_intervals(samples, (), "score", "rounds" if rounds else "notes").iloc[0]
        note_count = round(len(tested) / round_count)
        left_out_count = round((len(group) - len(tested)) / round_count)
        summary = [note_count, samples["score"].mean(), *interval, compute_class_mean_pct(tested)]
        records.append([*key.values(), *summary, left_out_count, round_count])
    table = pd.DataFrame(records, columns=[*keys, *_SUMMARY_COLUMNS])
    return table if rounds else table.drop(columns="rounds")


def average_rounds(
    records: Sequence[Sequence[Any]], keys: Sequence[str], values: Sequence[str] = ()
) -> pd.DataFrame:
    """Average the rounds of each combination of ``keys``, with a 95% interval of the accuracy.

    Parameters
    ----------
    records : sequence of sequence
        For each round: the ``keys``, the ``values``, the accuracy in percent, and the number of
        test notes.
    keys, values : sequence of str
        The names of the columns to group by, and of the other columns to average.

    Returns
    -------
    pandas.DataFrame
        A row for each group: ``keys``, ``values``, ``accuracy_pct`` and `INTERVAL_COLUMNS`.
    """
    rounds = pd.DataFrame(records, columns=[*keys, *values, "accuracy_pct", "sample_size"])
    means = rounds.drop(columns="sample_size").groupby(list(keys), sort=False).mean()
    return means.reset_index().join(compute_intervals(rounds, keys, "accuracy_pct", "rounds"))


def count_confusions(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Count each pair of ``truth`` and ``predicted`` in each combination of ``keys``.

    Returns
    -------
    pandas.DataFrame
        A row for each pair that occurs, with its ``count`` and its ``share_pct`` of that truth.
    """
    table = (
        _select_testable(rows)
        .groupby([*keys, "truth", "predicted"])
        .size()
        .reset_index(name="count")
    )
    totals = table.groupby([*keys, "truth"])["count"].transform("sum")
    return table.assign(share_pct=100 * table["count"] / totals)


def score_classes(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Score each true class in each combination of ``keys``.

    Returns
    -------
    pandas.DataFrame
        A row for each ``class``: the counts ``tested`` and ``correct``, ``accuracy_pct``, the
        ``commonest_mistake`` (empty if there is none) and its share ``mistake_pct``.
    """
    pairs = count_confusions(rows, keys)
    class_keys = [*keys, "truth"]
    is_correct = pairs["truth"] == pairs["predicted"]
    pairs = pairs.assign(correct=pairs["count"] * is_correct)
    counts = pairs.groupby(class_keys)[["count", "correct"]].sum()
    mistakes = pairs[~is_correct].sort_values("count", ascending=False, kind="stable")
    commonest = mistakes.drop_duplicates(class_keys).set_index(class_keys).reindex(counts.index)
    table = counts.assign(
        accuracy_pct=100 * counts["correct"] / counts["count"],
        commonest_mistake=commonest["predicted"].fillna(""),
        mistake_pct=commonest["share_pct"].fillna(0),
    )
    return table.reset_index().rename(columns={"truth": "class", "count": "tested"})


def _select_testable(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["testable"]] if "testable" in rows else rows
