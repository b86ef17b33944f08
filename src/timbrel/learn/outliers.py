"""Livshin's outlier removers, as estimators that score the training rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from timbrel.learn.base import (
    FLOAT_DTYPES,
    argsort_by_content,
    validate_test_data,
    validate_training_data,
)
from timbrel.learn.knn import find_neighbours, predict_for_each_k
from timbrel.learn.pipelines import make_pipeline
from timbrel.learn.scaling import find_varying_columns

_UNBOUNDED = 1e30  # finite, so that the width of the range is too
_TIE_BREAK_WEIGHT = 0.001


class Remover(BaseEstimator):
    """The base class of outlier removers. Subclasses add ``_score_rows``.

    Attributes
    ----------
    suspicion_ : ndarray of shape (rows,)
        The outlier score of each training row.
    threshold_ : float
        The highest score that is kept.
    keep_ : ndarray of shape (rows,)
        The mask ``suspicion_ <= threshold_``.
    """

    classes_: np.ndarray
    is_supervised = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the rows of ``X``, shaped (rows, columns). Unsupervised removers ignore ``y``."""
        if self.is_supervised:
            X, codes = validate_training_data(self, X, y)
        else:
            X = validate_data(self, X, dtype=FLOAT_DTYPES)
            codes = np.zeros(len(X), int)
        order = argsort_by_content(X, codes)
        self._inverse_order = np.argsort(order)
        suspicion, self.threshold_ = self._score_rows(X[order], codes[order])
        self.suspicion_ = suspicion[self._inverse_order]
        self.keep_ = self.suspicion_ <= self.threshold_
        return self

    def _score_rows(self, X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the score of each row and the threshold. The rows are sorted by ``codes``."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.is_supervised
        return tags


def _compute_ranges(X: np.ndarray, percentiles: tuple[float, float]) -> np.ndarray:
    """Return the two ``percentiles`` of each column, or an unbounded range if they are equal."""
    ranges = np.percentile(X, percentiles, axis=0)
    return np.where(find_varying_columns(ranges), ranges, [[-_UNBOUNDED], [_UNBOUNDED]])


def _compute_excess(X: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """Return how far each value lies outside its column's range, in widths of that range."""
    low, high = ranges
    return np.maximum(low - X, X - high) / (high - low)


class IqrRemover(Remover):
    """The interquantile range (IQR) rule: remove rows with any value far outside its range.

    A row's score is its greatest distance outside a column's range, in widths of that range.
    Labels are not used.

    Parameters
    ----------
    percentiles
        The lower and upper end of each column's range, from 0 to 100.
    max_excess
        The highest score that is kept: Livshin's c.
    max_passes
        The maximum number of times that the ranges are computed, each on the remaining rows.
    """

    is_supervised = False

    def __init__(
        self,
        percentiles: tuple[float, float] = (1, 99),
        max_excess: float = 1.0,
        max_passes: int = 20,
    ) -> None:
        self.percentiles = percentiles
        self.max_excess = max_excess
        self.max_passes = max_passes

    def _score_rows(self, X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
        suspicion, remaining = np.zeros(len(X)), np.arange(len(X))
        for _ in range(self.max_passes):
            ranges = _compute_ranges(X[remaining], self.percentiles)
            suspicion[remaining] = _compute_excess(X[remaining], ranges).max(axis=1)
            is_inlier = suspicion[remaining] <= self.max_excess
            if is_inlier.all() or not is_inlier.any():
                break
            remaining = remaining[is_inlier]
        return suspicion, self.max_excess


class DeviationRemover(Remover):
    """Remove rows with any value far from its column's mean. Labels are not used.

    Parameters
    ----------
    max_z_score
        The greatest distance that is kept, in standard deviations.
    """

    is_supervised = False

    def __init__(self, max_z_score: float = 10.0) -> None:
        self.max_z_score = max_z_score

    def _score_rows(self, X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
        X = X[:, find_varying_columns(X)].astype(np.float64)
        z_scores = np.abs(X - X.mean(axis=0)) / X.std(axis=0)
        return z_scores.max(axis=1, initial=0), self.max_z_score


class MiqrRemover(Remover):
    """Modified IQR (MIQR): score each row by its number of outlying values within its class.

    Parameters
    ----------
    percentiles, max_excess
        Define an outlying value, as in `IqrRemover`.
    max_outlier_count
        The highest score that is kept.

    Attributes
    ----------
    ranges_ : list of ndarray of shape (2, columns)
        The lower and upper percentiles of each of ``classes_``.
    """

    def __init__(
        self,
        percentiles: tuple[float, float] = (10, 90),
        max_excess: float = 1.0,
        max_outlier_count: float = 60,
    ) -> None:
        self.percentiles = percentiles
        self.max_excess = max_excess
        self.max_outlier_count = max_outlier_count

    def count_outliers(self, X: Any, y: Any) -> np.ndarray:
        """Return the number of outlying values in each row of ``X``, by the training ranges.

        ``y`` holds each row's label, usually a predicted one. For a label that is not in
        ``classes_``, every column counts.
        """
        return self._count_outliers(validate_test_data(self, X), np.asarray(y))

    def _score_rows(self, X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
        self.ranges_ = [
            _compute_ranges(X[codes == code], self.percentiles) for code in np.unique(codes)
        ]
        return self._count_outliers(X, self.classes_[codes]), self.max_outlier_count

    def _count_outliers(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        counts = np.full(len(X), X.shape[1])
        for label, ranges in zip(self.classes_, self.ranges_, strict=True):
            excess = _compute_excess(X[y == label], ranges)
            counts[y == label] = (excess > self.max_excess).sum(axis=1)
        return counts


class ScoRemover(Remover):
    """Self-classification outlier removal (SCO): remove rows that LDA+KNN usually misclassifies.

    A row's score is its error rate over the rounds in which it is a test row. A small term for the
    votes against its label breaks ties.

    Parameters
    ----------
    round_count
        The number of random splits. Each trains on two thirds of every class and tests the rest.
    max_error_rate
        The highest score that is kept.
    random_state
        The seed of the splits.
    """

    def __init__(
        self, round_count: int = 50, max_error_rate: float = 0.9, random_state: int = 0
    ) -> None:
        self.round_count = round_count
        self.max_error_rate = max_error_rate
        self.random_state = random_state

    def _score_rows(self, X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
        rng = np.random.default_rng(self.random_state)
        error_sums, test_counts = np.zeros(len(X)), np.zeros(len(X))
        # The rows are sorted by class, so every third row of a within-class shuffle is stratified.
        is_test = (np.arange(len(X)) - np.searchsorted(codes, codes)) % 3 == 2
        for _ in range(self.round_count if is_test.any() else 0):
            shuffled = np.lexsort((rng.random(len(X)), codes))
            train, test = shuffled[~is_test], shuffled[is_test]
            votes = make_pipeline("lda_knn").fit(X[train], codes[train]).predict_proba(X[test])
            is_error = votes.argmax(axis=1) != codes[test]
            other_votes = 1 - votes[np.arange(len(test)), codes[test]]
            error_sums[test] += (1 - _TIE_BREAK_WEIGHT) * is_error + _TIE_BREAK_WEIGHT * other_votes
            test_counts[test] += 1
        return error_sums / np.maximum(test_counts, 1), self.max_error_rate


class LooRemover(Remover):
    """Leave-one-out removal: remove rows that LDA+KNN misclassifies for every K, and repeat.

    A row's score is the fraction of the values of K that misclassified it, in its last pass.

    Parameters
    ----------
    max_k
        The largest K.
    max_passes
        The maximum number of times that LDA is fitted, each on the remaining rows.
    """

    def __init__(self, max_k: int = 20, max_passes: int = 20) -> None:
        self.max_k = max_k
        self.max_passes = max_passes

    def _score_rows(self, X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
        suspicion, remaining = np.zeros(len(X)), np.arange(len(X))
        for _ in range(self.max_passes):
            predictions = predict_leave_one_out(X[remaining], codes[remaining], self.max_k)
            suspicion[remaining] = (predictions != codes[remaining, None]).mean(axis=1)
            is_inlier = suspicion[remaining] < 1
            remaining = remaining[is_inlier]
            if is_inlier.all() or len(np.unique(codes[remaining])) < 2:
                break
        return suspicion, 1 - 0.5 / self.max_k  # between the two highest possible scores


def predict_leave_one_out(X: np.ndarray, codes: np.ndarray, max_k: int = 20) -> np.ndarray:
    """Fit LDA on all rows, then classify each row by KNN on the others.

    The projection is fitted on the row that is classified, so the accuracy is optimistic.

    Parameters
    ----------
    X, codes
        Features, shaped (rows, columns), and the class index of each row.
    max_k
        The largest K; it is reduced to ``rows - 1`` if necessary.

    Returns
    -------
    ndarray of shape (rows, max_k)
        Class indexes, with K = 1 in column 0.
    """
    points = make_pipeline("lda_knn")[:-1].fit_transform(X, codes)
    return predict_for_each_k(find_neighbours(points, min(max_k, len(X) - 1)), codes)


def restore_emptied_classes(keep: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the row mask ``keep``, plus all rows of each label in ``y`` of which it keeps none.

    A class without training rows would have all its test rows misclassified.
    """
    return keep | ~np.isin(y, y[keep])
