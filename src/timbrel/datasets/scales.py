"""Split a recorded scale into notes, and measure the pitch of each.

Livshin moved a silence threshold until the note count was right, which needs silences and a known
count. Here the recording is over-segmented, at every change of pitch and every dip in level. The
segments are then visited in descending order of energy, and each that is distinct from its
accepted neighbours becomes a note. The expected range serves only to resolve the octave.
"""

import bisect
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.signal import find_peaks

from timbrel.datasets.salience import HOP_S, STEPS_PER_SEMITONE, Salience, compute_salience
from timbrel.errors import TimbrelError

MAX_DURATION_S = 600
_MIN_DURATION_S = 0.1
_MAX_RANGE_SEMITONES = 48
_RANGE_TOLERANCE_SEMITONES = 3
_OUT_OF_RANGE_WEIGHT = 0.77
_PITCH_CHANGE_COST_FRAMES = 20  # more than half a cycle of vibrato
_ENVELOPE_FRAMES = 9  # closes the dips that vibrato causes
_MIN_DIP_DB = 5
_MIN_GAP_DB = 20  # separates two notes, even of one pitch
_MIN_ARTICULATION_DB = 10  # separates two notes of different pitch
_MIN_SNR_DB = 10
_FAINT_DB, _IGNORED_DB = 25, 40  # below the typical note
_PREROLL_FRAMES = 2


class ScaleNote(NamedTuple):
    """A span of a scale. If it is not a usable note, ``reason`` says why."""

    start_s: float
    end_s: float
    pitch: float  # MIDI, not rounded; NaN if there is none
    reason: str = ""


class _Segment(NamedTuple):
    """Frames of one pitch with no dip in level. Segments sort by time."""

    start_frame: int
    core_frame: int  # the first at which the pitch is near its full salience
    peak_frame: int  # the loudest
    peak_db: float
    pitch: float
    energy: float
    duration_frames: int  # those with more than half of the highest salience
    harmonics: tuple[int, ...]  # the numbers of those present; none in a noise


def split_scale(samples: np.ndarray, rate_hz: float, lowest: int, highest: int) -> list[ScaleNote]:
    """Return the notes of a monophonic scale, in order of time.

    The notes may be any in number, repeated, between semitones, legato or overlapping in decay.

    Parameters
    ----------
    samples
        Mono audio of up to `MAX_DURATION_S`, with shape ``(sample_count,)``.
    rate_hz
        The sample rate.
    lowest, highest
        The expected range, in MIDI. Pitches up to an octave outside it are measured too.

    Raises
    ------
    TimbrelError
        If the duration or the range is out of bounds, or there is no pitched note.
    """
    if not _MIN_DURATION_S <= (duration_s := len(samples) / rate_hz) <= MAX_DURATION_S:
        raise TimbrelError(
            f"it lasts {duration_s:.2f} s, not {_MIN_DURATION_S} to {MAX_DURATION_S} s"
        )
    if not 12 <= lowest <= highest <= min(120, lowest + _MAX_RANGE_SEMITONES):
        raise TimbrelError(
            f"MIDI {lowest} to {highest} is not a range of up to {_MAX_RANGE_SEMITONES} semitones "
            "within 12 to 120"
        )
    salience = compute_salience(samples, rate_hz, lowest, highest)
    expected_range = lowest - _RANGE_TOLERANCE_SEMITONES, highest + _RANGE_TOLERANCE_SEMITONES
    is_expected = salience.pitches == salience.pitches.clip(*expected_range)
    weights = np.where(is_expected, 1, _OUT_OF_RANGE_WEIGHT)
    envelope_db = maximum_filter1d(salience.level_db, _ENVELOPE_FRAMES)
    floor_db = float(np.percentile(salience.level_db, 5))

    segments = _find_segments(salience, weights, envelope_db)
    if not (pitched := [segment for segment in segments if segment.harmonics]):
        raise TimbrelError("it holds no pitched note")
    typical_db = _estimate_typical_level(pitched)
    audible = [
        segment
        for segment in segments
        if segment.peak_db > typical_db - _IGNORED_DB
        and segment.peak_db > min(floor_db + _MIN_SNR_DB, typical_db - _MIN_SNR_DB)
    ]
    events = _select_distinct(audible, envelope_db, floor_db)
    events = _correct_octaves(events, salience, (lowest + highest) / 2)
    spans = _find_spans(events, salience, floor_db)
    return [
        _build_note(event, span, salience, typical_db, expected_range)
        for event, span in zip(events, spans, strict=True)
    ]


