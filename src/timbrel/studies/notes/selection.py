"""Accuracy against the number of descriptors: elimination, its scalings, and other selectors."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from timbrel.evaluate import requirements
from timbrel.evaluate.holdout import ValidatedSplit, evaluate_estimator, get_arrays
from timbrel.evaluate.predict import fit_estimator
from timbrel.evaluate.scores import average_rounds, score_estimator
from timbrel.learn.elimination import Elimination
from timbrel.learn.pipelines import make_pipeline
from timbrel.learn.selection import MutualInformation, ReliefF, Selector
from timbrel.progress import track_progress
from timbrel.store import Examples
from timbrel.studies.notes.databases import (
    compute_mean_test_size,
    iterate_databases,
    iterate_minus1_splits,
    list_self_classification_splits,
    select_focus_database,
)
from timbrel.taxonomy import find_finest_taxonomy

SELECTORS = {
    "elimination": Elimination(),
    "mutual_information": MutualInformation(redundancy=False),
    "mutual_information_mrmr": MutualInformation(),
    "relieff": ReliefF(),
}

type _SetRecord = tuple[str, int, float]  # a set's name, its size, and its accuracy in one round


def build_elimination_tables(
    notes: Examples, taxonomies: Sequence[str], rounds: int, size_ratio: float, seed: int
) -> dict[str, pd.DataFrame]:
    """Eliminate descriptors in each database, without leaks and with Livshin's leaky protocol."""
    sizes = list_subset_sizes(notes.values.shape[1], size_ratio)
    pipeline = make_pipeline("lda_knn")
    curve_records, set_records, rank_records = [], [], []
    cases = list(product(taxonomies, iterate_databases(notes)))
    for taxonomy, (name, database) in track_progress(cases, "Eliminating descriptors"):
        splits = list_self_classification_splits(database, taxonomy, rounds, seed)
        if not splits:
            continue
        test_size = compute_mean_test_size(splits)
        database_ranking = fit_estimator(database, Elimination(), taxonomy).order_
        rank_records += [
            (taxonomy, name, rank, descriptor)
            for rank, descriptor in enumerate(notes.values.columns[database_ranking], start=1)
        ]
        results = {
            "clean": _run_nested_selection(splits, Elimination(), pipeline, sizes, seed),
            "leaky": _run_leaky_selection(splits, database_ranking, pipeline, sizes),
        }
        for protocol, (curves, reported_sets) in results.items():
            key = (taxonomy, name, protocol)
            curve_records += [
                (*key, *point, test_size)
                for curve in curves
                for point in zip(sizes, curve, strict=True)
            ]
            set_records += [(*key, *record, test_size) for record in reported_sets]
    keys = ["taxonomy", "database", "protocol"]
    table = average_rounds(curve_records, [*keys, "descriptors"])
    is_leaky = table.pop("protocol") == "leaky"
    return {
        "elimination": table[~is_leaky],
        "elimination_leaky": table[is_leaky],
        "elimination_sets": average_rounds(set_records, [*keys, "set"], ["descriptors"]),
        "elimination_ranking": pd.DataFrame(
            rank_records, columns=["taxonomy", "database", "rank", "descriptor"]
        ),
    }


