"""Harmonic tones with exact pitches and partials, and the means to measure them."""

import numpy as np

from timbrel.dsp.grid import HOP_S
from timbrel.polyphony.notes import Note

RATE_HZ = 16_000
SAW = 1 / np.arange(1, 11)
STEADY_AMPLITUDES = 0.1 / np.arange(1, 9)


def midi_to_hz(midi):
    return 440 * 2 ** ((np.asarray(midi, float) - 69) / 12)


def synthesize_tone(midi, length_s=1.0, amplitudes=SAW, rate_hz=RATE_HZ):
    """Return a tone with partials of ``0.1 * amplitudes``. ``midi`` may be a function of time."""
    time_s = np.arange(round(length_s * rate_hz)) / rate_hz
    f0_hz = np.broadcast_to(midi_to_hz(midi(time_s) if callable(midi) else midi), time_s.shape)
    phase = 2 * np.pi * np.cumsum(f0_hz) / rate_hz
    wave = sum(
        amplitude * np.sin(h * phase)
        for h, amplitude in enumerate(amplitudes, 1)
        if h * f0_hz.max() < rate_hz / 2
    )
    return 0.1 * wave * np.minimum(np.minimum(time_s, time_s[::-1]) / 0.02, 1)


def synthesize_melody(pitches, length_s=0.5, amplitudes=SAW):
    return np.concatenate([synthesize_tone(midi, length_s, amplitudes) for midi in pitches])


def synthesize_steady_tone(f0_hz, amplitudes=STEADY_AMPLITUDES):
    """Return 1 s of float32 harmonics with exactly ``amplitudes``, without fades."""
    harmonics, times_s = np.arange(1, len(amplitudes) + 1)[:, None], np.arange(RATE_HZ) / RATE_HZ
    sines = np.sin(2 * np.pi * f0_hz * harmonics * times_s)
    return (np.asarray(amplitudes) @ sines).astype(np.float32)


def build_note(f0_hz, first_frame=5, end_frame=45, amplitudes=STEADY_AMPLITUDES):
    """Return the `Note` of `synthesize_steady_tone`, without noise or shared partials."""
    f0_hz = np.broadcast_to(np.float32(f0_hz), end_frame - first_frame)
    partials_hz = f0_hz[:, None] * np.arange(1, len(amplitudes) + 1, dtype=np.float32)
    return Note(
        times_s=np.arange(first_frame, end_frame) * HOP_S,
        f0_hz=f0_hz,
        partials_hz=partials_hz,
        amplitudes=np.broadcast_to(amplitudes, partials_hz.shape),
        noise=np.zeros(partials_hz.shape),
        shared=np.zeros(partials_hz.shape, bool),
        confidence=1,
    )


def measure_amplitude(samples, frequency_hz):
    """Return the amplitude of the sine at ``frequency_hz`` in the central half of ``samples``."""
    segment = samples[len(samples) // 4 : -len(samples) // 4]
    window = np.hanning(len(segment))
    phasor = np.exp(2j * np.pi * frequency_hz * np.arange(len(segment)) / RATE_HZ)
    return 2 * abs(segment * window @ phasor) / window.sum()