def _find_segments(
    salience: Salience, weights: np.ndarray, envelope_db: np.ndarray
) -> list[_Segment]:
    """Cut at each pitch change and each dip in ``envelope_db``. ``weights`` is the pitch prior."""
    path = _track_pitch(salience.values.clip(0) * weights)
    dips = find_peaks(-envelope_db, prominence=_MIN_DIP_DB)[0]
    boundaries = np.unique([0, *np.flatnonzero(np.diff(path)) + 1, *dips, len(path)])
    segments = []
    for start, end in pairwise(boundaries.tolist()):
        track = salience.values[start:end, path[start]].astype(float).clip(0)
        is_strong = track > track.max() / 2
        if not is_strong.any():
            continue
        peak_frame = start + int(salience.level_db[start:end].argmax())
        pitch = _measure_pitch(salience, start, end, salience.pitches[path[start]])
        segments.append(
            _Segment(
                start_frame=start,
                core_frame=start + int(np.argmax(track >= 0.8 * track.max())),
                peak_frame=peak_frame,
                peak_db=float(salience.level_db[peak_frame]),
                pitch=pitch,
                energy=float((track**4).sum()),
                duration_frames=int(is_strong.sum()),
                harmonics=tuple(salience.find_harmonics(start + np.flatnonzero(is_strong), pitch)),
            )
        )
    return segments


def _track_pitch(scores: np.ndarray) -> np.ndarray:
    """Return the Viterbi path through ``scores``, ``(frame_count, pitch_count)``, as indices.

    A change of pitch costs in proportion to the frame's best score, so it is free in silence.
    """
    totals = np.zeros(scores.shape[1])
    changed = np.zeros(scores.shape, bool)
    best_indices = np.zeros(len(scores), int)
    for frame, cost in enumerate(_PITCH_CHANGE_COST_FRAMES * scores.max(axis=1)):
        best_indices[frame] = totals.argmax()
        total_after_change = totals[best_indices[frame]] - cost
        changed[frame] = totals < total_after_change
        totals = np.maximum(totals, total_after_change) + scores[frame]
    path, pitch_index = np.zeros(len(scores), int), totals.argmax()
    for frame in reversed(range(len(scores))):
        path[frame] = pitch_index
        if changed[frame, pitch_index]:
            pitch_index = best_indices[frame]
    return path


def _measure_pitch(salience: Salience, start: int, end: int, estimate: float) -> float:
    """Return the mean pitch in MIDI, within a semitone of ``estimate``, of a range of frames."""
    is_near = abs(salience.pitches - estimate) < 1 + 0.5 / STEPS_PER_SEMITONE
    values = salience.values[start:end, is_near].astype(float)
    indices = values.argmax(axis=1).clip(1, values.shape[1] - 2)
    below, peak, above = (values[np.arange(len(values)), indices + step] for step in (-1, 0, 1))
    offsets = (above - below) / (2 * (2 * peak - below - above).clip(1e-30))  # parabolic
    pitches = salience.pitches[is_near][indices] + offsets.clip(-1, 1) / STEPS_PER_SEMITONE
    return float(np.average(pitches, weights=peak >= min(peak.max(), 0.6 * peak.max())))


def _estimate_typical_level(segments: list[_Segment]) -> float:
    """Return the median peak level of ``segments`` in dB, weighted by their total salience."""
    weights = [segment.energy**0.25 for segment in segments]
    levels_db = [segment.peak_db for segment in segments]
    return float(np.quantile(levels_db, 0.5, weights=weights, method="inverted_cdf"))


def _select_distinct(
    segments: list[_Segment], envelope_db: np.ndarray, floor_db: float
) -> list[_Segment]:
    """Return the most energetic of ``segments`` in each note or noise, in order of time."""
    events: list[_Segment] = []
    for segment in sorted(segments, key=lambda segment: -segment.energy):
        index = bisect.bisect(events, segment)
        neighborhood = [*events[max(0, index - 1) : index], segment, *events[index : index + 1]]
        if all(_are_distinct(*pair, envelope_db, floor_db) for pair in pairwise(neighborhood)):
            events.insert(index, segment)
    return events


def _are_distinct(
    first: _Segment, second: _Segment, envelope_db: np.ndarray, floor_db: float
) -> bool:
    """Return whether a gap, a new attack or a step in pitch lies between two segments."""
    between_db = envelope_db[first.peak_frame : second.peak_frame + 1]
    dip_db = min(first.peak_db, second.peak_db) - between_db.min()
    reaches_floor = between_db.min() < floor_db + 6
    if dip_db >= (_MIN_ARTICULATION_DB if reaches_floor else _MIN_GAP_DB):
        return True
    # Without a gap, a much weaker segment is attack noise, or open strings ringing after the note.
    if abs(first.peak_db - second.peak_db) > 12:
        return False
    if _has_attack_after_decay(between_db):
        return True
    interval = abs(first.pitch - second.pitch)
    is_octave_error = any(abs(interval - harmonic) < 0.5 for harmonic in (12, 19, 24))
    if is_octave_error or not (first.harmonics and second.harmonics):
        return False
    shorter, longer = sorted((first.duration_frames, second.duration_frames))
    min_interval = 0.35 if dip_db >= _MIN_ARTICULATION_DB else 0.65
    return interval >= min_interval and shorter >= 0.4 * longer


