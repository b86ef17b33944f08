import numpy as np
import pytest
from made_tones import synthesize_tone

from timbrel.augment.parts import LabeledNote, Part, label_note
from timbrel.dsp.grid import HOP


def test_label_note_measures_fractional_pitch():
    [note] = label_note(synthesize_tone(60.3), "oboe", 60).notes
    assert np.median(note.midi) == pytest.approx(60.3, 1e-3)


def test_label_note_returns_none_for_wrong_pitch_label():
    assert label_note(synthesize_tone(60), "oboe", 72) is None


def test_crop_frames_crops_and_shifts_notes():
    notes = [LabeledNote(start, np.arange(start, start + 10)) for start in (0, 10, 20)]
    part = Part(np.zeros(30 * HOP), notes).crop_frames(8, 13)
    assert len(part.samples) == 5 * HOP
    assert [(n.start, n.midi.tolist()) for n in part.notes] == [(0, [8, 9]), (2, [10, 11, 12])]
