import importlib
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from made_sounds import synthesize_note
from robust_sounds import (
    INSTRUMENTS,
    RATE_HZ,
    synthesize_held_out_notes,
    synthesize_instrument_note,
    synthesize_solo,
)
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_score

import timbrel
from timbrel import Recognizer, TimbrelError
from timbrel.features import robust
from timbrel.recognize.model import SHIPPED_MODEL_PATH

HELD_OUT_NOTES = synthesize_held_out_notes()
NOTE = synthesize_note(seconds=0.6)
NOISE = np.random.default_rng(0).normal(0, 0.1, 2 * RATE_HZ)


def test_predict_classifies_held_out_notes_solos_and_noise(fitted_recognizer):
    assert fitted_recognizer.predict(HELD_OUT_NOTES).tolist() == list(INSTRUMENTS)
    assert fitted_recognizer.predict(
        [synthesize_solo(name) for name in INSTRUMENTS], RATE_HZ
    ).tolist() == list(INSTRUMENTS)
    assert fitted_recognizer.predict(NOISE, RATE_HZ).tolist() == ["unknown"]
    assert fitted_recognizer.predict_proba(HELD_OUT_NOTES).sum(axis=1) == pytest.approx(1)


def test_predict_proba_accepts_path_pair_and_stereo_at_any_rate(fitted_recognizer, tmp_path):
    samples, _ = HELD_OUT_NOTES[0]
    soundfile.write(tmp_path / "a.wav", samples, RATE_HZ, "FLOAT")
    stereo = soxr.resample(samples, RATE_HZ, 44100)[:, None] * [1, -1]
    forms = [tmp_path / "a.wav", str(tmp_path / "a.wav"), HELD_OUT_NOTES[0], (stereo, 44100)]
    probabilities = np.concatenate([fitted_recognizer.predict_proba(form) for form in forms])
    assert probabilities == pytest.approx(probabilities[[0] * 4], abs=0.02)
    assert fitted_recognizer.predict_proba([]).shape == (0, 4)


def test_predict_proba_limits_candidates_in_any_spelling(fitted_recognizer):
    probabilities = fitted_recognizer.predict_proba(
        [HELD_OUT_NOTES[0], (synthesize_solo("clarinet"), RATE_HZ)], instruments=["Tpt", "guitar"]
    )
    assert probabilities[:, 0].tolist() == [0, 0]
    assert probabilities.sum(axis=1) == pytest.approx(1)
    with pytest.raises(TimbrelError, match=r"'tuba'.*choose from clarinet, guitar"):
        fitted_recognizer.predict(HELD_OUT_NOTES, instruments=["tuba"])


def test_timeline_detects_change_of_instrument(fitted_recognizer):
    halves = [np.tile(synthesize_solo(name), 3) for name in ("clarinet", "trumpet")]
    table = fitted_recognizer.timeline(np.concatenate(halves), RATE_HZ)
    assert table["instrument"].tolist() == ["clarinet", "trumpet"]
    assert table["start_s"].tolist() == pytest.approx([0, 7.2], abs=0.9)


def test_score_notes_ignores_dc_offset(fitted_recognizer):
    original, offset = (
        fitted_recognizer.score_notes(HELD_OUT_NOTES[0][0] + shift, RATE_HZ) for shift in (0, 0.3)
    )
    assert offset.log_probabilities == pytest.approx(original.log_probabilities, abs=0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda model: model.predict([HELD_OUT_NOTES[0], (np.zeros(RATE_HZ), RATE_HZ)]),
            "sound 1: silent",
        ),
        (lambda model: model.predict(np.ones(512), RATE_HZ), "too short"),
        (lambda model: model.predict(np.zeros(0), RATE_HZ), "too short"),
        (lambda model: model.predict(NOISE * np.nan, RATE_HZ), "not finite"),
        (lambda model: model.predict(NOISE), "need a rate"),
        (lambda model: model.predict("absent.wav"), "absent.wav: missing"),
        (lambda model: model.save("note.wav"), "over a sound"),
        (lambda _: Recognizer().predict(HELD_OUT_NOTES), "not fitted"),
        (lambda _: Recognizer().fit(HELD_OUT_NOTES, ["a"] * 3), "at least two instruments"),
        (
            lambda _: Recognizer().fit(HELD_OUT_NOTES, ["a", "b"]),
            "`instruments` has 2 items, but `sounds` has 3",
        ),
        (lambda _: Recognizer().fit(HELD_OUT_NOTES, ["a", "b", "unknown"]), "rename"),
        (lambda _: Recognizer().fit(HELD_OUT_NOTES, "abc", collections="x"), "`collections` has 1"),
        (lambda _: Recognizer().set_params(size=1), "no parameter 'size'"),
        (lambda _: Recognizer.load("absent.h5"), "no model file"),
    ],
)
def test_recognizer_reports_invalid_input(fitted_recognizer, call, message):
    with pytest.raises(TimbrelError, match=message):
        call(fitted_recognizer)