def compare_scalings(
    notes: Examples,
    taxonomies: Sequence[str],
    focus: str | None,
    rounds: int,
    size_ratio: float,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Rank the descriptors of ``focus`` under each scaling; classify with the same one or none."""
    name, database = select_focus_database(notes, focus)
    sizes = list_subset_sizes(notes.values.shape[1], size_ratio)
    set_records, full_set_records = [], []
    for taxonomy in track_progress(taxonomies, "Comparing scalings"):
        splits = list_self_classification_splits(database, taxonomy, rounds, seed)
        test_size = compute_mean_test_size(splits)
        for rank_scaling in ("minmax", "zscore"):
            for scaling in ("none", rank_scaling):
                pipeline = make_pipeline("lda_knn").set_params(scale__method=scaling)
                selector = Elimination(scaling=rank_scaling)
                _, reported_sets = _run_nested_selection(splits, selector, pipeline, sizes, seed)
                key = (taxonomy, name, rank_scaling, scaling)
                set_records += [(*key, *record, test_size) for record in reported_sets]
        for classifier, scaling in product(("lda_knn", "knn"), ("none", "minmax", "zscore")):
            pipeline = make_pipeline(classifier).set_params(scale__method=scaling)
            key = (taxonomy, name, classifier, scaling)
            full_set_records += [
                (*key, evaluate_estimator(pipeline, split), test_size) for split in splits
            ]
    keys = ["taxonomy", "database"]
    return {
        "normalization": average_rounds(
            set_records, [*keys, "rank_scaling", "classify_scaling", "set"], ["descriptors"]
        ),
        "normalization_all_descriptors": average_rounds(
            full_set_records, [*keys, "classifier", "scaling"]
        ),
    }


def compare_selectors(
    notes: Examples, taxonomies: Sequence[str], size_ratio: float
) -> pd.DataFrame:
    """Compare `SELECTORS` under Minus-1, where a descriptor must generalise to a new database."""
    requirements.require_large_minus1(notes.rows)
    taxonomy, pipeline = find_finest_taxonomy(taxonomies), make_pipeline("lda_knn")
    sizes = list_subset_sizes(notes.values.shape[1], size_ratio)
    records = []
    for split in track_progress(iterate_minus1_splits(notes, taxonomy), "Comparing selectors"):
        for name, selector in SELECTORS.items():
            curve = _compute_selector_curve(split, selector, pipeline, sizes)
            records += [
                (taxonomy, split.name, name, *point) for point in zip(sizes, curve, strict=True)
            ]
    columns = ["taxonomy", "database", "selector", "descriptors", "accuracy_pct"]
    return pd.DataFrame(records, columns=columns)


def list_subset_sizes(descriptor_count: int, ratio: float) -> np.ndarray:
    """Return sizes from 1 to ``descriptor_count``, each about ``ratio`` times the previous one."""
    sizes = [1]
    while sizes[-1] < descriptor_count:
        sizes.append(min(descriptor_count, max(sizes[-1] + 1, round(sizes[-1] * ratio))))
    return np.array(sizes)


def find_reported_sets(accuracies_pct: np.ndarray) -> dict[str, int]:
    """Return the index in ``accuracies_pct`` of each descriptor set that Livshin reports.

    ``accuracies_pct`` is in order of increasing set size. ``fewest_reaching_90`` is omitted if no
    accuracy reaches 90%.
    """
    best_pct = accuracies_pct.max()
    minima_pct = {"best": best_pct, "within_10_of_best": 0.9 * best_pct, "fewest_reaching_90": 90}
    return {
        name: int((accuracies_pct >= minimum_pct).argmax())
        for name, minimum_pct in minima_pct.items()
        if minimum_pct <= best_pct
    }


def _run_nested_selection(
    splits: list[ValidatedSplit], selector: Selector, estimator: Any, sizes: np.ndarray, seed: int
) -> tuple[list[np.ndarray], list[_SetRecord]]:
    """Rank on each split's training notes, and choose the set sizes on an inner split of them."""
    curves, set_records = [], []
    for split in splits:
        curves.append(_compute_selector_curve(split, selector, estimator, sizes))
        for inner_split in list_self_classification_splits(split.train, split.label, 1, seed):
            validation_curve = _compute_selector_curve(inner_split, selector, estimator, sizes)
            set_records += _score_reported_sets(validation_curve, curves[-1], sizes)
    return curves, set_records


def _run_leaky_selection(
    splits: list[ValidatedSplit], ranking: np.ndarray, estimator: Any, sizes: np.ndarray
) -> tuple[list[np.ndarray], list[_SetRecord]]:
    """Use a ``ranking`` fitted with the test notes, and choose the set sizes on the test curves."""
    curves = [_compute_ranking_curve(split, ranking, estimator, sizes) for split in splits]
    mean_curve = np.mean(curves, axis=0)
    return curves, [
        record for curve in curves for record in _score_reported_sets(mean_curve, curve, sizes)
    ]


def _compute_selector_curve(
    split: ValidatedSplit, selector: Selector, estimator: Any, sizes: np.ndarray
) -> np.ndarray:
    ranking = fit_estimator(split.train, selector, split.label).order_
    return _compute_ranking_curve(split, ranking, estimator, sizes)


def _compute_ranking_curve(
    split: ValidatedSplit, ranking: np.ndarray, estimator: Any, sizes: np.ndarray
) -> np.ndarray:
    """Return the test accuracy with the first columns of ``ranking``, for each of ``sizes``."""
    X_train, y_train = get_arrays(split.train, split.label)
    X_test, y_test = get_arrays(split.test, split.label)
    accuracies_pct = []
    for size in sizes:
        columns = ranking[:size]
        fitted = clone(estimator).fit(X_train[:, columns], y_train)
        accuracies_pct.append(score_estimator(fitted, X_test[:, columns], y_test))
    return np.array(accuracies_pct)


def _score_reported_sets(
    selection_curve: np.ndarray, test_curve: np.ndarray, sizes: np.ndarray
) -> list[_SetRecord]:
    indices = find_reported_sets(selection_curve)
    return [(name, sizes[index], test_curve[index]) for name, index in indices.items()]
