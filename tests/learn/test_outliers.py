"""Livshin's outlier removers, on rows with planted outliers."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs

from timbrel.learn.outliers import (
    DeviationRemover,
    IqrRemover,
    LooRemover,
    MiqrRemover,
    ScoRemover,
    restore_emptied_classes,
)


def find_removed_rows(remover, X, y=None):
    return list(np.flatnonzero(~remover.fit(X, y).keep_))


def test_iqr_limits_match_hand_computation():
    # The percentiles of these 101 values are 10 and 90, so the limits are -70 and 170.
    X = np.array([-71, -69, *range(2, 99), 169, 171], float)[:, None]
    assert find_removed_rows(IqrRemover((10, 90), max_passes=1), X) == [0, 100]


def test_iqr_removes_masked_outliers_in_later_passes():
    X = np.array([*range(97), 500, 1e4, 1e6], float)[:, None]
    assert find_removed_rows(IqrRemover(max_passes=1), X) == [99]
    assert find_removed_rows(IqrRemover(), X) == [97, 98, 99]


def test_deviation_score_is_z_score():
    X = 1000 + np.array([0.0] * 9 + [10])[:, None]  # mean 1001, standard deviation 3
    assert DeviationRemover().fit(X).suspicion_[9] == pytest.approx(3)
    assert find_removed_rows(DeviationRemover(max_z_score=2.9), X) == [9]


def test_miqr_counts_outliers_within_class():
    X = np.tile(np.linspace(0, 1, 40)[:, None], (2, 3))
    X[40:] += 100
    y = np.repeat(["low", "high"], 40)
    X[5, :2], X[6, 0] = 100.5, 100.5
    remover = MiqrRemover(max_outlier_count=1)
    assert find_removed_rows(remover, X, y) == [5]
    assert list(remover.suspicion_[4:7]) == [0, 2, 1]
    assert list(remover.count_outliers([[0.5, 0.5, 100.5]] * 2, ["low", "high"])) == [1, 2]
    assert find_removed_rows(IqrRemover(), X) == []


@pytest.mark.parametrize(
    "remover", [ScoRemover(round_count=15), LooRemover(), MiqrRemover(max_outlier_count=2)]
)
def test_fit_removes_wrong_label_in_any_row_order(remover):
    X, y = make_blobs(90, 8, centers=3, random_state=0)
    y[7] = (y[7] + 1) % 3
    assert find_removed_rows(remover, X, y) == [7]
    np.testing.assert_array_equal(
        clone(remover).fit(X[::-1], y[::-1]).suspicion_[::-1], remover.suspicion_
    )


def test_restore_emptied_classes_restores_only_classes_without_rows():
    keep = restore_emptied_classes(np.array([True, False, False, False]), np.array(list("aabb")))
    assert list(keep) == [True, False, True, True]
