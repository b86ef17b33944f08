"""Descriptors of a note in a mix, from the partials that no other voice overlaps.

The partials' levels are fitted as an envelope over time plus a profile over harmonics. The level
of a shared partial is only an upper bound, so the profile is also given with such levels
interpolated from their neighbours. No descriptor depends on the gain.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, Protocol

import numpy as np
import pandas as pd

from timbrel.descriptors.feature import SPAN, Feature, list_descriptors
from timbrel.dsp.jit import compile_kernel
from timbrel.dsp.units import ratio_to_cents

NOTE_COLUMNS = ["start_s", "end_s", "midi"]
PITCH = "pitch.midi.median"
CONFIDENCE_PCT = "note.confidence_pct.mean"

_DYNAMIC_RANGE_DB = 65.0
_MAX_PARTIAL_HZ = 7000.0
_SHARED_WEIGHT = 0.02
_EDGE_WEIGHT = 0.05  # of two frames at each end, where the long window includes adjacent notes
_MIN_UNSHARED_FRACTION = 0.2  # for a harmonic to anchor the interpolation
_FILL_MARGIN_DB = 3
_RAW_COUNT, _FILLED_COUNT = 10, 16
_BANDS_HZ = np.geomspace(250, 7200, 28) - 150
_ATTACK_FRAMES = np.array([0, 1, 2, 3, 5, 8, 12])
_GROUP_EDGES = np.array([0, 1, 2, 4, 8, 16, 40])  # indexes of harmonics
# The columns of `_measure_groups`.
_GROUP_MEASURE_COUNT = 11
(
    _SHIMMER, _FLUTTER, _JITTER, _STRETCH, _CLARITY, _NOISE,
    _TREND, _ATTACK, _BLOOM, _ROUGHNESS, _CLEAN,
) = range(_GROUP_MEASURE_COUNT)  # fmt: skip


class TrackedNote(Protocol):
    """A note of at least two frames, such as `timbrel.polyphony.notes.Note`.

    ``f0_hz`` has shape ``(frame_count,)``. The other arrays are ``(frame_count, harmonic_count)``:
    the frequency and amplitude of each partial, the noise amplitude beside it, and whether another
    voice overlaps it. ``confidence`` is from 0 to 1.
    """

    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...
    @property
    def midi(self) -> float: ...
    @property
    def confidence(self) -> float: ...
    @property
    def f0_hz(self) -> np.ndarray: ...
    @property
    def partials_hz(self) -> np.ndarray: ...
    @property
    def amplitudes(self) -> np.ndarray: ...
    @property
    def noise(self) -> np.ndarray: ...
    @property
    def shared(self) -> np.ndarray: ...


def describe_notes(notes: Iterable[TrackedNote]) -> pd.DataFrame:
    """Return a float64 row for each of ``notes``: `NOTE_COLUMNS`, then the descriptors `NAMES`."""
    rows = []
    for note in notes:
        fit, row = _NoteFit(note), np.empty(len(_COLUMNS))
        row[: len(NOTE_COLUMNS)] = note.start_s, note.end_s, fit.midi
        for feature, positions in _POSITIONS.items():
            row[positions] = feature.compute(fit)
        rows.append(row)
    return pd.DataFrame(np.reshape(rows, (-1, len(_COLUMNS))), columns=_COLUMNS)


class _NoteFit:
    """The input of the features. The comments give the symbols of docs/descriptors.md."""

    def __init__(self, note: TrackedNote) -> None:
        self.midi, self.confidence = note.midi, note.confidence
        self.frame_count, self.median_f0_hz = len(note.f0_hz), np.median(note.f0_hz)  # T
        count = min(max(int(_MAX_PARTIAL_HZ / self.median_f0_hz), 1), note.partials_hz.shape[1])
        self.harmonics = np.arange(1, count + 1)  # h
        floor = note.amplitudes.max() * 10 ** (-_DYNAMIC_RANGE_DB / 20)
        level_db = 20 * np.log10(note.amplitudes[:, :count] + floor)  # L
        noise_db = 20 * np.log10(note.noise[:, :count] + floor)  # Z
        ratios = note.partials_hz[:, :count] / self.harmonics / note.f0_hz[:, None]

        taper = np.ones(self.frame_count)  # b
        taper[:2] = taper[-2:] = _EDGE_WEIGHT
        self.frame_weights = taper / taper.sum()  # v
        weights = np.where(note.shared[:, :count], _SHARED_WEIGHT, 1.0) * taper[:, None]  # w
        self.unshared = weights.sum(axis=0) / taper.sum()  # u
        self.envelope_db, profile_db = _fit_levels(level_db, weights)  # E, R

        is_anchor = self.unshared >= min(_MIN_UNSHARED_FRACTION, self.unshared.max())
        anchored_db = np.interp(self.harmonics, self.harmonics[is_anchor], profile_db[is_anchor])
        filled_db = np.minimum(profile_db, anchored_db + _FILL_MARGIN_DB)  # F
        total_db = 10 * np.log10((10 ** (filled_db / 10)).sum())  # D
        self.raw_db, self.filled_db = profile_db - total_db, filled_db - total_db
        self.group_measures = _measure_groups(
            level_db - profile_db - self.envelope_db[:, None],  # r
            ratio_to_cents(ratios),  # c
            level_db - noise_db,
            weights,
            self.envelope_db,
            self.filled_db,
            self.unshared,
        )

        self.times = times = np.arange(self.frame_count) - (self.frame_count - 1) / 2  # τ
        covariance = (self.frame_weights * times * self.envelope_db).sum()
        self.slope_db = covariance / ((self.frame_weights * times**2).sum() + 1)  # m
        self.peak_db = self.envelope_db.max()
        self.cents = np.clip(ratio_to_cents(note.f0_hz / self.median_f0_hz), -100, 100)  # k


@compile_kernel
def _fit_levels(level_db: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit ``level_db`` as envelope[frame] + profile[harmonic]; strong partials set the envelope."""
    frame_count, count = level_db.shape
    envelope, profile, strength = np.zeros(frame_count), np.zeros(count), np.zeros(count)
    for _ in range(2):
        for h in range(count):
            total = total_weight = 0.0
            for t in range(frame_count):
                total += weights[t, h] * (level_db[t, h] - envelope[t])
                total_weight += weights[t, h]
            profile[h] = total / total_weight
            strength[h] = 10 ** (profile[h] / 40)
        for t in range(frame_count):
            total = total_weight = 0.0
            for h in range(count):
                total += weights[t, h] * strength[h] * (level_db[t, h] - profile[h])
                total_weight += weights[t, h] * strength[h]
            envelope[t] = total / total_weight
    return envelope, profile


