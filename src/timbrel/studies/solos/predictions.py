"""The splits and classifiers of the experiments on solos, and the predictions that are stored."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from timbrel.evaluate import players, requirements
from timbrel.evaluate.predict import (
    predict_splits,
    predict_taxonomies,
    requests_rows,
    select_usable_splits,
)
from timbrel.evaluate.protocols import Split
from timbrel.learn.classifiers import make_classifier
from timbrel.learn.pipelines import make_pipeline
from timbrel.progress import track_progress
from timbrel.recognize.windows import configure_for_windows
from timbrel.store import Examples, concat_predictions

PAPER_CLASSIFIERS = ("lda_knn", "bp80")


def predict_solos(
    windows: Examples,
    protocol: str,
    classifier: str,
    taxonomies: Sequence[str],
    max_folds: int,
    max_windows: int,
    seed: int,
) -> Examples:
    """Predict every window with one classifier of the config.

    Parameters
    ----------
    windows
        The windows of all solos, followed by any single notes that train the classifier.
    protocol
        ``solos`` for Minus-1 Solo, or ``solos_groups`` for Minus-1 DB.
    classifier
        A name in the classifier registry.
    taxonomies
        The taxonomies of Minus-1 DB. Minus-1 Solo predicts instruments only.
    max_folds
        Minus-1 Solo holds out each source in turn, unless there are more sources than this.
    max_windows
        The maximum number of training windows per instrument. It does not apply to an estimator
        that requests ``rows``, which weights them itself.
    seed
        The seed of the folds and of the classifier.
    """
    rows = windows.rows
    solo_rows = rows[players.is_solo(rows)]
    requirements.require_second_source(solo_rows)
    splits: Iterable[Split]
    if protocol == "solos":
        fold_count = max_folds if solo_rows["source"].nunique() > max_folds else None
        splits, taxonomies = players.split_by_source(rows, fold_count, seed), ["instrument"]
    else:
        splits = players.split_by_group(rows)
    estimator = configure_for_windows(make_classifier(classifier, seed))
    if not requests_rows(estimator):
        splits = subsample_splits(rows, splits, max_windows)
    return concat_predictions(
        predictions
        for split in track_progress(select_usable_splits(splits), f"{protocol}, {classifier}")
        for predictions in predict_taxonomies(windows, split, estimator, taxonomies)
    ).assign(classifier=classifier)


def subsample_splits(rows: pd.DataFrame, splits: Iterable[Split], max_windows: int) -> list[Split]:
    """Limit ``splits`` to ``max_windows`` training rows per instrument, and drop the empty ones."""
    subsampled = players.subsample_training_rows(rows, splits, max_windows)
    return [split for split in subsampled if len(split.train) and len(split.test)]


def split_minus1_db(rows: pd.DataFrame, max_windows: int) -> list[Split]:
    """Return the splits of Minus-1 DB, after `subsample_splits`."""
    return subsample_splits(rows, players.split_by_group(rows), max_windows)


def make_window_classifier(name: str, seed: int) -> Any:
    """Return Livshin's pipeline ``name``, unfitted, with the KNN settings for windows."""
    return configure_for_windows(make_pipeline(name, seed))


def compare_paper_classifiers(
    examples: Examples, splits: Sequence[Split], seed: int, label: str = "instrument"
) -> Examples:
    """Predict ``label`` with each of `PAPER_CLASSIFIERS`, which the column ``classifier`` names.

    The result is empty if ``splits`` is.
    """
    return concat_predictions(
        predict_splits(
            examples, splits, make_window_classifier(name, seed), label, allow_empty=True
        ).assign(classifier=name)
        for name in PAPER_CLASSIFIERS
    )
