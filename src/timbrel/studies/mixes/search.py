"""Greedy search for the features that classify duets best after source reduction.

A feature is added or dropped with all of its descriptors.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from timbrel.descriptors import sets
from timbrel.evaluate.ensembles import Grader
from timbrel.evaluate.predict import fit_estimator, sides
from timbrel.features.mixes import DESCRIPTOR_NAMES
from timbrel.learn.knn import compute_rank_weights, find_neighbours
from timbrel.learn.lda import compute_row_weights, compute_scatter
from timbrel.store import Examples
from timbrel.studies.mixes.grading import grade_groups, stack_prediction_rows
from timbrel.studies.mixes.predictions import (
    join_mix_columns,
    make_note_classifier,
    predict_notes,
    select_solo_view,
)
from timbrel.studies.mixes.splits import (
    hold_out_mixes,
    label_unmixed_examples,
    split_mixes,
    stack_examples,
    subsample_split,
)
from timbrel.studies.unknown_players import flag_unknown_players

DESCRIPTORS_BY_FEATURE = {
    feature: descriptors
    for feature, names in sets.GROUPS.items()
    if (descriptors := [name for name in names if name in DESCRIPTOR_NAMES])
}
# Smaller than the final model's, since each step tries every feature on every split.
_SEARCH_MAX_ROWS = 150
_SEARCH_MAX_K = 20
_LEADING_COLUMNS = ["method", "direction", "features", "duet_instrument_pct", "duet_pct"]


class Step(NamedTuple):
    """The feature that a step added or dropped, the features then selected, and their score."""

    feature: str
    selected: frozenset[str]
    score: float


def search_features(
    score_features: Callable[[frozenset[str]], float],
    features: Iterable[str],
    forward: bool,
    max_steps: int,
) -> list[Step]:
    """Add the best of ``features`` if ``forward``, or else drop one, while the score rises.

    The search takes at most ``max_steps``, and never drops the last feature.
    """
    remaining = list(features)
    if forward:
        current = Step("", frozenset(), -np.inf)
    else:
        current = Step("", frozenset(remaining), score_features(frozenset(remaining)))
    steps: list[Step] = []
    while len(steps) < max_steps and len(remaining) > (0 if forward else 1):
        subsets = {name: current.selected ^ {name} for name in remaining}
        candidates = [
            Step(name, subset, score_features(subset)) for name, subset in subsets.items()
        ]
        best = max(candidates, key=lambda step: step.score)
        if best.score <= current.score:
            break
        steps.append(current := best)
        remaining.remove(best.feature)
    return steps


@flag_unknown_players
def build_feature_search_tables(
    note_shards: list[Examples],
    duet_notes: Examples,
    solos: Examples,
    parts: Examples,
    max_steps: int,
    max_rows: int,
    max_k: int,
) -> dict[str, pd.DataFrame]:
    """Search on mixes of two solos, and grade the result on the ensembles' duets, by other players.

    ``feature_search_leaky`` searches on those duets themselves, as Livshin did.
    """
    two_voice_parts = parts.rows.query("voices == 2")
    duet_parts = two_voice_parts.query("lineup == 'pieces'")
    drawn_parts = two_voice_parts.query("lineup == 'all' and seed == seed.min()")
    windows = label_unmixed_examples(select_solo_view(solos, "source_reduction", 0))
    views = duet_notes.rows["view"]
    reduced_notes = duet_notes.take(views == "source_reduction")

    def grade_features(features: Iterable[str], notes: Examples) -> pd.DataFrame:
        training = windows.select(_list_descriptors(features))
        estimator = make_note_classifier(max_k)
        predictions = predict_notes(notes, training, duet_parts, estimator, max_rows)
        rows = stack_prediction_rows([join_mix_columns(predictions, duet_parts)])
        return grade_groups(rows.rename(columns={"view": "method"}), duet_parts, ["method"])

    all_features = frozenset(DESCRIPTORS_BY_FEATURE)
    baseline_notes = duet_notes.take(views.isin(["unfiltered", "source_reduction"]))
    baseline = grade_features(all_features, baseline_notes)
    baseline = baseline.assign(direction="none", features=len(all_features))
    search_windows = _select_other_players(windows, reduced_notes, two_voice_parts, duet_parts)
    search_parts = _select_other_players(
        Examples.from_rows(drawn_parts.assign(from_notes=False)),
        reduced_notes,
        two_voice_parts,
        duet_parts,
    ).rows
    searches = (
        ("feature_search", False, Examples.concat(note_shards), search_windows, search_parts),
        ("feature_search_leaky", True, reduced_notes, windows, duet_parts),
    )
    tables, step_records = {}, []
    for table_name, is_leaky, notes, training, scored_parts in searches:
        scorer, grades = _FeatureScorer(notes, training, scored_parts), [baseline]
        for direction in ("forward", "backward"):
            steps = scorer.search_features(direction == "forward", max_steps)
            selected = steps[-1].selected if steps else all_features
            table = grade_features(selected, reduced_notes)
            grades.append(table.assign(direction=direction, features=len(selected)))
            step_records += [
                (is_leaky, direction, step_number, step.feature, step.score)
                for step_number, step in enumerate(steps, 1)
            ]
        table = pd.concat(grades)
        tables[table_name] = table[[*_LEADING_COLUMNS, *table.columns.drop(_LEADING_COLUMNS)]]
    columns = ["leaky", "direction", "step", "feature", "searched_pct"]
    step_table = pd.DataFrame(step_records, columns=columns)
    is_rendered = two_voice_parts["rendered"].any()
    return tables | {"feature_search_steps": step_table.assign(rendered=is_rendered)}


def _select_other_players(
    candidates: Examples, test_notes: Examples, parts: pd.DataFrame, test_parts: pd.DataFrame
) -> Examples:
    """Return the ``candidates`` that the search may use if it is graded on ``test_notes``."""
    examples = stack_examples(test_notes, candidates)
    return sides(examples, hold_out_mixes(examples.rows, "duets", test_parts, parts), parts)[0]


def _list_descriptors(features: Iterable[str]) -> list[str]:
    return [name for feature in sorted(features) for name in DESCRIPTORS_BY_FEATURE[feature]]


class _FeatureScorer:
    """Computes the duet instrument grade of the mixes of ``parts``, for any set of features."""

    def __init__(self, notes: Examples, training: Examples, parts: pd.DataFrame) -> None:
        examples = stack_examples(notes, training)
        splits = list(split_mixes(examples.rows, parts))
        self._classifiers = [
            _SubsetClassifier(
                *sides(examples, subsample_split(examples.rows, split, _SEARCH_MAX_ROWS), parts)
            )
            for split in splits
        ]
        self._columns = training.values.columns
        if splits:
            test_rows = notes.rows.iloc[np.concatenate([split.test for split in splits])]
            self._grader = Grader(test_rows, parts, training.rows["instrument"].unique())
            self._class_codes = [
                self._grader.encode_instruments(classifier.classes)
                for classifier in self._classifiers
            ]

    def search_features(self, forward: bool, max_steps: int) -> list[Step]:
        """Return the steps of `search_features`, or none if there is no split to score."""
        if not self._classifiers:
            return []
        return search_features(self._score_features, DESCRIPTORS_BY_FEATURE, forward, max_steps)

    def _score_features(self, features: frozenset[str]) -> float:
        columns = self._columns.get_indexer(_list_descriptors(features))
        predicted = [
            codes[classifier.predict_test_rows(columns)]
            for classifier, codes in zip(self._classifiers, self._class_codes, strict=True)
        ]
        return self._grader.compute_duet_instrument_pct(np.concatenate(predicted))


class _SubsetClassifier:
    """`make_note_classifier` on any columns of one split. K and the scatter are computed once."""

    def __init__(self, train: Examples, test: Examples) -> None:
        pipeline = fit_estimator(train, make_note_classifier(_SEARCH_MAX_K))
        self.classes, self._k = pd.Index(pipeline.classes_), pipeline["knn"].k_
        self._codes = self.classes.get_indexer(train.rows["instrument"])
        self._weights = compute_row_weights(self._codes)
        values = np.vstack([train.values, test.values])
        train_values = values[: len(train)]
        self._values = (values - train_values.mean(axis=0)) / (train_values.std(axis=0) + 1e-6)
        scatter = compute_scatter(self._values[: len(train)], self._codes, self._weights)
        self._scatter = replace(scatter, within=scatter.within.astype(np.float32))  # for speed

    def predict_test_rows(self, columns: np.ndarray) -> np.ndarray:
        """Return an index into ``classes`` for each test row, using only ``columns``."""
        directions = self._scatter.compute_discriminants(columns).directions
        projection = np.zeros((self._values.shape[1], directions.shape[1]), np.float32)
        projection[columns] = directions
        train_points, test_points = np.split(self._values @ projection, [len(self._codes)])
        neighbours = find_neighbours(train_points, self._k, test_points)
        votes = np.zeros((len(test_points), len(self.classes)))
        cells = np.arange(len(test_points))[:, None], self._codes[neighbours]
        np.add.at(votes, cells, self._weights[neighbours] * compute_rank_weights(self._k))
        return votes.argmax(axis=1)
