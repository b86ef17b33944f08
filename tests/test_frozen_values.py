"""Released descriptors and shipped models keep the values that version 0.1.0 gave.

A stored model depends on the meaning of each descriptor, so a changed descriptor needs a new name.
Replace a model's values in ``frozen_values.json`` only when that model is retrained.
"""

import json
from pathlib import Path

import pytest
from made_sounds import RATE_HZ, synthesize_note, synthesize_scale

import timbrel
from timbrel.descriptors.essid.frames import essid_frames
from timbrel.descriptors.mix_notes import describe_notes
from timbrel.features.robust import extract_sound
from timbrel.polyphony.notes import find_notes

FROZEN_PATH = Path(__file__).with_name("frozen_values.json")
EXTENSIBLE_FAMILIES = ("full", "robust")  # a new descriptor joins these


def synthesize_sounds():
    """Return a sustained note, a plucked note and a duet."""
    melody = synthesize_scale([60, 62, 64, 67], seconds=0.6)
    return [
        synthesize_note(57, 1.2, seed=1, slope=1.5),
        synthesize_note(76, 1.0, seed=2, slope=0.7, decay_s=0.3),
        melody + synthesize_scale([45, 52, 48, 55], seconds=0.6, slope=2),
    ]


def compute_values(samples):
    """Return each family of values as a dict of floats by name."""
    recognizer = timbrel.Recognizer.load()
    probabilities = recognizer.predict_proba(samples, RATE_HZ)[0]
    pitches_hz = timbrel.pitches(samples, RATE_HZ)[1]
    notes = timbrel.transcribe(samples, RATE_HZ)
    return {
        "full": timbrel.describe(samples, RATE_HZ).to_dict(),
        "essid": essid_frames(samples, RATE_HZ).iloc[20].to_dict(),
        "robust": extract_sound(samples, RATE_HZ, 0, 0).values.iloc[0].to_dict(),
        "mix_notes": describe_notes(find_notes(samples, RATE_HZ)).mean().to_dict(),
        "recognizer": dict(zip(recognizer.classes_, probabilities, strict=True)),
        "pitches": {str(index): frame.sum() for index, frame in enumerate(pitches_hz)},
        "transcription": {
            f"{index} {note.instrument} {column}": getattr(note, column)
            for index, note in enumerate(notes.itertuples())
            for column in ("start_s", "end_s", "midi", "confidence")
        },
    }


@pytest.mark.parametrize("sound_index", range(3))
def test_compute_values_gives_frozen_values(sound_index):
    frozen = json.loads(FROZEN_PATH.read_bytes())  # by family and name, a value for each sound
    for family, values in compute_values(synthesize_sounds()[sound_index]).items():
        expected = {name: by_sound[sound_index] for name, by_sound in frozen[family].items()}
        expected = {name: value for name, value in expected.items() if value is not None}
        if family in EXTENSIBLE_FAMILIES:
            values = {name: values[name] for name in expected}
        assert values == pytest.approx(expected, rel=2e-3, abs=2e-3), family
