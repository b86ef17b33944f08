"""Other splits and windows of the solos: mutual and self-classification, and window sizes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from timbrel.evaluate import protocols, requirements
from timbrel.evaluate.protocols import Split
from timbrel.evaluate.solo_grades import summarize_grades, summarize_mean_grades
from timbrel.store import Examples, concat_predictions
from timbrel.studies.solos.predictions import (
    compare_paper_classifiers,
    split_minus1_db,
    subsample_splits,
)
from timbrel.studies.unknown_players import flag_unknown_players

_ROUNDING_TOLERANCE = 1e-6


@flag_unknown_players
def build_solos_self_tables(
    windows: Examples, round_count: int, hop_s: float, max_windows: int, seed: int
) -> dict[str, pd.DataFrame]:
    """Train on two thirds of the sources and test on the rest; and train on each group alone."""
    requirements.require_second_source(windows.rows)
    rows = windows.rows
    self_splits = _split_self_classification(rows, round_count, max_windows, seed)
    mutual_splits = subsample_splits(rows, protocols.split_mutual(rows, by="group"), max_windows)
    mutual = compare_paper_classifiers(windows, mutual_splits, seed)
    if len(mutual):
        mutual = mutual.assign(trained_on=mutual.rows["split"], database=mutual.rows["group"])
    leaky = concat_predictions(_predict_leaky(windows, round_count, hop_s, max_windows, seed))
    return {
        "solos_self": summarize_mean_grades(
            compare_paper_classifiers(windows, self_splits, seed), ["classifier"]
        ),
        "solos_self_leaky": summarize_mean_grades(
            leaky, ["taxonomy", "classifier", "windows"]
        ).assign(leaky=True),
        "solos_mutual": summarize_mean_grades(mutual, ["classifier", "trained_on", "database"]),
    }


@flag_unknown_players
def build_solos_window_size_tables(
    windows: Examples, resized_windows: Examples, max_windows: int, seed: int
) -> dict[str, pd.DataFrame]:
    """Grade Minus-1 DB with windows of each length, and with twice the hop."""
    requirements.require_second_source(windows.rows)

    def predict_minus1_db(examples: Examples) -> Examples:
        splits = split_minus1_db(examples.rows, max_windows)
        return compare_paper_classifiers(examples, splits, seed)

    by_length = map(resized_windows.take, resized_windows.rows.groupby("window_s").indices.values())
    predictions = concat_predictions(map(predict_minus1_db, (windows, *by_length)))
    table = summarize_mean_grades(predictions, ["classifier", "window_s"])
    return {
        "solos_window_size": table.sort_values("window_s", kind="stable"),
        "solos_minus1_db_double_hop": summarize_grades(
            predict_minus1_db(_decimate_windows(windows, 2)), ["classifier"]
        ),
    }


def _split_self_classification(
    rows: pd.DataFrame, round_count: int, max_windows: int, seed: int
) -> list[Split]:
    """Return the splits of self-classification, with all solos as one database."""
    splits = protocols.split_self_classification(rows.assign(database=""), round_count, seed)
    return subsample_splits(rows, splits, max_windows)


def _predict_leaky(
    windows: Examples, round_count: int, hop_s: float, max_windows: int, seed: int
) -> Iterator[Examples]:
    """Split at random, as Livshin did. Each window becomes a source, so the leak check passes."""
    hops_per_window = np.ceil(windows.rows["window_s"].iloc[0] / hop_s - _ROUNDING_TOLERANCE)
    disjoint_windows = _decimate_windows(windows, int(hops_per_window))
    for name, examples, taxonomy in (
        ("overlapping", windows, "instrument"),
        ("no_overlap", disjoint_windows, "instrument"),
        ("no_overlap", disjoint_windows, "articulation"),
    ):
        window_ids = np.random.default_rng(seed).permutation(len(examples))
        relabelled = examples.assign(source=window_ids, true_source=examples.rows["source"])
        splits = _split_self_classification(relabelled.rows, round_count, max_windows, seed)
        if len(predictions := compare_paper_classifiers(relabelled, splits, seed, taxonomy)):
            sources = predictions.rows["true_source"]
            yield predictions.assign(source=sources, taxonomy=taxonomy, windows=name)


def _decimate_windows(windows: Examples, step: int) -> Examples:
    return windows.take(windows.rows["window"] % step == 0)
