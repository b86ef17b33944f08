import numpy as np

from timbrel.augment.parts import LabeledNote
from timbrel.recognize.pitch_training import build_targets


def test_build_targets_marks_frames_and_onset_of_note():
    frames, f0_hz = np.repeat(np.arange(8), 2), np.tile([440.0, 880.0], 8)
    targets = build_targets([LabeledNote(3, np.full(4, 69.2))], frames, f0_hz)
    assert targets[::2, 0].tolist() == [0, 0, 0, 1, 1, 1, 1, 0]
    assert targets[::2, 1].argmax() == 3
    assert not targets[1::2].any()
