"""Regularised linear discriminant analysis (LDA), as a projection."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from timbrel.errors import TimbrelError
from timbrel.learn.base import (
    argsort_by_content,
    require_two_classes,
    validate_test_data,
    validate_training_data,
)

MIN_SHRINKAGE = 0.1
_MIN_VARIANCE_RATIO = 1e-6  # of a column's within-class variance to its total variance
_MIN_EIGENVALUE_RATIO = 1e-9  # to the largest eigenvalue; smaller ones are rounding error


class Discriminants(NamedTuple):
    """The solution of LDA's eigenproblem, largest eigenvalue first."""

    eigenvalues: np.ndarray  # (dimensions,)
    directions: np.ndarray  # (columns, dimensions), of unit variance within classes

    @property
    def column_weights(self) -> np.ndarray:
        """Σ eigenvalue × |coefficient| for each column."""
        return np.abs(self.directions) @ self.eigenvalues


@dataclass(frozen=True)
class Scatter:
    """Weighted class statistics, which determine the discriminants of any subset of columns."""

    means: np.ndarray  # (classes, columns)
    priors: np.ndarray  # (classes,), summing to one
    within: np.ndarray  # (columns, columns): the pooled covariance W, after shrinkage
    shrinkage: float

    @property
    def centre(self) -> np.ndarray:
        """The weighted mean of all rows."""
        return self.priors @ self.means

    @cached_property
    def between(self) -> np.ndarray:
        """B, shaped (columns, classes), such that B Bᵀ is the covariance between classes."""
        return (self.means - self.centre).T * np.sqrt(self.priors)

    def compute_discriminants(self, columns: np.ndarray | None = None) -> Discriminants:
        """Solve LDA on the column indexes ``columns``, or on all columns by default.

        The directions have one row for each of ``columns``, in that order. The covariance is
        factorised in the precision of ``within``.
        """
        if columns is None:
            factor, between = cho_factor(self.within, check_finite=False), self.between
        else:
            # The submatrix is a copy, and its transpose can be factorised in place.
            within, between = self.within[columns][:, columns], self.between[columns]
            factor = cho_factor(within.T, overwrite_a=True, check_finite=False)
        return solve_discriminants(between, cho_solve(factor, between, check_finite=False))


def compute_scatter(
    X: np.ndarray, codes: np.ndarray, weights: np.ndarray, shrinkage: float | None = None
) -> Scatter:
    """Compute the class means and the pooled covariance, shrunk towards its diagonal.

    Parameters
    ----------
    X
        Features, shaped (rows, columns).
    codes, weights
        The class index and the non-negative weight of each row.
    shrinkage
        From 0 (none) to 1 (a diagonal covariance). The default is the oracle approximating
        estimate (Chen, Wiesel, Eldar and Hero, 2010), but at least `MIN_SHRINKAGE`. That estimate
        covers only sampling error, whereas a new recording also differs along directions in which
        the training rows hardly vary.

    Returns
    -------
    Scatter
        The statistics of each class with a positive weight, in ascending order of code.
    """
    weights = weights / weights.sum()
    memberships = (codes == np.unique(codes[weights > 0])[:, None]) * weights
    priors = memberships.sum(axis=1)
    means = (memberships / priors[:, None]).astype(X.dtype) @ X
    residuals = X - means[memberships.argmax(axis=0)]
    residuals *= np.sqrt(weights).astype(X.dtype)[:, None]
    within = (residuals.T @ residuals).astype(np.float64)
    means = means.astype(np.float64)
    # A column may be constant within every class, as when each class has one row.
    total = within.diagonal() + priors @ (means - priors @ means) ** 2
    variances = np.where(total > 0, np.maximum(within.diagonal(), _MIN_VARIANCE_RATIO * total), 1)
    np.fill_diagonal(within, variances)
    if shrinkage is None:
        shrinkage = max(_estimate_shrinkage(within, 1 / (weights @ weights)), MIN_SHRINKAGE)
    within *= 1 - shrinkage
    np.fill_diagonal(within, variances)
    return Scatter(means, priors, within, shrinkage)


