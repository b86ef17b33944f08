"""Synthetic notes, solos and databases of three instruments that are easy to classify."""

from pathlib import Path

import numpy as np
import soundfile

RATE_HZ = 16_000
INSTRUMENTS = ("clarinet", "guitar", "trumpet")
# A model of `INSTRUMENTS` in format version 1. Never regenerate it: users hold such files.
VERSION_1_MODEL_PATH = Path(__file__).with_name("recognize") / "version-1.h5"


def synthesize_instrument_note(instrument, midi=60.0, duration_s=0.5, seed=0):
    """Odd harmonics for the clarinet, a decay for the guitar, a bright spectrum for the trumpet."""
    rng = np.random.default_rng(seed)
    time_s = np.arange(round(duration_s * RATE_HZ)) / RATE_HZ
    harmonics = np.arange(1, 11)[:, None]
    amplitudes = {
        "clarinet": np.where(harmonics % 2, 1, 0.03) / harmonics,
        "guitar": np.exp(-(5 + harmonics) * time_s) / harmonics**1.5,
        "trumpet": harmonics**-0.3,
    }[instrument] * rng.uniform(0.8, 1.2, harmonics.shape)
    cycles = harmonics * 440 * 2 ** ((midi - 69) / 12) * time_s + rng.random(harmonics.shape)
    tone = (amplitudes * np.sin(2 * np.pi * cycles)).sum(axis=0)
    tone *= np.minimum(np.minimum(time_s, time_s[::-1]) / 0.01, 1)
    return (0.5 * tone / np.abs(tone).max() + 3e-4 * rng.normal(size=len(tone))).astype("f")


def synthesize_held_out_notes():
    """Return a pair (samples, rate) for each of `INSTRUMENTS`, which no database has."""
    return [(synthesize_instrument_note(name, 63, seed=99), RATE_HZ) for name in INSTRUMENTS]


def synthesize_solo(instrument, midis=(60, 64, 62, 67, 65, 59), seed=0):
    return np.concatenate(
        [synthesize_instrument_note(instrument, midi, 0.4, seed + midi) for midi in midis]
    )


def write_database(directory, note_count=6, seed=0):
    """Write ``note_count`` notes of each instrument, in a subdirectory for each."""
    for instrument in INSTRUMENTS:
        (directory / instrument).mkdir(parents=True)
        for index in range(note_count):
            samples = synthesize_instrument_note(
                instrument, 55 + (5 * index + seed) % 17, seed=100 * seed + index
            )
            soundfile.write(directory / instrument / f"{index}.wav", samples, RATE_HZ)
    return directory
