"""The features of each note of a sound of any length, extracted in constant memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from timbrel.descriptors.describe import check_length, find_trim_span
from timbrel.descriptors.note_analysis import NoteAnalysis
from timbrel.dsp.grid import HOP_S, RATE_HZ
from timbrel.errors import TimbrelError

_CHUNK_SAMPLES = 30 * RATE_HZ


class NoteFeatures(NamedTuple):
    """The notes of one chunk of a sound."""

    spans_s: np.ndarray  # (note_count, 2): start and end in the whole sound
    loudness: np.ndarray  # (note_count,): each note's weight in a vote
    values: np.ndarray  # (note_count, feature_count)


def iter_note_features(blocks: Iterable[np.ndarray]) -> Iterator[NoteFeatures]:
    """Yield the notes of each chunk of about 30 s that is not silent.

    Parameters
    ----------
    blocks
        Consecutive blocks of mono float32 samples at `RATE_HZ`, of any size.

    Raises
    ------
    TimbrelError
        If the sound is too short, or all of it is silent.
    """
    chunk_start, silence_error, has_sound = 0, None, False
    for chunk in _iter_chunks(blocks):
        check_length(len(chunk), RATE_HZ)
        try:
            start, stop = find_trim_span(chunk)
        except TimbrelError as error:
            silence_error = error
        else:
            has_sound, trimmed = True, chunk[start:stop]
            analysis = NoteAnalysis(trimmed - trimmed.mean())
            yield _describe_notes(analysis, (chunk_start + start) / RATE_HZ)
        chunk_start += len(chunk)
    if silence_error and not has_sound:
        raise silence_error


def _describe_notes(analysis: NoteAnalysis, start_s: float) -> NoteFeatures:
    """Describe each note. A sound of one pitch is one note, whatever its vibrato or decay."""
    if analysis.is_single_note:
        spans = np.array([[analysis.single_note_span[0, 0], analysis.note_spans[-1, 1]]])
        values = analysis.describe_spans(analysis.single_note_span, alone=True)
    else:
        spans = analysis.note_spans
        values = analysis.describe_spans(spans, alone=False)
    return NoteFeatures(start_s + spans * HOP_S, analysis.compute_loudness(spans), values)


def _iter_chunks(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Regroup ``blocks`` into chunks. The remainder joins the last one, so none is very short."""
    buffer = np.zeros(0, np.float32)
    for block in blocks:
        buffer = np.concatenate([buffer, block]) if len(buffer) else block
        while len(buffer) >= 2 * _CHUNK_SAMPLES:
            yield buffer[:_CHUNK_SAMPLES]
            buffer = buffer[_CHUNK_SAMPLES:]
    yield buffer
