"""Shared by the estimators: input validation, a canonical row order and a classifier base class."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from timbrel.errors import TimbrelError

FLOAT_DTYPES = (np.float32, np.float64)


def validate_training_data(
    estimator: Any, X: Any, y: Any, dtype: Any = FLOAT_DTYPES
) -> tuple[np.ndarray, np.ndarray]:
    """Validate the arguments of ``fit``, and set ``classes_`` and ``n_features_in_``.

    Parameters
    ----------
    estimator
        The estimator that is being fitted.
    X, y
        Features, shaped (rows, columns), and one label for each row.
    dtype
        The accepted dtypes of ``X``. Any other is converted to the first.

    Returns
    -------
    X : ndarray of shape (rows, columns)
    codes : ndarray of shape (rows,)
        The index of each label in ``estimator.classes_``.
    """
    X, y = validate_data(estimator, X, y, dtype=dtype)
    if y.dtype == object and isinstance(y[0], str):
        y = y.astype(str)  # sorts far faster than objects
    check_classification_targets(y)
    estimator.classes_, codes = np.unique(y, return_inverse=True)
    return X, codes


def validate_test_data(estimator: Any, X: Any, dtype: Any = FLOAT_DTYPES) -> np.ndarray:
    """Return ``X`` as an array of ``dtype``, if ``estimator`` was fitted on the same columns."""
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=dtype, reset=False)


def require_two_classes(estimator: Any) -> None:
    """Raise `TimbrelError` if ``estimator.classes_`` has fewer than two labels."""
    if len(estimator.classes_) < 2:
        raise TimbrelError(
            f"the training rows hold only one class, {str(estimator.classes_[0])!r}; "
            "add examples of another"
        )


def argsort_by_content(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the row indexes sorted by ``codes``, then by the bytes of each row of ``X``.

    Fitting in this order makes ties and rounding independent of the order of the input.
    """
    rows = np.ascontiguousarray(X, np.float32)
    order = np.argsort(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel(), kind="stable")
    return order[np.argsort(codes[order], kind="stable")]


class Classifier(ClassifierMixin, BaseEstimator):
    """A classifier that predicts its most probable class. Subclasses add ``predict_proba``."""

    classes_: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each of ``classes_``, shaped (rows, classes)."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable label of each row of ``X``."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]
