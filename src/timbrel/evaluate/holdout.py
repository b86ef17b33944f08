"""Validated splits, for experiments that inspect or vary what they fit and store no predictions."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from timbrel.evaluate.predict import fit_estimator, sides
from timbrel.evaluate.protocols import Split
from timbrel.evaluate.scores import score_estimator
from timbrel.store import Examples


class ValidatedSplit(NamedTuple):
    """The examples of a split that has passed the leak check, and the column to predict."""

    name: str
    train: Examples
    test: Examples
    label: str


def validate_splits(
    examples: Examples, splits: Iterable[Split], label: str
) -> Iterator[ValidatedSplit]:
    """Yield the training and test examples of each of ``splits``, as `sides` returns them.

    Test rows whose class is not in training are dropped. A split is skipped if it then has no test
    row, or if it has fewer than two training classes.

    Parameters
    ----------
    examples
        The examples that ``splits`` index.
    splits
        The splits to check.
    label
        The column of the rows that holds the class.

    Raises
    ------
    LeakError
        If a split fails the leak check.
    """
    for split in splits:
        train, test = sides(examples, split)
        classes = train.rows[label].unique()
        test = test.take(test.rows[label].isin(classes))
        if len(test) and len(classes) > 1:
            yield ValidatedSplit(split.name, train, test, label)


def evaluate_estimator(estimator: Any, split: ValidatedSplit) -> float:
    """Fit a clone of ``estimator`` on ``split``, and return its test accuracy in percent."""
    return score_test_rows(fit_estimator(split.train, estimator, split.label), split)


def score_test_rows(fitted: Any, split: ValidatedSplit) -> float:
    """Return the accuracy in percent on ``split.test`` of a result of `fit_estimator`."""
    return score_estimator(fitted, split.test.values, split.test.rows[split.label].to_numpy(str))


def get_arrays(examples: Examples, label: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the values of ``examples`` and their column ``label``, as plain arrays.

    scikit-learn validates an array much faster than a data frame, which matters over many fits.

    Returns
    -------
    X : numpy.ndarray of float32, shape (row_count, value_count)
    y : numpy.ndarray of str, shape (row_count,)
    """
    return examples.values.to_numpy(), examples.rows[label].to_numpy(str)
