"""One-against-all classification, against binary classifiers fitted separately."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from timbrel.learn.classifiers import make_classifier
from timbrel.learn.one_vs_all import OneVsAll


@pytest.mark.parametrize("class_count", [2, 4])
def test_predict_binary_proba_matches_separate_classifiers(class_count):
    X, y = make_blobs(80, 5, centers=class_count, cluster_std=6, random_state=0)
    model = OneVsAll(make_classifier("lda_knn")).fit(X, y)
    expected = [
        make_classifier("lda_knn").fit(X, y == label).predict_proba(X)[:, 1]
        for label in range(class_count)
    ]
    np.testing.assert_array_equal(model.predict_binary_proba(X), np.column_stack(expected))
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
