"""Compose random scores. Their voices share chords, so partials and onsets coincide as in music."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from timbrel.augment.parts import LabeledNote

# Major, minor, dominant seventh, minor seventh and diminished seventh, in semitones from the root.
_CHORD_TYPES = np.array([[0, 4, 7, 0], [0, 3, 7, 0], [0, 4, 7, 10], [0, 3, 7, 10], [0, 3, 6, 9]])
_CHORD_PROBABILITIES = [0.45, 0.3, 0.12, 0.08, 0.05]
_MIN_BEAT_FRAMES, _MAX_BEAT_FRAMES = 9, 60
_MIN_CHORD_FRAMES = 25  # under a melody
_CHORD_REST_PROBABILITY, _VOICE_REST_PROBABILITY = 0.06, 0.04
_TIE_PROBABILITY = 0.4
_OUT_OF_RANGE_COST = 99


class Chord(NamedTuple):
    """A chord from frame ``start`` to frame ``end``. Its ``midi`` pitches may be in any octave."""

    start: int
    end: int
    midi: np.ndarray


class ScoreNote(NamedTuple):
    """A note to render: its first frame index, its duration and its fractional MIDI pitch."""

    start: int
    frame_count: int
    midi: float

    @property
    def end(self) -> int:
        """The index after the last frame."""
        return self.start + self.frame_count


def compose_progression(frame_count: int, rng: np.random.Generator) -> list[Chord]:
    """Return chords that span ``frame_count`` frames, with a random tempo, tuning and rests."""
    beat_frames = np.exp(rng.uniform(np.log(_MIN_BEAT_FRAMES), np.log(_MAX_BEAT_FRAMES)))
    tuning_semitones = rng.uniform(-0.5, 0.5)
    durations = beat_frames * rng.choice([0.5, 1, 1, 1, 1, 2], frame_count)
    durations *= rng.uniform(0.9, 1.1, frame_count)
    starts = (np.cumsum(durations) - durations[0] + rng.integers(2, 20)).astype(int)
    return [
        Chord(start, end, _sample_chord_type(rng) + rng.integers(12) + tuning_semitones)
        for start, end in pairwise([*starts[starts < frame_count], frame_count])
        if rng.random() > _CHORD_REST_PROBABILITY
    ]


def harmonize_melody(melody: list[LabeledNote], rng: np.random.Generator) -> list[Chord]:
    """Return chords that each contain the note of ``melody`` on which they start."""
    chords: list[Chord] = []
    for note in melody:
        if chords and note.end - chords[-1].start < _MIN_CHORD_FRAMES:
            chords[-1] = chords[-1]._replace(end=note.end)
        else:
            intervals = _sample_chord_type(rng)
            midi = intervals - rng.choice(intervals) + np.median(note.midi)
            chords.append(Chord(note.start, note.end, midi))
    return chords


def compose_voice(
    chords: list[Chord],
    min_midi: float,
    max_midi: float,
    detuning_semitones: float,
    rng: np.random.Generator,
) -> list[ScoreNote]:
    """Return one voice that moves by small intervals among chord tones, with passing notes.

    Parameters
    ----------
    chords
        The harmony, in order of time.
    min_midi, max_midi
        The instrument's range. A passing note may exceed it.
    detuning_semitones
        The standard deviation of each note's intonation error.
    rng
        The generator of every random choice.
    """
    centre_midi = midi = min_midi + (max_midi - min_midi) * rng.beta(1.5, 1.8)
    passing_probability, is_staccato = rng.choice([0.05, 0.2, 0.6]), rng.random() < 0.2
    score: list[ScoreNote] = []
    for chord in chords:
        tones = (chord.midi[:, None] % 12 + 12 * np.arange(1, 10)).ravel()
        costs = np.abs(tones - (midi + centre_midi) / 2) + 5 * rng.random(len(tones))
        costs += _OUT_OF_RANGE_COST * ((tones < min_midi) | (tones > max_midi))
        midi = tones[np.argmin(costs)]
        if rng.random() < _VOICE_REST_PROBABILITY:
            continue
        if score and abs(score[-1].midi - midi) < 0.5 and rng.random() < _TIE_PROBABILITY:
            score[-1] = score[-1]._replace(frame_count=chord.end - score[-1].start)
            continue
        note_count = 1
        if rng.random() < passing_probability:
            note_count = min(int(rng.choice([2, 2, 4])), 1 + (chord.end - chord.start) // 12)
        edges = np.linspace(chord.start, chord.end, note_count + 1)
        edges += rng.normal(0, 0.8, note_count + 1)
        for index, (start, end) in enumerate(pairwise(np.maximum(edges.round(), 0).astype(int))):
            midi += rng.choice([-2, -1, 1, 2]) if index else 0
            if score and score[-1].end > start - 3:  # close a short gap, or remove an overlap
                score[-1] = score[-1]._replace(frame_count=max(start - score[-1].start, 1))
            frame_count = int((end - start) * (rng.uniform(0.5, 0.9) if is_staccato else 1))
            detuned_midi = midi + rng.normal(0, detuning_semitones)
            score.append(ScoreNote(start, max(frame_count, 1), detuned_midi))
    return score


def _sample_chord_type(rng: np.random.Generator) -> np.ndarray:
    return rng.choice(_CHORD_TYPES, p=_CHORD_PROBABILITIES)
