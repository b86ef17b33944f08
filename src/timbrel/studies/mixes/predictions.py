"""Classify the notes of mixes: by Livshin's methods, by their variants, and by ``robust``."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from timbrel.descriptors import mix_notes, sets
from timbrel.errors import UnsupportedError
from timbrel.evaluate.predict import (
    build_predictions,
    configure_grouped_knn,
    predict_probabilities,
    sides,
)
from timbrel.features.gather import gather_examples
from timbrel.features.mixes import DESCRIPTOR_NAMES, mark_long_notes
from timbrel.learn.outliers import MiqrRemover
from timbrel.learn.pipelines import make_pipeline
from timbrel.recognize.voices.assignment import assign_voices
from timbrel.recognize.voices.classifier import MixNoteClassifier
from timbrel.store import Examples, concat_predictions
from timbrel.studies.mixes.splits import (
    label_mixed_examples,
    label_unmixed_examples,
    split_mixes,
    stack_examples,
    subsample_split,
)

_REALTIME_NAMES = [name for name in DESCRIPTOR_NAMES if name in sets.NON_HARMONIC]


class ContextClassifier(BaseEstimator):
    """The method ``robust``: `MixNoteClassifier`, then `assign_voices` within each mix."""

    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__predict_proba: ClassVar = {"rows": True}

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: Any, groups: Any) -> Self:
        """Fit on the descriptors ``X``; ``groups`` identifies the source of each row."""
        self.classifier_ = MixNoteClassifier(self.seed).fit(X, y, groups)
        self.classes_ = self.classifier_.classes_
        return self

    def predict_proba(self, X: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
        """Return the class probabilities of notes whose ``rows`` have a mix, a span and a pitch."""
        probabilities = self.classifier_.predict_proba(X)
        notes = rows[mix_notes.NOTE_COLUMNS].astype(np.float32).join(X)
        for indexes in rows.groupby("mix").indices.values():
            probabilities[indexes] = assign_voices(
                notes.iloc[indexes], probabilities[indexes], self.classes_
            )
        return probabilities


def make_note_classifier(max_k: int) -> Any:
    """Return Livshin's LDA+KNN for mixes, with balanced votes and K up to ``max_k``."""
    return configure_grouped_knn(
        make_pipeline("lda_knn"), max_k=max_k, k_limit="half_median_class", balanced=True
    )


def predict_notes(
    notes: Examples,
    training: Examples,
    parts: pd.DataFrame,
    estimator: Any,
    max_rows: int | None = None,
    *,
    count_outliers: bool = False,
) -> Examples:
    """Classify ``notes`` with a clone of ``estimator`` for each split of `split_mixes`.

    Parameters
    ----------
    notes
        The test notes, with ``mix`` and ``truth``.
    training
        Examples from `label_unmixed_examples` or `label_mixed_examples`. Only their values' columns
        are used.
    parts
        The plan of the mixes.
    estimator
        An unfitted classifier.
    max_rows
        The maximum number of training rows per instrument, if any.
    count_outliers
        Whether to add ``outlying``: the number of a note's descriptors that lie outside the ranges
        of its predicted class, in all of the split's training rows.

    Returns
    -------
    Examples
        As from `build_predictions`. A note whose ``truth`` is "" counts as ``testable``.

    Raises
    ------
    UnsupportedError
        If there is no split.
    """
    examples, by_split = stack_examples(notes, training), []
    for split in split_mixes(examples.rows, parts):
        subsampled = split if max_rows is None else subsample_split(examples.rows, split, max_rows)
        probabilities = predict_probabilities(examples, subsampled, estimator, "instrument", parts)
        predictions = build_predictions(notes, split, probabilities, "truth")
        rows = predictions.rows
        predictions = predictions.assign(testable=rows["testable"] | (rows["truth"] == ""))
        if count_outliers:
            train, test = sides(examples, split, parts)
            remover = MiqrRemover().fit(train.values, train.rows["instrument"].to_numpy(str))
            outlier_counts = remover.count_outliers(test.values, rows["predicted"])
            predictions = predictions.assign(outlying=outlier_counts)
        by_split.append(predictions)
    if not by_split:
        raise UnsupportedError(
            "no notes could be classified: the mixes must contain pitched notes, and two "
            "instruments must have solos by other players"
        )
    return concat_predictions(by_split)


