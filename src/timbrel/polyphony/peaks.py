"""Three methods that segment magnitude spectra into peaks, for source reduction."""

from typing import Literal

import numpy as np

Picker = Literal["threshold", "extrema", "hybrid"]
_MIN_PROMINENCE_RATIO = 1.5


def label_peaks(magnitudes: np.ndarray, picker: Picker, threshold: float) -> np.ndarray:
    """Label each bin with the peak that contains it.

    Parameters
    ----------
    magnitudes
        Shape (frame_count, bin_count), on a linear scale.
    picker
        - ``threshold``: a peak is a run of bins above ``threshold``.
        - ``extrema``: every bin is in a peak. Peaks are split at each local minimum whose adjacent
          maxima are both at least 1.5 times as high.
        - ``hybrid``: the runs above ``threshold``, split at those minima.
    threshold
        A magnitude. The picker ``extrema`` ignores it.

    Returns
    -------
    numpy.ndarray
        Labels in the shape of ``magnitudes``, counted from 1 across all frames; 0 outside a peak.
    """
    in_peak = np.ones(magnitudes.shape, bool) if picker == "extrema" else magnitudes > threshold
    is_start = in_peak.copy()
    is_start[:, 1:] &= ~in_peak[:, :-1]
    if picker != "threshold":
        is_start |= in_peak & _mark_prominent_minima(magnitudes)
    return is_start.cumsum(dtype=np.int32).reshape(in_peak.shape) * in_peak


def compute_peak_heights(magnitudes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the maximum of ``magnitudes`` in each peak, indexed by its value in ``labels``."""
    heights = np.zeros(labels.max(initial=0) + 1, magnitudes.dtype)
    np.maximum.at(heights, labels.ravel(), magnitudes.ravel())
    return heights


def _mark_prominent_minima(magnitudes: np.ndarray) -> np.ndarray:
    is_minimum = np.zeros(magnitudes.shape, bool)
    interior = magnitudes[:, 1:-1]
    is_minimum[:, 1:-1] = (interior < magnitudes[:, :-2]) & (interior <= magnitudes[:, 2:])
    is_minimum[:, 0] = True
    indices, flat = np.flatnonzero(is_minimum), magnitudes.ravel()
    next_maxima = np.maximum.reduceat(flat, indices)
    lower_maxima = np.minimum(next_maxima, np.roll(next_maxima, 1))
    is_minimum.flat[indices] = lower_maxima >= _MIN_PROMINENCE_RATIO * flat[indices]
    return is_minimum
