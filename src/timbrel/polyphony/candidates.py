"""Candidate fundamental frequencies in each frame, and their features for the scorer network.

Each spectral peak adds salience to the fundamentals of which it could be a harmonic. The most
salient include nearly every true pitch, and many octave and fifth errors that the scorer rejects.
"""

import numpy as np

from timbrel.dsp.jit import compile_kernel
from timbrel.dsp.units import A4_HZ, A4_MIDI
from timbrel.polyphony.spectra import BIN_HZ, MAX_FREQUENCY_HZ, SHORT_BIN_HZ, Spectra

_MIN_MIDI, _MAX_MIDI = 20, 109  # a semitone beyond each end of the piano's range
STEPS_PER_SEMITONE = 5
GRID_SIZE = (_MAX_MIDI - _MIN_MIDI) * STEPS_PER_SEMITONE
_GRID_HZ = A4_HZ * 2 ** ((np.arange(GRID_SIZE + 1) / STEPS_PER_SEMITONE + _MIN_MIDI - A4_MIDI) / 12)

_MAX_CANDIDATES = 22  # in a frame
_MIN_FRAME_DB = -110.0
_DUPLICATE_TOLERANCE = 0.025  # relative to the frequency
_STRENGTH_RANGE_DB = 46  # a peak this far below the highest has zero strength
_MIN_PROMINENCE_DB, _PROMINENCE_RANGE_DB = 6, 20  # above the noise floor
_MIN_STRENGTH = 0.03
_MIN_RELATIVE_SALIENCE = 0.12
_SALIENCE_HARMONICS = np.arange(1, 18)
_HARMONIC_OFFSETS = 12 * STEPS_PER_SEMITONE * np.log2(_SALIENCE_HARMONICS)  # in grid steps
_HARMONIC_WEIGHTS = _SALIENCE_HARMONICS**-0.7
_REFINEMENT_HARMONIC_COUNT = 8
_REFINEMENT_TOLERANCE = 0.018  # relative to the frequency

# Energy at a fractional multiple of a candidate indicates a lower fundamental.
_FRACTIONS = np.array([*np.arange(1, 10, 2) / 2, *np.array([1, 2, 4, 5, 7]) / 3, 0.25, 0.75, 1.25])
_MULTIPLES = np.array([*range(1, 19), *_FRACTIONS, 0.8, 1.2], np.float32)
_LAGGED_HARMONIC_COUNT = 10  # these are also read in adjacent frames
_MATCH_TOLERANCE_HZ, _MATCH_TOLERANCE = 3, 0.009  # absolute, plus relative to the frequency
CANDIDATE_FEATURE_COUNT = 4 * len(_MULTIPLES) + 4 * _LAGGED_HARMONIC_COUNT + 6


@compile_kernel
def hz_to_grid_position(frequency_hz: float) -> float:
    """Return the fractional index of ``frequency_hz`` on the pitch grid, elementwise."""
    return (A4_MIDI + 12 * np.log2(frequency_hz / A4_HZ) - _MIN_MIDI) * STEPS_PER_SEMITONE


@compile_kernel
def scale_level(relative_db: float) -> float:
    """Map ``relative_db`` linearly to a network input: 0 dB to 2, and -70 dB or less to 0."""
    return max(2 + relative_db / 35, 0.0)


@compile_kernel
def find_candidates(spectra: Spectra) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the candidate pitches of every frame of ``spectra``.

    Returns
    -------
    frames, f0_hz, salience : numpy.ndarray
        One item for each candidate, sorted by frame index and then by descending salience.
    """
    frame_count = len(spectra.max_db)
    frames = np.empty(frame_count * _MAX_CANDIDATES, np.int64)
    f0_hz, salience = np.empty(len(frames), np.float32), np.empty(len(frames), np.float32)
    count = 0
    for t in range(frame_count):
        if spectra.max_db[t] < _MIN_FRAME_DB:
            continue
        peak_hz = spectra.peak_hz[t]
        strength = _compute_strength(spectra.peak_db[t], spectra.floor_db[t], spectra.max_db[t])
        grid_indices, maxima = _find_salience_maxima(peak_hz, strength)
        first = count
        for index in np.argsort(-maxima):
            hz = _refine_f0(peak_hz, strength, _GRID_HZ[grid_indices[index]])
            is_distinct = True
            for other in range(first, count):
                is_distinct &= abs(hz - f0_hz[other]) > _DUPLICATE_TOLERANCE * hz
            frames[count], f0_hz[count], salience[count] = t, hz, maxima[index]
            count += is_distinct
            if count - first == _MAX_CANDIDATES:
                break
    return frames[:count], f0_hz[:count], salience[:count]


@compile_kernel
def _compute_strength(peak_db: np.ndarray, floor_db: np.ndarray, max_db: float) -> np.ndarray:
    """Return 0 for a peak that is weak or near the noise floor, up to 1 for the highest."""
    strength = np.empty_like(peak_db)
    for k in range(len(strength)):
        level = max(1 + (peak_db[k] - max_db) / _STRENGTH_RANGE_DB, 0.0)
        prominence = (peak_db[k] - floor_db[k] - _MIN_PROMINENCE_DB) / _PROMINENCE_RANGE_DB
        strength[k] = level * min(max(prominence, 0.0), 1.0)
    return strength


@compile_kernel
def _find_salience_maxima(
    peak_hz: np.ndarray, strength: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the grid indices and values of the local maxima of one frame's salience."""
    salience = np.zeros(GRID_SIZE + 2, np.float32)
    for k in range(1, int(MAX_FREQUENCY_HZ / BIN_HZ)):
        if strength[k] < _MIN_STRENGTH or (peak_hz[k] == peak_hz[k - 1] and k > 1):
            continue
        peak_position = hz_to_grid_position(peak_hz[k])
        for h in range(len(_SALIENCE_HARMONICS)):
            position = peak_position - _HARMONIC_OFFSETS[h]
            if 0 <= position < GRID_SIZE:
                weight, index = strength[k] * _HARMONIC_WEIGHTS[h], int(position)
                salience[index] += weight * (1 - position + index)
                salience[index + 1] += weight * (position - index)
    smoothed = salience[1:-1] + np.float32(0.5) * (salience[:-2] + salience[2:])
    threshold = _MIN_RELATIVE_SALIENCE * smoothed.max()
    indices, count = np.empty(GRID_SIZE, np.int64), 0
    for i in range(1, GRID_SIZE - 1):
        indices[count] = i
        count += (smoothed[i] > max(smoothed[i - 1], threshold)) & (smoothed[i] >= smoothed[i + 1])
    return indices[:count] + 1, smoothed[indices[:count]]


