"""The input of the `robust` classifier: a sound's notes, and a row of descriptors for each."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from timbrel.descriptors import sets
from timbrel.descriptors.catalogue import get_plan
from timbrel.descriptors.families import details
from timbrel.descriptors.frames import Frames, build_framer
from timbrel.descriptors.pooling import Spans, pool_values
from timbrel.descriptors.segmentation import (
    MAX_NOTE_FRAMES,
    PITCH_TOLERANCE_SEMITONES,
    compute_chroma_interval,
    split_into_notes,
)
from timbrel.dsp.grid import HOP_S
from timbrel.dsp.units import hz_to_midi

# The classifier conditions all other descriptors on these two.
PITCH = "harmonic.pitch_midi.span"
ALONE = "context.alone.span"  # 1 for a single note, 0 for a note of a solo

_POOLED_NAMES = (*(name for name in sets.FULL if name not in sets.LEVEL_DEPENDENT), *details.NAMES)
NAMES = (*_POOLED_NAMES, ALONE)

_MIN_SINGLE_PITCH_FRACTION = 0.75  # of the loudness of a single note
_MAX_ATTACKS, _ATTACK_RANGE_DB = 5, 10.0  # tremolo or beating can resemble a few attacks
_LEAD_IN_RANGE_DB = 25.0  # segments this far below the loudest do not start a single note


class NoteAnalysis:
    """The frames and notes of a sound. Spans are ``(span_count, 2)`` start and stop frames.

    Parameters
    ----------
    mono
        Samples at `RATE_HZ`, with shape ``(sample_count,)``.
    """

    def __init__(self, mono: np.ndarray) -> None:
        plan = get_plan(_POOLED_NAMES)
        self.frames = Frames(build_framer(plan).push(mono, last=True), plan.columns)
        self._level_db = self.frames["energy.total_db"]
        self._midi = hz_to_midi(self.frames["harmonic.f0_hz"])

    @cached_property
    def note_spans(self) -> np.ndarray:
        """The span of each note, for a sound that is treated as a solo."""
        return split_into_notes(self._level_db, self._midi)

    @cached_property
    def single_note_span(self) -> np.ndarray:
        """One span of up to 2.5 s from the onset, for a sound that is treated as a single note."""
        start = self.note_spans[self._mark_loud_notes(_LEAD_IN_RANGE_DB).argmax(), 0]
        return np.array([[start, min(start + MAX_NOTE_FRAMES, len(self.frames))]])

    @property
    def is_single_note(self) -> bool:
        """Whether the sound has few attacks, and most of its loudness in one pitch class."""
        is_short = np.diff(self.note_spans)[:, 0] < MAX_NOTE_FRAMES
        if (self._mark_loud_notes(_ATTACK_RANGE_DB) & is_short).sum() > _MAX_ATTACKS:
            return False
        whole = Spans(self.frames, np.array([[0, len(self.frames)]]))
        weights = whole.pitched_weights * whole.weights
        intervals = compute_chroma_interval(self._midi, hz_to_midi(whole.median_f0_hz[0]))
        is_at_pitch = np.abs(intervals) < PITCH_TOLERANCE_SEMITONES
        return bool(weights @ is_at_pitch >= _MIN_SINGLE_PITCH_FRACTION * weights.sum())

    def compute_loudness(self, spans: np.ndarray) -> np.ndarray:
        """Return the sum of power to the 0.3 over the frames of each of ``spans``."""
        cumulative = np.cumsum([0, *10 ** (0.03 * self._level_db.astype(float))])
        return cumulative[spans[..., 1]] - cumulative[spans[..., 0]]

    def find_dominant_notes(self, windows: ArrayLike) -> np.ndarray:
        """Return, for each span in ``windows``, its intersection with a note that is loudest.

        A window that intersects no note is returned whole.
        """
        bounds = np.minimum(windows, len(self.frames))
        overlaps = self.note_spans.clip(bounds[:, None, :1], bounds[:, None, 1:])
        loudest = overlaps[np.arange(len(overlaps)), self.compute_loudness(overlaps).argmax(axis=1)]
        return np.where(loudest[:, 1:] > loudest[:, :1], loudest, bounds)

    def describe_spans(self, spans: np.ndarray, *, alone: bool) -> np.ndarray:
        """Return a float32 row of `NAMES` for each of ``spans``, with ``alone`` as `ALONE`."""
        values, _ = pool_values(self.frames, spans * HOP_S, _POOLED_NAMES)
        return np.column_stack([values, np.full(len(spans), alone, np.float32)])

    def _mark_loud_notes(self, range_db: float) -> np.ndarray:
        """Return whether the peak of each note is within ``range_db`` of the highest."""
        peaks_db = Spans(self.frames, self.note_spans).peak_db
        return peaks_db > peaks_db.max() - range_db
