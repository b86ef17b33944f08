"""Features for the reviser network: the scorer's outputs near a candidate, in time and in pitch.

Every feature is relative to the candidate's own frequency, so no tuning is assumed. A ``_fill_``
kernel writes one group of columns to ``out``, which has a row for each candidate.
"""

import numpy as np

from timbrel.dsp.jit import compile_kernel
from timbrel.polyphony.candidates import (
    GRID_SIZE,
    STEPS_PER_SEMITONE,
    hz_to_grid_position,
    scale_level,
)
from timbrel.polyphony.partials import compute_harmonic_distance_hz
from timbrel.polyphony.spectra import BIN_HZ, MAX_FREQUENCY_HZ, SHORT_BIN_HZ, Spectra

# Lags are in frames.
_TRACK_LAGS = np.array([-24, -18, -13, -10, -8, *range(-6, 7), 8, 10, 13, 18, 24])
_INTERVAL_LAGS = np.array([-9, -4, -2, 0, 2, 4, 9])
_LEVEL_LAGS = np.array([-7, -4, -2, -1, 0, 1, 2, 4, 7])
_REGISTER_LAGS = np.arange(-70, 71, 10)
_INTERVAL_STEPS = STEPS_PER_SEMITONE * np.array([-24, -19, -12, -2, -1, 1, 2, 12])
_ROLL_PADDING = 25 * STEPS_PER_SEMITONE  # exceeds the widest interval
_HARMONIC_GROUPS = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 5])  # a group's levels are averaged
_GROUP_WEIGHTS = 1 / np.bincount(_HARMONIC_GROUPS)[_HARMONIC_GROUPS]

_OVERLAP_HARMONIC_COUNT = 6
# A lower pitch can explain a candidate that is its second to sixth harmonic.
_MIN_LOWER_RATIO, _MAX_LOWER_RATIO, _LOWER_TOLERANCE = 0.15, 0.6, 0.025
_MIN_LOWER_PROBABILITY = 0.15
_OVERLAP_HZ = 1.5 * BIN_HZ
_FLUX_MAX_HZ, _FLUX_RANGE_DB = 4000, 60

_OVERLAP_WIDTH = 4 * _OVERLAP_HARMONIC_COUNT + 2
_TRACK_WIDTH = 2 * len(_TRACK_LAGS)
_INTERVAL_WIDTH = 9 * len(_INTERVAL_LAGS)
_LEVEL_WIDTH = 10 * len(_LEVEL_LAGS)
_REGISTER_WIDTH = 16


def compute_context_features(
    spectra: Spectra,
    frames: np.ndarray,
    f0_hz: np.ndarray,
    probabilities: np.ndarray,
    embeddings: np.ndarray,
) -> np.ndarray:
    """Return the reviser's input, with shape (len(frames), feature_count).

    Parameters
    ----------
    spectra
        The spectra that ``frames`` indexes.
    frames, f0_hz
        The frame index, in ascending order, and the frequency of each candidate.
    probabilities
        The scorer's probability that each candidate is sounding.
    embeddings
        A row for each candidate: the scorer's last hidden layer and its logit.
    """
    frame_count = len(spectra.max_db)
    frame_offsets = np.searchsorted(frames, np.arange(frame_count + 1))
    overlap = _compute_overlap_features(spectra, frame_offsets, frames, f0_hz, probabilities)
    local_features = np.hstack([embeddings, overlap])
    widths = [local_features.shape[1]] * 2
    widths += [_TRACK_WIDTH, _INTERVAL_WIDTH, _LEVEL_WIDTH, _REGISTER_WIDTH]
    features = np.zeros((len(frames), sum(widths)), np.float32)
    local, mean, track, intervals, levels, registers = np.hsplit(features, np.cumsum(widths[:-1]))
    local[:] = local_features

    positions = hz_to_grid_position(f0_hz)
    steps = (positions + 0.5).astype(np.int64) + _ROLL_PADDING
    padded = np.append(probabilities, np.float32(0))  # index -1, no candidate, reads 0
    roll, counts = _build_piano_roll(frame_count, frames, steps, padded)
    changes = np.hstack([counts[:, 1:], _compute_spectral_flux(spectra)])
    _fill_track_features(roll, frames, steps, positions, padded, local_features, mean, track)
    _fill_interval_features(roll, counts[:, 0], frames, steps, padded, intervals)
    _fill_level_features(spectra, changes, frames, f0_hz, levels)
    _fill_register_features(frame_count, frames, positions, probabilities, registers)
    return features


