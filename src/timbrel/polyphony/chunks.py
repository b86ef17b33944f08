"""Livshin's chunks: the frames that source reduction filters, and the partials that it keeps."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from timbrel.dsp.grid import HOP_S
from timbrel.polyphony.notes import Note

Prolongation = Literal["nearer", "tone"]
_PROLONGED_FRAMES = round(1.0 / HOP_S)
_MAX_JOIN_FRAMES = 4  # the longest gap or overlap between consecutive notes of a voice
_MAX_STEP_SEMITONES, _MIN_SEPARATION_SEMITONES = 2, 4  # of the rule "tone"


class Chunk(NamedTuple):
    """Consecutive frames. ``partials_hz`` has a row for each, with 0 for an absent partial."""

    first_frame: int
    partials_hz: np.ndarray

    @property
    def end_frame(self) -> int:
        """The index after the last frame."""
        return self.first_frame + len(self.partials_hz)

    @property
    def span_s(self) -> tuple[float, float]:
        """The start and end times, half a hop beyond the centres of the first and last frames."""
        return max(self.first_frame - 0.5, 0) * HOP_S, (self.end_frame - 0.5) * HOP_S


def build_chunk(note: Note) -> Chunk:
    """Return the frames and partials of ``note``."""
    return Chunk(_get_frames(note).start, note.partials_hz * (note.amplitudes > 0))


def build_anti_chunk(note: Note, notes: Sequence[Note]) -> Chunk:
    """Return the frames of ``note``, with the partials of the other ``notes`` in those frames."""
    frames = _get_frames(note)
    partials_hz = [
        _select_frames(build_chunk(other), frames) for other in _find_concurrent_notes(note, notes)
    ]
    return Chunk(frames.start, np.hstack([np.zeros((len(frames), 0)), *partials_hz]))


def prolong_chunk(note: Note, notes: Sequence[Note], rule: Prolongation) -> Chunk:
    """Extend the chunk of ``note`` to at most 1 s, over adjacent notes of the same voice.

    Parameters
    ----------
    note
        The note to extend, first forwards and then backwards.
    notes
        All the notes of the mix.
    rule
        The test for the same voice, on intervals from ``note``. With ``nearer``, the adjacent note
        must be nearer in pitch than every note concurrent with it. With ``tone``, it must be within
        two semitones, and the concurrent notes more than four semitones away.
    """
    chunk = build_chunk(note)
    for forwards in (True, False):
        edge_note = note
        while (max_frames := _PROLONGED_FRAMES - len(chunk.partials_hz)) > 0:
            adjacent = _find_adjacent_note(edge_note, notes, forwards)
            if adjacent is None or not _is_same_voice(note, edge_note, adjacent, notes, rule):
                break
            chunk = _extend_chunk(chunk, build_chunk(adjacent), max_frames, forwards)
            edge_note = adjacent
    return chunk


def _get_frames(note: Note) -> range:
    first_frame = round(note.times_s[0] / HOP_S)
    return range(first_frame, first_frame + len(note.times_s))


def _select_frames(chunk: Chunk, frames: range) -> np.ndarray:
    """Return the partials of ``chunk`` in ``frames``, with zeros outside the chunk."""
    rows = np.arange(frames.start, frames.stop) - chunk.first_frame
    is_inside = (rows >= 0) & (rows < len(chunk.partials_hz))
    return chunk.partials_hz.take(rows, 0, mode="clip") * is_inside[:, None]


def _find_concurrent_notes(note: Note, notes: Sequence[Note]) -> list[Note]:
    start_s, end_s = note.start_s, note.end_s
    return [n for n in notes if n is not note and min(n.end_s, end_s) > max(n.start_s, start_s)]


def _find_adjacent_note(note: Note, notes: Sequence[Note], forwards: bool) -> Note | None:
    """Of the ``notes`` that directly follow or precede ``note``, return the nearest in pitch."""

    def is_adjacent(other: Note) -> bool:
        earlier, later = map(_get_frames, (note, other) if forwards else (other, note))
        is_ordered = earlier.start < later.start and earlier.stop < later.stop
        return is_ordered and abs(later.start - earlier.stop) <= _MAX_JOIN_FRAMES

    return min(filter(is_adjacent, notes), key=lambda n: abs(n.midi - note.midi), default=None)


def _is_same_voice(
    note: Note, edge_note: Note, adjacent: Note, notes: Sequence[Note], rule: Prolongation
) -> bool:
    def count_semitones(other: Note) -> int:
        return round(abs(other.midi - note.midi))

    midpoint_s = (adjacent.start_s + adjacent.end_s) / 2
    concurrent = [
        other
        for other in _find_concurrent_notes(adjacent, notes)
        if other is not edge_note and other.start_s <= midpoint_s <= other.end_s
    ]
    step = count_semitones(adjacent)
    separation = min(map(count_semitones, concurrent), default=np.inf)
    if rule == "nearer":
        return step < separation
    return step <= _MAX_STEP_SEMITONES and separation > _MIN_SEPARATION_SEMITONES


def _extend_chunk(chunk: Chunk, adjacent: Chunk, max_frames: int, forwards: bool) -> Chunk:
    """Add up to ``max_frames`` frames of ``adjacent``, repeating its nearest frame in a gap."""
    if forwards:
        frames = np.arange(chunk.end_frame, adjacent.end_frame)[:max_frames]
    else:
        frames = np.arange(adjacent.first_frame, chunk.first_frame)[-max_frames:]
    rows = adjacent.partials_hz.take(frames - adjacent.first_frame, 0, mode="clip")
    if forwards:
        return Chunk(chunk.first_frame, np.vstack([chunk.partials_hz, rows]))
    return Chunk(chunk.first_frame - len(rows), np.vstack([rows, chunk.partials_hz]))
