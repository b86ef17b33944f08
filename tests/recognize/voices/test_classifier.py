import numpy as np
import pytest
from made_tones import RATE_HZ, SAW, synthesize_melody, synthesize_tone

from timbrel.descriptors.mix_notes import NAMES, describe_notes
from timbrel.errors import TimbrelError
from timbrel.features.accompanied import extract_accompanied
from timbrel.polyphony.notes import find_notes
from timbrel.recognize.voices.classifier import (
    WEIGHTS_PATH,
    MixNoteClassifier,
    encode_classifier,
    read_classifier,
)
from timbrel.store import Examples

ODD_HARMONICS = SAW * (np.arange(10) % 2 == 0) + 0.02 * SAW


def describe_samples(samples):
    return describe_notes(find_notes(samples, RATE_HZ)).sort_values("midi")


def test_predict_proba_classifies_duet_after_training_on_solos():
    solos = {"saw": SAW, "hollow": ODD_HARMONICS}
    examples = Examples.concat(
        extract_accompanied(synthesize_melody(range(52, 74, 2), 0.4, timbre), RATE_HZ).assign(
            name=name
        )
        for name, timbre in solos.items()
    )
    assert examples.rows["augmented"].sum() > (~examples.rows["augmented"]).sum() >= 22
    classifier = MixNoteClassifier(steps=150).fit(examples.values, examples.rows["name"])
    for low, high in (("saw", "hollow"), ("hollow", "saw")):
        duet = describe_samples(
            synthesize_tone(55, 0.5, solos[low]) + synthesize_tone(65, 0.5, solos[high])
        )
        assert classifier.classes_[classifier.predict_proba(duet).argmax(axis=1)].tolist() == [
            low,
            high,
        ]


def test_read_classifier_keeps_stored_order_of_descriptors(monkeypatch):
    notes = describe_samples(synthesize_tone(57) + synthesize_tone(66))
    expected = read_classifier(WEIGHTS_PATH).predict_proba(notes)
    monkeypatch.setattr("timbrel.recognize.voices.classifier.NAMES", NAMES[::-1])
    np.testing.assert_array_equal(read_classifier(WEIGHTS_PATH).predict_proba(notes), expected)


def test_read_classifier_refuses_missing_descriptor(tmp_path):
    classifier = read_classifier(WEIGHTS_PATH)
    classifier.descriptor_names_[0] = "removed.mean"
    (path := tmp_path / "voices.npz").write_bytes(encode_classifier(classifier))
    with pytest.raises(TimbrelError, match=r"needs the descriptor 'removed\.mean'"):
        read_classifier(path)
