"""Link pitch detections into tracks, through vibrato and glides, and split the tracks at onsets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from timbrel.dsp.jit import compile_kernel
from timbrel.dsp.units import hz_to_midi
from timbrel.polyphony.detection import Detections
from timbrel.polyphony.spectra import SpectraBlock

PITCH_THRESHOLD = 0.5  # a note spans its first to its last frame above this probability
_ONSET_THRESHOLD = 0.5
_MIN_CONFIDENCE = 0.65
_MIN_FRAMES = 4
_MIN_ONSET_INTERVAL_FRAMES = 5
_MAX_GAP_FRAMES = 4
_GAP_COST_SEMITONES = 0.05  # for each frame of a gap
_MAX_STEP_SEMITONES = 0.7
# Detections of a wide vibrato cluster at its extremes, so steady ones may step further.
_MAX_STEADY_STEP_SEMITONES = 1.4
_MIN_STEADY_PITCH_PROBABILITY, _MAX_STEADY_ONSET_PROBABILITY = 0.7, 0.1


class NoteTrack(NamedTuple):
    """One note. Each array has a row for each of its consecutive frames."""

    frames: np.ndarray  # indices in the recording
    f0_hz: np.ndarray
    extra_columns: list[np.ndarray]
    confidence: float  # the mean pitch probability


class NoteTracker:
    """Track pitches across blocks, buffering only the tracks that the next block may continue."""

    def __init__(self) -> None:
        self._pending_columns: list[np.ndarray] = []

    def push_block(
        self, block: SpectraBlock, detections: Detections, extra_columns: Sequence[np.ndarray] = ()
    ) -> list[NoteTrack]:
        """Add the next block's detections, and return the notes that have ended.

        Parameters
        ----------
        block, detections
            An item from `detect_pitches`.
        extra_columns
            Arrays with a row for each detection. Each note gets its rows of them.
        """
        columns = [detections.frames + block.first_frame, *detections[1:], *extra_columns]
        if self._pending_columns:
            columns = list(map(np.concatenate, zip(self._pending_columns, columns, strict=True)))
        field_count = len(Detections._fields)
        detections, extra_columns = Detections(*columns[:field_count]), columns[field_count:]
        has_next_block = block.core_frames.stop < len(block.spectra.max_db)
        first_open_frame = block.first_frame + block.core_frames.stop - _MAX_GAP_FRAMES - 1
        is_pending, notes = np.zeros(len(detections.frames), bool), []
        for track_rows in _group_detections(detections):
            if has_next_block and detections.frames[track_rows[-1]] >= first_open_frame:
                is_pending[track_rows] = True
                continue
            for rows in _split_track(detections, track_rows):
                notes.append(_build_note_track(detections, extra_columns, rows))
        self._pending_columns = [column[is_pending] for column in columns]
        return notes


def _group_detections(detections: Detections) -> list[np.ndarray]:
    """Return the row indices of each track."""
    is_steady = detections.pitch_probability > _MIN_STEADY_PITCH_PROBABILITY
    is_steady &= detections.onset_probability < _MAX_STEADY_ONSET_PROBABILITY
    track_ids = _link_detections(detections.frames, hz_to_midi(detections.f0_hz), is_steady)
    order = np.argsort(track_ids, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(track_ids[order])) + 1) if len(order) else []


def _split_track(detections: Detections, track_rows: np.ndarray) -> Iterator[np.ndarray]:
    """Split ``track_rows`` at onsets, and yield the segments that are long and probable enough."""
    if len(track_rows) < _MIN_FRAMES:
        return
    probabilities = detections.pitch_probability
    for rows in np.split(track_rows, _find_onsets(detections.onset_probability[track_rows])):
        above = np.flatnonzero(probabilities[rows] > PITCH_THRESHOLD)
        rows = rows[above[0] : above[-1] + 1] if len(above) else above
        if len(rows) >= _MIN_FRAMES and probabilities[rows].mean() >= _MIN_CONFIDENCE:
            yield rows


def _build_note_track(
    detections: Detections, extra_columns: Sequence[np.ndarray], rows: np.ndarray
) -> NoteTrack:
    """Return the note of ``rows``. A frame without a detection copies the next detection."""
    frames = np.arange(detections.frames[rows[0]], detections.frames[rows[-1]] + 1)
    filled_rows = rows[np.searchsorted(detections.frames[rows], frames)]
    return NoteTrack(
        frames,
        detections.f0_hz[filled_rows],
        [column[filled_rows] for column in extra_columns],
        float(detections.pitch_probability[rows].mean()),
    )


@compile_kernel
def _link_detections(frames: np.ndarray, midi: np.ndarray, is_steady: np.ndarray) -> np.ndarray:
    """Return track IDs. A detection continues the nearest recent one that has no successor."""
    track_ids, has_successor = np.arange(len(frames)), np.zeros(len(frames), np.bool_)
    for i in range(len(frames)):
        nearest, min_distance = -1, np.inf
        for j in range(i - 1, -1, -1):
            gap = frames[i] - frames[j] - 1
            if gap > _MAX_GAP_FRAMES:
                break
            distance = abs(midi[i] - midi[j]) + _GAP_COST_SEMITONES * gap
            is_steady_step = gap == 0 and is_steady[i] and is_steady[j]
            max_distance = _MAX_STEADY_STEP_SEMITONES if is_steady_step else _MAX_STEP_SEMITONES
            if gap >= 0 and not has_successor[j] and distance < min(min_distance, max_distance):
                nearest, min_distance = j, distance
        if nearest >= 0:
            track_ids[i], has_successor[nearest] = track_ids[nearest], True
    return track_ids


@compile_kernel
def _find_onsets(probabilities: np.ndarray) -> np.ndarray:
    """Return the indices, after 0, of the local maxima above `_ONSET_THRESHOLD`."""
    is_onset = np.zeros(len(probabilities), np.bool_)
    for i in range(1, len(probabilities)):
        start = max(i - _MIN_ONSET_INTERVAL_FRAMES, 0)
        max_index = start + probabilities[start : i + _MIN_ONSET_INTERVAL_FRAMES + 1].argmax()
        is_onset[i] = probabilities[i] > _ONSET_THRESHOLD and max_index == i
    return np.flatnonzero(is_onset)
