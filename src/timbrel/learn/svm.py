"""A support vector machine with a Gaussian kernel."""

from typing import Any, Self

import numpy as np
from sklearn.svm import SVC

from timbrel.learn.base import (
    Classifier,
    argsort_by_content,
    require_two_classes,
    validate_test_data,
    validate_training_data,
)
from timbrel.nn.activations import softmax


class Svm(Classifier):
    """scikit-learn's one-against-one SVM, with classes weighted equally.

    The probabilities are a softmax of the pairwise votes: correctly ranked, but not calibrated.

    Parameters
    ----------
    cost
        The penalty C on margin violations.
    """

    def __init__(self, cost: float = 10.0) -> None:
        self.cost = cost

    def fit(self, X: Any, y: Any) -> Self:
        """Fit ``svc_`` on ``X``, shaped (rows, columns), and the labels ``y``."""
        X, codes = validate_training_data(self, X, y)
        require_two_classes(self)
        order = argsort_by_content(X, codes)
        self.svc_ = SVC(C=self.cost, class_weight="balanced").fit(X[order], codes[order])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the softmax of the votes, shaped (rows, classes)."""
        X = validate_test_data(self, X)
        votes = self.svc_.decision_function(X)
        return softmax(np.column_stack([-votes, votes]) if votes.ndim == 1 else votes)