def test_load_restores_saved_probabilities(fitted_recognizer, tmp_path):
    fitted_recognizer.save(tmp_path / "model.h5")
    loaded = Recognizer.load(tmp_path / "model.h5")
    assert np.array_equal(
        loaded.predict_proba(HELD_OUT_NOTES), fitted_recognizer.predict_proba(HELD_OUT_NOTES)
    )
    assert loaded.classes_.tolist() == [*INSTRUMENTS, "unknown"]


def test_predict_with_shipped_model_imports_no_scikit_learn():
    script = (
        "import sys, numpy, timbrel\n"
        "noise = numpy.random.default_rng(0).normal(size=16000)\n"
        "print(*timbrel.Recognizer.load().predict(noise, 16000), 'sklearn' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["unknown", "False"], result.stderr
    assert SHIPPED_MODEL_PATH.stat().st_size < 10e6


@pytest.mark.parametrize(
    "samples",
    [NOTE.tolist(), tuple(NOTE), np.column_stack([NOTE, NOTE]).tolist()],
    ids=["list", "tuple", "stereo"],
)
def test_recognizer_accepts_list_of_samples(fitted_recognizer, samples):
    expected = fitted_recognizer.predict_proba(NOTE, RATE_HZ)
    np.testing.assert_array_equal(fitted_recognizer.predict_proba(samples, RATE_HZ), expected)
    np.testing.assert_array_equal(fitted_recognizer.predict_proba([samples, RATE_HZ]), expected)
    assert len(fitted_recognizer.predict([samples, samples], RATE_HZ)) == 2
    assert fitted_recognizer.timeline(samples, RATE_HZ).equals(
        fitted_recognizer.timeline(NOTE, RATE_HZ)
    )


@pytest.mark.parametrize("name", ["describe", "pitches", "transcribe"])
def test_function_accepts_list_of_samples(name):
    function = getattr(timbrel, name)
    assert repr(function(NOTE.tolist(), RATE_HZ)) == repr(function(NOTE, RATE_HZ))


def test_predict_rejects_frames_of_unequal_length(fitted_recognizer):
    with pytest.raises(TimbrelError, match="frames by channels"):
        fitted_recognizer.predict([[0.1, 0.2], [0.1]] * 4000, RATE_HZ)


def test_fit_holds_only_used_part_of_long_file(tmp_path, monkeypatch):
    silence, minute = np.zeros(60 * RATE_HZ, np.int16), np.resize(NOTE, 60 * RATE_HZ)
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", RATE_HZ, 1) as file:
        for block in [silence] * 6 + [minute] * 24:
            file.write(block)
    used_sounds = []

    def record_sound(mono, *_):
        used_sounds.append(mono)
        raise InterruptedError

    monkeypatch.setattr(robust, "extract_sound", record_sound)
    importlib.import_module("timbrel.recognize.training")  # outside the measurement
    tracemalloc.start()
    with pytest.raises(InterruptedError):
        Recognizer().fit([path, path], ["flute", "oboe"])
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 60e6  # the whole file is 115 MB as float32
    assert len(used_sounds[0]) == robust.MAX_DURATION_S * RATE_HZ
    assert used_sounds[0][:RATE_HZ].std() > 0.05


def test_clone_copies_parameters_without_model(fitted_recognizer):
    copy = clone(fitted_recognizer).set_params(seed=3)
    assert repr(copy) == "Recognizer(copies=4, seed=3)"
    assert is_classifier(copy)
    assert hasattr(fitted_recognizer, "classes_")
    assert not hasattr(copy, "classes_")


def test_cross_val_score_accepts_recognizer(monkeypatch):
    monkeypatch.setattr("timbrel.recognize.training._NEGATIVE_EXAMPLE_COUNT", 20)
    labels = ["clarinet", "guitar"] * 6
    sounds = [
        (synthesize_instrument_note(name, 58 + index % 6, seed=index), RATE_HZ)
        for index, name in enumerate(labels)
    ]
    assert cross_val_score(Recognizer(copies=2), sounds, labels, cv=2).tolist() == [1, 1]
