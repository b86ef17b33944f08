"""LDA, against scikit-learn and Livshin's dimension counts."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from timbrel.learn.lda import MIN_SHRINKAGE, Lda, compute_row_weights, compute_scatter


def test_transform_without_shrinkage_matches_scikit_learn_distances():
    X, y = make_blobs([30, 50, 20, 40], 6, random_state=0)
    actual = Lda(shrinkage=0, balanced=False).fit_transform(X, y)
    expected = LinearDiscriminantAnalysis(solver="eigen").fit_transform(X, y)
    np.testing.assert_allclose(pdist(actual), pdist(expected), rtol=1e-6)


@pytest.mark.parametrize(("class_count", "expected"), [(2, 1), (4, 3), (16, 15)])
def test_transform_has_one_dimension_fewer_than_classes(class_count, expected):
    X, y = make_blobs(160, 30, centers=class_count, random_state=0)
    assert Lda().fit_transform(X, y).shape[1] == expected


def test_balanced_fit_ignores_duplication_of_one_class():
    X, y = make_blobs(60, 5, random_state=0)
    rows = np.r_[np.arange(60), np.flatnonzero(y == 0)]
    original, duplicated = Lda(shrinkage=0.2).fit(X, y), Lda(shrinkage=0.2).fit(X[rows], y[rows])
    np.testing.assert_allclose(original.scalings_, duplicated.scalings_)


def test_fit_shrinks_more_with_fewer_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 5)) @ rng.normal(size=(5, 50)) + rng.normal(size=(2000, 50))
    y = np.arange(2000) % 2
    assert Lda().fit(X[:20], y[:20]).shrinkage_ > Lda().fit(X, y).shrinkage_ == MIN_SHRINKAGE


def test_compute_discriminants_of_columns_matches_fit_on_those_columns():
    X, y = make_blobs(80, 7, centers=4, random_state=0)
    scatter = compute_scatter(X, y, compute_row_weights(y), shrinkage=0.2)
    scatter.compute_discriminants()  # must not overwrite the covariance
    columns = np.array([5, 0, 3, 2])
    actual, expected = scatter.compute_discriminants(columns), Lda(0.2).fit(X[:, columns], y)
    np.testing.assert_allclose(actual.directions, expected.scalings_)
    np.testing.assert_allclose(actual.eigenvalues, expected.eigenvalues_)