@compile_kernel
def _measure_groups(
    residual: np.ndarray,
    cents: np.ndarray,
    clarity: np.ndarray,
    weights: np.ndarray,
    envelope: np.ndarray,
    profile: np.ndarray,
    unshared: np.ndarray,
) -> np.ndarray:
    """Return a row of `_GROUP_FEATURES` for each group of harmonics; zeros if it is empty."""
    frame_count, count = residual.shape
    out = np.zeros((len(_GROUP_EDGES) - 1, _GROUP_MEASURE_COUNT))
    for group in range(len(out)):
        sums, total_weight = out[group], 1e-9
        for h in range(_GROUP_EDGES[group], min(_GROUP_EDGES[group + 1], count)):
            neighbour_mean = (profile[max(h - 1, 0)] + profile[min(h + 1, count - 1)]) / 2
            roughness = abs(profile[h] - neighbour_mean)
            for t in range(frame_count):
                w, r = weights[t, h], residual[t, h]
                total_weight += w
                sums[_SHIMMER] += w * abs(r)
                sums[_FLUTTER] += w * abs(r - residual[max(t - 1, 0), h])
                sums[_JITTER] += w * min(abs(cents[t, h] - cents[max(t - 1, 0), h]), 30)
                sums[_STRETCH] += w * min(max(cents[t, h], -20), 20)
                sums[_CLARITY] += w * clarity[t, h]
                sums[_NOISE] += w * (profile[h] - clarity[t, h])
                sums[_TREND] += w * r * (t / frame_count - 0.5) * 12
                sums[_ATTACK] += w * (residual[0, h] + residual[1, h]) / 2
                sums[_BLOOM] += w * np.tanh(r * envelope[t] / 4)
                sums[_ROUGHNESS] += w * roughness
                sums[_CLEAN] += w * unshared[h]
        for k in range(len(sums)):
            is_log = k <= _JITTER
            sums[k] = np.log1p(5 * sums[k] / total_weight) if is_log else sums[k] / total_weight
    return out