def _has_attack_after_decay(envelope_db: np.ndarray) -> bool:
    """Return whether ``envelope_db`` decays for 200 ms or more, and then jumps within 40 ms."""
    return any(
        envelope_db[frame - 20 : frame].max() + _MIN_DIP_DB
        < min(envelope_db[0], envelope_db[frame + 3])
        for frame in range(20, len(envelope_db) - 3)
    )


def _correct_octaves(
    events: list[_Segment], salience: Salience, center_pitch: float
) -> list[_Segment]:
    """Lower a pitch that is the second or third harmonic of one close to its neighbours.

    Partials must lie in between. ``center_pitch`` counts as a neighbour of all ``events``.
    """
    corrected = list(events)
    for index, event in enumerate(events):
        neighbors = [*corrected[max(0, index - 2) : index], *events[index + 1 : index + 3]]
        expected_pitch = np.median([center_pitch, *(neighbor.pitch for neighbor in neighbors)])
        frames = np.arange(len(salience.level_db))[event.core_frame :][: event.duration_frames]
        for ratio in (2, 3):
            pitch = event.pitch - 12 * math.log2(ratio)
            is_closer = abs(pitch - expected_pitch) < abs(corrected[index].pitch - expected_pitch)
            if is_closer and pitch >= salience.pitches[0]:
                harmonics = tuple(salience.find_harmonics(frames, pitch))
                if sum(harmonic % ratio > 0 for harmonic in harmonics) >= 2:
                    corrected[index] = event._replace(pitch=pitch, harmonics=harmonics)
    return corrected


def _find_spans(
    events: list[_Segment], salience: Salience, floor_db: float
) -> list[tuple[int, int]]:
    """Return the frames at which each of ``events`` rises from, and decays to, ``floor_db``."""
    level_db = salience.level_db
    starts: list[int] = []
    for previous_core, event in zip([0, *(e.core_frame for e in events)], events, strict=False):
        core = event.core_frame
        earliest = max(previous_core, event.start_frame - salience.window_frames)
        dip_frame = previous_core + int(level_db[previous_core : core + 1].argmin())
        if not starts or level_db[dip_frame] < level_db[core] - _MIN_ARTICULATION_DB:
            earliest = min(earliest, dip_frame)
        rise_db = level_db[earliest : core + 1]
        threshold_db = max(rise_db.min() + 3, floor_db + 6, level_db[core] - 50)
        threshold_db = min(threshold_db, (rise_db.min() + level_db[core]) / 2)
        last_quiet = earliest + int(np.flatnonzero(rise_db <= threshold_db)[-1])
        starts.append(max(starts[-1] + 1 if starts else 0, last_quiet - _PREROLL_FRAMES))
    spans = []
    for start, event, latest in zip(starts, events, [*starts[1:], len(level_db) - 1], strict=True):
        core = event.core_frame
        threshold_db = np.clip(floor_db + 3, level_db[core] - 60, level_db[core] - 12)
        quiet_frames = np.flatnonzero(level_db[core:latest] <= threshold_db)
        end = core + int(quiet_frames[0]) if len(quiet_frames) else latest
        spans.append((start, max(end, start + 1)))
    return spans


def _build_note(
    event: _Segment,
    span: tuple[int, int],
    salience: Salience,
    typical_db: float,
    expected_range: tuple[int, int],
) -> ScaleNote:
    """Measure the pitch of ``event`` over ``span``, or reject it as unpitched or faint."""
    start_s, end_s = span[0] * HOP_S, span[1] * HOP_S
    if not event.harmonics:
        return ScaleNote(start_s, end_s, math.nan, "unpitched: a noise between the scale's notes")
    pitch = _measure_pitch(salience, *span, event.pitch)
    if len(event.harmonics) > 1 or not expected_range[0] <= pitch <= expected_range[1]:
        pitch += 12 * math.log2(math.gcd(*event.harmonics))  # it may be a subharmonic of the note
    if (deficit_db := typical_db - event.peak_db) > _FAINT_DB:
        reason = f"too faint: {deficit_db:.0f} dB below the scale's typical note"
        return ScaleNote(start_s, end_s, pitch, reason)
    return ScaleNote(start_s, end_s, pitch)
