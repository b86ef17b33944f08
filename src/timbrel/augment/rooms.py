"""Two simulators of a room, a microphone and a noise floor, for mono float32 audio at `RATE_HZ`.

The recogniser is trained with `simulate_recording`, and the pitch estimator and the classifier of
notes in mixes with `simulate_ensemble_recording`. The shipped weights depend on the distributions
of each, and on the order of its random draws.
"""

import numpy as np
import scipy.fft

from timbrel.augment.signals import (
    generate_colored_noise,
    generate_random_curve,
    generate_white_spectrum,
    sample_equalizer_gains,
    sample_log_uniform,
)
from timbrel.dsp.grid import RATE_HZ, seconds_to_samples

ENSEMBLE_GAIN = 0.02  # brings a sum of voices of unit variance well below full scale
_MAX_TAIL_SAMPLES = seconds_to_samples(0.25)
_FILTER_PADDING = 512  # samples, so that the microphone's response does not wrap around
_TAIL_DECAY_DB = 36  # of the 60 dB that define the reverberation time


def simulate_recording(
    samples: np.ndarray, rng: np.random.Generator, room_probability: float = 0.6
) -> np.ndarray:
    """Apply a random room, a mild microphone response and, in half of the calls, noise.

    Parameters
    ----------
    samples
        One voice, with shape (sample_count,).
    rng
        The generator of every random choice.
    room_probability
        The probability of adding reverberation.

    Returns
    -------
    numpy.ndarray
        The processed ``samples``, followed by up to 0.25 s of reverberation.
    """
    has_room = rng.random() < room_probability
    response = _generate_impulse_response(rng) if has_room else np.ones(1, np.float32)
    fft_size = scipy.fft.next_fast_len(len(samples) + len(response) + _FILTER_PADDING, real=True)
    hz = np.linspace(1, RATE_HZ / 2, fft_size // 2 + 1, dtype=np.float32)
    spectrum = scipy.fft.rfft(samples, fft_size) * _sample_microphone_gains(hz, rng)
    if has_room:
        spectrum *= scipy.fft.rfft(response, fft_size)
    if rng.random() < 0.5:
        noise = generate_white_spectrum(len(hz), rng)
        noise *= (hz + 50) ** np.float32(-rng.uniform(0, 1))  # from white to brown
        snr_db = rng.uniform(25, 60)
        gain = 10 ** (-snr_db / 20) * np.linalg.norm(spectrum) / np.linalg.norm(noise)
        spectrum += noise * np.float32(gain)
    output_length = len(samples) + min(len(response), _MAX_TAIL_SAMPLES)
    return scipy.fft.irfft(spectrum, fft_size)[:output_length]


def _generate_impulse_response(rng: np.random.Generator) -> np.ndarray:
    """Return the direct sound, three early reflections and a tail of decaying noise."""
    reverberation_time_s = sample_log_uniform(0.2, 2.2, rng)
    length = seconds_to_samples(_TAIL_DECAY_DB / 60 * reverberation_time_s)
    response = rng.standard_normal(length, np.float32)
    response[1:] += np.float32(rng.uniform(0, 0.9)) * response[:-1]  # high-frequency absorption
    response *= 10 ** np.linspace(0, -_TAIL_DECAY_DB / 20, length, dtype=np.float32)
    predelay_s = rng.uniform(0.003, 0.025)
    response[: seconds_to_samples(predelay_s)] = 0
    direct_to_reverberant_db = rng.uniform(-4, 18)
    response *= np.float32(10 ** (-direct_to_reverberant_db / 20) / np.linalg.norm(response))
    response[rng.integers(8, seconds_to_samples(0.02), 3)] += rng.normal(0, 0.2, 3)
    response[0] = 1
    return response


def _sample_microphone_gains(hz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a tilt and a ripple, mild enough to keep most of an instrument's spectral envelope."""
    octaves = np.linspace(-5.5, 3, 69)  # relative to 1 kHz
    gains_db = rng.normal(0, 0.4) * octaves + generate_random_curve(len(octaves), 12, rng)
    if rng.random() < 0.15:  # high-pass
        gains_db -= 9 * np.maximum(rng.uniform(-4.5, -2.3) - octaves, 0)
    if rng.random() < 0.06:  # low-pass
        gains_db -= 30 * np.maximum(octaves - rng.uniform(1.8, 2.8), 0)
    return np.interp(hz, 1000 * 2**octaves, 10 ** (gains_db / 20)).astype(np.float32)


def simulate_ensemble_recording(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Apply a random room, equaliser, bandwidth and noise floor to a mix.

    Parameters
    ----------
    samples
        The mix, with shape (sample_count,). Silence gives the noise floor alone.
    rng
        The generator of every random choice.

    Returns
    -------
    numpy.ndarray
        The processed ``samples``, of the same length, scaled by `ENSEMBLE_GAIN`.
    """
    fft_size = 1 << int(np.ceil(np.log2(len(samples) + RATE_HZ)))
    response = np.zeros(RATE_HZ, np.float32)
    if rng.random() < 0.7:
        times_s = np.arange(RATE_HZ) / RATE_HZ
        tail = rng.standard_normal(RATE_HZ)
        reverberation_time_s = rng.uniform(0.2, 1.8)
        tail *= 1e-3 ** (times_s / reverberation_time_s)
        response += tail * 10 ** (rng.uniform(-20, 2) / 20) / np.linalg.norm(tail)
    response[0] = 1
    hz = np.fft.rfftfreq(fft_size, 1 / RATE_HZ).astype(np.float32)
    gains = sample_equalizer_gains(hz, rng)
    if rng.random() < 0.2:  # low-pass
        gains /= 1 + (hz / rng.uniform(3000, 7500)) ** 24
    if rng.random() < 0.25:  # high-pass
        gains *= hz**2 / (hz**2 + rng.uniform(40, 200) ** 2)
    spectrum = np.fft.rfft(samples, fft_size) * np.fft.rfft(response, fft_size) * gains
    noise_std = (samples.std() or 1.0) * 10 ** (rng.triangular(-75, -55, -15) / 20)
    noise = noise_std * generate_colored_noise(len(samples), rng)
    return ENSEMBLE_GAIN * (np.fft.irfft(spectrum)[: len(samples)] + noise).astype(np.float32)


def simulate_stage_position(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return one voice's ``samples`` with a random gain and up to three early reflections.

    The reflections form a comb filter, which amplifies some partials and attenuates others.
    """
    output = samples.copy()
    for delay in np.exp(rng.uniform(np.log(4), np.log(240), rng.integers(4))).astype(int):
        output[delay:] += samples[:-delay] * np.float32(rng.uniform(-0.35, 0.35))
    return output * np.float32(10 ** (rng.normal(0, 3.5) / 20))
