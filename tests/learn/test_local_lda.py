"""Pitch-local LDA, on synthetic data that isolates each of its parts."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from timbrel.descriptors.note_analysis import PITCH
from timbrel.learn.classifiers import make_classifier
from timbrel.learn.local_lda import PitchLocalLDA


def make_labelled_frame(seed=0, row_count=300, deviation=1.0):
    codes = np.arange(row_count) % 3
    X = deviation * np.random.default_rng(seed).normal(size=(row_count, 6)) + 3 * np.eye(6)[codes]
    return pd.DataFrame(X.astype("f"), columns=list("uvwxyz")), np.array(["a", "b", "c"])[codes]


def test_fit_uses_feature_whose_sign_depends_on_pitch():
    rng = np.random.default_rng(0)
    midi, sign = rng.choice([40, 85], 1200), rng.choice([-1, 1], 1200)
    X = pd.DataFrame({PITCH: midi, "feature": sign + 0.3 * rng.normal(size=1200)})
    y = np.where((sign > 0) == (midi > 60), "a", "b")
    assert PitchLocalLDA().fit(X[:900], y[:900]).score(X[900:], y[900:]) > 0.95
    assert PitchLocalLDA(width_semitones=1000).fit(X[:900], y[:900]).score(X[900:], y[900:]) < 0.7


def test_predict_proba_ignores_shift_between_collections():
    rng = np.random.default_rng(0)
    y, collections = np.arange(800) % 2, np.arange(800) // 400
    shift, signal = rng.normal(size=(2, 40))
    X = 0.1 * rng.normal(size=(800, 40)) + 0.02 * np.outer(y, signal) + np.outer(collections, shift)
    model = PitchLocalLDA().fit(X, y, pd.DataFrame({"collection": collections}))
    expected = model.predict_proba(X[:20])
    assert model.predict_proba(X[:20] + 2 * shift) == pytest.approx(expected, abs=0.03)


def test_small_sample_correction_improves_class_of_three_rows():
    y = np.repeat([0, 1, 1], [400, 3, 200])
    X = np.random.default_rng(0).normal(size=(603, 200)) + 0.55 * y[:, None]
    uncorrected, corrected = (
        PitchLocalLDA(small_sample_correction=flag).fit(X[:403], y[:403]).score(X[403:], y[403:])
        for flag in (False, True)
    )
    assert corrected > uncorrected + 0.05


def test_predict_proba_is_independent_of_training_order_and_other_test_rows():
    (X, y), (X_test, _) = make_labelled_frame(), make_labelled_frame(1)
    order = np.random.default_rng(0).permutation(len(X))
    expected = make_classifier("robust").fit(X, y).predict_proba(X_test)
    shuffled = make_classifier("robust").fit(X.iloc[order], y[order])
    assert shuffled.predict_proba(X_test[:1]) == pytest.approx(expected[:1], abs=1e-5)
    assert expected.sum(axis=1) == pytest.approx(1)


def test_fit_ignores_nearly_constant_column():
    (X, y), (X_test, _) = make_labelled_frame(), make_labelled_frame(1)
    model = PitchLocalLDA().fit(X.assign(constant=1 + 1e-12 * X["u"]), y)
    expected = model.predict_proba(X_test.assign(constant=1.0))
    assert model.predict_proba(X_test.assign(constant=1.001)) == pytest.approx(expected)


def test_fit_accepts_more_columns_than_rows_and_class_of_one_row():
    X, y = np.random.default_rng(0).normal(size=(7, 40)), list("aaabbbc")
    rows = pd.DataFrame({"collection": list("pqpqpqp")})
    assert PitchLocalLDA().fit(X, y, rows).score(X, y) == 1


def test_fit_lowers_confidence_when_players_differ():
    X, y = make_labelled_frame(row_count=600, deviation=0.5)
    rows = pd.DataFrame({"collection": np.arange(600) // 200})
    player_shifts = np.random.default_rng(0).normal(0, 2.5, (3, 3, 6))
    unshifted, shifted = (
        PitchLocalLDA().fit(values, y, rows).weights_.inverse_temperatures[1]
        for values in (X, X + player_shifts[rows["collection"], np.arange(600) % 3])
    )
    assert shifted < unshifted / 2


def test_import_of_weights_excludes_scikit_learn():
    code = "import sys, timbrel.learn.local_lda_weights; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
