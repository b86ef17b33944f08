"""Augment a single note by shortening it, or by embedding it in a phrase.

No function reads a label. A phrase consists of transpositions of the one note, so it has that
note's source and no other. Every ``note`` is mono float32 at `RATE_HZ`, and starts at its onset.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import soxr

from timbrel.augment.signals import generate_random_curve, sample_log_uniform, transpose_samples
from timbrel.dsp.grid import RATE_HZ, seconds_to_samples

_MELODY_SEMITONES = (-7, -5, -4, -3, -2, -2, -1, -1, 1, 1, 2, 2, 3, 4, 5, 7)
_CHORD_SEMITONES = (-17, -12, -9, -8, -7, -5, -4, -3, 2, 3, 4, 5, 7, 9, 12)
_PHRASE_BEATS, _TARGET_BEAT = 4, 2  # the untransposed note is on the third of four beats
_ENVELOPE_BLOCK_SIZE = seconds_to_samples(0.05)
_MIN_ENVELOPE_BLOCKS, _MAX_ENVELOPE_BLOCKS = 8, 30
_LEGATO_FADE_SAMPLES = seconds_to_samples(0.025)
_OVERSAMPLING = 4  # makes linear interpolation accurate


class Phrase(NamedTuple):
    """A phrase, in which the untransposed note occupies ``samples[start:stop]``."""

    samples: np.ndarray
    start: int
    stop: int


def shorten_note(note: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Fade ``note`` out after 0.2 to 1.5 s, with probability 0.7; otherwise return it unchanged."""
    if rng.random() < 0.3:
        return note
    sustain_samples = seconds_to_samples(sample_log_uniform(0.2, 1.5, rng))
    return _apply_release(note, sustain_samples, rng, max_release_s=0.3)


def build_phrase(note: np.ndarray, rng: np.random.Generator) -> Phrase:
    """Embed ``note`` in random chords if it is struck or plucked, and otherwise in a melody."""
    if has_percussive_envelope(note):
        return _build_chords(note, rng)
    return _build_melody(_add_expression(note, rng) if rng.random() < 0.3 else note, rng)


def has_percussive_envelope(note: np.ndarray) -> bool:
    """Return whether ``note`` peaks at its onset and then decays. False if under 0.4 s long."""
    size = _ENVELOPE_BLOCK_SIZE
    blocks = note[: len(note) // size * size].reshape(-1, size)[:_MAX_ENVELOPE_BLOCKS]
    if len(blocks) < _MIN_ENVELOPE_BLOCKS:
        return False
    power = np.square(blocks).mean(axis=1)
    level_db = 10 * np.log10(power / power.max() + 1e-9)
    attack_blocks = level_db.argmax() - (level_db > -15).argmax()
    has_fast_attack = attack_blocks <= 2 and level_db[:3].max() > -2
    decays = level_db[4:8].mean() < -1.5 and level_db[-4:].mean() < -5
    return bool(has_fast_attack and decays)


def _add_expression(note: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add vibrato, and slow random changes of pitch and level."""
    indices = np.arange(len(note), dtype=np.float32)
    phase = indices * np.float32(2 * np.pi * rng.uniform(4.5, 6.5) / RATE_HZ)
    cents = rng.uniform(0, 12) * np.sin(phase) + 4 * generate_random_curve(len(note), 8, rng)
    positions = _OVERSAMPLING * (indices + np.cumsum(2 ** (cents / 1200) - 1, dtype=float))
    oversampled = soxr.resample(note, 1, _OVERSAMPLING, "MQ")
    gains = 10 ** (2.5 * generate_random_curve(len(note), 5, rng) / 20)
    return np.interp(positions, np.arange(len(oversampled)), oversampled).astype(np.float32) * gains


def _apply_release(
    note: np.ndarray, sustain_samples: int, rng: np.random.Generator, *, max_release_s: float
) -> np.ndarray:
    """Keep ``sustain_samples`` of ``note``, followed by an exponential fade."""
    release_samples = seconds_to_samples(rng.uniform(0.03, max_release_s))
    fade = np.exp(np.linspace(0, -5, release_samples, dtype=np.float32))
    tail = note[sustain_samples : sustain_samples + release_samples]
    return np.concatenate([note[:sustain_samples], tail * fade[: len(tail)]])


def _build_melody(note: np.ndarray, rng: np.random.Generator) -> Phrase:
    """Put ``note`` third in a melody of four notes, either legato or with their attacks."""
    is_legato = rng.random() < 0.6
    beat_samples = seconds_to_samples(sample_log_uniform(0.12, 0.6, rng))
    segments, starts = [], [0]
    for index, semitones in enumerate(rng.choice(_MELODY_SEMITONES, _PHRASE_BEATS)):
        offset = 0
        if is_legato:  # skip the attack
            offset = min(seconds_to_samples(rng.uniform(0.05, 0.3)), len(note) // 3)
        duration = min(beat_samples * int(rng.choice([1, 1, 2])), (len(note) - offset) * 2 // 3)
        segment = note[offset : offset + 2 * duration + seconds_to_samples(0.3)]
        if index != _TARGET_BEAT:
            segment = transpose_samples(segment, semitones)
        segment = _apply_release(segment, duration, rng, max_release_s=0.1)
        if is_legato:
            fade_in = np.arange(len(segment), dtype=np.float32) / _LEGATO_FADE_SAMPLES
            segment *= np.minimum(fade_in, 1)
        segments.append(segment * 10 ** (rng.normal(0, 2) / 20))
        starts.append(starts[-1] + duration)
    samples = _overlap_segments(segments, starts[:-1])
    return Phrase(samples, starts[_TARGET_BEAT], starts[_TARGET_BEAT + 1])


def _build_chords(note: np.ndarray, rng: np.random.Generator) -> Phrase:
    """Start ``note`` on the third of four beats, among two to six sustained transpositions."""
    beat_samples = seconds_to_samples(sample_log_uniform(0.15, 0.7, rng))
    beats = [0, 1, *rng.integers(0, _PHRASE_BEATS, rng.integers(0, 5))]
    segments = [note]
    for semitones in rng.choice(_CHORD_SEMITONES, len(beats), replace=False):
        duration = beat_samples * int(rng.integers(1, 5))
        transposed = transpose_samples(note, semitones)
        segment = _apply_release(transposed, duration, rng, max_release_s=0.2)
        segments.append(segment * rng.uniform(0.25, 1))
    samples = _overlap_segments(segments, beat_samples * np.array([_TARGET_BEAT, *beats]))
    stop = _PHRASE_BEATS * beat_samples
    return Phrase(samples[:stop], _TARGET_BEAT * beat_samples, stop)


def _overlap_segments(segments: list[np.ndarray], starts: Iterable[int]) -> np.ndarray:
    pairs = list(zip(starts, segments, strict=True))
    samples = np.zeros(max(start + len(segment) for start, segment in pairs), np.float32)
    for start, segment in pairs:
        samples[start : start + len(segment)] += segment
    return samples
