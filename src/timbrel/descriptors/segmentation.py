"""Two segmenters that split the frames of a monophonic recording into notes.

`find_note_spans` returns only stable notes, for the study of solos. `split_into_notes` assigns
nearly every audible frame to a note; the `robust` classifier and its stored models depend on it.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from timbrel.descriptors.frames import Frames
from timbrel.dsp.grid import HOP_S

# find_note_spans
_MIN_STABLE_NOTE_S = 0.2
_STABLE_RANGE_DB = 30.0  # below the 95th percentile of the level, so independent of the gain
_ONSET_DB = 6.0  # a rise over two frames
_MEDIAN_STEP_SEMITONES = 0.5
_MEDIAN_FRAMES = 8  # one cycle of vibrato

# split_into_notes
MAX_NOTE_FRAMES = 125  # 2.5 s; a longer note is split
PITCH_TOLERANCE_SEMITONES = 0.75
_MIN_NOTE_FRAMES = 5
_AUDIBLE_RANGE_DB = 45.0  # below the loudest frame
_DIP_DB, _RISE_DB = 6.0, 7.0  # a fall and the following rise that mark an attack
_MIN_UNPITCHED_FRAMES = 25  # this many frames without a stable pitch start a new note
_SMOOTHING_FRAMES = 8  # the time constant of the running mean of the pitch


def find_note_spans(frames: Frames, min_duration_s: float = _MIN_STABLE_NOTE_S) -> np.ndarray:
    """Split a solo at silences, onsets and steps of the median pitch.

    Parameters
    ----------
    frames
        Frames with the columns ``energy.total_db`` and ``harmonic.f0_hz``.
    min_duration_s
        Shorter notes are dropped.

    Returns
    -------
    numpy.ndarray
        The start and end of each note in seconds, with shape ``(note_count, 2)``.
    """
    level_db = frames["energy.total_db"]
    is_audible = level_db > np.percentile(level_db, 95) - _STABLE_RANGE_DB
    rise_db = level_db - np.pad(level_db, (2, 0), "edge")[:-2]
    before, after = _slice_neighbours(12 * np.log2(frames["harmonic.f0_hz"]), _MEDIAN_FRAMES)
    is_step = np.abs(np.median(after, axis=1) - np.median(before, axis=1)) > _MEDIAN_STEP_SEMITONES
    # The medians ignore outliers but do not localise a step; the means do.
    mean_steps = np.abs(after.mean(axis=1) - before.mean(axis=1))
    is_edge = (_mark_peaks(rise_db) & (rise_db > _ONSET_DB)) | (_mark_peaks(mean_steps) & is_step)
    is_edge |= np.diff(is_audible, prepend=~is_audible[0])
    edges = np.append(np.flatnonzero(is_edge), len(frames))
    spans_s = (frames.first_index + np.column_stack([edges[:-1], edges[1:]])) * HOP_S
    return spans_s[is_audible[edges[:-1]] & (np.diff(edges) >= round(min_duration_s / HOP_S))]


def split_into_notes(level_db: np.ndarray, midi: np.ndarray) -> np.ndarray:
    """Split frames at silences, attacks and changes of pitch class.

    Parameters
    ----------
    level_db, midi
        The level and pitch of each frame, with shape ``(frame_count,)``.

    Returns
    -------
    numpy.ndarray
        The start and stop frame of each note, with shape ``(note_count, 2)``. There is at least
        one note, even in an unpitched sound.
    """
    spans = []
    for start, stop in _split_at_attacks(level_db):
        edges = [0, *_find_pitch_changes(midi[start:stop].tolist()), stop - start]
        for note_start, note_stop in pairwise(start + edge for edge in edges):
            starts = range(note_start, note_stop - _MIN_NOTE_FRAMES + 1, MAX_NOTE_FRAMES)
            spans += [(first, min(first + MAX_NOTE_FRAMES, note_stop)) for first in starts]
    loudest = int(level_db.argmax())
    return np.array(spans or [(max(loudest - 2, 0), min(loudest + 3, len(level_db)))])


def compute_chroma_interval(midi: Any, reference_midi: float) -> Any:
    """Return ``midi - reference_midi`` modulo the octave, in semitones from −6 to 6."""
    return (midi - reference_midi + 6) % 12 - 6


def _slice_neighbours(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each index, the ``count`` values before it and the ``count`` values from it."""
    windows = sliding_window_view(np.pad(values, count, "edge"), count)
    return windows[: len(values)], windows[count : count + len(values)]


def _mark_peaks(values: np.ndarray) -> np.ndarray:
    before, after = _slice_neighbours(values, _MEDIAN_FRAMES // 2)
    return (values > before.max(axis=1)) & (values >= after.max(axis=1))


def _split_at_attacks(level_db: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the runs of audible frames, split wherever the level dips and rises again."""
    is_audible = level_db > level_db.max() - _AUDIBLE_RANGE_DB
    edges = np.flatnonzero(np.diff(is_audible, prepend=False, append=False)).tolist()
    levels_db = level_db.tolist()
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        peak_db, trough = levels_db[start], start
        for frame in range(start, stop):
            frame_db, trough_db = levels_db[frame], levels_db[trough]
            if trough_db < peak_db - _DIP_DB and frame_db > trough_db + _RISE_DB:
                yield start, trough
                start, peak_db, trough = trough, frame_db, frame
            elif frame_db > peak_db or frame_db < trough_db:
                peak_db, trough = max(peak_db, frame_db), frame
        yield start, stop


def _find_pitch_changes(midi: list[float]) -> Iterator[int]:
    """Yield the index at which each later note starts. Unstable frames join the following note.

    Octave jumps are ignored: within a note, they are more often tracking errors than played.
    """
    run_starts, running_mean = [0], midi[0]
    for frame, pitch in enumerate(midi):
        interval = compute_chroma_interval(pitch, running_mean)
        if abs(interval) > PITCH_TOLERANCE_SEMITONES:
            run_starts.append(frame)
            running_mean = pitch
        else:
            running_mean += interval / min(frame - run_starts[-1] + 1, _SMOOTHING_FRAMES)
    note_start, stable_stop, note_pitch = 0, 0, None
    for start, stop in pairwise([*run_starts, len(midi)]):
        if stop - start >= _MIN_NOTE_FRAMES:
            pitch = sorted(midi[start:stop])[(stop - start) // 2]
            if (
                note_pitch is not None
                and abs(compute_chroma_interval(pitch, note_pitch)) > PITCH_TOLERANCE_SEMITONES
            ):
                note_start = stable_stop
                yield note_start
            note_pitch, stable_stop = pitch, stop
        elif stop - stable_stop >= _MIN_UNPITCHED_FRAMES:
            note_start = stable_stop if stable_stop > note_start else stop
            yield note_start
            note_pitch, stable_stop = None, stop
