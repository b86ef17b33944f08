"""Pool frames into a row of descriptors for each span, such as a note or a window of a solo."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timbrel.descriptors.catalogue import Plan, get_plan, is_pitch_weighted
from timbrel.descriptors.envelope import POINTS_PER_FRAME, Envelope, measure_envelope
from timbrel.descriptors.feature import ALL_STATISTICS
from timbrel.descriptors.frames import Frames, seconds_to_frames
from timbrel.descriptors.modulation import Modulation, measure_modulation
from timbrel.dsp.grid import HOP_S
from timbrel.dsp.jit import compile_kernel
from timbrel.dsp.units import ratio_to_cents
from timbrel.errors import TimbrelError

SILENCE_DBFS = -80.0
DYNAMIC_RANGE_DB = 50.0  # a frame this far below the loudest has no weight
_LOG_LOUDNESS_PER_DB = 0.03 * np.log(10)  # Stevens's law: loudness is power to the 0.3
_MAX_F0_RATIO = 2**0.6  # to the median; an f0 beyond it is an octave error
_SPANS_PER_BATCH = 512


def pool(frames: Frames, spans_s: ArrayLike, names: Iterable[str] | None = None) -> pd.DataFrame:
    """Compute the descriptors of each span from the frames that are centred in it.

    Parameters
    ----------
    frames
        The result of `analyse` for ``names``, or for a superset of them.
    spans_s
        Start and end times, with shape ``(span_count, 2)``. A span that contains no frame's centre
        uses the nearest frame.
    names
        The descriptors to compute. The default is `sets.FULL`.

    Returns
    -------
    pandas.DataFrame
        A float32 row for each span, which is finite even if its frames are silent.
    """
    values, columns = pool_values(frames, spans_s, names)
    return pd.DataFrame(values, columns=columns, copy=False)


def pool_values(
    frames: Frames, spans_s: ArrayLike, names: Iterable[str] | None = None
) -> tuple[np.ndarray, pd.Index]:
    """Return the result of `pool` as a float32 matrix and its column names."""
    plan = get_plan(names)
    positions, columns = _locate_descriptors(plan, frames.names)
    bounds = _compute_bounds(frames, spans_s)
    out = np.empty((len(bounds), len(positions)), np.float32)
    for start in range(0, len(bounds), _SPANS_PER_BATCH):
        batch = slice(start, start + _SPANS_PER_BATCH)
        low, high = bounds[batch].min(), bounds[batch].max()
        spans = Spans(Frames(frames.values[low:high], frames.names), bounds[batch] - low)
        span_values = [feature.compute(spans) for feature in plan.span_features]
        out[batch] = np.column_stack([spans.compute_statistics(), *span_values])[:, positions]
    return out, columns.view()


def compute_peak_db(frames: Frames, spans_s: ArrayLike) -> np.ndarray:
    """Return the level, in dB re full scale, of the loudest frame of each span in ``spans_s``."""
    return Spans(frames, _compute_bounds(frames, spans_s)).peak_db


def silent(frames: Frames, spans_s: ArrayLike, floor_db: float = SILENCE_DBFS) -> np.ndarray:
    """Return whether all frames of each span in ``spans_s`` are below ``floor_db`` (dBFS)."""
    return compute_peak_db(frames, spans_s) < floor_db


class Spans:
    """The input of a span feature: spans of frames, with lazily computed intermediate results.

    Each array of weights is flat: the frames of the first span, then of the second, and so on.

    Parameters
    ----------
    frames
        The frames of all the spans.
    bounds
        The start and stop row of each span, with shape ``(span_count, 2)``.
    """

    def __init__(self, frames: Frames, bounds: np.ndarray) -> None:
        self.frames, self.bounds = frames, bounds

    @property
    def peak_db(self) -> np.ndarray:
        """The level of each span's loudest frame."""
        return self._peaks_and_weights[0]

    @property
    def weights(self) -> np.ndarray:
        """Loudness relative to the span's loudest frame, zero from `DYNAMIC_RANGE_DB` below it."""
        return self._peaks_and_weights[1]

    @cached_property
    def pitched_weights(self) -> np.ndarray:
        """`weights` that favour periodic frames."""
        return self._scale_weights("harmonic.periodicity", 1e-3)

    @cached_property
    def attack_weights(self) -> np.ndarray:
        """`weights` that favour onsets."""
        return self._scale_weights("energy.rise", 1e-4)

    @property
    def median_f0_hz(self) -> np.ndarray:
        """The median f0 of each span, under `pitched_weights`."""
        return self._f0_statistics[:, 0]

    @cached_property
    def envelope(self) -> Envelope:
        """Measurements of the amplitude envelope of each span."""
        start = self.frames.names.index("energy.piece_1")
        powers = self.frames.values[:, start : start + POINTS_PER_FRAME].flatten()
        return measure_envelope(powers, self.bounds * POINTS_PER_FRAME, HOP_S / POINTS_PER_FRAME)

    @cached_property
    def level_modulation(self) -> Modulation:
        """The modulation of the level, in dB."""
        level_db = self._get_column("energy.total_db")
        return measure_modulation(level_db, self.bounds, self.weights, max_step=3.0)

    @cached_property
    def brightness_modulation(self) -> Modulation:
        """The modulation of the spectral centroid, in cents."""
        cents = 1200 * self._get_column("spectral.centroid_oct")
        return measure_modulation(cents, self.bounds, self.weights, max_step=200.0)

    @cached_property
    def pitch_modulation(self) -> Modulation:
        """The modulation of f0, in cents."""
        cents = ratio_to_cents(self._get_column("harmonic.f0_hz"))
        return measure_modulation(cents, self.bounds, self.pitched_weights, max_step=50.0)

    def compute_statistics(self) -> np.ndarray:
        """Return a row for each span: each of `ALL_STATISTICS` in turn, for every column."""
        names, values = self.frames.names, self.frames.values
        out = np.zeros((len(self.bounds), len(ALL_STATISTICS), len(names)))
        for start, stop, is_pitched in _group_columns(names):
            weights = self.pitched_weights if is_pitched else self.weights
            _pool_columns(values, start, stop, self.bounds, weights, self.attack_weights, out)
        if "harmonic.f0_hz" in names:
            out[:, :2, names.index("harmonic.f0_hz")] = self._f0_statistics[:, 1:]
        return out.reshape(len(out), -1)

    @cached_property
    def _peaks_and_weights(self) -> tuple[np.ndarray, np.ndarray]:
        peak_db, weights = np.empty(len(self.bounds)), np.empty(np.diff(self.bounds).sum())
        _compute_weights(self._get_column("energy.total_db"), self.bounds, peak_db, weights)
        return peak_db, weights

    @cached_property
    def _f0_statistics(self) -> np.ndarray:
        """The median of f0, then its mean and standard deviation without octave errors."""
        out = np.empty((len(self.bounds), 3))
        _pool_f0(self._get_column("harmonic.f0_hz"), self.bounds, self.pitched_weights, out)
        return out

    def _get_column(self, name: str) -> np.ndarray:
        return self.frames[name].astype(float)

    def _scale_weights(self, name: str, floor: float) -> np.ndarray:
        """Return `weights` times the sum of ``floor`` and the square of the column ``name``."""
        weights = self.weights.copy()
        _multiply_weights(self._get_column(name), floor, self.bounds, weights)
        return weights


