"""Modulation spectra: the rate and depth at which a frame feature fluctuates within a span.

The estimate is Blackman and Tukey's, from the autocovariance of the steps between frames. Its
cost is linear in the span's length, and its resolution is independent of it. Steps are clipped, so
that an onset or a change of note does not mask a vibrato.
"""

from typing import NamedTuple

import numpy as np

from timbrel.dsp import banks
from timbrel.dsp.grid import HOP_S
from timbrel.dsp.jit import compile_kernel

BAND_EDGES_HZ = (0, 2, 4, 7, 11, 16, 25)
_LAGS = np.arange(32)
_RESOLUTION_HZ = 0.25
_FREQUENCIES_HZ = np.arange(_RESOLUTION_HZ / 2, 0.5 / HOP_S, _RESOLUTION_HZ)
_IS_VIBRATO = (_FREQUENCIES_HZ > 3) & (_FREQUENCIES_HZ < 10)
_LAG_FRACTIONS = _LAGS / len(_LAGS)
_PARZEN = np.where(
    _LAG_FRACTIONS < 0.5,
    1 - 6 * _LAG_FRACTIONS**2 + 6 * _LAG_FRACTIONS**3,
    2 * (1 - _LAG_FRACTIONS) ** 3,
) * np.where(_LAGS, 2, 1)
_COSINES = (
    banks.build_autocorrelation(_FREQUENCIES_HZ, _LAGS * HOP_S).weights
    * _PARZEN[:, None]
    / len(_FREQUENCIES_HZ)
)
_STEP_GAIN = (2 * np.sin(np.pi * _FREQUENCIES_HZ * HOP_S)) ** 2
_MEASURE_WEIGHTS = np.vstack(  # depth squared, fluctuation, and the bands
    [
        2 * _IS_VIBRATO / _STEP_GAIN,
        2 / (_FREQUENCIES_HZ / 4 + 4 / _FREQUENCIES_HZ),
        banks.build_bands(_FREQUENCIES_HZ, BAND_EDGES_HZ).weights,
    ]
)
_VIBRATO_HZ = _FREQUENCIES_HZ * _IS_VIBRATO


class Modulation(NamedTuple):
    """A row for each span."""

    bands: np.ndarray  # the mean square step that each band contributes
    rate_hz: np.ndarray  # where the spectrum peaks between 3 and 10 Hz
    depth: np.ndarray  # the amplitude of a sinusoid with the power between 3 and 10 Hz
    fluctuation: np.ndarray  # the mean square step, weighted towards 4 Hz


def measure_modulation(
    contour: np.ndarray, bounds: np.ndarray, weights: np.ndarray, max_step: float
) -> Modulation:
    """Measure the modulation of each span of ``contour``.

    Parameters
    ----------
    contour
        One value for each frame.
    bounds, weights
        The spans, and the flat weights of their frames, as in `pooling.Spans`.
    max_step
        The limit of the steps between frames, in the unit of ``contour``.
    """
    out = np.empty((len(bounds), 1 + len(_MEASURE_WEIGHTS)))
    _measure_spans(contour, bounds, weights, max_step, out)
    return Modulation(out[:, 3:], out[:, 0], out[:, 1], out[:, 2])


@compile_kernel
def _measure_spans(
    contour: np.ndarray, bounds: np.ndarray, weights: np.ndarray, max_step: float, out: np.ndarray
) -> None:
    offset = 0
    for span in range(len(bounds)):
        start, count = bounds[span, 0], bounds[span, 1] - bounds[span, 0]
        steps, spectrum = np.zeros(count), np.zeros(len(_VIBRATO_HZ))
        total = 1e-12
        for j in range(1, count):
            step = contour[start + j] - contour[start + j - 1]
            weight = weights[offset + j] * weights[offset + j - 1] / (1 + (step / max_step) ** 4)
            steps[j] = weight * min(max(step, -max_step), max_step)
            total += weight * weight
        for lag in range(min(len(_COSINES), count)):
            shifted, product = steps[lag:], 0.0
            for j in range(len(shifted)):
                product += steps[j] * shifted[j]
            for k in range(len(spectrum)):
                spectrum[k] += product / total * _COSINES[lag, k]
        peak_total = moment = 0.0
        for k in range(len(spectrum)):
            spectrum[k] = max(spectrum[k], 0.0)
            # The centroid of the eighth power is a continuous argmax; the floor centres it.
            peak = (spectrum[k] + 1e-6 * max_step**2) ** 8 * (_VIBRATO_HZ[k] > 0)
            peak_total += peak
            moment += peak * _VIBRATO_HZ[k]
        out[span, 0] = moment / peak_total
        for index in range(len(_MEASURE_WEIGHTS)):
            total = 0.0
            for k in range(len(spectrum)):
                total += _MEASURE_WEIGHTS[index, k] * spectrum[k]
            out[span, 1 + index] = total if index else np.sqrt(total)
        offset += count
