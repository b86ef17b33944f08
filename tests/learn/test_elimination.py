"""Gradual descriptor elimination, against refitting scikit-learn's LDA at each step."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import scale

from timbrel.learn.elimination import Elimination


@pytest.mark.parametrize("seed", range(3))
def test_fit_matches_refitting_scikit_learn(seed):
    X, y = make_classification(
        200, 15, n_informative=8, n_redundant=0, n_classes=4, random_state=seed
    )
    X, remaining, dropped = scale(X), list(range(15)), []
    while len(remaining) > 1:
        lda = LinearDiscriminantAnalysis(solver="eigen").fit(X[:, remaining], y)
        ratios = lda.explained_variance_ratio_
        dropped.append(remaining.pop((np.abs(lda.scalings_[:, : len(ratios)]) @ ratios).argmin()))
    selector = Elimination(shrinkage=0, balanced=False).fit(X, y)
    assert list(selector.order_) == remaining + dropped[::-1]