def _compute_bounds(frames: Frames, spans_s: ArrayLike) -> np.ndarray:
    """Return the start and stop row of each span, which contains at least one frame."""
    times_s = np.asarray(spans_s, float)
    if not times_s.size:
        return np.zeros((0, 2), np.int64)
    if times_s.shape[1:] != (2,) or not (times_s[:, 0] <= times_s[:, 1]).all():
        raise TimbrelError("`spans_s` must be pairs of seconds (start, end), with start <= end")
    if not len(frames):
        raise TimbrelError("too short: there are no frames to pool")
    rows = seconds_to_frames(times_s) - frames.first_index
    rows[:, 0] = rows[:, 0].clip(0, len(frames) - 1)
    rows[:, 1] = rows[:, 1].clip(rows[:, 0] + 1, len(frames))
    return np.ascontiguousarray(rows, np.int64)


@lru_cache(maxsize=64)
def _locate_descriptors(plan: Plan, columns: tuple[str, ...]) -> tuple[np.ndarray, pd.Index]:
    """Return the positions of ``plan.names`` among the statistics and span values, and an index."""
    if missing := sorted(set(plan.columns) - set(columns)):
        raise TimbrelError(
            f"the frames lack {missing[0]}; pass the same `names` to `analyse` and `pool`"
        )
    computed = [f"{column}.{statistic}" for statistic in ALL_STATISTICS for column in columns]
    computed += [name for feature in plan.span_features for name in feature.descriptors]
    index = pd.Index(plan.names)
    return pd.Index(computed).get_indexer(index), index


