"""Combine the predictions for a recording's windows into one prediction for the recording.

``probabilities`` has a row for each window and a column of probability for each class.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_TIE_BREAK = 1e-9


def build_ballots(probabilities: ArrayLike) -> np.ndarray:
    """Give each window's likeliest class one vote. The shape stays (windows, classes).

    A tiny multiple of the probabilities is added, so that a sum of ballots has no ties.
    """
    values = np.asarray(probabilities, float)
    return np.eye(values.shape[1])[values.argmax(axis=1)] + _TIE_BREAK * values


def vote_recordings(probabilities: pd.DataFrame, recordings: ArrayLike) -> pd.Series:
    """Return the plurality class of each recording, given the recording of each window."""
    votes = pd.DataFrame(build_ballots(probabilities), columns=probabilities.columns)
    return votes.groupby(np.asarray(recordings), sort=False).sum().idxmax(axis=1)


def compute_confidence_ratio(probabilities: ArrayLike) -> np.ndarray:
    """Return each window's largest probability over its second largest."""
    ordered = np.sort(np.pad(np.asarray(probabilities, float), ((0, 0), (1, 0))), axis=1)
    return ordered[:, -1] / np.maximum(ordered[:, -2], 1e-12)


def mark_confident_half(confidence: ArrayLike, recordings: ArrayLike) -> np.ndarray:
    """Mark each recording's windows that are at least as confident as its median."""
    values = pd.Series(np.asarray(confidence))
    return (values >= values.groupby(np.asarray(recordings)).transform("median")).to_numpy()
