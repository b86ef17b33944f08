import numpy as np
import pytest
from robust_sounds import synthesize_instrument_note, synthesize_solo

from timbrel.descriptors.note_analysis import NAMES, PITCH, NoteAnalysis


def test_note_analysis_distinguishes_solo_from_single_note():
    analysis = NoteAnalysis(synthesize_solo("trumpet", (60, 64, 62, 67)))
    pitches = analysis.describe_spans(analysis.note_spans, alone=False)[:, NAMES.index(PITCH)]
    assert not analysis.is_single_note
    assert pitches == pytest.approx([60, 64, 62, 67], abs=0.2)
    assert NoteAnalysis(synthesize_instrument_note("guitar")).is_single_note
    assert NoteAnalysis(synthesize_instrument_note("trumpet", duration_s=16)).is_single_note
    assert not NoteAnalysis(synthesize_solo("guitar", [60] * 8)).is_single_note


def test_find_dominant_notes_clips_note_to_window():
    analysis = NoteAnalysis(synthesize_solo("trumpet", (60, 64, 62)))
    (start, stop), *_ = analysis.find_dominant_notes([[15, 36]])
    assert start == pytest.approx(20, abs=2)
    assert stop == 36


def test_describe_spans_ignores_gain():
    loud, quiet = (
        NoteAnalysis(gain * synthesize_instrument_note("clarinet")) for gain in (1, 1 / 64)
    )
    first, second = (
        analysis.describe_spans(analysis.single_note_span, alone=True) for analysis in (loud, quiet)
    )
    assert second == pytest.approx(first, rel=1e-2, abs=1e-2)


def test_describe_spans_accepts_no_spans():
    analysis = NoteAnalysis(synthesize_instrument_note("trumpet"))
    values = analysis.describe_spans(np.zeros((0, 2), int), alone=False)
    assert (values.shape, values.dtype) == ((0, len(NAMES)), np.float32)