@lru_cache(maxsize=64)
def _group_columns(columns: tuple[str, ...]) -> list[tuple[int, int, bool]]:
    """Return the start, stop and `is_pitch_weighted` of each run of equally weighted columns."""
    runs, start = [], 0
    for is_pitched, run in groupby(columns, is_pitch_weighted):
        stop = start + len(list(run))
        runs.append((start, stop, is_pitched))
        start = stop
    return runs


@compile_kernel
def _compute_weights(
    level_db: np.ndarray, bounds: np.ndarray, peak_db: np.ndarray, weights: np.ndarray
) -> None:
    offset = 0
    for span in range(len(bounds)):
        levels_db = level_db[bounds[span, 0] : bounds[span, 1]]
        peak_db[span] = levels_db[0]
        for value_db in levels_db:
            peak_db[span] = max(peak_db[span], value_db)
        for value_db in levels_db:
            loudness = np.exp(_LOG_LOUDNESS_PER_DB * (value_db - peak_db[span]))
            weights[offset] = max(loudness - np.exp(-_LOG_LOUDNESS_PER_DB * DYNAMIC_RANGE_DB), 0.0)
            offset += 1


@compile_kernel
def _multiply_weights(
    column: np.ndarray, floor: float, bounds: np.ndarray, weights: np.ndarray
) -> None:
    offset = 0
    for span in range(len(bounds)):
        for j in range(bounds[span, 0], bounds[span, 1]):
            weights[offset] *= column[j] ** 2 + floor
            offset += 1


@compile_kernel
def _find_weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    """Bisect a range whose ends are always elements of ``values``."""
    low, high, half = values[0], values[0], 0.0
    for j in range(len(values)):
        low, high, half = min(low, values[j]), max(high, values[j]), half + 0.4999 * weights[j]
    while low < high:
        middle, below, above, total = (low + high) / 2, low, high, 0.0
        for j in range(len(values)):
            if values[j] <= middle:
                below, total = max(below, values[j]), total + weights[j]
            else:
                above = min(above, values[j])
        low, high = (low, below) if total >= half else (above, high)
    return low


@compile_kernel
def _pool_f0(f0_hz: np.ndarray, bounds: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    offset = 0
    for span in range(len(bounds)):
        values = f0_hz[bounds[span, 0] : bounds[span, 1]]
        median = _find_weighted_median(values, weights[offset:])
        total = first = second = 0.0
        for value in values:
            weight = weights[offset] * (median / _MAX_F0_RATIO < value < median * _MAX_F0_RATIO)
            total += weight
            first += weight * (value - median)
            second += weight * (value - median) ** 2
            offset += 1
        out[span, 0], out[span, 1] = median, median + first / total
        out[span, 2] = np.sqrt(max(second / total - (first / total) ** 2, 0.0))


@compile_kernel
def _pool_columns(
    values: np.ndarray,
    start: int,
    stop: int,
    bounds: np.ndarray,
    weights: np.ndarray,
    attack_weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write `ALL_STATISTICS` of the columns from ``start`` to ``stop`` to ``out``."""
    offset = 0
    for span in range(len(bounds)):
        first_row, count = bounds[span, 0], bounds[span, 1] - bounds[span, 0]
        mean, std = out[span, 0, start:stop], out[span, 1, start:stop]
        attack, trend = out[span, 2, start:stop], out[span, 3, start:stop]
        total = attack_total = mean_time = time_variance = 0.0
        for j in range(count):
            total += weights[offset + j]
            attack_total += attack_weights[offset + j]
            mean_time += weights[offset + j] * j
        mean_time /= total
        for j in range(count):
            row, weight = values[first_row + j, start:], weights[offset + j] / total
            time_variance += weight * (j - mean_time) ** 2
            for k in range(len(mean)):
                mean[k] += weight * row[k]
        for j in range(count):
            row, weight = values[first_row + j, start:], weights[offset + j] / total
            attack_weight = attack_weights[offset + j] / attack_total
            trend_weight = weight * (j - mean_time) / np.sqrt(time_variance + 1e-9)
            for k in range(len(mean)):
                deviation = row[k] - mean[k]
                std[k] += weight * deviation * deviation
                attack[k] += attack_weight * deviation
                trend[k] += trend_weight * deviation
        for k in range(len(mean)):
            std[k] = np.sqrt(std[k])
        offset += count
