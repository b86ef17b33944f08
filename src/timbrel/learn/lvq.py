"""Learning vector quantisation (Kohonen's LVQ1)."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from timbrel.dsp.jit import compile_kernel
from timbrel.learn.base import (
    Classifier,
    argsort_by_content,
    validate_test_data,
    validate_training_data,
)
from timbrel.nn.activations import softmax


class Lvq(Classifier):
    """Classify by the nearest prototype.

    Each training row moves its nearest prototype: closer if their classes match, otherwise away.

    Parameters
    ----------
    prototypes_per_class
        The number of random rows of each class that initialise the prototypes.
    epoch_count
        The number of passes over the training rows.
    learning_rate
        The initial step size. It falls linearly to zero.
    random_state
        The seed of the initial prototypes and of the row order in each epoch.

    Attributes
    ----------
    prototypes_ : ndarray of shape (prototypes, columns)
    codes_ : ndarray of shape (prototypes,)
        The index in ``classes_`` of each prototype, ascending.
    """

    def __init__(
        self,
        prototypes_per_class: int = 6,
        epoch_count: int = 20,
        learning_rate: float = 0.1,
        random_state: int = 0,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.epoch_count = epoch_count
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train the prototypes on ``X``, shaped (rows, columns), and the labels ``y``."""
        X, codes = validate_training_data(self, X, y, np.float64)
        order = argsort_by_content(X, codes)
        X, codes = np.ascontiguousarray(X[order]), codes[order]
        rng = np.random.default_rng(self.random_state)
        rows_by_class = [np.flatnonzero(codes == code) for code in range(len(self.classes_))]
        initial_rows = np.concatenate(
            [rng.permutation(rows)[: self.prototypes_per_class] for rows in rows_by_class]
        )
        self.prototypes_, self.codes_ = X[initial_rows], codes[initial_rows]
        schedule = np.concatenate([rng.permutation(len(X)) for _ in range(self.epoch_count)])
        _update_prototypes(self.prototypes_, self.codes_, X, codes, schedule, self.learning_rate)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the softmax of -d²/2, for the distance d to each class's nearest prototype."""
        squared_distances = cdist(validate_test_data(self, X), self.prototypes_, "sqeuclidean")
        class_starts = np.searchsorted(self.codes_, np.arange(len(self.classes_)))
        return softmax(-np.minimum.reduceat(squared_distances, class_starts, axis=1) / 2)


@compile_kernel(fastmath=False)
def _update_prototypes(
    prototypes: np.ndarray,
    prototype_codes: np.ndarray,
    X: np.ndarray,
    codes: np.ndarray,
    schedule: np.ndarray,
    learning_rate: float,
) -> None:
    """Apply one LVQ1 step to ``prototypes``, in place, for each row index in ``schedule``."""
    for step, row in enumerate(schedule):
        nearest, min_squared_distance = 0, np.inf
        for prototype in range(len(prototypes)):
            squared_distance = 0.0
            for column in range(X.shape[1]):
                squared_distance += (X[row, column] - prototypes[prototype, column]) ** 2
            if squared_distance < min_squared_distance:
                nearest, min_squared_distance = prototype, squared_distance
        sign = 1 if prototype_codes[nearest] == codes[row] else -1
        step_size = learning_rate * (1 - step / len(schedule)) * sign
        for column in range(X.shape[1]):
            difference = X[row, column] - prototypes[nearest, column]
            prototypes[nearest, column] += step_size * difference
