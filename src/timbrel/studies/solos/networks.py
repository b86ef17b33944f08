"""Ensembles of networks: their intersection with LDA+KNN, and training in stages."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from timbrel.evaluate import players, requirements
from timbrel.evaluate.predict import build_predictions, fit_estimator, predict_splits, sides
from timbrel.evaluate.protocols import Split
from timbrel.evaluate.solo_grades import summarize_mean_grades
from timbrel.store import Examples, concat_predictions
from timbrel.studies.solos.predictions import (
    make_window_classifier,
    split_minus1_db,
    subsample_splits,
)
from timbrel.studies.unknown_players import flag_unknown_players

# The grades whose sum an MSE goal is selected to maximise.
_CRITERIA = {
    "windows": ["windows_pct"],
    "solos": ["solos_pct"],
    "both": ["windows_pct", "solos_pct"],
}
_VALIDATION_FOLDS = 4  # only the first usable one is held out


@flag_unknown_players
def build_solos_intersection_table(
    windows: Examples, network_count: int, max_windows: int, seed: int
) -> pd.DataFrame:
    """Grade the votes of only those windows on which LDA+KNN and all the networks agree."""
    requirements.require_second_source(windows.rows)
    splits = split_minus1_db(windows.rows, max_windows)
    estimators = [
        make_window_classifier("lda_knn", seed),
        *(make_window_classifier("bp80", seed + index) for index in range(network_count)),
    ]
    predictions = []
    for taxonomy in ("instrument", "articulation") if splits else ():
        runs = [
            predict_splits(windows, splits, estimator, taxonomy).assign(
                taxonomy=taxonomy, kept=True
            )
            for estimator in estimators
        ]
        labels = np.array([run.rows["predicted"] for run in runs])
        predictions += [
            runs[0].assign(method="lda_knn"),
            *(run.assign(method="mean_of_all", split=index) for index, run in enumerate(runs)),
            runs[0].assign(method="intersection", kept=(labels == labels[0]).all(axis=0)),
        ]
    return summarize_mean_grades(concat_predictions(predictions), ["taxonomy", "method"])


@flag_unknown_players
def build_solos_staged_tables(
    windows: Examples, network_count: int, mse_goals: Sequence[float], max_windows: int, seed: int
) -> dict[str, pd.DataFrame]:
    """Grade the networks at each of ``mse_goals``, and select the best goal.

    Livshin selected it on the test solos (``chosen_on`` is ``test_leaky``). Each split also selects
    it on a validation fold of its own training sources (``training``), with one further network.
    """
    requirements.require_two_instruments(windows.rows)
    goals = sorted(set(mse_goals), reverse=True)
    splits = split_minus1_db(windows.rows, max_windows)
    by_split = []
    selections: list[Examples] = []
    for split in players.select_multiclass_splits(windows.rows, splits):
        predictions = concat_predictions(
            stage.assign(split=f"{split.name}/{index}")
            for index in range(network_count)
            for stage in _predict_stages(windows, split, goals, seed + index)
        )
        by_split.append(predictions)
        validation = _predict_validation_fold(sides(windows, split)[0], goals, max_windows, seed)
        selections += _select_best_stages(predictions, validation, goals, "training")

    predictions = concat_predictions(by_split)
    if len(predictions):
        selections += _select_best_stages(predictions, predictions, goals, "test_leaky")
    selected, keys = concat_predictions(selections), ["chosen_on", "best_for"]
    best_table = summarize_mean_grades(selected, keys)
    if len(best_table):
        best_table = best_table.join(selected.rows.groupby(keys)["mse_goal"].median(), on=keys)
    return {
        "solos_staged": summarize_mean_grades(predictions, ["mse_goal"]),
        "solos_staged_best": best_table,
    }


def _predict_stages(
    windows: Examples, split: Split, goals: Sequence[float], seed: int
) -> Iterator[Examples]:
    """Train one network, and yield its predictions on reaching each of the descending ``goals``."""
    train, test = sides(windows, split)
    estimator = make_window_classifier("bp80", seed)
    estimator.set_params(net__stage_goals=goals, net__mse_goal=goals[-1])
    pipeline = fit_estimator(train, estimator)
    staged_outputs = pipeline["net"].predict_staged_outputs(pipeline[:-1].transform(test.values))
    for goal, outputs in zip(goals, staged_outputs, strict=True):
        probabilities = pd.DataFrame(outputs, columns=pipeline.classes_)
        yield build_predictions(windows, split, probabilities, "instrument").assign(mse_goal=goal)


def _predict_validation_fold(
    train: Examples, goals: Sequence[float], max_windows: int, seed: int
) -> Examples:
    """Return the staged predictions of the first usable fold of ``train``; empty if none is."""
    folds = players.split_by_source(train.rows, _VALIDATION_FOLDS, seed)
    splits = subsample_splits(train.rows, folds, max_windows)
    return concat_predictions(
        stage
        for split in players.select_multiclass_splits(train.rows, splits)[:1]
        for stage in _predict_stages(train, split, goals, seed)
    )


def _select_best_stages(
    predictions: Examples, validation: Examples, goals: Sequence[float], chosen_on: str
) -> Iterator[Examples]:
    """For each of `_CRITERIA`, yield the ``predictions`` at the goal that ``validation`` favours.

    The smallest goal wins a tie, and is used if ``validation`` is empty.
    """
    grades = summarize_mean_grades(validation, ["mse_goal"]).set_index("mse_goal")
    grades = grades.reindex(goals[::-1])
    for criterion, columns in _CRITERIA.items():
        goal = grades[columns].astype(float).sum(axis=1).idxmax()
        at_goal = predictions.take(predictions.rows["mse_goal"] == goal)
        yield at_goal.assign(chosen_on=chosen_on, best_for=criterion)