@compile_kernel
def _refine_f0(peak_hz: np.ndarray, strength: np.ndarray, f0_hz: float) -> float:
    """Return the weighted mean of the fundamentals implied by the peaks at the first harmonics."""
    weighted_sum, weight_sum = 1e-6 * f0_hz, 1e-6
    inverse_tolerance = 1 / (_REFINEMENT_TOLERANCE * f0_hz)
    for h in range(1, min(_REFINEMENT_HARMONIC_COUNT, int(MAX_FREQUENCY_HZ / f0_hz)) + 1):
        k = int(h * f0_hz / BIN_HZ + 0.5)
        implied_hz = peak_hz[k] / h
        weight = strength[k] ** 2 * max(1 - abs(implied_hz - f0_hz) * inverse_tolerance, 0.0)
        weighted_sum += weight * implied_hz
        weight_sum += weight
    return weighted_sum / weight_sum


@compile_kernel
def compute_candidate_features(
    spectra: Spectra, frames: np.ndarray, f0_hz: np.ndarray, salience: np.ndarray
) -> np.ndarray:
    """Return the scorer's input: the spectra at multiples of each candidate, independent of gain.

    Parameters
    ----------
    spectra
        The spectra that ``frames`` indexes.
    frames, f0_hz, salience
        The result of `find_candidates`, or its rows for some whole frames.

    Returns
    -------
    numpy.ndarray
        Shape (len(frames), `CANDIDATE_FEATURE_COUNT`), float32. Each multiple has four columns:
        its level, its nearest peak's level, its prominence and its level in the short window.
        Levels in adjacent frames follow, and then the pitch, salience, rank and frame level. The
        constants in the formulas scale each column to about unit range.
    """
    features = np.zeros((len(frames), CANDIDATE_FEATURE_COUNT), np.float32)
    long_db, short_db = spectra.long_db, spectra.short_db
    peak_hz, peak_db, floor_db = spectra.peak_hz, spectra.peak_db, spectra.floor_db
    last_frame, first_row = len(long_db) - 1, 0
    for i in range(len(frames)):
        t = frames[i]
        max_db = spectra.max_db[t]
        if frames[first_row] != t:
            first_row = i  # the frame's most salient candidate
        for m in range(len(_MULTIPLES)):
            hz = _MULTIPLES[m] * f0_hz[i]
            if hz > MAX_FREQUENCY_HZ:
                continue
            k, j = int(hz * (1 / BIN_HZ) + 0.5), int(hz * (1 / SHORT_BIN_HZ) + 0.5)
            level = scale_level(long_db[t, k] - max_db)
            tolerance_hz = _MATCH_TOLERANCE_HZ + _MATCH_TOLERANCE * hz
            match = max(1 - abs(peak_hz[t, k] - hz) / tolerance_hz, 0.0)
            features[i, 4 * m] = level
            features[i, 4 * m + 1] = match * scale_level(peak_db[t, k] - max_db)
            prominence = min(long_db[t, k] - floor_db[t, k], 60) / 25
            features[i, 4 * m + 2] = prominence * min(2 * level, 1)
            features[i, 4 * m + 3] = scale_level(short_db[t, j] - max_db)
            if m < _LAGGED_HARMONIC_COUNT:
                column = 4 * (len(_MULTIPLES) + m)
                features[i, column] = scale_level(long_db[max(t - 4, 0), k] - max_db)
                features[i, column + 1] = scale_level(long_db[min(t + 4, last_frame), k] - max_db)
                features[i, column + 2] = scale_level(short_db[max(t - 2, 0), j] - max_db)
                features[i, column + 3] = scale_level(short_db[min(t + 2, last_frame), j] - max_db)
        relative_pitch = hz_to_grid_position(f0_hz[i]) / GRID_SIZE
        features[i, -6] = 4 * relative_pitch - 2
        features[i, -5] = max(3 - 10 * relative_pitch, 0.0)
        features[i, -4] = salience[i]
        features[i, -3] = 2 * salience[i] / salience[first_row]
        features[i, -2] = (i - first_row) / 12
        features[i, -1] = scale_level(max_db - spectra.reference_db[t])
    return features
