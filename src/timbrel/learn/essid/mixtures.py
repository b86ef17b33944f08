"""The non-hierarchical baseline: a Gaussian mixture model (GMM) for each class."""

from typing import Any, Self

import numpy as np
from sklearn.mixture import GaussianMixture

from timbrel.learn.base import Classifier, validate_test_data, validate_training_data
from timbrel.nn.activations import softmax

_MIN_ROWS_PER_COMPONENT = 10
_VARIANCE_FLOOR = 0.01  # of z-scores


class GmmClassifier(Classifier):
    """Diagonal Gaussian mixtures of equal prior probability, for z-scored frames.

    Parameters
    ----------
    max_components
        The number of components for each class; fewer if there are under 10 rows for each.
    random_state
        The seed of the initial components.
    """

    def __init__(self, max_components: int = 8, random_state: int = 0) -> None:
        self.max_components = max_components
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit ``mixtures_``, one for each label in ``y``, on ``X``, shaped (frames, columns)."""
        X, codes = validate_training_data(self, X, y, np.float64)
        self.mixtures_ = []
        for code in range(len(self.classes_)):
            rows = X[codes == code]
            mixture = GaussianMixture(
                int(np.clip(len(rows) // _MIN_ROWS_PER_COMPONENT, 1, self.max_components)),
                covariance_type="diag",
                reg_covar=_VARIANCE_FLOOR,
                random_state=self.random_state,
            )
            # GaussianMixture requires two rows.
            self.mixtures_.append(mixture.fit(rows if len(rows) > 1 else rows.repeat(2, axis=0)))
        return self

    def compute_log_likelihoods(self, X: Any) -> np.ndarray:
        """Return the log density of each frame under each class, shaped (frames, classes)."""
        X = validate_test_data(self, X, np.float64)
        return np.column_stack([mixture.score_samples(X) for mixture in self.mixtures_])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the posterior probabilities, shaped (frames, classes)."""
        return softmax(self.compute_log_likelihoods(X))

    def predict_windows(self, X: Any, window_indexes: np.ndarray) -> np.ndarray:
        """Return the label of each decision window, by the summed log-likelihood of its frames.

        ``window_indexes`` holds the window of each frame of ``X``, numbered from 0.
        """
        log_likelihoods = self.compute_log_likelihoods(X)
        totals = [np.bincount(window_indexes, column) for column in log_likelihoods.T]
        return self.classes_[np.argmax(totals, axis=0)]
