import numpy as np
import pandas as pd
import pytest
import soundfile
from made_tones import RATE_HZ, synthesize_melody, synthesize_tone
from robust_sounds import synthesize_held_out_notes, synthesize_instrument_note, synthesize_solo

from timbrel import Recognizer
from timbrel.dsp.units import hz_to_midi
from timbrel.errors import UnsupportedError
from timbrel.features import robust
from timbrel.polyphony.detection import read_pitch_networks, select_candidates
from timbrel.polyphony.spectra import iter_spectra_blocks
from timbrel.recognize import retraining
from timbrel.recognize.voices.classifier import read_classifier
from timbrel.store import Examples


def write_indexed_sounds(directory, sounds):
    """Write each pair (samples, columns) of ``sounds``, and return their index."""
    directory.mkdir()
    rows = []
    for index, (samples, columns) in enumerate(sounds):
        soundfile.write(file := directory / f"{index}.wav", samples, RATE_HZ)
        rows.append({"file": str(file), "path": file.name, "source": str(file), **columns})
    constants = {"database": "db", "key": "", "reason": "", "start_s": 0.0, "end_s": np.nan}
    return Examples.from_rows(pd.DataFrame(rows).assign(**constants))


@pytest.fixture
def training_data(tmp_path, monkeypatch):
    """The arguments ``notes``, ``solos`` and ``collections``, which exclude the tuba's solo."""
    monkeypatch.setattr(retraining, "_LABELLER_MIX_COUNT", 15)
    monkeypatch.setattr(retraining, "_SYNTHESIZER_COUNT", 1)
    notes = [
        (synthesize_tone(midi), {"instrument": "oboe", "pitch": midi, "collection": "notes"})
        for midi in range(48, 84, 5)
    ]
    solos = [
        (synthesize_melody([60, 62, 64, 67] * 4), {"instrument": "flute", "collection": "open"}),
        (synthesize_melody([50, 52, 54, 57] * 4), {"instrument": "tuba", "collection": "closed"}),
    ]
    return (
        write_indexed_sounds(tmp_path / "notes", notes),
        [write_indexed_sounds(tmp_path / "solos", solos)],
        ["open"],
    )


def test_train_voice_weights_uses_only_permitted_solos(training_data, tmp_path):
    path = tmp_path / "voices.npz"
    path.write_bytes(retraining.train_voice_weights(*training_data, 10, 0))
    assert read_classifier(path).classes_.tolist() == ["flute", "oboe"]


def test_train_pitch_weights_detects_pitch_of_new_tone(training_data, tmp_path):
    path = tmp_path / "pitches.npz"
    path.write_bytes(retraining.train_pitch_weights(*training_data, 40, 0))
    scorer, reviser = read_pitch_networks(path)
    spectra = next(iter_spectra_blocks([synthesize_tone(66).astype(np.float32)])).spectra
    _, f0_hz, features = select_candidates(spectra, scorer)
    detected_midi = hz_to_midi(f0_hz[reviser(features)[:, 0] > 0])
    assert np.sum(np.abs(detected_midi - 66) < 0.2) > max(40, 0.8 * len(detected_midi))


def test_train_pitch_weights_requires_pitch_labels(tmp_path):
    sounds = [(synthesize_tone(60), {"instrument": "oboe", "pitch": np.nan})]
    with pytest.raises(UnsupportedError, match="each note's pitch"):
        retraining.train_pitch_weights(write_indexed_sounds(tmp_path / "db", sounds), [], [], 1, 0)


def test_train_recognizer_weights_uses_permitted_solos_and_no_shipped_weights(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(retraining, "_NEGATIVE_EXAMPLE_COUNT", 10)
    notes = Examples.concat(
        robust.extract_note(
            synthesize_instrument_note(name, midi, seed=midi), RATE_HZ, 2, 0
        ).assign(instrument=name, source=f"{name} {midi}", database="notes", collection="notes")
        for name in ("clarinet", "guitar")
        for midi in range(55, 70, 3)
    )
    solos = [
        (synthesize_solo("trumpet"), {"instrument": "trumpet", "collection": "open"}),
        (synthesize_solo("trumpet", seed=1), {"instrument": "tuba", "collection": "closed"}),
    ]
    solo_index, path = write_indexed_sounds(tmp_path / "solos", solos), tmp_path / "shipped.h5"
    path.write_bytes(retraining.train_recognizer_weights(notes, solo_index, ["open"], 2, 0))
    recognizer = Recognizer.load(path)
    assert recognizer.model_.instruments == ("clarinet", "guitar", "trumpet")
    assert recognizer.model_.shipped_rejector is None
    probabilities = recognizer.predict_proba(synthesize_held_out_notes()[:2])
    assert probabilities[:, :-1].argmax(axis=1).tolist() == [0, 1]
