"""Training rows for the classifier of notes in mixes: notes detected in synthetic mixes.

The notes come from `find_notes`, so they have the same errors as those of a real mix.
"""

import zlib

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timbrel.audio.conversion import convert_to_mono
from timbrel.augment.ensembles import EnsembleSimulator
from timbrel.augment.rooms import simulate_ensemble_recording
from timbrel.augment.signals import transpose_samples
from timbrel.descriptors.mix_notes import NAMES, NOTE_COLUMNS, describe_notes
from timbrel.dsp.grid import HOP_S, RATE_HZ
from timbrel.polyphony.notes import compute_note_overlaps, find_notes
from timbrel.store import Examples

_TOLERANCE_SEMITONES = 0.5
_MAX_SHIFT_SEMITONES = 2
_ACCOMPANIMENT_SEMITONES = np.array([-17, -15, -12, -9, -8, -7, -5, 4, 5, 7, 9, 12])
_MAX_ACCOMPANYING_VOICES = 3
_MIN_RELATIVE_AMPLITUDE = 0.03  # -30 dB; weaker notes are hum or ringing strings


def extract_accompanied(samples: ArrayLike, sample_rate_hz: float, copies: int = 3) -> Examples:
    """Describe the notes of one voice, both alone and with synthetic accompaniment.

    Each accompanying voice is the same sound, reversed and transposed, so the rows depend on no
    second source.

    Parameters
    ----------
    samples
        A solo or a single note, with shape (sample_count,) or (sample_count, channel_count).
    sample_rate_hz
        The sample rate of ``samples``.
    copies
        The number of mixes. They have one, two and three accompanying voices in turn.

    Returns
    -------
    Examples
        A row for each note of the voice in each version, with `NOTE_COLUMNS` and ``augmented``.
        A sound without notes has no rows.
    """
    mono = convert_to_mono(samples, sample_rate_hz, RATE_HZ)
    rng = np.random.default_rng(zlib.crc32(mono.tobytes()))
    solo_notes = _describe_prominent_notes(mono)
    tables = [solo_notes]
    for copy_index in range(copies if len(solo_notes) else 0):
        semitones = rng.uniform(-_MAX_SHIFT_SEMITONES, _MAX_SHIFT_SEMITONES)
        mix = _add_accompaniment(mono, semitones, 1 + copy_index % _MAX_ACCOMPANYING_VOICES, rng)
        notes = describe_notes(find_notes(simulate_ensemble_recording(mix, rng), RATE_HZ))
        notes[["start_s", "end_s"]] *= 2 ** (semitones / 12)  # to the time scale of `mono`
        reference = solo_notes.assign(midi=solo_notes["midi"] + semitones)
        tables.append(notes[_match_notes(notes, reference) >= 0])
    table = pd.concat(tables, ignore_index=True)
    is_augmented = np.arange(len(table)) >= len(solo_notes)
    return Examples(table[NOTE_COLUMNS].assign(augmented=is_augmented), table[NAMES])


def extract_simulated_mixes(
    simulator: EnsembleSimulator, mix_count: int, seed: int = 0
) -> Examples:
    """Describe the notes detected in ``mix_count`` mixes from ``simulator``.

    Returns
    -------
    Examples
        A row for each detected note that matches exactly one simulated note, with `NOTE_COLUMNS`
        and that note's ``instrument``.
    """
    rng, examples = np.random.default_rng(seed), []
    for _ in range(mix_count):
        mix = simulator.simulate_mix(rng)
        notes = describe_notes(find_notes(mix.samples, RATE_HZ))
        records = [(n.start * HOP_S, n.end * HOP_S, np.median(n.midi)) for n in mix.notes]
        indices = _match_notes(notes, pd.DataFrame(records, columns=NOTE_COLUMNS, dtype=float))
        instruments = [mix.notes[index].instrument for index in indices[indices >= 0]]
        notes = notes[indices >= 0]
        examples.append(Examples(notes[NOTE_COLUMNS].assign(instrument=instruments), notes[NAMES]))
    return Examples.concat(examples)


def _describe_prominent_notes(mono: np.ndarray) -> pd.DataFrame:
    notes = find_notes(mono, RATE_HZ)
    amplitudes = np.array([note.amplitudes.max() for note in notes])
    return describe_notes(notes)[amplitudes > _MIN_RELATIVE_AMPLITUDE * amplitudes.max(initial=0)]


def _add_accompaniment(
    mono: np.ndarray, semitones: float, voice_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Transpose ``mono`` by ``semitones``, and add ``voice_count`` reversed transpositions."""
    mix = transpose_samples(mono, semitones)
    for _ in range(voice_count):
        voice_semitones = semitones + rng.choice(_ACCOMPANIMENT_SEMITONES) + rng.normal(0, 0.1)
        voice = transpose_samples(mono[::-1], voice_semitones)
        voice = np.resize(np.roll(voice, rng.integers(len(voice))), len(mix))
        mix = mix + voice * np.float32(10 ** (rng.normal(-1, 3) / 20))
    return mix


def _match_notes(detected: pd.DataFrame, reference: pd.DataFrame) -> np.ndarray:
    """Return the index of the only reference note that covers half of each detected note, or -1."""
    durations_s = (detected["end_s"] - detected["start_s"]).to_numpy()
    covers = compute_note_overlaps(detected, reference, _TOLERANCE_SEMITONES) > 0.5 * durations_s
    return np.where(covers.sum(axis=0) == 1, np.arange(len(reference)) @ covers, -1)