@compile_kernel
def _compute_overlap_features(
    spectra: Spectra,
    frame_offsets: np.ndarray,
    frames: np.ndarray,
    f0_hz: np.ndarray,
    probabilities: np.ndarray,
) -> np.ndarray:
    """Measure how far the other candidates of a frame explain each candidate's harmonics.

    A voice that coincides with a lower voice's harmonics raises them above the adjacent harmonics,
    and shifts their frequencies.
    """
    features = np.zeros((len(frames), _OVERLAP_WIDTH), np.float32)
    long_db, peak_hz, max_db = spectra.long_db, spectra.peak_hz, spectra.max_db
    for i in range(len(frames)):
        t, f0, lower_hz, lower_probability = frames[i], f0_hz[i], 0.0, _MIN_LOWER_PROBABILITY
        for j in range(frame_offsets[t], frame_offsets[t + 1]):
            if (
                _MIN_LOWER_RATIO * f0 < f0_hz[j] < _MAX_LOWER_RATIO * f0
                and compute_harmonic_distance_hz(f0, f0_hz[j]) < _LOWER_TOLERANCE * f0
                and probabilities[j] > lower_probability
            ):
                lower_hz, lower_probability = f0_hz[j], probabilities[j]
        features[i, -2], features[i, -1] = lower_probability, 2 * lower_hz / f0
        for h in range(min(_OVERLAP_HARMONIC_COUNT, int((MAX_FREQUENCY_HZ - lower_hz) / f0))):
            hz, overlap = (h + 1) * f0, 0.0
            for j in range(frame_offsets[t], frame_offsets[t + 1]):
                coincides = (j != i) & (compute_harmonic_distance_hz(hz, f0_hz[j]) < _OVERLAP_HZ)
                overlap = max(overlap, coincides * probabilities[j])
            k = int(hz / BIN_HZ + 0.5)
            level = scale_level(long_db[t, k] - max_db[t])
            features[i, 4 * h], features[i, 4 * h + 1] = overlap, level * (1 - overlap)
            if lower_hz:
                centre_hz = (h + 1) * np.rint(f0 / lower_hz) * lower_hz
                left = min(int((centre_hz - lower_hz) / BIN_HZ + 0.5), long_db.shape[1] - 1)
                right = min(int((centre_hz + lower_hz) / BIN_HZ + 0.5), long_db.shape[1] - 1)
                shift = abs(peak_hz[t, k] - (peak_hz[t, left] + peak_hz[t, right]) / 2) / (h + 2)
                left_level = scale_level(long_db[t, left] - max_db[t])
                right_level = scale_level(long_db[t, right] - max_db[t])
                features[i, 4 * h + 2] = 2 * level - (left_level + right_level)
                features[i, 4 * h + 3] = level * shift / (shift + 0.5)
    return features


