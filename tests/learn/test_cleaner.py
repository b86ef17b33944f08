"""The cleaner, on correlated features with planted faults."""

import numpy as np
import pytest

from timbrel.errors import TimbrelError
from timbrel.learn.cleaner import Cleaner
from timbrel.studies.notes.contamination import FAULT_KINDS, GOOD, plant_faults


def make_correlated_classes(row_count, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % 4
    latent = 2 * rng.normal(size=(4, 10))[y] + rng.normal(size=(row_count, 10))
    X = latent @ rng.normal(size=(10, 80)) + rng.normal(size=(row_count, 80))
    return X, np.array(["cello", "flute", "horn", "oboe"])[y]


@pytest.mark.parametrize("seed", range(3))
def test_fit_removes_90_percent_of_faults_within_loss(seed):
    planted = plant_faults(*make_correlated_classes(800, seed), 0.05, np.random.default_rng(seed))
    keep = Cleaner(loss=0.01).fit(planted.X, planted.y).keep_
    assert np.mean(~keep[planted.kinds == GOOD]) <= 0.01
    for kind in FAULT_KINDS:
        assert np.mean(~keep[planted.kinds == kind]) >= 0.9


def test_fit_gives_reasons_in_any_row_order():
    X, y = make_correlated_classes(200)
    y[0] = "horn"
    X[1] = np.random.default_rng(0).permuted(X[1::4], axis=0)[0]  # each value from another flute
    cleaner = Cleaner().fit(X, y)
    assert set(np.argsort(cleaner.suspicion_)[-2:]) == {0, 1}
    assert (cleaner.reason_[0], cleaner.likely_[0]) == ("sounds like cello", "cello")
    assert cleaner.likely_[1] == "flute"
    assert cleaner.reason_[1]
    reversed_cleaner = Cleaner().fit(X[::-1], y[::-1])
    np.testing.assert_array_equal(reversed_cleaner.suspicion_[::-1], cleaner.suspicion_)


def test_fit_keeps_only_row_of_class():
    X, y = make_correlated_classes(60)
    y[0] = "harp"
    cleaner = Cleaner().fit(X, y)
    assert cleaner.keep_[0]
    assert cleaner.likely_[0] == "harp"


def test_fit_finds_outlier_in_single_class():
    X = make_correlated_classes(400)[0][::4]
    X[3] += 50
    assert Cleaner().fit(X, ["cello"] * 100).suspicion_.argmax() == 3


def test_fit_rejects_too_few_rows():
    with pytest.raises(TimbrelError, match="at least 4"):
        Cleaner().fit([[0.0], [1.0]], ["a", "b"])
