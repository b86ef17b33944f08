"""Fixed weighted sums of each frame's values: bands, filters and cosine transforms."""

import numpy as np
from numpy.typing import ArrayLike

from timbrel.dsp.jit import compile_kernel
from timbrel.dsp.units import hz_to_bark, hz_to_mel, mel_to_hz


class FilterBank:
    """A matrix of ``weights``, ``(output_count, input_count)``, that is applied to each frame.

    Unlike a BLAS product, it skips the leading and trailing zeros of each row and starts no
    threads, and the result for a frame does not depend on the other frames in the batch.
    """

    def __init__(self, weights: ArrayLike) -> None:
        self.weights = np.ascontiguousarray(weights, np.float32)
        is_nonzero = self.weights != 0
        self._starts = is_nonzero.argmax(axis=1)
        self._stops = is_nonzero.shape[1] - is_nonzero[:, ::-1].argmax(axis=1)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return ``values @ weights.T`` as float32, ``(frame_count, output_count)``."""
        out = np.empty((len(values), len(self.weights)), np.float32)
        values = np.ascontiguousarray(values, np.float32)
        _apply_weights(values, self.weights, self._starts, self._stops, out)
        return out

    def find_maxima(self, values: np.ndarray) -> np.ndarray:
        """Return the maximum of the non-negative ``values`` within the support of each filter."""
        out = np.empty((len(values), len(self.weights)), np.int32)
        bits = np.ascontiguousarray(values, np.float32).view(np.int32)
        _find_maxima(bits, self._starts, self._stops, out)
        return out.view(np.float32)


def compute_mel_frequencies(low_hz: float, high_hz: float, count: int) -> np.ndarray:
    """Return ``count`` frequencies in Hz from ``low_hz`` to ``high_hz``, evenly spaced in mels."""
    return mel_to_hz(np.linspace(hz_to_mel(low_hz), hz_to_mel(high_hz), count))


def build_mel_filters(
    frequencies_hz: np.ndarray, count: int, low_hz: float, high_hz: float
) -> FilterBank:
    """Return ``count`` triangular filters from ``low_hz`` to ``high_hz``, evenly spaced in mels."""
    return build_triangles(frequencies_hz, compute_mel_frequencies(low_hz, high_hz, count + 2))


def build_bark_bands(frequencies_hz: np.ndarray, count: int, high_hz: float) -> FilterBank:
    """Return sums over ``count`` bands of equal width in barks, from 0 Hz to ``high_hz``."""
    return build_bands(hz_to_bark(frequencies_hz), np.linspace(0, hz_to_bark(high_hz), count + 1))


def build_triangles(positions: np.ndarray, corners: np.ndarray) -> FilterBank:
    """Return triangles of height 1 over ``positions``, one for each three adjacent ``corners``."""
    return FilterBank(
        [np.interp(positions, corners[i : i + 3], [0, 1, 0]) for i in range(len(corners) - 2)]
    )


def build_bands(positions: np.ndarray, edges: ArrayLike, *, mean: bool = False) -> FilterBank:
    """Return sums, or means, of the values whose ``positions`` are in each interval of ``edges``.

    An interval includes its lower edge and excludes its upper edge.
    """
    edges = np.asarray(edges)
    is_inside = (positions >= edges[:-1, None]) & (positions < edges[1:, None])
    return FilterBank(is_inside / is_inside.sum(axis=1, keepdims=True) if mean else is_inside)


def build_dct(size: int, count: int) -> FilterBank:
    """Return coefficients 1 to ``count`` of the orthonormal DCT-II of ``size`` values."""
    phase = np.outer(np.arange(1, count + 1), np.arange(size) + 0.5) * np.pi / size
    return FilterBank(np.sqrt(2 / size) * np.cos(phase))


def build_slope(positions: np.ndarray) -> FilterBank:
    """Return the least-squares slope of the values against ``positions``."""
    centred = positions - positions.mean(dtype=float)
    return FilterBank([centred / (centred @ centred)])


def build_autocorrelation(frequencies_hz: np.ndarray, lags_s: np.ndarray) -> FilterBank:
    """Return the autocorrelation at ``lags_s`` of a power spectrum (Wiener–Khinchin theorem)."""
    return FilterBank(np.cos(2 * np.pi * np.outer(lags_s, frequencies_hz)))


@compile_kernel
def _apply_weights(
    values: np.ndarray, weights: np.ndarray, starts: np.ndarray, stops: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(values)):
        for band in range(len(weights)):
            total = np.float32(0)
            for k in range(np.uint64(starts[band]), np.uint64(stops[band])):
                total += values[i, k] * weights[band, k]
            out[i, band] = total


@compile_kernel
def _find_maxima(bits: np.ndarray, starts: np.ndarray, stops: np.ndarray, out: np.ndarray) -> None:
    """Non-negative floats sort as their ``bits`` do, and an integer maximum is vectorised."""
    for i in range(len(bits)):
        for band in range(len(starts)):
            maximum = np.int32(0)
            for k in range(np.uint64(starts[band]), np.uint64(stops[band])):
                maximum = max(maximum, bits[i, k])
            out[i, band] = maximum
