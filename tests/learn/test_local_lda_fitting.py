"""The row weights, nuisance directions and discriminants of pitch-local LDA."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from timbrel.learn import local_lda_fitting
from timbrel.learn.local_lda_fitting import (
    build_row_metadata,
    find_nuisance_directions,
    fit_discriminants,
)
from timbrel.learn.local_lda_weights import ScaledInputs


def make_middle_c_inputs(X):
    return ScaledInputs(X.astype("f"), np.full(len(X), 60, "f"), np.ones(len(X), bool))


def test_build_row_metadata_balances_classes_and_players():
    rows = pd.DataFrame(
        {"collection": list("pppqp"), "augmented": [False, True, True, False, False]}
    )
    weights = build_row_metadata(rows, np.array([0, 0, 0, 0, 1])).weights
    assert weights == pytest.approx([1 / 4, 1 / 8, 1 / 8, 1 / 2, 1])


def test_fit_discriminants_at_one_pitch_matches_scikit_learn(monkeypatch):
    for name, value in {"_SHRINKAGE": 0, "_RIDGE": 0, "_TEMPERATURE": 1}.items():
        monkeypatch.setattr(local_lda_fitting, name, value)
    y = np.arange(300) % 3
    inputs = make_middle_c_inputs(np.random.default_rng(0).normal(size=(300, 6)) + 3 * np.eye(6)[y])
    X, metadata = inputs.values, build_row_metadata(pd.DataFrame(index=y), y)
    actual = fit_discriminants(inputs, metadata, 3, 8, X[:0], small_sample_correction=False)(inputs)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).decision_function(X)
    assert np.diff(actual) == pytest.approx(np.diff(expected), abs=1e-3)


def test_find_nuisance_directions_recovers_shift_between_collections():
    rng = np.random.default_rng(0)
    y, collections = np.arange(800) % 2, np.arange(800) // 400
    shift, signal = rng.normal(size=(2, 40))
    X = 0.1 * rng.normal(size=(800, 40)) + 0.02 * np.outer(y, signal) + np.outer(collections, shift)
    metadata = build_row_metadata(pd.DataFrame({"collection": collections}), y)
    (direction,) = find_nuisance_directions(make_middle_c_inputs(X), metadata)
    assert abs(direction @ shift) == pytest.approx(np.linalg.norm(shift), rel=1e-3)


def test_find_nuisance_directions_is_empty_without_shared_classes():
    y = np.arange(400) % 4
    inputs = make_middle_c_inputs(np.random.default_rng(0).normal(size=(4, 40))[y])
    metadata = build_row_metadata(pd.DataFrame({"collection": y // 2}), y)
    assert len(find_nuisance_directions(inputs, metadata)) == 0
