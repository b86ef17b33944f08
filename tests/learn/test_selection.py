"""Feature selectors, against other implementations and values computed by hand."""

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from timbrel.learn.classifiers import make_classifier
from timbrel.learn.elimination import Elimination
from timbrel.learn.selection import (
    ClusteredLdaSelector,
    CoefficientThresholdSelector,
    MutualInformation,
    ReliefF,
    compute_mutual_information,
)

SELECTOR_CLASSES = [Elimination, MutualInformation, ReliefF]


def measure_accuracy_on_noise(selector_class, column_count):
    scores = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(100, column_count)), rng.permutation(100) % 2
        model = make_pipeline(selector_class(feature_count=20), make_classifier("lda_knn"))
        scores.append(cross_val_score(model, X, y, cv=2).mean())
    return np.mean(scores)


@pytest.mark.parametrize("selector_class", SELECTOR_CLASSES)
def test_fit_ranks_informative_column_first_and_constant_last(selector_class):
    X, y = np.random.default_rng(0).normal(size=(90, 6)), np.arange(90) % 3
    X[:, 4] += 3 * y
    X[:, 1] = 7
    selector = selector_class(feature_count=1).fit(X, y)
    assert (selector.order_[0], selector.order_[-1]) == (4, 1)
    np.testing.assert_array_equal(selector.transform(X), X[:, [4]])


@pytest.mark.parametrize(
    ("selector_class", "column_count"),
    [
        (Elimination, 300),
        (MutualInformation, 300),
        (ReliefF, 2000),
        pytest.param(Elimination, 2000, marks=pytest.mark.slow),
        pytest.param(MutualInformation, 2000, marks=pytest.mark.slow),
    ],
)
def test_selection_from_noise_stays_at_chance(selector_class, column_count):
    assert 0.4 < measure_accuracy_on_noise(selector_class, column_count) < 0.6


def test_coefficient_threshold_misses_negative_coefficient():
    X, y = np.random.default_rng(0).normal(size=(2000, 4)), np.arange(2000) % 2
    X += np.outer(y, [3, -2, 1, 0.2])
    selector = CoefficientThresholdSelector().fit(X, y)
    assert list(selector.get_support()) == [True, False, True, False]
    assert list(Elimination().fit(X, y).order_) == [0, 1, 2, 3]


def test_compute_mutual_information_matches_scikit_learn():
    rng = np.random.default_rng(0)
    bins, codes = rng.integers(5, size=(60, 3)), rng.integers(3, size=60)
    expected = [mutual_info_score(column, codes) for column in bins.T]
    np.testing.assert_allclose(compute_mutual_information(bins, codes), expected)


def test_mutual_information_with_redundancy_ranks_duplicate_last():
    X, y = np.random.default_rng(0).normal(size=(400, 3)), np.arange(400) % 2
    X += np.outer(y, [3, 0, 1])
    X[:, 1] = X[:, 0]
    assert list(MutualInformation(redundancy=False).fit(X, y).order_) == [0, 1, 2]
    assert list(MutualInformation().fit(X, y).order_) == [0, 2, 1]


def test_relieff_weights_match_hand_computation():
    # Each row's nearest hit differs only in column 1, and its nearest miss only in column 0.
    selector = ReliefF(neighbour_count=1).fit([[0, 0], [0, 1], [1, 0], [1, 1]], list("aabb"))
    np.testing.assert_allclose(selector.weights_, [1, -1])


def test_relieff_ranks_interacting_columns_first():
    X = np.random.default_rng(0).uniform(-1, 1, size=(300, 8))
    assert set(ReliefF().fit(X, X[:, 2] * X[:, 5] > 0).order_[:2]) == {2, 5}


def test_clustered_lda_selects_best_column_of_each_cluster():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 400)
    strong, weak = 3 * y + rng.normal(size=800), y + rng.normal(size=800)
    noisy_copies = strong + rng.normal(0, 0.5, (2, 800))
    X = np.column_stack([*noisy_copies, strong, weak])
    assert list(ClusteredLdaSelector(2).fit(X, y).get_support(indices=True)) == [2, 3]
