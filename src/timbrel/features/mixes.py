"""Separate the notes of a mix by each of Livshin's methods, and extract their descriptors.

A *view* is the signal that is described for a note: ``unfiltered``, ``resynthesis``, or a variant
of source reduction in `REDUCTIONS`. The views in `WINDOW_VIEWS` are fixed windows instead of notes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from timbrel.audio.conversion import convert_to_mono
from timbrel.descriptors import sets
from timbrel.descriptors.frames import Frames, analyse
from timbrel.descriptors.mix_notes import NOTE_COLUMNS
from timbrel.descriptors.pooling import pool
from timbrel.dsp.grid import HOP, RATE_HZ, seconds_to_samples
from timbrel.features.solos import rename_span_columns
from timbrel.features.windows import pool_windows
from timbrel.polyphony import chunks
from timbrel.polyphony.notes import Note, find_notes
from timbrel.polyphony.peaks import Picker
from timbrel.polyphony.reduction import SourceReducer
from timbrel.polyphony.resynthesis import resynthesize_note
from timbrel.store import Examples

DESCRIPTOR_NAMES = tuple(name for name in sets.FULL if name not in sets.LEVEL_DEPENDENT)
MAIN_VIEWS = ("unfiltered", "source_reduction", "resynthesis")
WINDOW_VIEWS = {"windows_1000ms": 1.0, "windows_500ms": 0.5}  # window lengths, in seconds
_WINDOW_HOP_S = 0.5  # as in Livshin's reports
_GAP_SAMPLES = 4 * HOP  # no descriptor's frame spans this
_TIME_TOLERANCE_S = 1e-6


@dataclass(frozen=True)
class Reduction:
    """The settings of one variant of source reduction.

    Parameters
    ----------
    window_s
        The length of the STFT's window.
    picker
        How the spectrum is divided into peaks.
    prolongation
        How a note's chunk is extended over its neighbours, if at all.
    rescale_shared
        Whether to attenuate the peaks that the note shares with another.
    anti_chunk
        Whether to keep the partials of the other notes instead of the note's own.
    """

    window_s: float = 0.092
    picker: Picker = "hybrid"
    prolongation: chunks.Prolongation | None = None
    rescale_shared: bool = True
    anti_chunk: bool = False


REDUCTIONS = {
    "source_reduction": Reduction(),
    "anti_chunks": Reduction(anti_chunk=True, rescale_shared=False),
    "prolonged_v1": Reduction(prolongation="nearer"),
    "prolonged_v2": Reduction(prolongation="tone"),
    "extrema_peaks": Reduction(picker="extrema"),
    "threshold_peaks": Reduction(picker="threshold"),
    "shared_peaks_kept": Reduction(rescale_shared=False),
    "threshold_and_kept": Reduction(picker="threshold", rescale_shared=False),
    "stft_184ms": Reduction(window_s=0.184),
}


class Mixture:
    """A signal and the notes that are detected in it.

    Parameters
    ----------
    samples : numpy.ndarray, shape (sample_count,)
        Mono audio at `RATE_HZ`.

    Attributes
    ----------
    notes : list of Note
        The detected notes.
    note_table : pandas.DataFrame
        The `NOTE_COLUMNS` of each of ``notes``.
    """

    def __init__(self, samples: np.ndarray) -> None:
        self.samples = samples
        self.notes = find_notes(samples, RATE_HZ)
        self.note_table = tabulate_notes(self.notes)
        self._reducers: dict[tuple[float, Picker], SourceReducer] = {}

    def extract_note(self, note_index: int, view: str) -> np.ndarray:
        """Return the samples of ``notes[note_index]`` in ``view``, at `RATE_HZ`."""
        note = self.notes[note_index]
        return self._separate_note(note, self._build_chunk(note, view), view)

    def describe_notes(self, view: str, min_note_s: float = 0.0) -> Examples:
        """Describe the notes in ``view`` that have partials and last at least ``min_note_s``.

        Returns
        -------
        Examples
            Rows with `NOTE_COLUMNS`, ``view`` and ``note``, which is an index into ``notes``. The
            values are `DESCRIPTOR_NAMES`.
        """
        note_chunks = [self._build_chunk(note, view) for note in self.notes]
        spans_s = np.reshape([chunk.span_s for chunk in note_chunks], (-1, 2))
        rows = self.note_table.assign(
            start_s=spans_s[:, 0], end_s=spans_s[:, 1], view=view, note=self.note_table.index
        )
        has_partials = np.array([chunk.partials_hz.any() for chunk in note_chunks], bool)
        is_kept = mark_long_notes(rows, min_note_s) & has_partials
        if view == "unfiltered":
            return Examples(rows[is_kept], pool(self.frames, spans_s[is_kept], DESCRIPTOR_NAMES))
        signals = [
            self._separate_note(self.notes[index], note_chunks[index], view)
            for index in np.flatnonzero(is_kept)
        ]
        return Examples(rows[is_kept], _describe_signals(signals))

    def describe_windows(self, view: str) -> Examples:
        """Describe the windows of ``view``, a key of `WINDOW_VIEWS`. Their ``note`` is -1."""
        windows = pool_windows(self.frames, WINDOW_VIEWS[view], _WINDOW_HOP_S, DESCRIPTOR_NAMES)
        rows = windows.rows[["start_s", "end_s"]].assign(midi=np.nan, view=view, note=-1)
        return Examples(rows, windows.values)

    @cached_property
    def frames(self) -> Frames:
        """The descriptor frames of the whole signal."""
        return analyse(self.samples, RATE_HZ, DESCRIPTOR_NAMES)

    def _build_chunk(self, note: Note, view: str) -> chunks.Chunk:
        reduction = REDUCTIONS.get(view, Reduction())
        if reduction.prolongation:
            return chunks.prolong_chunk(note, self.notes, reduction.prolongation)
        if reduction.anti_chunk:
            return chunks.build_anti_chunk(note, self.notes)
        return chunks.build_chunk(note)

    def _separate_note(self, note: Note, chunk: chunks.Chunk, view: str) -> np.ndarray:
        if view == "unfiltered":
            return self.samples[seconds_to_samples(note.start_s) : seconds_to_samples(note.end_s)]
        if view == "resynthesis":
            return resynthesize_note(note)
        reduction = REDUCTIONS[view]
        key = reduction.window_s, reduction.picker
        if key not in self._reducers:
            self._reducers[key] = SourceReducer(
                self.samples, window_s=reduction.window_s, picker=reduction.picker
            )
        anti_chunk = chunks.build_anti_chunk(note, self.notes) if reduction.rescale_shared else None
        return self._reducers[key].reduce_chunk(chunk, anti_chunk)


def extract_solo_views(samples: np.ndarray, sample_rate_hz: int, max_duration_s: float) -> Examples:
    """Describe a solo as windows and as resynthesised notes, to train classifiers for mixes.

    Parameters
    ----------
    samples, sample_rate_hz
        The solo's audio.
    max_duration_s
        How much of it is used, from its start.

    Returns
    -------
    Examples
        The rows of `Mixture.describe_notes`, with their spans as ``from_s`` and ``to_s``.
        ``solo_s`` and ``solo_rms`` are the duration and level of the audio that was used.
    """
    excerpt = samples[: round(max_duration_s * sample_rate_hz)]
    mono = convert_to_mono(excerpt, sample_rate_hz, RATE_HZ)
    solo = Mixture(mono)
    views = [*map(solo.describe_windows, WINDOW_VIEWS), solo.describe_notes("resynthesis")]
    examples = rename_span_columns(Examples.concat(views))
    return examples.assign(solo_s=len(mono) / RATE_HZ, solo_rms=float(mono.std()))


def mark_long_notes(notes: pd.DataFrame, min_note_s: float) -> np.ndarray:
    """Return a mask of the ``notes`` that last at least ``min_note_s``, allowing for rounding."""
    return (notes["end_s"] - notes["start_s"]).to_numpy() > min_note_s - _TIME_TOLERANCE_S


def tabulate_notes(notes: Sequence[Note]) -> pd.DataFrame:
    """Return the `NOTE_COLUMNS` of each of ``notes``."""
    records = [(note.start_s, note.end_s, note.midi) for note in notes]
    return pd.DataFrame(records, columns=NOTE_COLUMNS, dtype=float)


def _describe_signals(signals: Sequence[np.ndarray]) -> pd.DataFrame:
    """Describe ``signals`` of whole hops in one pass, concatenated with silence between them."""
    lengths = np.array([len(signal) for signal in signals], int)
    starts = HOP // 2 + np.cumsum(lengths + _GAP_SAMPLES) - lengths - _GAP_SAMPLES
    padded = [np.pad(signal, (0, _GAP_SAMPLES)) for signal in signals]
    samples = np.concatenate([np.zeros(HOP // 2, np.float32), *padded])
    spans_s = np.column_stack([starts, starts + lengths]) / RATE_HZ
    return pool(analyse(samples, RATE_HZ, DESCRIPTOR_NAMES), spans_s, DESCRIPTOR_NAMES)
