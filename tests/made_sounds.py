"""Synthetic notes, and directories of them, for the tests of databases."""

import zlib

import numpy as np
import soundfile

RATE_HZ = 16_000


def synthesize_note(midi=69, seconds=0.3, seed=0, rate_hz=RATE_HZ, slope=1.0, decay_s=np.inf):
    """Return a note whose phases, spectrum, vibrato and noise depend on ``seed``."""
    rng = np.random.default_rng(seed)
    time_s = np.arange(int(seconds * rate_hz)) / rate_hz
    vibrato = 0.002 * np.sin(2 * np.pi * rng.uniform(3, 6) * time_s + rng.uniform(0, 6))
    f0_hz = 440 * 2 ** ((midi - 69) / 12)
    cycles = np.cumsum(f0_hz * (1 + vibrato)) / rate_hz
    sound = 0.003 * rng.normal(size=len(time_s))
    for harmonic in range(1, min(9, int(0.45 * rate_hz / f0_hz) + 1)):
        amplitude = harmonic**-slope * rng.uniform(0.7, 1.3)
        sound += amplitude * np.sin(2 * np.pi * (harmonic * cycles + rng.random()))
    edges = np.minimum(time_s / 0.01, (seconds - time_s) / 0.03).clip(0, 1)
    return (0.2 * sound * edges * np.exp(-time_s / decay_s)).astype(np.float32)


def synthesize_scale(pitches, *, every_s=0.7, seconds=0.5, gains_db=(0,), noise=1e-4, **options):
    """Return notes that start at 0.3 s and then ``every_s``; they overlap if they last longer."""
    sound = noise * np.random.default_rng(0).normal(
        size=int((0.6 + every_s * len(pitches) + seconds) * RATE_HZ)
    )
    for note_index, midi in enumerate(pitches):
        note = synthesize_note(midi, seconds, note_index, **options) * 10 ** (
            gains_db[note_index % len(gains_db)] / 20
        )
        sound[int((0.3 + note_index * every_s) * RATE_HZ) :][: len(note)] += note
    return sound.astype(np.float32)


def write_sound(path, sound=None, rate_hz=RATE_HZ):
    """Write a sound in the format of the suffix; by default a note seeded by the file's name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sound = (
        synthesize_note(seconds=0.15, seed=zlib.crc32(path.name.encode()))
        if sound is None
        else sound
    )
    audio_format = "AIFF" if path.suffix == ".aif" else None
    soundfile.write(path, sound, rate_hz, format=audio_format)


def write_notes(directory, *paths):
    """Write a different note at each of ``paths``, and return ``directory``."""
    for path in paths:
        write_sound(directory / path)
    return directory
