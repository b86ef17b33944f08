"""Scaling by statistics of the training rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from timbrel.errors import TimbrelError
from timbrel.learn.base import FLOAT_DTYPES, validate_test_data

SCALINGS = ("none", "minmax", "zscore")
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-6, 1e-10


def find_varying_columns(X: np.ndarray) -> np.ndarray:
    """Return a mask of the columns of ``X`` whose range exceeds float32 rounding error."""
    low, high = X.min(axis=0), X.max(axis=0)
    magnitudes = np.maximum(np.abs(low), np.abs(high))
    return high - low > _RELATIVE_TOLERANCE * magnitudes + _ABSOLUTE_TOLERANCE


class Scaling(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scale each column, and drop the columns that are constant in training.

    Scaling a constant column would amplify its rounding error. Test values are not clipped.

    Parameters
    ----------
    method
        ``minmax`` maps the training range to 0..1, ``zscore`` gives mean 0 and standard deviation
        1, and ``none`` leaves the values unchanged.

    Attributes
    ----------
    support_ : ndarray of shape (columns,)
        A mask of the kept columns.
    offset_, scale_ : ndarray of shape (kept columns,)
        The output is ``(X[:, support_] - offset_) / scale_``.
    """

    def __init__(self, method: str = "minmax") -> None:
        self.method = method

    def fit(self, X: Any, y: Any = None) -> Self:
        """Compute the statistics of ``X``, shaped (rows, columns). ``y`` is ignored."""
        if self.method not in SCALINGS:
            raise TimbrelError(f"unknown scaling {self.method!r}; choose from {SCALINGS}")
        X = validate_data(self, X, dtype=FLOAT_DTYPES)
        self.support_ = find_varying_columns(X)
        if not self.support_.any():
            raise TimbrelError(
                f"no descriptor varies over the {len(X)} sample(s) of the training set; "
                "add sounds that differ"
            )
        X = self._select_columns(X)
        if self.method == "minmax":
            offset, scale = X.min(axis=0), np.ptp(X, axis=0)
        elif self.method == "zscore":
            offset = X.mean(axis=0, dtype=np.float64).astype(X.dtype)
            centred = X - offset
            scale = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / len(X))
        else:
            offset, scale = np.zeros(X.shape[1]), np.ones(X.shape[1])
        self.offset_, self.scale_ = offset.astype(X.dtype), scale.astype(X.dtype)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the kept columns of ``X``, scaled."""
        scaled = self._select_columns(validate_test_data(self, X)) - self.offset_
        scaled /= self.scale_
        return scaled

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the kept columns."""
        return super().get_feature_names_out(input_features)[self.support_]

    def _select_columns(self, X: np.ndarray) -> np.ndarray:
        return X if self.support_.all() else X[:, self.support_]
