"""Label the notes in recordings of one voice, from which ensembles are simulated.

The pitch tracks and note boundaries are model-labelled: by YIN for a single note, and by the pitch
estimator's scorer network for a solo.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import librosa
import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from timbrel.dsp.grid import HOP, RATE_HZ
from timbrel.dsp.units import hz_to_midi
from timbrel.nn.activations import sigmoid
from timbrel.nn.mlp import Network
from timbrel.polyphony.candidates import compute_candidate_features, find_candidates
from timbrel.polyphony.spectra import Spectra, iter_spectra_blocks
from timbrel.taxonomy import get_instrument_traits

MIN_NOTE_FRAMES = 4

# Levels are relative to the loudest frame.
_NOTE_START_DB, _NOTE_SUSTAIN_DB, _NOTE_END_DB, _SOLO_REST_DB = -18, -15, -30, -38
_YIN_RANGE_SEMITONES = 14  # on either side of the label, so that an octave error is detected
_LABEL_TOLERANCE_SEMITONES, _OUTLIER_SEMITONES = 0.7, 0.8
_MIN_STEP_SEMITONES, _MIN_LEAP_SEMITONES, _MIN_DIP_DB = 0.65, 1.5, 7  # of a note boundary
_MAX_LEGATO_GAP_FRAMES = 3

_VITERBI_CANDIDATE_COUNT = 6  # in each frame
_REST_LOG_SCORE, _MIN_TRANSITION_LOG_SCORE = -4.2, -3.0
_MIN_F0_HZ = 39.0  # excludes rumble
_HARMONICS = np.arange(1, 21)
_BINS_PER_PARTIAL = 1.7  # a partial's total power, relative to its nearest bin's


@dataclass(frozen=True)
class LabeledNote:
    """A reference note: its first frame index, and its fractional MIDI pitch in each frame."""

    start: int
    midi: np.ndarray
    instrument: str = ""

    @property
    def end(self) -> int:
        """The index after the last frame."""
        return self.start + len(self.midi)


@dataclass(frozen=True)
class Part:
    """Mono samples at `RATE_HZ`, and the notes in them."""

    samples: np.ndarray
    notes: list[LabeledNote]

    def crop_frames(self, start: int, end: int) -> Part:
        """Return frames ``start`` to ``end``, with the notes cropped and counted from ``start``."""
        notes = []
        for note in self.notes:
            frame_count = min(note.end, end) - max(note.start, start)
            if frame_count > 0:
                midi = note.midi[max(start - note.start, 0) :][:frame_count]
                notes.append(replace(note, start=max(note.start - start, 0), midi=midi))
        return Part(self.samples[start * HOP : end * HOP], notes)


def label_note(samples: np.ndarray, instrument: str, midi: float) -> Part | None:
    """Trim the start of a single note, and track its pitch with YIN.

    Parameters
    ----------
    samples
        The note, mono at `RATE_HZ`.
    instrument
        The name of the instrument.
    midi
        The pitch that the database gives, or NaN.

    Returns
    -------
    Part or None
        None if the note is shorter than 160 ms, if ``midi`` is NaN, or if YIN contradicts ``midi``
        for an instrument that is not inharmonic.
    """
    level_db = _compute_relative_levels_db(samples)
    start = int(np.argmax(level_db > _NOTE_START_DB))
    end = int(np.flatnonzero(level_db > _NOTE_END_DB)[-1])
    if end - start < 2 * MIN_NOTE_FRAMES or np.isnan(midi):
        return None
    track = _track_pitch_with_yin(samples, midi)[start:end]
    median = np.median(track[level_db[start:end] > _NOTE_SUSTAIN_DB])
    if abs(median - midi) < _LABEL_TOLERANCE_SEMITONES:
        track = median_filter(np.where(abs(track - median) < _OUTLIER_SEMITONES, track, median), 3)
    elif get_instrument_traits(instrument).inharmonic:  # in tune, though YIN disagrees
        track = np.full(end - start, midi)
    else:
        return None
    return Part(samples, [LabeledNote(start, track, instrument)]).crop_frames(start, len(level_db))


def label_solo(samples: np.ndarray, instrument: str, scorer: Network) -> Part:
    """Find the notes of one voice, by splitting its pitch track at steps and at dips in level.

    Parameters
    ----------
    samples
        The solo, mono float32 at `RATE_HZ`.
    instrument
        The name of the instrument.
    scorer
        The pitch estimator's first network.
    """
    track = _track_pitch_with_viterbi(samples, scorer)
    level_db = _compute_relative_levels_db(samples)[: len(track)]
    track *= level_db > _SOLO_REST_DB
    spans = [
        (start, end)
        for start, end in pairwise(_find_note_boundaries(track, level_db))
        if end - start >= MIN_NOTE_FRAMES and track[start:end].all()
    ]
    notes = []
    for index, (start, end) in enumerate(spans):
        gap = spans[index + 1][0] - end if index + 1 < len(spans) else 0
        padding = gap if gap <= _MAX_LEGATO_GAP_FRAMES else 0  # tracking fails during a slur
        notes.append(LabeledNote(start, np.pad(track[start:end], (0, padding), "edge"), instrument))
    return Part(samples, notes)


def _compute_relative_levels_db(samples: np.ndarray) -> np.ndarray:
    power = np.abs(uniform_filter1d(np.append(samples, 0) ** 2, 2 * HOP))[::HOP] + 1e-20
    return 10 * np.log10(power / power.max())


def _find_note_boundaries(track: np.ndarray, level_db: np.ndarray) -> list[int]:
    """Return the frame indices of pitch changes and dips in level, and both ends of ``track``."""
    smoothed = median_filter(track, 9)
    is_step = np.abs(np.roll(smoothed, -1) - np.roll(smoothed, 2)) > _MIN_STEP_SEMITONES
    difference = np.abs(track - np.roll(track, 1))
    is_leap = difference > _MIN_LEAP_SEMITONES
    change = np.where(is_step | is_leap, difference, 0)
    is_change = (change > 0) & (change == maximum_filter1d(change, 5)) | is_leap
    local_max_db = maximum_filter1d(level_db, 7)
    dip_db = np.minimum(np.roll(local_max_db, 3), np.roll(local_max_db, -3)) - level_db
    is_dip = (dip_db > _MIN_DIP_DB) & (dip_db == maximum_filter1d(dip_db, 9))
    is_dip &= ~maximum_filter1d(is_change, 9)
    return sorted({0, len(track), *np.flatnonzero(is_change | is_dip).tolist()})


def _track_pitch_with_yin(samples: np.ndarray, expected_midi: float) -> np.ndarray:
    midi_range = [expected_midi - _YIN_RANGE_SEMITONES, expected_midi + _YIN_RANGE_SEMITONES]
    min_hz, max_hz = np.clip(librosa.midi_to_hz(midi_range), 25, 6000)
    frame_length = 1536 if min_hz < 65 else 512  # at least two periods
    f0_hz = librosa.yin(
        samples, fmin=min_hz, fmax=max_hz, sr=RATE_HZ, frame_length=frame_length, hop_length=HOP
    )
    return librosa.hz_to_midi(f0_hz)


def _track_pitch_with_viterbi(samples: np.ndarray, scorer: Network) -> np.ndarray:
    """Return the MIDI pitch of each frame, or 0 in a rest.

    YIN makes octave errors on a weak fundamental, and ``scorer`` also detects ringing strings. The
    best path by both the scorer's probability and the harmonic power fraction avoids these errors.
    """
    blocks = [
        np.stack(_score_states(block.spectra, scorer))[:, block.core_frames]
        for block in iter_spectra_blocks([samples])
    ]
    midi, log_scores = np.concatenate(blocks, axis=1)
    intervals = midi[1:, :, None] - midi[:-1, None, :]
    transitions = np.maximum(-2 * intervals**2, _MIN_TRANSITION_LOG_SCORE)
    totals, backpointers = log_scores[0], []
    for transition, emission in zip(transitions, log_scores[1:], strict=True):
        path_scores = totals + transition
        backpointers.append(path_scores.argmax(axis=1))
        totals = path_scores.max(axis=1) + emission
    path = [totals.argmax()]
    for pointers in reversed(backpointers):
        path.append(pointers[path[-1]])
    return midi[np.arange(len(midi)), path[::-1]]


def _score_states(spectra: Spectra, scorer: Network) -> tuple[np.ndarray, np.ndarray]:
    """Return pitches and log scores of shape (frames, states). The last state is a rest."""
    frames, f0_hz, salience = find_candidates(spectra)
    features = compute_candidate_features(spectra, frames, f0_hz, salience)
    probabilities = sigmoid(scorer(features)[:, 0])
    probabilities *= f0_hz > _MIN_F0_HZ
    order = np.lexsort((-probabilities, frames))
    ranks = np.arange(len(frames)) - np.searchsorted(frames, frames)
    is_kept = ranks < _VITERBI_CANDIDATE_COUNT
    rows, ranks = order[is_kept], ranks[is_kept]
    frames, f0_hz, probabilities = frames[rows], f0_hz[rows], probabilities[rows]
    fractions = _compute_harmonic_fractions(spectra.long_db, frames, f0_hz)
    fractions *= _compute_harmonic_fractions(spectra.short_db, frames, f0_hz)
    midi = np.zeros((len(spectra.max_db), _VITERBI_CANDIDATE_COUNT + 1))
    log_scores = np.full_like(midi, _REST_LOG_SCORE)
    midi[frames, ranks] = hz_to_midi(f0_hz)
    log_scores[frames, ranks] = np.log(probabilities + 1e-4) + np.log(fractions + 1e-4)
    return midi, log_scores


def _compute_harmonic_fractions(
    level_db: np.ndarray, frames: np.ndarray, f0_hz: np.ndarray
) -> np.ndarray:
    """Return the fraction of its frame's power that the harmonics of each ``f0_hz`` contain."""
    power, last_bin = 10 ** (level_db / 10), level_db.shape[1] - 1
    bins = np.rint(np.outer(f0_hz, _HARMONICS) * 2 * last_bin / RATE_HZ).astype(int)
    harmonic_power = power[frames[:, None], np.minimum(bins, last_bin)].sum(axis=1)
    return np.minimum(_BINS_PER_PARTIAL * harmonic_power / power.sum(axis=1)[frames], 1)
