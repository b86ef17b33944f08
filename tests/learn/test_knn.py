"""KNN, against scikit-learn and values computed by hand."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from timbrel.errors import TimbrelError
from timbrel.learn.knn import Knn, find_neighbours


def make_separated_classes(class_sizes):
    """Return one column in which the rows are 1 apart, and the classes 1000 apart."""
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    return (1000.0 * y + np.arange(len(y)))[:, None], y


@pytest.mark.parametrize("seed", range(4))
def test_find_neighbours_returns_nearest_points_outside_group(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(int(rng.integers(40, 200)), 3))
    groups = rng.integers(5, size=len(points))
    expected = np.where(groups == groups[:, None], np.inf, cdist(points, points)).argsort()[:, :7]
    np.testing.assert_array_equal(find_neighbours(points, 7, groups=groups), expected)


def test_fit_chooses_k_by_leave_one_out():
    X, y = make_blobs(40, 2, centers=2, cluster_std=3, random_state=0)
    knn = Knn(max_k=9).fit(X, y)
    for k in (1, 3, 9):  # odd, so that two classes cannot tie
        expected = cross_val_score(KNeighborsClassifier(k), X, y, cv=LeaveOneOut()).mean()
        assert knn.accuracy_by_k_[k - 1] == pytest.approx(expected)
    assert knn.accuracy_by_k_[knn.k_ - 1] == knn.accuracy_by_k_.max()


def test_fit_with_groups_holds_out_duplicates_together():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 3)).repeat(2, axis=0), (np.arange(100) % 2).repeat(2)
    assert Knn().fit(X, y).accuracy_by_k_[0] == 1
    assert Knn().fit(X, y, groups=np.arange(200) // 2).accuracy_by_k_[0] < 0.65


def test_fit_validates_k_on_a_subsample_of_many_rows(monkeypatch):
    monkeypatch.setattr("timbrel.learn.knn._MAX_VALIDATION_ROWS", 30)
    knn = Knn().fit(*make_blobs(90, 2, cluster_std=3, random_state=0))
    scores = cross_val_score(KNeighborsClassifier(1), knn.points_, knn.codes_, cv=LeaveOneOut())
    assert scores.mean() != scores[::3].mean() == knn.accuracy_by_k_[0]


@pytest.mark.parametrize(
    ("k_limit", "class_sizes", "expected"),
    [
        (None, (8, 12, 40), 20),  # max_k
        ("smallest_class", (8, 12, 40), 8),
        ("smallest_class", (2, 12, 40), 5),  # the minimum limit
        ("smallest_class", (30, 40), 20),  # max_k
        ("smallest_class", (2, 2), 3),  # the other rows
        ("half_median_class", (8, 12, 40), 7),  # 1 + 12 // 2
        ("half_median_class", (4, 7), 3),  # 1 + 5.5 // 2
    ],
)
def test_fit_limits_k_by_class_sizes(k_limit, class_sizes, expected):
    X, y = make_separated_classes(class_sizes)
    assert Knn(max_k=20, min_k=20, k_limit=k_limit).fit(X, y).k_ == expected
    assert len(Knn(max_k=20, k_limit=k_limit).fit(X, y).accuracy_by_k_) == expected


def test_k_limit_keeps_a_class_of_one_group_predictable():
    # Class 0 is wrong for every K when its only group is held out, so the search picks max_k.
    X, y = make_separated_classes((6, 40))
    groups = np.where(y == 0, 0, np.arange(46))
    assert Knn().fit(X, y, groups).predict([[0.0]]) == 1  # 14 votes against 6
    assert Knn(k_limit="smallest_class").fit(X, y, groups).predict([[0.0]]) == 0


def test_fit_rejects_unknown_k_limit():
    with pytest.raises(TimbrelError, match="unknown k_limit 'median'"):
        Knn(k_limit="median").fit(*make_separated_classes((2, 2)))


def test_predict_proba_is_fraction_of_neighbours():
    X, y = np.arange(30.0)[:, None], ["flute"] * 10 + ["oboe"] * 20
    probabilities = Knn(max_k=15, min_k=15).fit(X, y).predict_proba([[0.0]])
    np.testing.assert_allclose(probabilities, [[2 / 3, 1 / 3]], atol=1e-5)


def test_balanced_predict_proba_divides_votes_by_class_size():
    # The 5 neighbours are 2 of 2 flutes and 3 of 12 oboes: 1 against 1/4.
    X, y = np.arange(14.0)[:, None], ["flute"] * 2 + ["oboe"] * 12
    for balanced, expected in ((False, [2 / 5, 3 / 5]), (True, [4 / 5, 1 / 5])):
        knn = Knn(max_k=5, min_k=5, balanced=balanced).fit(X, y)
        np.testing.assert_allclose(knn.predict_proba([[0.0]]), [expected], atol=1e-5)


def test_predict_breaks_tie_by_nearer_neighbour():
    knn = Knn(max_k=2, min_k=2).fit([[0.0], [1.0], [9.0]], ["b", "a", "a"])
    assert list(knn.predict([[0.4], [0.6]])) == ["b", "a"]
