"""Pizzicato against sustained: as the first level of a hierarchy, and by the down/up ratio."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.predict import build_predictions, predict_probabilities, predict_split, sides
from timbrel.evaluate.protocols import Split
from timbrel.evaluate.solo_grades import summarize_mean_grades
from timbrel.learn.elimination import Elimination
from timbrel.store import Examples, concat_predictions
from timbrel.studies.solos.predictions import (
    PAPER_CLASSIFIERS,
    compare_paper_classifiers,
    make_window_classifier,
    split_minus1_db,
)
from timbrel.studies.unknown_players import flag_unknown_players

DOWN_UP_DESCRIPTOR = "temporal.down_up_log.span"
PAPER_THRESHOLD = 1.155


@flag_unknown_players
def build_solos_hierarchy_table(windows: Examples, max_windows: int, seed: int) -> pd.DataFrame:
    """Predict each window's articulation, then its instrument among those of that articulation.

    The stage ``level_2`` is given the true articulation, as in Livshin's reports; ``chained`` is
    given the predicted one.
    """
    requirements.require_second_source(windows.rows)
    splits = split_minus1_db(windows.rows, max_windows)
    predictions = concat_predictions(
        stage_predictions.assign(classifier=classifier, stage=stage)
        for classifier in PAPER_CLASSIFIERS
        for split in splits
        for stage, stage_predictions in _predict_levels(
            windows, split, make_window_classifier(classifier, seed)
        )
    )
    return summarize_mean_grades(predictions, ["classifier", "stage"])


def _predict_levels(
    windows: Examples, split: Split, estimator: Any
) -> Iterator[tuple[str, Examples]]:
    """Yield the name and the predictions of each stage of the hierarchy."""
    level_1 = predict_split(windows, split, estimator, "articulation")
    train_articulations = windows.rows["articulation"].to_numpy()[split.train]
    branches = {
        name: predict_probabilities(
            windows,
            split._replace(train=split.train[train_articulations == name]),
            estimator,
            "instrument",
        )
        for name in level_1.values.columns
    }

    def route_windows(articulations: pd.Series) -> Examples:
        tables = [table.mul(articulations == name, axis=0) for name, table in branches.items()]
        return build_predictions(windows, split, pd.concat(tables, axis=1), "instrument")

    level_2 = route_windows(level_1.rows["truth"])
    yield "flat", predict_split(windows, split, estimator)
    yield "chained", route_windows(level_1.rows["predicted"])
    yield "level_1", level_1
    yield "level_2", level_2
    for name in branches:
        yield f"level_2_{name}", level_2.take(level_2.rows["articulation"] == name)


@flag_unknown_players
def build_down_up_tables(windows: Examples, max_windows: int, seed: int) -> dict[str, pd.DataFrame]:
    """Grade the down/up ratio as a threshold rule for whole solos, and as a window's descriptor."""
    requirements.require_two_instruments(windows.rows)
    without_ratio = windows.select(windows.values.columns.drop(DOWN_UP_DESCRIPTOR))
    predictions, rank_records = [], []
    for split in split_minus1_db(windows.rows, max_windows):
        train, test = sides(windows, split)
        thresholds = {"rule_1.155": PAPER_THRESHOLD, "rule_tuned": fit_threshold(train.rows)}
        for method, threshold in thresholds.items():
            probabilities = apply_threshold(test.rows["down_up"], threshold)
            by_rule = build_predictions(windows, split, probabilities, "articulation")
            predictions.append(
                by_rule.assign(taxonomy="articulation", classifier="none", method=method)
            )
        for taxonomy in ("articulation", "instrument"):
            for method, examples in (("with", windows), ("without", without_ratio)):
                compared = compare_paper_classifiers(examples, [split], seed, taxonomy)
                predictions.append(compared.assign(taxonomy=taxonomy, method=method))
            if train.rows[taxonomy].nunique() > 1:
                order = Elimination().fit(train.values, train.rows[taxonomy]).order_
                rank = train.values.columns[order].get_loc(DOWN_UP_DESCRIPTOR) + 1
                is_rendered = train.rows["rendered"].any()
                rank_records.append([taxonomy, split.name, rank, len(order), is_rendered])
    return {
        "down_up": summarize_mean_grades(
            concat_predictions(predictions), ["taxonomy", "classifier", "method"]
        ),
        "down_up_rank": pd.DataFrame(
            rank_records, columns=["taxonomy", "database", "rank", "descriptors", "rendered"]
        ),
    }


def apply_threshold(ratios: pd.Series, threshold: float = PAPER_THRESHOLD) -> pd.DataFrame:
    """Return class probabilities of 0 or 1: pizzicato where ``ratios`` exceed ``threshold``."""
    is_above = np.asarray(ratios) > threshold
    return pd.DataFrame({"pizzicato": is_above, "sustained": ~is_above}, dtype=float)


def fit_threshold(rows: pd.DataFrame) -> float:
    """Return the ``down_up`` threshold with the best balanced accuracy on the solos of ``rows``."""
    solos = rows.drop_duplicates("solo")
    ratios, articulations = np.unique(solos["down_up"]), solos["articulation"].to_numpy()
    candidates = np.append((ratios[:-1] + ratios[1:]) / 2, PAPER_THRESHOLD)
    is_above = solos["down_up"].to_numpy()[:, None] > candidates
    is_correct = pd.DataFrame(is_above == (articulations == "pizzicato")[:, None])
    return float(candidates[is_correct.groupby(articulations).mean().mean().argmax()])
