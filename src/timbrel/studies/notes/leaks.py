"""The leaks in Livshin's protocols on notes, each measured beside its leak-free counterpart.

Every split here passes the leak check. The functions named ``leaky`` then use test notes on
purpose, and their results appear only in the column ``leaky_accuracy_pct``.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from timbrel.evaluate import protocols, requirements
from timbrel.evaluate.holdout import (
    ValidatedSplit,
    evaluate_estimator,
    get_arrays,
    score_test_rows,
    validate_splits,
)
from timbrel.evaluate.predict import fit_estimator
from timbrel.evaluate.scores import compute_accuracy_pct, score_estimator
from timbrel.learn.knn import find_neighbours, predict_for_each_k
from timbrel.learn.outliers import predict_leave_one_out
from timbrel.learn.pipelines import make_pipeline
from timbrel.store import Examples
from timbrel.studies.notes.databases import iterate_databases, iterate_minus1_splits
from timbrel.taxonomy import find_finest_taxonomy

type _LeakRecord = tuple[str, str, float, float]  # leak, database, accuracy, leaky accuracy


def measure_joint_lda_leak(notes: Examples, taxonomies: Sequence[str]) -> pd.DataFrame:
    """Score each ordered pair of databases, with LDA fitted on the training one and on both."""
    requirements.require_large_minus1(notes.rows)
    databases = notes.rows["database"].to_numpy()
    pipeline, records = make_pipeline("lda_knn"), []
    for training_database, train, test in protocols.split_mutual(notes.rows):
        pairs = [
            protocols.Split(name, train, test[databases[test] == name])
            for name in np.unique(databases[test])
        ]
        for taxonomy in taxonomies:
            for split in validate_splits(notes, pairs, taxonomy):
                key = (taxonomy, split.name, training_database)
                accuracy_pct = evaluate_estimator(pipeline, split)
                leaky_pct = _evaluate_leaky_preprocessing(pipeline, split)
                records.append((*key, len(split.test), accuracy_pct, leaky_pct))
    keys = ["taxonomy", "database", "trained_on"]
    table = pd.DataFrame(records, columns=[*keys, "notes", "accuracy_pct", "leaky_accuracy_pct"])
    return table.sort_values(keys)


def measure_other_leaks(
    notes: Examples, leave_one_out: Examples, taxonomies: Sequence[str]
) -> pd.DataFrame:
    """Measure scaling with the test notes, choosing K on them, and LDA before leave-one-out.

    ``leave_one_out`` holds the leak-free predictions of that protocol.
    """
    requirements.require_large_minus1(notes.rows)
    taxonomy = find_finest_taxonomy(taxonomies)
    records = [
        *_measure_minus1_leaks(notes, taxonomy),
        *_measure_leave_one_out_leak(notes, leave_one_out.rows, taxonomy),
    ]
    columns = ["leak", "database", "accuracy_pct", "leaky_accuracy_pct"]
    table = pd.DataFrame(records, columns=columns).sort_values(columns[:2])
    table.insert(0, "taxonomy", taxonomy)
    return table


def _measure_minus1_leaks(notes: Examples, taxonomy: str) -> Iterator[_LeakRecord]:
    knn = make_pipeline("knn")
    for split in iterate_minus1_splits(notes, taxonomy):
        leaky_pct = _evaluate_leaky_preprocessing(knn, split)
        yield "scaling_with_test_notes", split.name, evaluate_estimator(knn, split), leaky_pct
        fitted = fit_estimator(split.train, make_pipeline("lda_knn"), taxonomy)
        leaky_pct = _score_leaky_k(fitted, split)
        yield "k_chosen_on_test_notes", split.name, score_test_rows(fitted, split), leaky_pct


def _measure_leave_one_out_leak(
    notes: Examples, predictions: pd.DataFrame, taxonomy: str
) -> Iterator[_LeakRecord]:
    predictions = predictions[(predictions["taxonomy"] == taxonomy) & predictions["testable"]]
    for name, database in iterate_databases(notes):
        X, y = get_arrays(database, taxonomy)
        classes, codes = np.unique(y, return_inverse=True)
        tested = predictions[predictions["database"] == name]
        if len(classes) > 1 and len(tested):
            is_correct = predict_leave_one_out(X, codes) == codes[:, None]
            is_tested = database.rows["path"].isin(tested["path"]).to_numpy()
            leaky_pct = 100 * is_correct[is_tested, is_correct.sum(axis=0).argmax()].mean()
            yield "lda_before_leave_one_out", name, compute_accuracy_pct(tested), leaky_pct


def _evaluate_leaky_preprocessing(pipeline: Pipeline, split: ValidatedSplit) -> float:
    """Return the accuracy if all steps but the last are fitted on training and test notes."""
    X_train, y_train = get_arrays(split.train, split.label)
    X_test, y_test = get_arrays(split.test, split.label)
    preprocessing = clone(pipeline[:-1]).fit(np.vstack([X_train, X_test]), np.r_[y_train, y_test])
    classifier = clone(pipeline[-1]).fit(preprocessing.transform(X_train), y_train)
    return score_estimator(classifier, preprocessing.transform(X_test), y_test)


def _score_leaky_k(fitted: Any, split: ValidatedSplit) -> float:
    """Return the accuracy of the pipeline ``fitted`` with the K that is best on the test notes."""
    knn, queries = fitted[-1], fitted[:-1].transform(split.test.values)
    codes = predict_for_each_k(find_neighbours(knn.points_, knn.max_k, queries), knn.codes_)
    y_test = split.test.rows[split.label].to_numpy(str)
    return 100 * (knn.classes_[codes] == y_test[:, None]).mean(axis=0).max()