def _pad_harmonics(values: np.ndarray, count: int, fill_value: float) -> np.ndarray:
    out = np.full(count, fill_value)
    out[: len(values)] = values[:count]
    return out


def _interpolate_bands(fit: _NoteFit) -> np.ndarray:
    f0_hz = fit.median_f0_hz
    levels_db = np.interp(_BANDS_HZ, fit.harmonics * f0_hz, fit.filled_db)
    is_outside = (0.8 * f0_hz > _BANDS_HZ) | ((len(fit.harmonics) + 1) * f0_hz < _BANDS_HZ)
    levels_db[is_outside] = -_DYNAMIC_RANGE_DB
    return levels_db


def _compute_vibrato(fit: _NoteFit) -> float:
    if fit.frame_count <= 10:
        return 1.0
    curvature = fit.cents[4:-4] - (fit.cents[:-8] + fit.cents[8:]) / 2
    return np.log1p(np.median(np.abs(curvature)))


def _compress_magnitudes(values: np.ndarray, weights: np.ndarray, scale: float) -> float:
    return np.log1p(scale * (weights * np.abs(values)).sum())


def _define_group_feature(column: int, name: str, unit: str, formula: str) -> Feature:
    return Feature(
        f"partials.{name}",
        unit,
        formula,
        lambda fit: fit.group_measures[:, column],
        statistics=tuple(f"from_{index + 1}" for index in _GROUP_EDGES[:-1]),
    )


def _define_scalar(
    name: str, unit: str, formula: str, compute: Callable[[_NoteFit], Any]
) -> Feature:
    pattern, _, statistic = name.rpartition(".")
    return Feature(pattern, unit, formula, compute, statistics=(statistic,))


