"""Find the notes in a mix, with their partials."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from timbrel.audio.conversion import convert_array
from timbrel.dsp.grid import HOP_S, RATE_HZ
from timbrel.dsp.units import hz_to_midi
from timbrel.polyphony.detection import detect_pitches
from timbrel.polyphony.partials import measure_partials
from timbrel.polyphony.tracks import PITCH_THRESHOLD, NoteTracker

if TYPE_CHECKING:
    import pandas as pd

_MIN_NOTE_FRAMES = 5


@dataclass(frozen=True)
class Note:
    """One note, sampled in consecutive frames that are 20 ms apart.

    Attributes
    ----------
    times_s
        Shape (frame_count,): the centre of each frame, from the start of the recording.
    f0_hz
        Shape (frame_count,): the fundamental frequency.
    partials_hz
        Shape (frame_count, 40): the frequency of each partial, from the fundamental upwards.
    amplitudes
        Shape (frame_count, 40): the amplitude of each partial, where a full-scale sine has 1.
        Zero above 7.6 kHz.
    noise
        Shape (frame_count, 40): the amplitude of the spectrum between the peaks near each partial.
    shared
        Shape (frame_count, 40): whether a partial of another voice has the same spectral peak.
    confidence
        The mean probability that the pitch is sounding.
    """

    times_s: np.ndarray
    f0_hz: np.ndarray
    partials_hz: np.ndarray
    amplitudes: np.ndarray
    noise: np.ndarray
    shared: np.ndarray
    confidence: float

    @property
    def start_s(self) -> float:
        """The time half a hop before the first frame, or 0 if that is negative."""
        return max(float(self.times_s[0]) - HOP_S / 2, 0.0)

    @property
    def end_s(self) -> float:
        """The time half a hop after the last frame."""
        return float(self.times_s[-1]) + HOP_S / 2

    @property
    def midi(self) -> float:
        """The median pitch, as a fractional MIDI number."""
        return float(hz_to_midi(np.median(self.f0_hz)))


def find_notes(samples: ArrayLike, sample_rate_hz: float) -> list[Note]:
    """Find the notes of 100 ms or more in a recording of any number of voices.

    Parameters
    ----------
    samples
        Audio, with shape (sample_count,) or (sample_count, channel_count). Channels are averaged.
    sample_rate_hz
        The sample rate of ``samples``, from 4,000 to 768,000.

    Returns
    -------
    list of Note
        Sorted by start time, and then by initial pitch. Empty for silence and for noise.

    Raises
    ------
    TimbrelError
        If ``samples`` is not a finite numeric array of such a shape, or the rate is out of range.

    Examples
    --------
    >>> import numpy as np
    >>> from timbrel.polyphony.notes import find_notes
    >>> phase = 2 * np.pi * 220 * np.arange(16_000) / 16_000
    >>> samples = sum(0.1 / h * np.sin(h * phase) for h in range(1, 9))
    >>> [note] = find_notes(samples, 16_000)
    >>> round(note.midi)
    57
    >>> note.partials_hz[25, :3].round().tolist()
    [220.0, 440.0, 660.0]
    """
    notes = stream_notes(convert_array(samples, sample_rate_hz, RATE_HZ))
    return sorted(notes, key=lambda note: (note.start_s, note.f0_hz[0]))


def stream_notes(blocks: Iterable[np.ndarray]) -> Iterator[Note]:
    """Yield the notes of `find_notes`, unsorted, without holding the recording in memory.

    Parameters
    ----------
    blocks
        Consecutive mono float32 samples at 16,000 Hz, such as ``audio.blocks(path, 16000)``.

    Yields
    ------
    Note
        Each note, once the 40 s of audio in which it ends have been analysed.
    """
    tracker = NoteTracker()
    for block, detections in detect_pitches(blocks):
        is_active = detections.pitch_probability > PITCH_THRESHOLD
        partials = measure_partials(block.spectra, detections.frames, detections.f0_hz, is_active)
        for track in tracker.push_block(block, detections, partials):
            if len(track.frames) >= _MIN_NOTE_FRAMES:
                partials_hz, amplitudes, noise, shared = track.extra_columns
                times_s = track.frames * HOP_S
                yield Note(
                    times_s, track.f0_hz, partials_hz, amplitudes, noise, shared, track.confidence
                )


def compute_note_overlaps(
    detected: pd.DataFrame, reference: pd.DataFrame, tolerance_semitones: float
) -> np.ndarray:
    """Return the time for which each reference note overlaps each detected note of its pitch.

    Parameters
    ----------
    detected, reference
        A row for each note, with the columns ``start_s``, ``end_s`` and ``midi``.
    tolerance_semitones
        Two notes have the same pitch if their ``midi`` differs by less than this.

    Returns
    -------
    numpy.ndarray
        Seconds, with shape (len(reference), len(detected)); 0 where the pitches differ.
    """
    columns = ["start_s", "end_s", "midi"]
    start_s, end_s, midi = detected[columns].to_numpy(float).T
    true_start_s, true_end_s, true_midi = reference[columns].to_numpy(float).T[..., None]
    overlaps_s = np.maximum(np.minimum(end_s, true_end_s) - np.maximum(start_s, true_start_s), 0)
    return overlaps_s * (np.abs(midi - true_midi) < tolerance_semitones)
