"""Describe and classify a recording in windows of fixed duration, after Livshin."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from timbrel.descriptors.describe import check_length
from timbrel.descriptors.frames import analyse
from timbrel.features.windows import HOP_S, WINDOW_S, pool_windows
from timbrel.store import Examples

MAX_K = 80  # the upper limit of K for a window, as in Livshin's experiments


def describe_windows(
    samples: ArrayLike,
    sample_rate_hz: float,
    *,
    window_s: float = WINDOW_S,
    hop_s: float = HOP_S,
    names: Iterable[str] | None = None,
    step: int = 1,
) -> Examples:
    """Describe a recording's windows. Each spectrum is computed once, however they overlap.

    Parameters
    ----------
    samples
        Shape (sample_count,) or (sample_count, channel_count).
    sample_rate_hz
        The rate of ``samples``.
    window_s, hop_s
        The duration of a window, and the interval between the starts of windows.
    names
        The descriptors to compute; by default the full set.
    step
        The step between analysed frames, as in `timbrel.descriptors.frames.FrameStream`.

    Returns
    -------
    Examples
        A row for each window that is not silent, with ``window``, ``start_s`` and ``end_s``, and a
        column of values for each descriptor.
    """
    names = None if names is None else tuple(names)
    frames = analyse(samples, sample_rate_hz, names, step)
    check_length(np.shape(samples)[0], sample_rate_hz)
    return pool_windows(frames, window_s, hop_s, names)


def configure_for_windows(estimator: Any) -> Any:
    """Return a clone of ``estimator`` in which any KNN has the settings for windows of solos."""
    from timbrel.evaluate.predict import configure_grouped_knn  # imports scikit-learn

    return configure_grouped_knn(estimator, max_k=MAX_K, k_limit="smallest_class")
