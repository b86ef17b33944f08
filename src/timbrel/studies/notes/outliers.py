"""Find outlying notes, and measure the effect of removing them from training."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.holdout import ValidatedSplit, evaluate_estimator, get_arrays
from timbrel.evaluate.predict import fit_estimator
from timbrel.evaluate.scores import average_rounds
from timbrel.learn.cleaner import Cleaner
from timbrel.learn.outliers import (
    DeviationRemover,
    IqrRemover,
    LooRemover,
    MiqrRemover,
    Remover,
    ScoRemover,
    predict_leave_one_out,
    restore_emptied_classes,
)
from timbrel.learn.pipelines import make_pipeline
from timbrel.progress import track_progress
from timbrel.store import Examples
from timbrel.studies.notes.databases import (
    compute_mean_test_size,
    iterate_databases,
    iterate_minus1_splits,
    list_self_classification_splits,
    select_focus_database,
)


def find_bad_samples(notes: Examples, taxonomies: Sequence[str]) -> dict[str, pd.DataFrame]:
    """List the notes that leave-one-out misclassifies, in each database and in all merged.

    As in Livshin's procedure, LDA is fitted on all notes: this is a report, not an accuracy.
    """
    scopes = [("own_database", *pair) for pair in iterate_databases(notes)]
    if notes.rows["database"].nunique() > 1:
        scopes.append(("merged", "all", notes))
    records, count_records = [], []
    for taxonomy, (scope, name, examples) in product(taxonomies, scopes):
        X, y = get_arrays(examples, taxonomy)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            continue
        predicted = predict_leave_one_out(X, codes)  # a column for each K
        is_wrong = predicted != codes[:, None]
        best_k_index = is_wrong.sum(axis=0).argmin()
        counts = (len(y), is_wrong.any(axis=1).sum(), is_wrong.all(axis=1).sum())
        count_records.append((taxonomy, scope, name, *counts))
        locations = examples.rows[["database", "path"]].to_numpy()
        for index in np.flatnonzero(is_wrong.any(axis=1)):
            mistake = classes[np.bincount(predicted[index, is_wrong[index]]).argmax()]
            errors = (is_wrong[index].sum(), mistake, is_wrong[index, best_k_index])
            records.append((taxonomy, scope, *locations[index], y[index], *errors))
    keys = ["taxonomy", "judged_by", "database"]
    columns = [*keys, "path", "class", "wrong_ks", "commonest_mistake", "wrong_at_best_k"]
    table = pd.DataFrame(records, columns=columns)
    return {
        "bad_samples": table.sort_values("wrong_ks", ascending=False, kind="stable"),
        "bad_samples_counts": pd.DataFrame(
            count_records, columns=[*keys, "notes", "wrong_for_some_k", "wrong_for_every_k"]
        ),
    }


def compare_removers_within_database(
    notes: Examples,
    taxonomies: Sequence[str],
    focus: str | None,
    rounds: int,
    sco_rounds: int,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Run self-classification on the database ``focus`` with each remover.

    The remover is fitted on the training notes or, in the leaky table, on all notes before they
    are split.
    """
    name, database = select_focus_database(notes, focus)
    removers = make_removers(sco_rounds, seed)
    records, leaky_records = [], []
    for taxonomy in track_progress(taxonomies, "Removing outliers"):
        splits = list_self_classification_splits(database, taxonomy, rounds, seed)
        if not splits:
            continue
        test_size = compute_mean_test_size(splits)
        records += [
            (taxonomy, name, *result, test_size)
            for split in splits
            for result in _evaluate_removers(split, removers)
        ]
        for method, remover in removers.items():
            keep = fit_estimator(database, remover, taxonomy).keep_
            accuracies_pct = evaluate_leaky_removal(database.take(keep), taxonomy, rounds, seed)
            leaky_records += [
                (taxonomy, name, method, (~keep).sum(), accuracy_pct, test_size)
                for accuracy_pct in accuracies_pct
            ]
    keys = ["taxonomy", "database", "method"]
    return {
        "outlier_removal": average_rounds(records, keys, ["removed"]),
        "outlier_removal_leaky": average_rounds(leaky_records, keys, ["removed"]),
    }


def compare_removers_across_databases(
    notes: Examples, taxonomies: Sequence[str], sco_rounds: int, seed: int
) -> pd.DataFrame:
    """Run Minus-1 with each remover applied to the training databases."""
    requirements.require_large_minus1(notes.rows)
    removers = make_removers(sco_rounds, seed)
    records = []
    for taxonomy in taxonomies:
        splits = iterate_minus1_splits(notes, taxonomy)
        for split in track_progress(splits, f"Cleaning for {taxonomy}"):
            results = _evaluate_removers(split, removers)
            records += [(taxonomy, split.name, *result) for result in results]
    columns = ["taxonomy", "database", "method", "removed", "accuracy_pct"]
    return pd.DataFrame(records, columns=columns)


def make_removers(sco_rounds: int, seed: int) -> dict[str, Remover]:
    """Return Livshin's removers and `Cleaner`, by their names in the column ``method``."""
    return {
        "iqr": IqrRemover(),
        "deviation": DeviationRemover(),
        "miqr": MiqrRemover(),
        "sco": ScoRemover(sco_rounds, random_state=seed),
        "loo": LooRemover(),
        "cleaner": Cleaner(),
    }


def evaluate_removal(split: ValidatedSplit, keep: np.ndarray) -> tuple[int, float]:
    """Train LDA+KNN on the training rows in the mask ``keep``, and on any class that it empties.

    Returns
    -------
    removed_count : int
    accuracy_pct : float
    """
    keep = restore_emptied_classes(keep, split.train.rows[split.label].to_numpy(str))
    cleaned = split._replace(train=split.train.take(keep))
    return int((~keep).sum()), evaluate_estimator(make_pipeline("lda_knn"), cleaned)


def evaluate_leaky_removal(
    kept_notes: Examples, taxonomy: str, rounds: int, seed: int
) -> list[float]:
    """Return each round's accuracy in the self-classification of ``kept_notes``.

    This is Livshin's protocol. It leaks, since the remover has also dropped difficult test notes.
    """
    if not len(kept_notes):
        return []
    splits = list_self_classification_splits(kept_notes, taxonomy, rounds, seed)
    return [evaluate_estimator(make_pipeline("lda_knn"), split) for split in splits]


def _evaluate_removers(
    split: ValidatedSplit, removers: dict[str, Remover]
) -> Iterator[tuple[str, int, float]]:
    yield "none", *evaluate_removal(split, np.ones(len(split.train), bool))
    for method, remover in removers.items():
        keep = fit_estimator(split.train, remover, split.label).keep_
        yield method, *evaluate_removal(split, keep)
