"""Livshin's gradual descriptor elimination: fit LDA, drop the lowest-weighted column, repeat."""

import numpy as np

from timbrel.learn.lda import Scatter, compute_row_weights, compute_scatter, solve_discriminants
from timbrel.learn.selection import Selector


class Elimination(Selector):
    """Rank the columns in reverse order of elimination.

    The weight of a column is Σ eigenvalue × |coefficient| over the discriminants.

    Parameters
    ----------
    feature_count
        The number of columns to select.
    scaling
        The method of `timbrel.learn.scaling.Scaling` that is applied first.
    shrinkage, balanced
        As in `timbrel.learn.lda.Lda`.
    """

    def __init__(
        self,
        feature_count: int = 40,
        scaling: str = "zscore",
        shrinkage: float | None = None,
        balanced: bool = True,
    ) -> None:
        self.feature_count = feature_count
        self.scaling = scaling
        self.shrinkage = shrinkage
        self.balanced = balanced

    def _rank_columns(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        weights = compute_row_weights(codes, balanced=self.balanced)
        scatter = compute_scatter(X.astype(np.float64), codes, weights, self.shrinkage)
        return _eliminate_columns(scatter)[::-1]


def _eliminate_columns(scatter: Scatter) -> np.ndarray:
    """Return the column indexes in the order in which refitting LDA at each step would drop them.

    Dropping column j is a rank-one update of the inverse covariance P: P - u uᵀ, where
    u = P[j] / √P[j, j]. Only row j of the current P is needed, so the updates are stored and
    applied to that row alone.
    """
    between, inverse = scatter.between, np.linalg.inv(scatter.within)
    solved = inverse @ between
    updates = np.empty_like(inverse)
    remaining = np.arange(len(inverse))
    order = np.zeros_like(remaining)
    for step in range(len(order) - 1):
        index = solve_discriminants(between[remaining], solved[remaining]).column_weights.argmin()
        order[step] = column = remaining[index]
        row = inverse[column] - updates[:step, column] @ updates[:step]
        updates[step] = row / np.sqrt(row[column])
        solved -= np.outer(row / row[column], solved[column])
        remaining = np.delete(remaining, index)
    order[-1] = remaining[0]
    return order
