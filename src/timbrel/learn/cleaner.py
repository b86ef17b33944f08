"""timbrel's own outlier remover: the probability that a row is faulty, from out-of-fold models."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from timbrel.errors import TimbrelError
from timbrel.learn.lda import compute_scatter, solve_discriminants
from timbrel.learn.outliers import Remover
from timbrel.learn.scaling import find_varying_columns
from timbrel.nn.activations import softmax

MIN_ROWS = 4
_FOLD_COUNT = 6
_PASS_COUNT = 3
_NEIGHBOUR_COUNT = 3
_LOG_OFFSET = 1e-3  # added to a squared distance before its logarithm
_MIN_DEVIATION = 1e-3

# The z-scores at which a fault has probability 0.5.
_INCOHERENCE_Z = 3.2
_DISTANCE_Z = 5.0
_NORM_Z = 4.0

# The first pass trusts the rows with a norm up to this percentile. Each later pass trusts the rows
# that were below all three limits in the previous one.
_INITIAL_TRUSTED_PERCENTILE = 75
_MAX_TRUSTED_SUSPICION = 0.7
_MAX_TRUSTED_INCOHERENCE_Z = 1.5
_MAX_TRUSTED_REMOTENESS = 0.8  # as a fraction of _DISTANCE_Z or _NORM_Z

# The label noise model has a coefficient for each of two distances, and the logit of the noise
# rate. Weak Gaussian priors keep them finite when every label is correct.
_INITIAL_PARAMETERS = (2.0, 2.0, -3.0)
_PARAMETER_BOUNDS = ((0, 30), (0, 30), (-8, 0))
_COEFFICIENT_PENALTY = 0.02
_NOISE_LOGIT_PENALTY = 0.2
_NOISE_LOGIT_PRIOR = -4  # a noise rate of 1.8%

# The threshold uses only this fraction of `loss`, since atypical good rows resemble faulty ones.
_LOSS_SAFETY_FACTOR = 0.3
_MIN_SUSPICION_FOR_REASON = 0.05
_REASONS = ("sounds like {}", "descriptors disagree with each other", "unlike any other")


class _LogDistances(NamedTuple):
    """Logarithms of the squared distances from each row to the trusted rows of the other folds."""

    centroid: np.ndarray  # (rows, classes): to each class's mean, along the discriminants
    neighbour: np.ndarray  # (rows, classes): to each class's nearest rows, likewise
    mahalanobis: np.ndarray  # (rows,): to the nearest class's mean
    diagonal: np.ndarray  # (rows,): the same, with a diagonal covariance


class Cleaner(Remover):
    """Detect wrong labels and outlying rows.

    Each column is replaced by the normal scores of its ranks, so that one extreme value cannot
    mask another. Each fold is compared with the trusted rows of the other folds, and the trusted
    set is revised after each of three passes. There are three kinds of fault:

    - A wrong label. Distances give class probabilities, which are fitted together with the label
      noise rate by maximum likelihood.
    - Incoherence: the Mahalanobis distance is large relative to the distance that ignores
      correlations.
    - Remoteness: the row is far from every class, or extreme in most columns.

    Parameters
    ----------
    loss
        The target maximum fraction of good rows to remove. The threshold is derived from the
        removed rows' probabilities of being good, so it needs no labelled faults.

    Attributes
    ----------
    suspicion_ : ndarray of shape (rows,)
        The probability of any fault.
    keep_ : ndarray of shape (rows,)
        The mask ``suspicion_ <= threshold_``.
    reason_ : ndarray of shape (rows,)
        A description of the most probable fault; empty for a suspicion of at most 0.05.
    likely_ : ndarray of shape (rows,)
        The most probable label.
    mislabelled_ : ndarray of shape (rows,)
        A mask of the rows whose most probable fault is a wrong label.
    """

    def __init__(self, loss: float = 0.01) -> None:
        self.loss = loss

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the rows of ``X``, shaped (rows, columns), with the labels ``y``."""
        super().fit(X, y)
        self.likely_ = self.classes_[self._likely_codes[self._inverse_order]]
        faults = self._fault_probabilities[self._inverse_order].argmax(axis=1)
        self.mislabelled_ = faults == 0
        self.reason_ = np.array(
            [
                _REASONS[fault].format(label) if suspicion > _MIN_SUSPICION_FOR_REASON else ""
                for fault, label, suspicion in zip(
                    faults, self.likely_, self.suspicion_, strict=True
                )
            ]
        )
        return self

    def compute_threshold(self, loss: float) -> float:
        """Return the threshold on ``suspicion_`` for another value of ``loss``."""
        return _compute_threshold(self.suspicion_, loss)

    def _score_rows(self, X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
        is_varying = find_varying_columns(X)
        if len(X) < MIN_ROWS or not is_varying.any():
            raise TimbrelError(
                f"cannot score {len(X)} sample(s): `X` needs at least {MIN_ROWS} rows that differ"
            )
        X = ndtri((rankdata(X[:, is_varying], axis=0) - 0.5) / len(X)).astype(np.float32)
        log_norms = np.log(np.square(X).sum(axis=1) + _LOG_OFFSET)
        # Outliers mask each other, so the first pass trusts only the least extreme rows.
        is_trusted = is_inlier = log_norms <= np.percentile(log_norms, _INITIAL_TRUSTED_PERCENTILE)
        for _ in range(_PASS_COUNT):
            distances = _compute_out_of_fold_distances(X, codes, is_trusted)
            incoherence_z = _compute_z_scores(distances.mahalanobis - distances.diagonal, is_inlier)
            remoteness = np.maximum(
                _compute_z_scores(distances.mahalanobis, is_inlier) / _DISTANCE_Z,
                _compute_z_scores(log_norms, is_inlier) / _NORM_Z,
            )
            p_incoherent = _compute_outlier_probability(incoherence_z, _INCOHERENCE_Z)
            p_remote = _compute_outlier_probability(_DISTANCE_Z * remoteness, _DISTANCE_Z)
            p_inlier = (1 - p_incoherent) * (1 - p_remote)
            p_mislabelled, self._likely_codes = _estimate_label_noise(distances, codes, p_inlier)
            self._fault_probabilities = np.column_stack(  # in the order of _REASONS
                [p_mislabelled * p_inlier, p_incoherent * (1 - p_remote), p_remote]
            )
            suspicion = 1 - (1 - p_mislabelled) * p_inlier
            is_inlier = p_inlier >= min(0.5, np.median(p_inlier))
            is_trusted = (
                (suspicion < _MAX_TRUSTED_SUSPICION)
                & (incoherence_z < _MAX_TRUSTED_INCOHERENCE_Z)
                & (remoteness < _MAX_TRUSTED_REMOTENESS)
            )
        return suspicion, _compute_threshold(suspicion, self.loss)


def _compute_out_of_fold_distances(
    X: np.ndarray, codes: np.ndarray, is_trusted: np.ndarray
) -> _LogDistances:
    """Return the distances of every row; NaN to a class with no row in the other folds."""
    centroid, neighbour = np.full((2, len(X), codes.max() + 1), np.nan)
    mahalanobis, diagonal = np.empty((2, len(X)))
    folds = np.arange(len(X)) % _FOLD_COUNT  # the rows are sorted by class, so this is stratified
    for fold in np.unique(folds):
        test, is_other_fold = np.flatnonzero(folds == fold), folds != fold
        # A class with no trusted row is represented by its untrusted rows.
        train = is_other_fold & (is_trusted | ~np.isin(codes, codes[is_other_fold & is_trusted]))
        train_codes = codes[train]
        train_classes = np.unique(train_codes)
        scatter = compute_scatter(X[train], train_codes, np.ones(len(train_codes)))
        factor = cholesky(scatter.within, lower=True, check_finite=False)
        whitened_rows = solve_triangular(factor, X[test].T, lower=True).T
        whitened_means = solve_triangular(factor, scatter.means.T, lower=True).T
        squares = cdist(whitened_rows, whitened_means, "sqeuclidean")
        mahalanobis[test] = squares.min(axis=1)
        residuals = X[test] - scatter.means[squares.argmin(axis=1)]
        diagonal[test] = residuals**2 @ (1 / scatter.within.diagonal())

        # `Scatter.compute_discriminants` would factorise the covariance a second time.
        solved = cho_solve((factor, True), scatter.between, check_finite=False)
        directions = solve_discriminants(scatter.between, solved).directions
        points, cells = X @ directions.astype(X.dtype), np.ix_(test, train_classes)
        centroid[cells] = cdist(points[test], scatter.means @ directions, "sqeuclidean")
        squares = cdist(points[test], points[train], "sqeuclidean")
        neighbour[cells] = np.column_stack(
            [
                np.sort(squares[:, train_codes == code])[:, :_NEIGHBOUR_COUNT].mean(axis=1)
                for code in train_classes
            ]
        )
    return _LogDistances(
        *(np.log(squares + _LOG_OFFSET) for squares in (centroid, neighbour, mahalanobis, diagonal))
    )


def _compute_z_scores(values: np.ndarray, is_inlier: np.ndarray) -> np.ndarray:
    """Standardise ``values`` by the median and the interquartile range of the inliers."""
    low, median, high = np.percentile(values[is_inlier], [25, 50, 75])
    return (values - median) / max((high - low) / (2 * ndtri(0.75)), _MIN_DEVIATION)


def _compute_outlier_probability(z_scores: np.ndarray, midpoint_z: float) -> np.ndarray:
    """Return probabilities whose odds grow as exp(z²/2), and are 1 at ``midpoint_z``."""
    return expit((np.maximum(z_scores, 0) ** 2 - midpoint_z**2) / 2)


def _estimate_label_noise(
    distances: _LogDistances, codes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probability that each label is wrong, and each row's most probable class."""
    features = np.stack([distances.centroid, distances.neighbour], axis=2)
    is_missing = np.isnan(features[:, :, 0])
    label_cells, other_class_count = (np.arange(len(codes)), codes), max(features.shape[1] - 1, 1)
    features = np.nan_to_num(features)
    is_testable = ~is_missing[label_cells]  # false for the only row of a class

    def compute_probabilities(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return P(class), P(given label, correct) and P(given label, wrong) for each row."""
        p_class = softmax(np.where(is_missing, -np.inf, -features @ parameters[:2]))
        noise_rate, p_label = expit(parameters[2]), p_class[label_cells]
        p_wrong = noise_rate * (1 - p_label) / other_class_count + 1e-300
        return p_class, (1 - noise_rate) * p_label, p_wrong

    def compute_loss(parameters: np.ndarray) -> float:
        _, p_correct, p_wrong = compute_probabilities(parameters)
        penalty = (
            _COEFFICIENT_PENALTY * parameters[:2] @ parameters[:2]
            + _NOISE_LOGIT_PENALTY * (parameters[2] - _NOISE_LOGIT_PRIOR) ** 2
        )
        return penalty - (weights * is_testable) @ np.log(p_correct + p_wrong)

    parameters = minimize(compute_loss, _INITIAL_PARAMETERS, bounds=_PARAMETER_BOUNDS).x
    p_class, p_correct, p_wrong = compute_probabilities(parameters)
    likely_codes = np.where(is_testable, p_class.argmax(axis=1), codes)
    return is_testable * p_wrong / (p_correct + p_wrong), likely_codes


def _compute_threshold(suspicion: np.ndarray, loss: float) -> float:
    """Return the lowest threshold whose expected number of removed good rows is within ``loss``."""
    descending = np.sort(suspicion)[::-1]
    good_counts = np.cumsum(1 - descending)
    max_good_count = _LOSS_SAFETY_FACTOR * loss * good_counts[-1]
    removed_count = np.searchsorted(good_counts, max_good_count, side="right")
    return float(descending[min(removed_count, len(suspicion) - 1)])
