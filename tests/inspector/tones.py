"""Tones to play in the inspector, and the levels in what it plays."""

import numpy as np
import soundfile

RATE_HZ = 16_000


def write_tone(path, f0_hz, duration_s=2):
    times_s = np.arange(duration_s * RATE_HZ) / RATE_HZ
    tone = sum(np.sin(2 * np.pi * k * f0_hz * times_s) / k**2 for k in range(1, 9))
    soundfile.write(path, 0.2 * tone, RATE_HZ, format="WAV")
    return str(path)


def measure_level_db(sound, frequency_hz):
    samples, rate_hz = sound
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples))))
    near = np.abs(np.fft.rfftfreq(len(samples), 1 / rate_hz) - frequency_hz) < 10
    return 20 * np.log10(spectrum[near].max() / spectrum.max())
