"""Variants of Minus-1 Solo: Livshin's instruments, low-passed solos, and the real-time set."""

from collections.abc import Iterator, Sequence

import pandas as pd

from timbrel.evaluate import players, requirements
from timbrel.evaluate.predict import predict_split, predict_splits, sides
from timbrel.evaluate.protocols import Split
from timbrel.evaluate.solo_grades import summarize_grades, summarize_mean_grades
from timbrel.learn.one_vs_all import OneVsAll
from timbrel.learn.pipelines import make_pipeline
from timbrel.recognize.realtime import select_realtime_descriptors
from timbrel.store import Examples, concat_predictions
from timbrel.studies.solos.predictions import (
    compare_paper_classifiers,
    make_window_classifier,
    subsample_splits,
)
from timbrel.studies.unknown_players import flag_unknown_players
from timbrel.taxonomy import PAPER_MIX_INSTRUMENTS, PAPER_SOLO_INSTRUMENTS

_ONE_VS_ALL_K = 15  # as in Livshin's example


@flag_unknown_players
def build_solos_variants_tables(
    windows: Examples,
    low_passed_windows: Examples,
    fold_count: int,
    max_sources: int,
    max_windows: int,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Grade Livshin's seven and five instruments alone, and test on low-passed solos.

    The former hold out each source in turn, in at most ``max_sources`` folds. The latter uses
    ``fold_count`` folds, and trains on the unfiltered ``windows``.
    """
    requirements.require_second_source(windows.rows)
    estimator, by_subset = make_window_classifier("lda_knn", seed), []
    for name, instruments in (("seven", PAPER_SOLO_INSTRUMENTS), ("five", PAPER_MIX_INSTRUMENTS)):
        subset = _select_instruments(windows, instruments)
        folds = players.split_by_source(subset.rows, max_sources, seed)
        splits = subsample_splits(subset.rows, folds, max_windows)
        predictions = predict_splits(subset, splits, estimator, allow_empty=True)
        by_subset.append(predictions.assign(instruments=name))

    pooled = Examples.concat(
        [windows.assign(test="as_recorded"), low_passed_windows.assign(test="low_passed")]
    )
    folds = (
        Split(name, train[train < len(windows)], test)
        for name, train, test in players.split_by_source(pooled.rows, fold_count, seed)
    )
    splits = subsample_splits(pooled.rows, folds, max_windows)
    return {
        "solos_minus1_solo_papers_instruments": summarize_grades(
            concat_predictions(by_subset), ["instruments"]
        ),
        "solos_minus1_solo_low_pass": summarize_mean_grades(
            compare_paper_classifiers(pooled, splits, seed), ["classifier", "test"]
        ),
    }


@flag_unknown_players
def build_solos_realtime_tables(
    windows: Examples,
    resized_windows: Examples,
    realtime_windows: Examples,
    descriptor_count: int,
    fold_count: int,
    max_windows: int,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Compare the real-time set with the full set, and one-against-all with multiclass LDA+KNN.

    ``realtime_windows`` are pooled from the subsampled frames of the real-time analysis. The
    real-time set is ``descriptor_count`` of their descriptors.
    """
    requirements.require_two_instruments(windows.rows)
    full_windows = Examples.concat([windows, resized_windows])
    main_window_s = windows.rows["window_s"].iloc[0]
    all_instruments = [(full_windows, realtime_windows, main_window_s)]
    seven_instruments = [
        (
            _select_instruments(full_windows, PAPER_SOLO_INSTRUMENTS),
            _select_instruments(realtime_windows, PAPER_SOLO_INSTRUMENTS),
            window_s,
        )
        for window_s in realtime_windows.rows["window_s"].unique()
    ]
    tables = {}
    for suffix, conditions in (("", all_instruments), ("_seven_instruments", seven_instruments)):
        predictions = concat_predictions(
            fold_predictions
            for full, realtime, window_s in conditions
            for fold_predictions in _predict_descriptor_sets(
                _select_window_length(full, window_s),
                _select_window_length(realtime, window_s),
                descriptor_count,
                fold_count,
                max_windows,
                seed,
            )
        )
        table = summarize_mean_grades(predictions, ["descriptors", "method", "window_s"])
        is_multiclass = table["method"] == "multiclass"
        is_realtime = table["descriptors"] == "realtime"
        tables[f"solos_realtime{suffix}"] = table[is_multiclass].drop(columns="method")
        tables[f"solos_one_vs_all{suffix}"] = table[is_realtime].drop(columns="descriptors")

    # This set is selected on all solos, so it is listed but never graded.
    train = _select_window_length(realtime_windows, main_window_s)
    subsample = train.take(players.subsample_rows(train.rows, max_windows))
    names = select_realtime_descriptors(subsample, descriptor_count)
    set_table = pd.DataFrame({"descriptor": names, "rendered": train.rows["rendered"].any()})
    return tables | {"solos_realtime_set": set_table}


def _predict_descriptor_sets(
    full: Examples,
    realtime: Examples,
    descriptor_count: int,
    fold_count: int,
    max_windows: int,
    seed: int,
) -> Iterator[Examples]:
    """Predict each fold with the full set, and with a real-time set selected without that fold."""
    multiclass = make_window_classifier("lda_knn", seed)
    binary = make_pipeline("lda_knn").set_params(knn__min_k=_ONE_VS_ALL_K, knn__max_k=_ONE_VS_ALL_K)
    folds = players.split_by_source(full.rows, fold_count, seed)
    splits = subsample_splits(full.rows, folds, max_windows)
    for split in players.select_multiclass_splits(full.rows, splits):
        train, _ = sides(realtime, split)
        selected = realtime.select(select_realtime_descriptors(train, descriptor_count))
        for descriptors, examples, method, estimator in (
            ("full", full, "multiclass", multiclass),
            ("realtime", selected, "multiclass", multiclass),
            ("realtime", selected, "one_vs_all", OneVsAll(binary)),
        ):
            predictions = predict_split(examples, split, estimator)
            yield predictions.assign(descriptors=descriptors, method=method)


def _select_instruments(windows: Examples, instruments: Sequence[str]) -> Examples:
    return windows.take(windows.rows["instrument"].isin(instruments))


def _select_window_length(windows: Examples, window_s: float) -> Examples:
    return windows.take(windows.rows["window_s"] == window_s)