def _estimate_shrinkage(covariance: np.ndarray, effective_row_count: float) -> float:
    column_count, precisions = len(covariance), 1 / covariance.diagonal()
    square_sum = precisions @ covariance**2 @ precisions  # of the correlations
    denominator = (effective_row_count + 1) * max(square_sum - column_count, 1e-12)
    return min(1.0, (square_sum + column_count**2) / denominator)


def solve_discriminants(between: np.ndarray, solved: np.ndarray) -> Discriminants:
    """Return the discriminants, given B as ``between`` and W⁻¹B as ``solved``; see `Scatter`.

    The eigenproblem has one row for each class, not for each column. The coefficient of largest
    magnitude in each direction is positive.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(between.T @ solved)
    rank = int((eigenvalues > _MIN_EIGENVALUE_RATIO * eigenvalues[-1]).sum())
    dimension_count = max(1, min(len(eigenvalues) - 1, rank))
    eigenvalues = np.maximum(eigenvalues[::-1][:dimension_count], 1e-30)
    directions = solved @ eigenvectors[:, ::-1][:, :dimension_count] / np.sqrt(eigenvalues)
    largest = directions[np.abs(directions).argmax(axis=0), np.arange(dimension_count)]
    return Discriminants(eigenvalues, directions * np.where(largest < 0, -1, 1))


def compute_row_weights(
    codes: np.ndarray, sample_weight: Any = None, balanced: bool = True
) -> np.ndarray:
    """Return one weight for each row.

    Parameters
    ----------
    codes
        The class index of each row.
    sample_weight
        The initial weights; ones by default.
    balanced
        Whether to rescale the weights so that they sum to 1 in each class.
    """
    weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != codes.shape or (weights < 0).any() or not weights.any():
        raise TimbrelError(
            f"`sample_weight` must have shape {codes.shape}, with no weight negative and not all "
            f"zero; its shape is {weights.shape}"
        )
    if balanced:
        weights = weights / np.maximum(np.bincount(codes, weights), 1e-300)[codes]
    return weights


class Lda(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Project onto the directions that best separate the classes: at most classes - 1 of them.

    Parameters
    ----------
    shrinkage
        Of the within-class covariance towards its diagonal, from 0 to 1; see `compute_scatter`.
    balanced
        Whether each class has the same total weight, whatever its number of rows.

    Attributes
    ----------
    scalings_ : ndarray of shape (columns, dimensions)
        The directions, of unit variance within classes.
    eigenvalues_ : ndarray of shape (dimensions,)
        The ratio of between-class to within-class variance along each direction, descending.
    centre_ : ndarray of shape (columns,)
        The weighted mean, which is projected to the origin.
    shrinkage_ : float
        The shrinkage that was applied.
    """

    classes_: np.ndarray

    def __init__(self, shrinkage: float | None = None, balanced: bool = True) -> None:
        self.shrinkage = shrinkage
        self.balanced = balanced

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Compute the discriminants of ``X``, shaped (rows, columns), for the labels ``y``."""
        X, codes = validate_training_data(self, X, y)
        require_two_classes(self)
        weights = compute_row_weights(codes, sample_weight, self.balanced)
        order = argsort_by_content(X, codes)
        scatter = compute_scatter(X[order], codes[order], weights[order], self.shrinkage)
        self.eigenvalues_, self.scalings_ = scatter.compute_discriminants()
        self.centre_, self.shrinkage_ = scatter.centre, scatter.shrinkage
        self._n_features_out = len(self.eigenvalues_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the projection of ``X``, shaped (rows, dimensions)."""
        # In float32, rounding would depend on the index of a row.
        X = validate_test_data(self, X, np.float64)
        return X @ self.scalings_ - self.centre_ @ self.scalings_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
