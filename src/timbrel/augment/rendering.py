"""Render a score from recorded notes, with retuning, legato, vibrato and glides."""

from collections.abc import Sequence

import numpy as np

from timbrel.augment.composition import ScoreNote
from timbrel.augment.parts import MIN_NOTE_FRAMES, LabeledNote, Part
from timbrel.dsp.grid import HOP, HOP_S
from timbrel.dsp.jit import compile_kernel
from timbrel.taxonomy import get_instrument_traits

_RANGE_MARGIN_SEMITONES = 2
_NORMALIZATION_FRAMES = 25
_RELEASE_FRAMES = 6  # rendered after the end of a note
_NO_NOTE = ScoreNote(-9, 0, 0)  # adjacent to no note, in time or in pitch


class Sampler:
    """A sample-based instrument.

    Parameters
    ----------
    recordings
        Single notes of one instrument. Each starts at its part's first sample.
    """

    def __init__(self, recordings: Sequence[Part]) -> None:
        self.recordings = recordings
        self.instrument = recordings[0].notes[0].instrument
        self.is_struck = get_instrument_traits(self.instrument).struck
        self._midi = np.array([np.median(part.notes[0].midi) for part in recordings])
        self._frame_counts = np.array([part.notes[0].end for part in recordings])
        self._gains = [
            1 / np.sqrt(np.mean(part.samples[: min(count, _NORMALIZATION_FRAMES) * HOP] ** 2))
            for part, count in zip(recordings, self._frame_counts, strict=True)
        ]
        self.min_midi = self._midi.min() - _RANGE_MARGIN_SEMITONES
        self.max_midi = self._midi.max() + _RANGE_MARGIN_SEMITONES

    def render_score(
        self, score: Sequence[ScoreNote], frame_count: int, rng: np.random.Generator
    ) -> Part:
        """Render ``score`` in one random style, as ``frame_count`` frames of about unit RMS.

        Returns
        -------
        Part
            The samples, and the notes as rendered. A note ends early if its recording does, and
            is omitted if it would be shorter than `MIN_NOTE_FRAMES`.
        """
        samples, rendered_notes = np.zeros(frame_count * HOP, np.float32), []
        legato_probability = float(rng.choice([0, 0.5, 0.9])) * (not self.is_struck)
        filter_pole = rng.uniform(-0.6, 0.6)
        vibrato_depth = rng.triangular(0, 0.15, 1) * (rng.random() < 0.25 and not self.is_struck)
        padded = [_NO_NOTE, *score, _NO_NOTE]
        for previous_note, note, next_note in zip(padded, score, padded[2:], strict=False):
            index = self._choose_recording(note, rng)
            recording, [label] = self.recordings[index].samples, self.recordings[index].notes
            is_legato = note.start <= previous_note.end + 1 and rng.random() < legato_probability
            skipped_frames = int(rng.uniform(0.1, 0.3) * min(label.end, 30)) if is_legato else 0
            from_midi = previous_note.midi if is_legato else note.midi
            semitones = self._generate_pitch_bend(note, from_midi, vibrato_depth, rng)
            semitones += note.midi - self._midi[index]
            speeds = 2 ** (semitones / 12)
            positions = skipped_frames + np.cumsum(speeds) - speeds
            available_frames = int(np.searchsorted(positions, label.end))
            duration = min(note.frame_count, available_frames, frame_count - note.start)
            if duration < MIN_NOTE_FRAMES:
                continue
            is_repeated = abs(next_note.midi - note.midi) < 0.5 and not self.is_struck
            gains = _generate_envelope(duration, self._gains[index], is_legato, is_repeated, rng)
            output = samples[note.start * HOP :]
            _add_resampled(output, recording[skipped_frames * HOP :], speeds, gains, filter_pole)
            midi = np.interp(positions, np.arange(label.end), label.midi) + semitones
            rendered_notes.append(LabeledNote(note.start, midi[:duration], self.instrument))
        return Part(samples, rendered_notes)

    def _choose_recording(self, note: ScoreNote, rng: np.random.Generator) -> int:
        """Return the index of a recording that is near ``note`` in pitch, and long enough."""
        shortfall = np.maximum(1 - self._frame_counts / note.frame_count, 0)
        costs = np.abs(self._midi - note.midi) + 4 * shortfall
        return int(np.argmin(costs + 3 * rng.random(len(costs))))

    def _generate_pitch_bend(
        self, note: ScoreNote, from_midi: float, vibrato_depth: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the semitones from ``note.midi`` in each frame of the note and its release."""
        frames = np.arange(note.frame_count + _RELEASE_FRAMES)
        vibrato_cycles = rng.uniform(4.5, 7) * HOP_S * frames + rng.random()
        bend = vibrato_depth * np.sin(2 * np.pi * vibrato_cycles)
        if self.is_struck:
            return bend
        if abs(from_midi - note.midi) < 5 and rng.random() < 0.12:  # portamento
            bend += (from_midi - note.midi) * 0.5 * np.exp(-frames / rng.uniform(0.7, 2))
        if rng.random() < 0.015:  # glissando
            bend += rng.uniform(-0.2, 0.2) * np.minimum(frames, 40)
        return bend + np.cumsum(rng.normal(0, 0.008, len(frames)))


def _generate_envelope(
    frame_count: int, gain: float, is_legato: bool, is_repeated: bool, rng: np.random.Generator
) -> np.ndarray:
    """Return the gain in each frame of a note and its release, which is earlier before a repeat."""
    release = rng.uniform(1, 5)
    sustain = frame_count - (rng.uniform(0.5, 1.2) if is_repeated else 0.3) * release
    frames = np.arange(frame_count + _RELEASE_FRAMES)
    envelope = np.clip((sustain + release - frames) / release, 0, 1) ** 2
    if is_legato:
        envelope *= np.minimum((frames + 0.3) / rng.uniform(0.5, 3), 1)
    level_db = rng.normal(0, 2) + rng.normal(0, 0.06) * frames
    return envelope * (gain * 10 ** (level_db / 20))


@compile_kernel
def _add_resampled(
    out: np.ndarray, source: np.ndarray, speeds: np.ndarray, gains: np.ndarray, filter_pole: float
) -> None:
    """Add ``source`` to ``out`` by cubic interpolation, through a one-pole filter.

    ``speeds`` and ``gains`` have a value for each frame, and are interpolated linearly.
    """
    position, filtered = 1.0, 0.0
    for n in range(min(len(out), (len(gains) - 1) * HOP)):
        t, fraction, i = n // HOP, (n % HOP) / HOP, int(position)
        if i + 2 >= len(source):
            break
        x, a, b, c, d = position - i, source[i - 1], source[i], source[i + 1], source[i + 2]
        value = b + x / 2 * (c - a + x * (2 * a - 5 * b + 4 * c - d + x * (3 * (b - c) + d - a)))
        filtered = (1 - filter_pole) * value + filter_pole * filtered
        out[n] += filtered * (gains[t] + fraction * (gains[t + 1] - gains[t]))
        position += speeds[t] + fraction * (speeds[t + 1] - speeds[t])
