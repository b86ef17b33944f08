"""Measurements of attack and decay from the amplitude envelope of each span."""

from typing import NamedTuple

import numpy as np

from timbrel.dsp.jit import compile_kernel

THRESHOLDS = (0.03, 0.1, 0.3, 0.5, 0.7, 0.9)
DELAYS_S = (0.05, 0.1, 0.2, 0.4)
POINTS_PER_FRAME = 4
_SMOOTHING_POINTS = 4  # half the width of the triangle, in points
_DOWN_UP_POINTS = 10
_DB_PER_NEPER = 8.685889638


class Envelope(NamedTuple):
    """A row for each span, from an envelope with a peak of 1. docs/descriptors.md has formulas."""

    crossing_times_s: np.ndarray  # when it first reaches each of THRESHOLDS
    sustain: np.ndarray  # its value at each of DELAYS_S after the last crossing
    steepest_rise_per_s: np.ndarray
    decay_db_per_s: np.ndarray
    centroid_s: np.ndarray  # after the first of THRESHOLDS
    effective_duration_s: np.ndarray
    fullness: np.ndarray
    down_up_ratio: np.ndarray


def measure_envelope(powers: np.ndarray, bounds: np.ndarray, step_s: float) -> Envelope:
    """Measure ``powers``, mean squares ``step_s`` apart, between each pair of ``bounds``."""
    crossing_times_s = np.zeros((len(bounds), len(THRESHOLDS)))
    sustain = np.zeros((len(bounds), len(DELAYS_S)))
    scalars = np.zeros((len(Envelope._fields) - 2, len(bounds)))
    _measure_spans(powers, bounds, step_s, crossing_times_s, sustain, scalars)
    return Envelope(crossing_times_s, sustain, *scalars)


@compile_kernel
def _smooth_powers(powers: np.ndarray) -> np.ndarray:
    """Return the root of a triangular moving mean that starts from silence, with a peak of one."""
    out = np.zeros(len(powers) + _SMOOTHING_POINTS)
    peak = 1e-30  # below the root of any positive float32, so only digital silence peaks below 1
    for j in range(1, len(out)):
        total = 0.0
        for k in range(max(j - 2 * _SMOOTHING_POINTS + 1, 0), min(j, len(powers))):
            total += powers[k] * (_SMOOTHING_POINTS - abs(j - _SMOOTHING_POINTS - k))
        out[j] = np.sqrt(total)
        peak = max(peak, out[j])
    for j in range(len(out)):
        out[j] /= peak
    return out


@compile_kernel
def _fit_decay_db(envelope: np.ndarray) -> float:
    """Return the least-squares slope of the level, each point weighted by its amplitude."""
    total = time = level = square = product = 0.0
    for j in range(len(envelope)):
        weight = max(envelope[j] - THRESHOLDS[0], 0.0)
        level_db = _DB_PER_NEPER * np.log(np.float32(max(envelope[j], THRESHOLDS[0])))
        total += weight
        time += weight * j
        level += weight * level_db
        square += weight * j * j
        product += weight * j * level_db
    return (total * product - time * level) / max(total * square - time * time, 1e-6)


@compile_kernel
def _compute_down_up_ratio(envelope: np.ndarray) -> float:
    """Return the ratio of falls to rises among maxima. A step below 0.1% counts fractionally."""
    falls = rises = previous = 0.0
    for window in range(len(envelope) // _DOWN_UP_POINTS):
        maximum = THRESHOLDS[0]
        for j in range(_DOWN_UP_POINTS):
            maximum = max(maximum, envelope[window * _DOWN_UP_POINTS + j])
        if window:
            step = min(max(1e3 * (maximum / previous - 1), -1.0), 1.0)
            falls += max(-step, 0.0)
            rises += max(step, 0.0)
        previous = maximum
    return (falls + 1) / (rises + 1)


@compile_kernel
def _measure_spans(
    powers: np.ndarray,
    bounds: np.ndarray,
    step_s: float,
    crossing_times_s: np.ndarray,
    sustain: np.ndarray,
    scalars: np.ndarray,
) -> None:
    for span in range(len(bounds)):
        envelope = _smooth_powers(powers[bounds[span, 0] : bounds[span, 1]])
        crossed_count = decay_start = 0
        steepest = total = moment = effective = audible_count = 0.0
        for j in range(1, len(envelope)):
            value, rise = envelope[j], envelope[j] - envelope[j - 1]
            while crossed_count < len(THRESHOLDS) and value >= THRESHOLDS[crossed_count]:
                overshoot = value - THRESHOLDS[crossed_count]
                crossing_times_s[span, crossed_count] = (j - overshoot / rise) * step_s
                crossed_count, decay_start = crossed_count + 1, j
            steepest = max(steepest, rise)
            weight = max(value - THRESHOLDS[0], 0.0)
            total += weight
            moment += weight * j
            effective += min(max((value - 0.35) * 10, 0.0), 1.0)
            audible_count += min(weight / THRESHOLDS[0], 1.0)
        for k in range(len(DELAYS_S)):
            position = min(
                (crossing_times_s[span, -1] + DELAYS_S[k]) / step_s, len(envelope) - 1.001
            )
            j = int(position)
            sustain[span, k] = envelope[j] + (position - j) * (envelope[j + 1] - envelope[j])
        scalars[0, span] = steepest / step_s
        scalars[1, span] = _fit_decay_db(envelope[decay_start:]) / step_s
        scalars[2, span] = max(moment / max(total, 1e-9) * step_s - crossing_times_s[span, 0], 0.0)
        scalars[3, span] = effective * step_s
        scalars[4, span] = total / max(audible_count, 1.0) / (1 - THRESHOLDS[0])
        scalars[5, span] = _compute_down_up_ratio(envelope)