@compile_kernel
def _build_piano_roll(
    frame_count: int, frames: np.ndarray, steps: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the piano roll, and each frame's expected counts of pitches, onsets and offsets.

    The roll has shape (grid steps, frames). A cell holds the row index of the most probable
    candidate within half a semitone, or -1.
    """
    roll = np.full((GRID_SIZE + 2 * _ROLL_PADDING, frame_count), -1, np.int32)
    for i in range(len(frames)):
        for step in range(steps[i] - 2, steps[i] + 3):
            if probabilities[i] > probabilities[roll[step, frames[i]]]:
                roll[step, frames[i]] = i
    counts = np.zeros((frame_count, 3), np.float32)
    for i in range(len(frames)):
        t = frames[i]
        earlier, later = roll[steps[i], max(t - 2, 0)], roll[steps[i], min(t + 2, frame_count - 1)]
        counts[t, 0] += probabilities[i]
        counts[t, 1] += max(probabilities[i] - probabilities[earlier], 0)
        counts[t, 2] += max(probabilities[i] - probabilities[later], 0)
    return roll, counts


@compile_kernel
def _fill_track_features(
    roll: np.ndarray,
    frames: np.ndarray,
    steps: np.ndarray,
    positions: np.ndarray,
    probabilities: np.ndarray,
    local_features: np.ndarray,
    mean_out: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the same pitch's probability and drift at each lag, and its mean ``local_features``."""
    total = np.empty(local_features.shape[1], np.float32)
    for i in range(len(frames)):
        total[:], count = 0, np.float32(0)
        for m, lag in enumerate(_TRACK_LAGS):
            j = roll[steps[i], frames[i] + lag] if 0 <= frames[i] + lag < roll.shape[1] else -1
            if j < 0:
                continue
            out[i, 2 * m] = 2 * probabilities[j]
            out[i, 2 * m + 1] = probabilities[j] * (positions[j] - positions[i])
            if abs(lag) < 20 and (lag % 2 == 0 or abs(lag) > 6):  # lags at least 2 frames apart
                count += 1
                for c in range(len(total)):
                    total[c] += local_features[j, c]
        for c in range(len(total)):
            mean_out[i, c] = total[c] / count


@compile_kernel
def _fill_interval_features(
    roll: np.ndarray,
    pitch_counts: np.ndarray,
    frames: np.ndarray,
    steps: np.ndarray,
    probabilities: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the number of pitches, and the probability at each of `_INTERVAL_STEPS`, by lag."""
    for i in range(len(frames)):
        for m, lag in enumerate(_INTERVAL_LAGS):
            t = frames[i] + lag
            if 0 <= t < len(pitch_counts):
                out[i, 9 * m] = pitch_counts[t] / 2
                for n, interval in enumerate(_INTERVAL_STEPS):
                    out[i, 9 * m + 1 + n] = 2 * probabilities[roll[steps[i] + interval, t]]


@compile_kernel
def _fill_level_features(
    spectra: Spectra, changes: np.ndarray, frames: np.ndarray, f0_hz: np.ndarray, out: np.ndarray
) -> None:
    """Write the four columns of ``changes``, and each harmonic group's change of level, by lag."""
    short_db, last_frame = spectra.short_db, len(changes) - 1
    for i in range(len(frames)):
        t, max_db = frames[i], spectra.max_db[frames[i]]
        for m, lag in enumerate(_LEVEL_LAGS):
            for c in range(4):
                out[i, 10 * m + c] = changes[min(max(t + lag, 0), last_frame), c]
        for h in range(min(len(_HARMONIC_GROUPS), int(MAX_FREQUENCY_HZ / f0_hz[i]))):
            j = int((h + 1) * f0_hz[i] / SHORT_BIN_HZ + 0.5)
            level = scale_level(short_db[t, j] - max_db)
            for m, lag in enumerate(_LEVEL_LAGS):
                lagged_level = scale_level(short_db[min(max(t + lag, 0), last_frame), j] - max_db)
                value = 3 * (lagged_level - level) if lag else level
                out[i, 10 * m + 4 + _HARMONIC_GROUPS[h]] += value * _GROUP_WEIGHTS[h]


@compile_kernel
def _fill_register_features(
    frame_count: int,
    frames: np.ndarray,
    positions: np.ndarray,
    probabilities: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the voice counts of seven registers around a pitch: in its frame, and over 3 s."""
    # The number of voices below each semitone, in each frame.
    cumulative = np.zeros((frame_count, GRID_SIZE // STEPS_PER_SEMITONE + 3), np.float32)
    for i in range(len(frames)):
        for c in range(int(positions[i] / STEPS_PER_SEMITONE + 1.5) + 1, cumulative.shape[1]):
            cumulative[frames[i], c] += probabilities[i] ** 2
    mean = np.zeros_like(cumulative)
    for t in range(frame_count):
        active_frame_count = np.float32(0.1)  # never zero
        for lag in _REGISTER_LAGS:
            u = t + lag
            if 0 <= u < frame_count:
                active_frame_count += min(cumulative[u, -1], 1)
                for c in range(cumulative.shape[1]):
                    mean[t, c] += cumulative[u, c]
        for c in range(cumulative.shape[1]):
            mean[t, c] /= active_frame_count
    last = cumulative.shape[1] - 1
    for i in range(len(frames)):
        t, semitone, lower = frames[i], int(positions[i] / STEPS_PER_SEMITONE + 1.5), 0
        for m, edge_semitones in enumerate((-12, -5, 0, 1, 6, 13, last)):
            upper = min(max(semitone + edge_semitones, 0), last)
            out[i, 2 * m] = cumulative[t, upper] - cumulative[t, lower]
            out[i, 2 * m + 1] = mean[t, upper] - mean[t, lower]
            lower = upper
        out[i, 14] = mean[t, last]
        out[i, 15] = mean[t, last] - cumulative[t, last] + probabilities[i] ** 2


@compile_kernel
def _compute_spectral_flux(spectra: Spectra) -> np.ndarray:
    """Return the mean rise and fall of ``short_db`` across each frame, with shape (frames, 2)."""
    short_db, bin_count = spectra.short_db, int(_FLUX_MAX_HZ / SHORT_BIN_HZ)
    flux = np.zeros((len(short_db), 2), np.float32)
    for t in range(1, len(short_db) - 1):
        min_db, rise, fall = spectra.max_db[t] - _FLUX_RANGE_DB, 0.0, 0.0
        for j in range(2, bin_count):
            change = max(short_db[t + 1, j], min_db) - max(short_db[t - 1, j], min_db)
            rise, fall = rise + max(change, 0), fall + max(-change, 0)
        flux[t, 0], flux[t, 1] = np.log1p(rise / bin_count), np.log1p(fall / bin_count)
    return flux