def predict_mixes(
    note_shards: list[Examples],
    solos: Examples,
    parts: Examples,
    method: str,
    min_note_s: float,
    max_rows: int,
    max_k: int,
) -> dict[str, Examples]:
    """Classify each note after training on ``solos``, and on other players' mixes as well."""
    notes, estimator = Examples.concat(note_shards), make_note_classifier(max_k)
    unmixed = label_unmixed_examples(select_solo_view(solos, method, min_note_s))
    pooled = Examples.concat([unmixed, label_mixed_examples(notes, parts.rows)])
    by_training = {
        "solos": predict_notes(
            notes, unmixed, parts.rows, estimator, max_rows, count_outliers=True
        ),
        "solos_and_mixes": predict_notes(notes, pooled, parts.rows, estimator, max_rows),
    }
    return {
        name: join_mix_columns(predictions, parts.rows).assign(method=method, trained_on=name)
        for name, predictions in by_training.items()
    }


def predict_mixes_robust(
    note_shards: list[Examples],
    parts: Examples,
    solo_shards: list[Examples],
    solo_review: Examples,
    single_note_shards: list[Examples],
    single_note_review: Examples,
    instruments: Sequence[Mapping[str, Any]],
    min_note_s: float,
    seed: int,
) -> Examples:
    """Classify each note after training on other players' solos, mixes and single notes."""
    notes = Examples.concat(note_shards)
    training_sets = [
        label_unmixed_examples(gather_examples(solo_shards, solo_review, instruments)),
        label_mixed_examples(notes, parts.rows),
    ]
    if len(single_notes := gather_examples(single_note_shards, single_note_review, instruments)):
        training_sets.append(label_unmixed_examples(single_notes, from_notes=True))
    training = Examples.concat(examples.select(mix_notes.NAMES) for examples in training_sets)
    predictions = predict_notes(
        notes, training, parts.rows, ContextClassifier(seed), count_outliers=True
    )
    predictions = predictions.take(mark_long_notes(predictions.rows, min_note_s))
    return join_mix_columns(predictions, parts.rows).assign(
        method="robust", trained_on="everything"
    )


def predict_duets(
    notes: Examples, solos: Examples, parts: Examples, max_rows: int, max_k: int
) -> Examples:
    """Classify the duets' ``notes`` in each view, with each descriptor set and training window."""
    estimator, by_condition = make_note_classifier(max_k), []
    for view, descriptors, names in (
        ("windows_1000ms", "full", DESCRIPTOR_NAMES),
        ("windows_1000ms", "real_time", _REALTIME_NAMES),
        ("windows_500ms", "full", DESCRIPTOR_NAMES),
    ):
        training = label_unmixed_examples(solos.take(solos.rows["view"] == view)).select(names)
        predictions = predict_notes(notes, training, parts.rows, estimator, max_rows)
        by_condition.append(predictions.assign(descriptors=descriptors, trained_on=view))
    return join_mix_columns(concat_predictions(by_condition), parts.rows)


def select_solo_view(solos: Examples, method: str, min_note_s: float) -> Examples:
    """Return the resynthesised notes of ``solos`` for ``resynthesis``, else their 1 s windows."""
    rows = solos.rows
    if method == "resynthesis":
        return solos.take((rows["view"] == method) & mark_long_notes(rows, min_note_s))
    return solos.take(rows["view"] == "windows_1000ms")


def join_mix_columns(notes: Examples, parts: pd.DataFrame) -> Examples:
    """Add the ``lineup``, ``seed`` and ``voices`` of each note's mix, from ``parts``."""
    mixes = parts.groupby("mix")[["lineup", "seed", "voices"]].first()
    return Examples(notes.rows.join(mixes, on="mix"), notes.values)
