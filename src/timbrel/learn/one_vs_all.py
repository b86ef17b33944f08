"""One binary classifier for each class against all the others."""

from typing import Any, Self

import numpy as np
from sklearn.multiclass import OneVsRestClassifier

from timbrel.learn.base import (
    Classifier,
    require_two_classes,
    validate_test_data,
    validate_training_data,
)

_SMOOTHING = 1e-9  # gives a uniform result when every binary probability is 0


class OneVsAll(Classifier):
    """Predict the class whose binary classifier gives the highest positive probability.

    This is scikit-learn's `OneVsRestClassifier` in multilabel mode, which fits one classifier for
    each class even if there are two, and does not normalise their probabilities.

    Parameters
    ----------
    classifier
        An unfitted binary classifier with ``predict_proba``.
    """

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Any, y: Any) -> Self:
        """Fit ``one_vs_rest_`` on ``X``, shaped (rows, columns), and the labels ``y``."""
        X, codes = validate_training_data(self, X, y)
        require_two_classes(self)
        indicators = np.eye(len(self.classes_), dtype=int)[codes]
        self.one_vs_rest_ = OneVsRestClassifier(self.classifier).fit(X, indicators)
        return self

    def predict_binary_proba(self, X: Any) -> np.ndarray:
        """Return each binary classifier's positive probability, shaped (rows, classes)."""
        X = validate_test_data(self, X)
        return np.ascontiguousarray(self.one_vs_rest_.predict_proba(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return `predict_binary_proba`, with each row scaled to sum to 1."""
        probabilities = self.predict_binary_proba(X) + _SMOOTHING
        return probabilities / probabilities.sum(axis=1, keepdims=True)
