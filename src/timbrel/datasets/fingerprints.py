"""Compare two sounds: cheaply by a short fingerprint, and exactly by their waveforms.

Both use only the band below 4 kHz, which every codec and sample rate keeps.
"""

from functools import cache

import numpy as np
import pandas as pd
import scipy.fft
from scipy.ndimage import uniform_filter1d

from timbrel.audio.conversion import convert_to_mono
from timbrel.errors import TimbrelError
from timbrel.store import Examples

RATE_HZ = 8_000
OPENING_S = 12  # the duration that is read from the start of each sound
FINGERPRINT_SIZE = 96
_BAND_HZ = (25, 3_500)
_MAX_LAG_S = 0.25
_OVERSAMPLING = 4
_FADE_SAMPLES = RATE_HZ // 50
_NAMES = pd.Index([f"projection_{index}" for index in range(FINGERPRINT_SIZE)])


def compute_fingerprint(samples: np.ndarray, sample_rate_hz: int) -> Examples:
    """Return one row: a unit-length random projection of the spectrum of the first second."""
    first_second = trim_to_onset(samples, sample_rate_hz)[:RATE_HZ]
    fade = np.linspace(3, 0, RATE_HZ).clip(0, 1)[: len(first_second)]
    amplitudes = abs(scipy.fft.rfft(first_second * fade, RATE_HZ))[slice(*_BAND_HZ)]
    roots = np.sqrt(amplitudes + amplitudes.max() / 100)
    projected = (roots - roots.min()).astype(np.float32) @ _build_projection()
    projected /= np.linalg.norm(projected) + 1e-30
    return Examples.from_values(pd.DataFrame(projected[None], columns=_NAMES))


def trim_to_onset(samples: np.ndarray, sample_rate_hz: int) -> np.ndarray:
    """Return a sound at `RATE_HZ` and a peak of 1, from where it comes within 20 dB of its peak."""
    resampled = convert_to_mono(samples, sample_rate_hz, RATE_HZ)
    if not resampled.any():
        raise TimbrelError("silent")
    resampled = resampled / abs(resampled).max()
    power = uniform_filter1d(np.diff(resampled, prepend=resampled[0]) ** 2, RATE_HZ // 50)
    return resampled[np.argmax(power >= power.max() / 100) :]


def compute_similarity(first: np.ndarray, second: np.ndarray) -> float:
    """Correlate two results of `trim_to_onset` over their common length, at the best lag and sign.

    Both are first normalized in level and partly whitened. Otherwise the loudest moment of the
    strongest partial would dominate, and two plucks of one string would match. The result is in
    ``[0, 1]``.
    """
    length, lag = min(len(first), len(second)), round(_MAX_LAG_S * RATE_HZ)
    size = scipy.fft.next_fast_len(length + lag, real=True)
    pair = np.array([first[:length], second[:length]])
    from_edge = np.minimum(
        np.arange(length, dtype=np.float32), np.arange(length, dtype=np.float32)[::-1]
    )
    fade = (from_edge / _FADE_SAMPLES).clip(0, 1)
    pair *= fade / _compute_moving_rms(pair, RATE_HZ // 5, floor=0.03)
    spectra = scipy.fft.rfft(pair, size)
    frequencies_hz = scipy.fft.rfftfreq(size, 1 / RATE_HZ)
    spectra *= (_BAND_HZ[0] < frequencies_hz) & (frequencies_hz < _BAND_HZ[1])
    spectra /= np.sqrt(_compute_moving_rms(abs(spectra), size // 400, floor=0.1))
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-30
    oversampled_size = _OVERSAMPLING * size
    cross_spectrum = spectra[0] * spectra[1].conj()
    correlation = abs(scipy.fft.irfft(cross_spectrum, oversampled_size)) * oversampled_size / 2
    near_lags = np.roll(correlation, _OVERSAMPLING * lag)[: 2 * _OVERSAMPLING * lag]
    before, at, after = near_lags[:-2], near_lags[1:-1], near_lags[2:]
    is_peak = (at > before) & (at >= after)
    # The true peak lies between samples, at the top of the parabola through three.
    curvature = (2 * at - before - after)[is_peak]
    peak_values = at[is_peak] + (after - before)[is_peak] ** 2 / (8 * curvature)
    return min(1.0, float(peak_values.max(initial=0)))


def _compute_moving_rms(pair: np.ndarray, width: int, floor: float) -> np.ndarray:
    """Return the two rows' moving RMS, plus ``floor`` times its maximum."""
    level = np.sqrt(uniform_filter1d((pair**2).sum(axis=0), width).clip(0))
    return level + floor * level.max() + 1e-12


@cache
def _build_projection() -> np.ndarray:
    shape = (_BAND_HZ[1] - _BAND_HZ[0], FINGERPRINT_SIZE)
    return np.random.default_rng(0).standard_normal(shape, np.float32)
