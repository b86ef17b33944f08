"""Measure the partials of detected pitches, and estimate those that two voices share."""

from typing import NamedTuple

import numpy as np

from timbrel.dsp.jit import compile_kernel
from timbrel.polyphony.spectra import BIN_HZ, MAX_FREQUENCY_HZ, Spectra

PARTIAL_COUNT = 40
_RESOLUTION_HZ = 1.75 * BIN_HZ  # two sines that are closer than this form one peak
_UNISON_TOLERANCE = 0.03  # relative to the fundamental
_PEAK_TOLERANCE = 0.003  # relative to the partial's frequency, in addition to one bin
_MAX_PEAK_OFFSET = 0.3  # relative to the spacing of the partials
_MIN_PROMINENCE_DB = 22  # above the noise floor, for a peak to update the spacing
_SPACING_UPDATE_RATE = 0.6
_MIN_UNSHARED_FRAMES = 3


class PartialMeasurements(NamedTuple):
    """Arrays of shape (pitch_count, `PARTIAL_COUNT`), with the meanings that `Note` gives them."""

    partials_hz: np.ndarray
    amplitudes: np.ndarray
    noise: np.ndarray
    shared: np.ndarray


@compile_kernel
def compute_harmonic_distance_hz(frequency_hz: float, f0_hz: float) -> float:
    """Return the distance from ``frequency_hz`` to the nearest harmonic of ``f0_hz``."""
    return abs(frequency_hz - max(np.rint(frequency_hz / f0_hz), 1) * f0_hz)


@compile_kernel
def measure_partials(
    spectra: Spectra, frames: np.ndarray, f0_hz: np.ndarray, is_active: np.ndarray
) -> PartialMeasurements:
    """Measure the partials of each pitch.

    A partial is the peak near its expected frequency or, without one, the spectrum at that
    frequency. A prominent, unshared peak updates the expected frequency of the next partial, which
    follows the stretched series of a piano.

    Parameters
    ----------
    spectra
        The spectra that ``frames`` indexes.
    frames, f0_hz
        The frame index, in ascending order, and the frequency of each pitch.
    is_active
        Whether each pitch is probable enough to mark the partials of others as shared.
    """
    shape = (len(frames), PARTIAL_COUNT)
    partials_hz, shared = np.zeros(shape, np.float32), np.zeros(shape, np.bool_)
    amplitudes, noise = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    frame_offsets = np.searchsorted(frames, np.arange(len(spectra.max_db) + 1))
    nepers_per_db = np.float32(np.log(10) / 20)
    for i in range(len(frames)):
        t, spacing_hz = frames[i], f0_hz[i]
        for h in range(PARTIAL_COUNT):
            hz = partials_hz[i, h] = (h + 1) * spacing_hz
            if hz > MAX_FREQUENCY_HZ:
                continue
            for j in range(frame_offsets[t], frame_offsets[t + 1]):
                if is_active[j] and abs(f0_hz[j] - f0_hz[i]) > _UNISON_TOLERANCE * f0_hz[i]:
                    distance_hz = compute_harmonic_distance_hz(hz, f0_hz[j])
                    shared[i, h] |= distance_hz < _RESOLUTION_HZ and hz < PARTIAL_COUNT * f0_hz[j]
            k = int(hz / BIN_HZ + 0.5)
            level_db = spectra.long_db[t, k]
            tolerance_hz = min(BIN_HZ + _PEAK_TOLERANCE * hz, _MAX_PEAK_OFFSET * spacing_hz)
            if abs(spectra.peak_hz[t, k] - hz) < tolerance_hz:
                partials_hz[i, h], level_db = spectra.peak_hz[t, k], spectra.peak_db[t, k]
                if not shared[i, h] and level_db > spectra.floor_db[t, k] + _MIN_PROMINENCE_DB:
                    spacing_hz += _SPACING_UPDATE_RATE * (partials_hz[i, h] / (h + 1) - spacing_hz)
            amplitudes[i, h] = np.exp(nepers_per_db * level_db)
            noise[i, h] = np.exp(nepers_per_db * spectra.floor_db[t, k])
    return PartialMeasurements(partials_hz, amplitudes, noise, shared)


def interpolate_across_harmonics(amplitudes: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Limit each shared partial to the mean of the adjacent unshared partials, if it has any.

    ``amplitudes``, the mask ``shared`` and the result have shape (frames, harmonics).
    """
    is_unshared = np.pad(~shared & (amplitudes > 0), [(0, 0), (1, 1)]).astype(int)
    unshared = np.pad(amplitudes, [(0, 0), (1, 1)]) * is_unshared
    counts = is_unshared[:, :-2] + is_unshared[:, 2:]
    means = (unshared[:, :-2] + unshared[:, 2:]) / np.maximum(counts, 1)
    return np.where(shared & (counts > 0), np.minimum(amplitudes, means), amplitudes)


def interpolate_across_frames(amplitudes: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Limit each shared partial to the linear interpolation of its unshared frames.

    A partial with fewer than three unshared frames gets `interpolate_across_harmonics`, whose
    shapes also apply here.
    """
    estimates, frames = interpolate_across_harmonics(amplitudes, shared), np.arange(len(amplitudes))
    for h in np.flatnonzero(shared.any(axis=0) & ((~shared).sum(axis=0) >= _MIN_UNSHARED_FRAMES)):
        is_unshared = ~shared[:, h]
        interpolated = np.interp(frames, frames[is_unshared], amplitudes[is_unshared, h])
        estimates[:, h] = np.minimum(amplitudes[:, h], interpolated)
    return estimates
