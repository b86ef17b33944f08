from pathlib import Path

import numpy as np
import pytest
from made_tones import RATE_HZ, synthesize_melody

import timbrel
from timbrel import audio

COLUMNS = ["start_s", "end_s", "midi", "instrument", "confidence"]
UPPER_VOICE, LOWER_VOICE = [76, 78, 80, 78], [43, 45, 47, 45]
DUET = synthesize_melody(UPPER_VOICE) + synthesize_melody(LOWER_VOICE)
CORPUS = Path(__file__).parents[3] / "shared" / "corpus"


def group_pitches(notes):
    return notes.groupby("instrument")["midi"].agg(list).to_dict()


def test_transcribe_assigns_given_instruments_in_any_spelling():
    notes = timbrel.transcribe(DUET, RATE_HZ, instruments=["Vn", "Double bass"])
    assert notes.columns.tolist() == COLUMNS
    assert group_pitches(notes) == {"violin": UPPER_VOICE, "contrabass": LOWER_VOICE}
    assert notes["start_s"].is_monotonic_increasing
    assert notes["confidence"].between(0, 1).all()


def test_transcribe_keeps_intervals_of_mistuned_recording():
    notes = timbrel.transcribe(synthesize_melody([60.45, 62.55, 64.4, 65.52, 67.42]), RATE_HZ)
    assert np.diff(notes["midi"]).tolist() == [2, 2, 1, 2]


def test_transcribe_returns_no_notes_for_silence():
    notes = timbrel.transcribe(np.zeros(RATE_HZ), RATE_HZ)
    assert notes.columns.tolist() == COLUMNS
    assert notes.empty


@pytest.mark.parametrize(
    ("names", "message"), [(["kazoo"], "'kazoo'.*violin"), ([], "`instruments` is empty")]
)
def test_transcribe_lists_choices_for_invalid_instruments(names, message):
    with pytest.raises(timbrel.TimbrelError, match=message):
        timbrel.transcribe(DUET, RATE_HZ, instruments=names)


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the reference corpus")
def test_transcribe_returns_few_notes_for_drums():
    samples, rate_hz = audio.read(CORPUS / "solos" / "drums" / "musicdelta-drums_1.ogg")
    notes = timbrel.transcribe(samples, rate_hz)
    assert (notes["end_s"] - notes["start_s"]).sum() < 0.1 * len(samples) / rate_hz
