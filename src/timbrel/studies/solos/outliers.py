"""Outlier removal from the windows of the test solos, and from the training windows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.predict import sides
from timbrel.evaluate.protocols import Split
from timbrel.evaluate.solo_grades import summarize_mean_grades
from timbrel.learn.outliers import IqrRemover, MiqrRemover, restore_emptied_classes
from timbrel.store import Examples, concat_predictions
from timbrel.studies.solos.predictions import compare_paper_classifiers, split_minus1_db
from timbrel.studies.unknown_players import flag_unknown_players

_TRAINING_PERCENTILES = (2, 98)
_TEST_PERCENTILES = ((10, 90), (5, 95), _TRAINING_PERCENTILES)
_MIQR_KEPT_PCT = 95  # Livshin's MIQR removed about 5% of the training windows


@flag_unknown_players
def build_solos_outliers_table(windows: Examples, max_windows: int, seed: int) -> pd.DataFrame:
    """Grade Minus-1 DB after each removal. All ranges are measured on training windows."""
    requirements.require_second_source(windows.rows)
    predictions = concat_predictions(
        condition
        for split in split_minus1_db(windows.rows, max_windows)
        for condition in _predict_removals(windows, split, seed)
    )
    keys = ["classifier", "training", "test"]
    table = summarize_mean_grades(predictions, keys)
    table["test_removed_pct"] = 100 - table["coverage_pct"]
    if len(predictions):
        table = table.join(predictions.rows.groupby(keys)["training_removed_pct"].mean(), on=keys)
    return table


def _predict_removals(windows: Examples, split: Split, seed: int) -> Iterator[Examples]:
    """Yield the predictions of ``split`` for each pair of a training and a test removal."""
    train, test = sides(windows, split)
    miqr = MiqrRemover(_TRAINING_PERCENTILES).fit(train.values, train.rows["instrument"])
    train_masks = {
        "none": np.ones(len(train), bool),
        "iqr_2_98": IqrRemover(_TRAINING_PERCENTILES).fit(train.values).keep_,
        "miqr_2_98": miqr.suspicion_ <= np.percentile(miqr.suspicion_, _MIQR_KEPT_PCT),
    }
    test_masks = {"none": np.ones(len(test), bool)} | {
        f"iqr_{low}_{high}": _mark_inliers(train, test, (low, high))
        for low, high in _TEST_PERCENTILES
    }
    for train_removal, train_mask in train_masks.items():
        is_kept = _restore_emptied_solos(train_mask, train)
        predictions = compare_paper_classifiers(
            windows, [split._replace(train=split.train[is_kept])], seed
        ).assign(training=train_removal, training_removed_pct=100 * np.mean(~is_kept))
        for test_removal in test_masks if train_removal == "none" else ["iqr_2_98"]:
            kept = np.resize(test_masks[test_removal], len(predictions))  # once per classifier
            yield predictions.assign(test=test_removal, kept=kept)


def _mark_inliers(train: Examples, test: Examples, percentiles: tuple[int, int]) -> np.ndarray:
    """Mark the ``test`` windows that have no outlying descriptor. IQR is MIQR with one class."""
    remover = MiqrRemover(percentiles).fit(train.values, np.zeros(len(train), int))
    outlier_counts = remover.count_outliers(test.values, np.zeros(len(test), int))
    return _restore_emptied_solos(outlier_counts == 0, test)


def _restore_emptied_solos(is_kept: np.ndarray, windows: Examples) -> np.ndarray:
    return restore_emptied_classes(is_kept, pd.factorize(windows.rows["solo"])[0])
