"""Binary SVMs with calibrated outputs, and the coupling of those into class probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.svm import SVC

from timbrel.dsp.jit import compile_kernel

_MIN_SLOPE = 0.1  # so that misleading held-out margins cannot invert an SVM's predictions
_MIN_PROBABILITY = 1e-6
_MAX_ITERATIONS, _TOLERANCE = 200, 1e-3


@dataclass(frozen=True)
class BinarySvmTrainer:
    """Fits binary SVMs on subsets of the rows of one precomputed kernel matrix."""

    kernel: np.ndarray  # (rows, rows)
    weights: np.ndarray  # (rows,)
    cost: float

    def fit(self, is_positive: np.ndarray, is_negative: np.ndarray) -> tuple[np.ndarray, float]:
        """Return a dual coefficient for every row (0 outside both masks), and the intercept."""
        rows = np.flatnonzero(is_positive | is_negative)
        svc = SVC(C=self.cost, kernel="precomputed")
        svc.fit(self.kernel[np.ix_(rows, rows)], is_negative[rows], self.weights[rows])
        coefficients = np.zeros(len(is_positive))
        coefficients[rows[svc.support_]] = -svc.dual_coef_[0]
        return coefficients, -svc.intercept_[0]

    def fit_calibrated(
        self, is_positive: np.ndarray, is_negative: np.ndarray, fold_mask: np.ndarray
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """Return the results of `fit`, then `fit_platt_sigmoid` of cross-validated margins.

        The two folds are ``fold_mask`` and its complement. If one lacks a class, the margins of
        the other come from the SVM of all rows.
        """
        full_svm, rows = self.fit(is_positive, is_negative), is_positive | is_negative
        margins = np.zeros(len(rows))
        for train in (fold_mask, ~fold_mask):
            masks = is_positive & train, is_negative & train
            coefficients, intercept = self.fit(*masks) if all(map(np.any, masks)) else full_svm
            support = np.flatnonzero(coefficients)
            margins[~train] = (coefficients[support] @ self.kernel[support])[~train] + intercept
        return *full_svm, fit_platt_sigmoid(margins[rows], is_positive[rows], self.weights[rows])


def fit_platt_sigmoid(
    margins: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return (a, b) such that 1 / (1 + exp(-a margin - b)) is the probability of ``is_positive``.

    All arguments are shaped (rows,). As in Platt (1999), the targets are smoothed by Laplace's
    rule of succession.
    """
    positive_count, negative_count = is_positive.sum(), (~is_positive).sum()
    targets = np.where(is_positive, 1 - 1 / (positive_count + 2), 1 / (negative_count + 2))
    design, weights = np.column_stack([margins, np.ones(len(margins))]), weights / weights.sum()

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ parameters
        gradient = (weights * (expit(logits) - targets)) @ design
        return weights @ (np.logaddexp(0, logits) - targets * logits), gradient

    return minimize(compute_loss, [1.0, 0.0], jac=True, bounds=[(_MIN_SLOPE, None), (None, None)]).x


def couple_probabilities(pairwise: np.ndarray, class_count: int) -> np.ndarray:
    """Combine pairwise probabilities into class probabilities (Hastie and Tibshirani, 1998).

    Parameters
    ----------
    pairwise
        Shaped (rows, pairs): P(i | i or j) for each i < j, in the order of
        `itertools.combinations`.
    class_count
        The number of classes.

    Returns
    -------
    ndarray of shape (rows, class_count)
        For each row, the p whose p[i] / (p[i] + p[j]) best fit ``pairwise``.
    """
    first, second = np.triu_indices(class_count, 1)
    matrices = np.zeros((len(pairwise), class_count, class_count))
    matrices[:, first, second] = np.clip(pairwise, _MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    matrices[:, second, first] = 1 - matrices[:, first, second]
    return _solve_coupling(matrices)


@compile_kernel
def _solve_coupling(matrices: np.ndarray) -> np.ndarray:
    """Solve Σ r[i, j] = Σ p[i] / (p[i] + p[j]), with sums over j, for each r in ``matrices``.

    The iteration p[i] = (Σ r[i, j] p[j] / (p[i] + p[j])) / (Σ r[j, i] / (p[i] + p[j])) converges
    in a few steps, whereas Hastie and Tibshirani's takes a hundred when one class dominates.
    """
    class_count = matrices.shape[1]
    probabilities = np.ones((len(matrices), class_count))
    for row in range(len(matrices)):
        p, r = probabilities[row], matrices[row]
        for _ in range(_MAX_ITERATIONS):
            max_change = total = 0.0
            for i in range(class_count):
                numerator = denominator = 0.0
                for j in range(class_count):
                    scale = 1 / (p[i] + p[j])
                    numerator += r[i, j] * p[j] * scale
                    denominator += r[j, i] * scale
                max_change = max(max_change, abs(numerator / (denominator * p[i]) - 1))
                p[i] = numerator / denominator
                total += p[i]
            if max_change < _TOLERANCE:
                break
        for i in range(class_count):
            p[i] /= total
    return probabilities
