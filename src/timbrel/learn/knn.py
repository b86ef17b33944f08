"""K nearest neighbours: an exact search, the vote for every K at once, and the classifier."""

from typing import Any, Literal, Self

import numpy as np

from timbrel.dsp.jit import compile_kernel
from timbrel.errors import TimbrelError
from timbrel.learn.base import (
    Classifier,
    argsort_by_content,
    validate_test_data,
    validate_training_data,
)

_MAX_VALIDATION_ROWS = 10_000  # enough to compare values of K; beyond it, fitting takes linear time
_MIN_K_LIMIT = 5
_TIE_BREAK_WEIGHT = 1e-5
_BLOCK_CELLS = 1 << 17  # distances computed at once, so that they stay in the processor's cache
_CHUNK_SIZE = 32  # distances that one vectorised comparison can skip


class Knn(Classifier):
    """Euclidean KNN, with K chosen on the training rows.

    K is the largest value from ``min_k`` to ``max_k`` with the best leave-one-out accuracy.

    Parameters
    ----------
    max_k, min_k
        The range of K. Make them equal to fix K and skip the search.
    k_limit
        A further upper limit on K. ``smallest_class`` is the size of the smallest class, but at
        least 5; ``half_median_class`` is 1 + half the median class size, rounded down. A class
        with one group is always misclassified when that group is held out, so it has no effect on
        the search, and without a limit a large K could outvote it.
    balanced
        Whether prediction divides the votes of each class by its number of training rows. The
        search for K always uses undivided votes.

    Attributes
    ----------
    k_ : int
        The chosen K.
    accuracy_by_k_ : ndarray
        The leave-one-out accuracy for each K from 1. It is set only if there was a search.
    points_, codes_ : ndarray
        The training rows and their indexes in ``classes_``, in the order of `argsort_by_content`.
    class_sizes_ : ndarray of shape (classes,)
        The number of training rows in each class.
    """

    def __init__(
        self,
        max_k: int = 20,
        min_k: int = 1,
        k_limit: Literal["smallest_class", "half_median_class"] | None = None,
        balanced: bool = False,
    ) -> None:
        self.max_k = max_k
        self.min_k = min_k
        self.k_limit = k_limit
        self.balanced = balanced

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Store the rows and choose K. With ``groups``, each row's whole group is held out."""
        X, codes = validate_training_data(self, X, y)
        order = argsort_by_content(X, codes)
        self.points_, self.codes_ = X[order], codes[order]
        self.class_sizes_ = np.bincount(codes)
        self.k_ = max(1, min(self.max_k, self._compute_k_limit(), len(X) - 1))
        if self.min_k < self.k_:
            groups = None if groups is None else np.asarray(groups)[order]
            stride = -(-len(X) // _MAX_VALIDATION_ROWS)
            neighbours = find_neighbours(self.points_, self.k_, groups=groups, stride=stride)
            is_correct = predict_for_each_k(neighbours, self.codes_) == self.codes_[::stride, None]
            self.accuracy_by_k_ = is_correct.mean(axis=0)
            self.k_ -= int(self.accuracy_by_k_[self.min_k - 1 :][::-1].argmax())
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's fraction of the votes. Nearer neighbours break ties."""
        queries = validate_test_data(self, X)
        codes = self.codes_[find_neighbours(self.points_, self.k_, queries)]
        votes = np.zeros((len(codes), len(self.classes_)))
        np.add.at(votes, (np.arange(len(codes))[:, None], codes), compute_rank_weights(self.k_))
        if self.balanced:
            votes /= self.class_sizes_
        return votes / votes.sum(axis=1, keepdims=True)

    def _compute_k_limit(self) -> int:
        match self.k_limit:
            case None:
                return self.max_k
            case "smallest_class":
                return max(int(self.class_sizes_.min()), _MIN_K_LIMIT)
            case "half_median_class":
                return 1 + int(np.median(self.class_sizes_)) // 2
        raise TimbrelError(
            f"unknown k_limit {self.k_limit!r}; choose from smallest_class, half_median_class, None"
        )


def find_neighbours(
    points: np.ndarray,
    k: int,
    queries: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    stride: int = 1,
) -> np.ndarray:
    """Find the ``k`` nearest of ``points`` to each query, by Euclidean distance.

    Parameters
    ----------
    points
        The candidates, shaped (points, columns).
    k
        The number of neighbours.
    queries
        Shaped (queries, columns). By default they are ``points[::stride]``, and each one's own
        group is excluded from its neighbours.
    groups
        The group of each point; by default each point is its own. Ignored with ``queries``.
    stride
        The step between the points that are queries. Ignored with ``queries``.

    Returns
    -------
    ndarray of shape (queries, k)
        Indexes into ``points``, nearest first, padded with -1 if there are fewer than ``k``.
    """
    if queries is None:
        groups = np.arange(len(points)) if groups is None else groups
        point_groups = np.unique(groups, return_inverse=True)[1]
        queries, query_groups = points[::stride], point_groups[::stride].copy()
    else:
        query_groups, point_groups = np.full(len(queries), -1), np.zeros(len(points), np.int64)
    # |p|²/2 - q·p orders the points as |q - p| does, and is one matrix product.
    centre = points.mean(axis=0)
    points = points - centre
    right = np.vstack([-points.T, np.einsum("ij,ij->i", points, points) / 2], dtype=np.float32)
    left = np.hstack([queries - centre, np.ones((len(queries), 1))], dtype=np.float32)
    neighbours = np.full((len(queries), k), -1)
    # With many points or columns, a minimum block size keeps the matrix product efficient.
    block_size = max(_BLOCK_CELLS // len(points), min(points.shape[1], 256), 16)
    for start in range(0, len(queries), block_size):
        block = slice(start, start + block_size)
        _select_nearest(left[block] @ right, query_groups[block], point_groups, neighbours[block])
    return neighbours


@compile_kernel(fastmath=False)
def _select_nearest(
    distances: np.ndarray, query_groups: np.ndarray, point_groups: np.ndarray, out: np.ndarray
) -> None:
    """Fill each row of ``out`` by insertion sort. Of equal distances, the lower index is first."""
    k = out.shape[1]
    best = np.empty(k, np.float32)
    chunk_count = -(-distances.shape[1] // _CHUNK_SIZE)
    first_chunk = 0
    for query in range(len(distances)):
        best[:] = np.inf
        # Successive queries are similar, so starting near the last result tightens the bound early.
        for index in range(first_chunk, first_chunk + chunk_count):
            start = (index if index < chunk_count else index - chunk_count) * _CHUNK_SIZE
            chunk = distances[query, start : start + _CHUNK_SIZE]
            bound, closer_count = best[k - 1], 0
            for i in range(len(chunk)):
                closer_count += chunk[i] <= bound
            if closer_count == 0:
                continue
            for i in range(len(chunk)):
                distance, point = chunk[i], start + i
                if distance > best[k - 1] or point_groups[point] == query_groups[query]:
                    continue
                rank = k
                while rank > 0 and (
                    best[rank - 1] > distance
                    or (best[rank - 1] == distance and out[query, rank - 1] > point)
                ):
                    if rank < k:
                        best[rank], out[query, rank] = best[rank - 1], out[query, rank - 1]
                    rank -= 1
                if rank < k:
                    best[rank], out[query, rank] = distance, point
        first_chunk = max(out[query, 0] // _CHUNK_SIZE - 2, 0)


def compute_rank_weights(k: int) -> np.ndarray:
    """Return the votes of ``k`` neighbours, nearest first: 1, plus a small term to break ties."""
    return 1 + _TIE_BREAK_WEIGHT / np.arange(1, k + 1)


def predict_for_each_k(neighbours: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the majority class of each query, for every K.

    Parameters
    ----------
    neighbours
        The result of `find_neighbours`, shaped (queries, k).
    codes
        The class index of each point.

    Returns
    -------
    ndarray of shape (queries, k)
        Class indexes, with K = 1 in column 0; -1 for a query without neighbours.
    """
    return _accumulate_votes(neighbours, codes, compute_rank_weights(neighbours.shape[1]))


@compile_kernel(fastmath=False)
def _accumulate_votes(neighbours: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    predictions = np.empty_like(neighbours)
    votes = np.zeros(codes.max() + 1)
    for query in range(len(neighbours)):
        votes[:] = 0
        best_code = -1
        for rank in range(neighbours.shape[1]):
            if neighbours[query, rank] >= 0:
                code = codes[neighbours[query, rank]]
                votes[code] += weights[rank]
                if best_code < 0 or votes[code] > votes[best_code]:
                    best_code = code
            predictions[query, rank] = best_code
    return predictions
