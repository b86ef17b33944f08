"""Random values and elementary signals that the augmentations share."""

import numpy as np
import soxr

from timbrel.dsp.grid import RATE_HZ

_EQUALIZER_KNOTS_HZ = np.geomspace(40, RATE_HZ / 2, 10)
_MAX_EQUALIZER_STD_DB = 5


def sample_log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    """Return a value from ``low`` to ``high`` whose logarithm is uniformly distributed."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def generate_random_curve(length: int, knot_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return ``length`` float32 values that interpolate ``knot_count`` standard normal values."""
    positions, knots = np.linspace(0, knot_count - 1, length), rng.standard_normal(knot_count)
    return np.interp(positions, np.arange(knot_count), knots).astype(np.float32)


def sample_equalizer_gains(frequencies_hz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the linear gain of a random ten-band equaliser at each of ``frequencies_hz``."""
    gains_db = rng.normal(0, _MAX_EQUALIZER_STD_DB * rng.random(), len(_EQUALIZER_KNOTS_HZ))
    return np.interp(frequencies_hz, _EQUALIZER_KNOTS_HZ, 10 ** (gains_db / 20)).astype(np.float32)


def generate_white_spectrum(bin_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the complex64 spectrum of Gaussian white noise, with ``bin_count`` bins."""
    return rng.standard_normal(2 * bin_count, np.float32).view(np.complex64)


def generate_colored_noise(sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return noise of unit variance, with a random equaliser and a slope from white to brown."""
    fft_size = 1 << int(np.ceil(np.log2(sample_count)))
    hz = np.fft.rfftfreq(fft_size, 1 / RATE_HZ).astype(np.float32)
    gains = sample_equalizer_gains(hz, rng) * (hz + 20) ** -rng.uniform(0, 1.1)
    noise = np.fft.irfft(generate_white_spectrum(len(hz), rng) * gains)
    return noise[:sample_count] / noise.std()


def transpose_samples(samples: np.ndarray, semitones: float, quality: str = "MQ") -> np.ndarray:
    """Raise the pitch of mono ``samples`` by resampling, which also shortens them.

    ``semitones`` may be negative or fractional. ``quality`` is a preset of `soxr.resample`.
    """
    return soxr.resample(samples, RATE_HZ * 2 ** (semitones / 12), RATE_HZ, quality)
