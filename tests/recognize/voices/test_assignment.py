import numpy as np
import pandas as pd
import pytest

from timbrel.descriptors.mix_notes import NAMES, NOTE_COLUMNS
from timbrel.recognize.voices import assignment
from timbrel.recognize.voices.assignment import assign_voices

CLASSES = ["cello", "flute", "piano", "violin"]


def predict_instruments(spans, probabilities, ensemble=None):
    notes = pd.DataFrame(spans, columns=NOTE_COLUMNS).reindex(
        columns=NOTE_COLUMNS + NAMES, fill_value=0.0
    )
    posteriors = assign_voices(notes, probabilities, CLASSES, ensemble)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1)
    return [CLASSES[index] for index in posteriors.argmax(axis=1)]


@pytest.mark.parametrize("section_notes", [800, 8])
def test_assign_voices_gives_uncertain_note_instrument_of_melody(monkeypatch, section_notes):
    monkeypatch.setattr(assignment, "MAX_SECTION_NOTES", section_notes)
    probabilities = np.tile([0.1, 0.7, 0.1, 0.1], (12, 1))
    probabilities[3] = [0.1, 0.3, 0.1, 0.5]
    assert (
        predict_instruments([(i, i + 1, 70 + i % 3) for i in range(12)], probabilities)
        == ["flute"] * 12
    )


def test_assign_voices_gives_monophonic_player_one_note_at_a_time():
    chord = [(0, 1, 60), (0, 1, 67)]
    bowed = np.array([[0.4, 0, 0, 0.6], [0.1, 0, 0, 0.9]])
    assert predict_instruments(chord, bowed, ["violin", "cello"]) == ["cello", "violin"]
    assert predict_instruments(chord, bowed, ["violin", "violin", "cello"]) == ["violin", "violin"]
    assert predict_instruments(chord, bowed[:, [0, 1, 3, 2]], ["piano", "cello"]) == [
        "piano",
        "piano",
    ]
    assert predict_instruments(chord, bowed, ["flute"]) == ["flute", "flute"]
