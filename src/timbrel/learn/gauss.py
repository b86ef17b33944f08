"""The Bayes classifier with one multivariate Gaussian for each class."""

from typing import Any, Self

import numpy as np

from timbrel.learn.base import Classifier, validate_test_data, validate_training_data
from timbrel.learn.lda import compute_row_weights, compute_scatter
from timbrel.nn.activations import softmax


class Gaussian(Classifier):
    """Gaussian classes of equal prior probability.

    Each class's covariance is averaged with the pooled covariance, which counts as one row for
    each column. A class of one row therefore still has a density.

    Attributes
    ----------
    means_ : ndarray of shape (classes, columns)
    whitening_matrices_ : ndarray of shape (classes, columns, columns)
        The inverse Cholesky factors of the covariances.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Estimate a density for each label in ``y`` from ``X``, shaped (rows, columns)."""
        X, codes = validate_training_data(self, X, y, np.float64)
        scatter = compute_scatter(X, codes, compute_row_weights(codes))
        self.means_, matrices, column_count = scatter.means, [], X.shape[1]
        for code, mean in enumerate(self.means_):
            residuals = X[codes == code] - mean
            covariance = residuals.T @ residuals + column_count * scatter.within
            covariance /= len(residuals) + column_count
            matrices.append(np.linalg.inv(np.linalg.cholesky(covariance)))
        self.whitening_matrices_ = np.array(matrices)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the posterior probabilities, shaped (rows, classes)."""
        X = validate_test_data(self, X, np.float64)
        log_densities = [
            np.log(matrix.diagonal()).sum() - (((X - mean) @ matrix.T) ** 2).sum(axis=1) / 2
            for mean, matrix in zip(self.means_, self.whitening_matrices_, strict=True)
        ]
        return softmax(np.column_stack(log_densities))
