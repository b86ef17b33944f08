"""One-against-one SVMs at every node of a class tree, all evaluated from one kernel matrix."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel

from timbrel.errors import TimbrelError
from timbrel.learn.base import require_two_classes, validate_test_data, validate_training_data
from timbrel.learn.essid.pairwise import BinarySvmTrainer, couple_probabilities
from timbrel.learn.essid.trees import Paths, cluster_classes, iter_nodes
from timbrel.learn.lda import compute_row_weights

MAX_ROWS = 12_000  # the kernel matrix then takes 1.2 GB
_BLOCK_ROWS, _BLOCK_VECTORS = 256, 512  # a block of the kernel stays in the processor's cache


class HierarchicalSvm(ClassifierMixin, BaseEstimator):
    """Classify z-scored frames from the root down, by the most probable branch at each node.

    Parameters
    ----------
    paths
        The tree, as `timbrel.learn.essid.trees.Paths`. By default `cluster_classes` builds it.
    cost
        The penalty C of the SVMs.
    kernel_width
        The kernel is exp(-mean squared difference / kernel_width).
    distance, random_state
        The distance between classes and the seed, for `cluster_classes`.

    Attributes
    ----------
    nodes_ : list of Node
        The inner nodes, each before its children. Each has one SVM for each pair of branches.
    support_vectors_ : ndarray of shape (vectors, columns)
        The training rows that are support vectors of any SVM.
    dual_coef_ : ndarray of shape (vectors, SVMs)
    intercepts_ : ndarray of shape (SVMs,)
    sigmoids_ : ndarray of shape (2, SVMs)
        The slopes and offsets of Platt's sigmoids.
    """

    classes_: np.ndarray

    def __init__(
        self,
        paths: Paths | None = None,
        cost: float = 1.0,
        kernel_width: float = 1.0,
        distance: str = "divergence",
        random_state: int = 0,
    ) -> None:
        self.paths = paths
        self.cost = cost
        self.kernel_width = kernel_width
        self.distance = distance
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the SVMs on the frames ``X``. Calibration holds out whole ``groups`` of rows."""
        X, codes = validate_training_data(self, X, y, np.float64)
        require_two_classes(self)
        if len(X) > MAX_ROWS:
            raise TimbrelError(f"{len(X)} training frames, but the limit is {MAX_ROWS}; use fewer")
        y, self.gamma_ = self.classes_[codes], 1 / (self.kernel_width * X.shape[1])
        paths = self.paths or cluster_classes(X, y, self.gamma_, self.distance, self.random_state)
        self.nodes_ = list(iter_nodes({label: paths[label] for label in self.classes_.tolist()}))
        weights = compute_row_weights(codes) * len(X) / len(self.classes_)
        trainer = BinarySvmTrainer(rbf_kernel(X, gamma=self.gamma_), weights, self.cost)
        fold_mask = _assign_two_folds(codes, np.zeros(len(X)) if groups is None else groups)
        coefficients, intercepts, sigmoids = zip(
            *(
                trainer.fit_calibrated(np.isin(y, first), np.isin(y, second), fold_mask)
                for node in self.nodes_
                for first, second in combinations(node.branches.values(), 2)
            ),
            strict=True,
        )
        is_support = np.any(coefficients, axis=0)
        self.support_vectors_ = X[is_support]
        self.dual_coef_ = np.ascontiguousarray(np.transpose(coefficients)[is_support], np.float32)
        self.intercepts_, self.sigmoids_ = np.array(intercepts), np.transpose(sigmoids)
        return self

    def compute_margins(self, X: Any) -> np.ndarray:
        """Return the decision values, shaped (frames, SVMs), in the order of ``nodes_``."""
        X, vectors = validate_test_data(self, X), self.support_vectors_
        # With two extra columns, -gamma |x - v|² is one matrix product.
        left = np.column_stack([X, (X**2).sum(axis=1), np.ones(len(X))]).astype(np.float32)
        right = np.column_stack([2 * vectors, -np.ones(len(vectors)), -(vectors**2).sum(axis=1)])
        right = (self.gamma_ * right).astype(np.float32)
        margins = np.tile(self.intercepts_.astype(np.float32), (len(X), 1))
        for block in _iter_slices(len(right), _BLOCK_VECTORS):
            svm_indexes = np.flatnonzero(self.dual_coef_[block].any(axis=0))
            coefficients = self.dual_coef_[block, svm_indexes]
            sums = np.empty((len(X), len(svm_indexes)), np.float32)
            for rows in _iter_slices(len(X), _BLOCK_ROWS):
                kernel = left[rows] @ right[block].T
                np.matmul(np.exp(kernel, out=kernel), coefficients, out=sums[rows])
            margins[:, svm_indexes] += sums
        return margins

    def predict_branch_proba(self, X: Any) -> list[np.ndarray]:
        """Return probabilities shaped (frames, branches), for each of ``nodes_``."""
        pairwise = expit(self.compute_margins(X) * self.sigmoids_[0] + self.sigmoids_[1])
        branch_counts = np.array([len(node.branches) for node in self.nodes_])
        parts = np.split(pairwise, np.cumsum(branch_counts * (branch_counts - 1) // 2)[:-1], axis=1)
        return list(map(couple_probabilities, parts, branch_counts, strict=True))

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of each frame of ``X``."""
        branch_probabilities = self.predict_branch_proba(X)
        return self.predict_windows(branch_probabilities, np.arange(len(branch_probabilities[0])))

    def predict_windows(
        self, branch_probabilities: list[np.ndarray], window_indexes: np.ndarray
    ) -> np.ndarray:
        """Return the label of each decision window.

        At a node whose branches are all leaves, a window takes the branch with the highest sum of
        log probabilities. At any other node it takes the branch that most of its frames prefer,
        and only those frames continue.

        Parameters
        ----------
        branch_probabilities
            The result of `predict_branch_proba`.
        window_indexes
            The window of each frame, numbered from 0.
        """
        labels = np.empty(window_indexes.max() + 1, self.classes_.dtype)
        frames_by_classes = {self.nodes_[0].classes: np.arange(len(window_indexes))}
        for node, all_probabilities in zip(self.nodes_, branch_probabilities, strict=True):
            frames = frames_by_classes[node.classes]
            probabilities, windows = all_probabilities[frames], window_indexes[frames]
            is_final = len(node.branches) == len(node.classes)
            frame_branches = probabilities.argmax(axis=1)
            votes = (
                np.log(probabilities) if is_final else np.eye(len(node.branches))[frame_branches]
            )
            totals = [np.bincount(windows, column, len(labels)) for column in votes.T]
            window_branches = np.argmax(totals, axis=0)[windows]
            for index, classes in enumerate(node.branches.values()):
                is_selected = (window_branches == index) & (is_final | (frame_branches == index))
                frames_by_classes[classes] = frames[is_selected]
                labels[windows[is_selected]] = classes[0]  # a child node overwrites it
        return labels


def _assign_two_folds(codes: np.ndarray, groups: Any) -> np.ndarray:
    """Return a mask of each class's alternate groups, or of the second half of its only group."""
    by_class = pd.Series(pd.factorize(np.asarray(groups), sort=True)[0]).groupby(codes)
    is_second_half = 2 * by_class.cumcount() >= by_class.transform("size")
    is_even_group = by_class.rank("dense") % 2 == 0
    return np.where(by_class.transform("nunique") > 1, is_even_group, is_second_half)


def _iter_slices(length: int, slice_length: int) -> Iterator[slice]:
    return (slice(start, start + slice_length) for start in range(0, length, slice_length))