_PROFILE_FEATURES = (
    Feature(
        "partials.level_{}_db",
        "dB",
        "R(n) − D; −65 if n > H",
        lambda fit: _pad_harmonics(fit.raw_db, _RAW_COUNT, -_DYNAMIC_RANGE_DB),
        _RAW_COUNT,
        ("raw",),
    ),
    Feature(
        "partials.unshared_{}",
        "ratio",
        "u(n); 0 if n > H",
        lambda fit: _pad_harmonics(fit.unshared, _RAW_COUNT, 0.0),
        _RAW_COUNT,
        ("mean",),
    ),
    Feature(
        "partials.level_{}_db",
        "dB",
        "F(n) − D; −65 if n > H",
        lambda fit: _pad_harmonics(fit.filled_db, _FILLED_COUNT, -_DYNAMIC_RANGE_DB),
        _FILLED_COUNT,
        ("filled",),
    ),
    Feature(
        "partials.level_at_{}_hz_db",
        "dB",
        "F − D, interpolated at n Hz; −65 below 0.8 or above H + 1 times the median f0",
        _interpolate_bands,
        len(_BANDS_HZ),
        ("filled",),
        numbers=tuple(map(round, _BANDS_HZ)),
    ),
)
_GROUP_FEATURES = (
    _define_group_feature(_SHIMMER, "shimmer", "ln dB", "ln(1 + 5 ⟨abs(r)⟩)"),
    _define_group_feature(_FLUTTER, "flutter", "ln dB", "ln(1 + 5 ⟨abs(Δr)⟩)"),
    _define_group_feature(_JITTER, "jitter", "ln cents", "ln(1 + 5 ⟨min(abs(Δc), 30)⟩)"),
    _define_group_feature(_STRETCH, "stretch", "cents", "⟨c, clipped to ±20⟩"),
    _define_group_feature(_CLARITY, "clarity", "dB", "⟨L − Z⟩"),
    _define_group_feature(_NOISE, "noise", "dB", "⟨F − D − (L − Z)⟩"),
    _define_group_feature(
        _TREND, "trend", "dB", "⟨12 r (t / T − ½)⟩: the change in r over the note"
    ),
    _define_group_feature(_ATTACK, "attack", "dB", "⟨(r(0, h) + r(1, h)) / 2⟩"),
    _define_group_feature(
        _BLOOM, "bloom", "ratio", "⟨tanh(r E / 4)⟩: positive if the group varies more than E"
    ),
    _define_group_feature(
        _ROUGHNESS,
        "roughness",
        "dB",
        "⟨abs(F(h) − (F(h − 1) + F(h + 1)) / 2)⟩, with F repeated at both ends",
    ),
    _define_group_feature(_CLEAN, "clean", "ratio", "⟨u⟩"),
)
_CONTOUR_FEATURES = (
    Feature(
        "envelope.level_db",
        "dB",
        "E in that frame, or in the last if the note is shorter, minus max E",
        lambda fit: fit.envelope_db[np.minimum(_ATTACK_FRAMES, fit.frame_count - 1)] - fit.peak_db,
        statistics=tuple(f"frame_{index}" for index in _ATTACK_FRAMES),
    ),
    _define_scalar(
        "envelope.level_db.trend",
        "asinh of 0.1 dB/frame",
        "asinh(10 m)",
        lambda fit: np.arcsinh(10 * fit.slope_db),
    ),
    _define_scalar(
        "envelope.level_db.wobble",
        "ln dB",
        "ln(1 + 5 Σ v abs(E − m τ))",
        lambda fit: _compress_magnitudes(
            fit.envelope_db - fit.slope_db * fit.times, fit.frame_weights, 5
        ),
    ),
    _define_scalar(
        "envelope.level_db.flutter",
        "ln dB",
        "ln(1 + 20 Σ v(t) abs(E(t − 1) − 2 E(t) + E(t + 1)))",
        lambda fit: _compress_magnitudes(np.diff(fit.envelope_db, 2), fit.frame_weights[1:-1], 20),
    ),
    _define_scalar(
        "envelope.level_db.peak",
        "ratio",
        "argmax E / T",
        lambda fit: fit.envelope_db.argmax() / fit.frame_count,
    ),
    _define_scalar(
        "envelope.level_db.last",
        "dB",
        "E(T − 1) − max E",
        lambda fit: fit.envelope_db[-1] - fit.peak_db,
    ),
    _define_scalar(
        "pitch.cents.first",
        "asinh of 5 cents",
        "asinh(k(0) / 5)",
        lambda fit: np.arcsinh(fit.cents[0] / 5),
    ),
    _define_scalar(
        "pitch.cents.second",
        "asinh of 5 cents",
        "asinh(k(1) / 5)",
        lambda fit: np.arcsinh(fit.cents[1] / 5),
    ),
    _define_scalar(
        "pitch.cents.wobble",
        "ln cents",
        "ln(1 + Σ v abs(k))",
        lambda fit: _compress_magnitudes(fit.cents, fit.frame_weights, 1),
    ),
    _define_scalar(
        "pitch.cents.flutter",
        "ln cents",
        "ln(1 + 3 Σ v abs(Δk))",
        lambda fit: _compress_magnitudes(np.diff(fit.cents), fit.frame_weights[1:], 3),
    ),
    _define_scalar(
        "pitch.cents.vibrato",
        "ln cents",
        "ln(1 + the median of abs(k(t) − (k(t − 4) + k(t + 4)) / 2)), which is greatest for a"
        " vibrato of 6 Hz; 1 if T ≤ 10",
        _compute_vibrato,
    ),
    _define_scalar(PITCH, "semitones", "69 + 12 log2(the median f0 / 440)", lambda fit: fit.midi),
    Feature(
        "note.log_frames", "ln frames", "ln T", lambda fit: np.log(fit.frame_count), statistics=SPAN
    ),
    _define_scalar(
        CONFIDENCE_PCT,
        "%",
        "the pitch detector's mean probability for the note",
        lambda fit: 100 * fit.confidence,
    ),
)
FEATURES = (*_PROFILE_FEATURES, *_GROUP_FEATURES, *_CONTOUR_FEATURES)

# Stored models depend on this order, in which the group features are listed group by group.
NAMES = [
    *list_descriptors(_PROFILE_FEATURES),
    *chain(*zip(*(feature.descriptors for feature in _GROUP_FEATURES), strict=True)),
    *list_descriptors(_CONTOUR_FEATURES),
]
_COLUMNS = [*NOTE_COLUMNS, *NAMES]
_POSITIONS = {
    feature: np.array([_COLUMNS.index(name) for name in feature.descriptors])
    for feature in FEATURES
}
