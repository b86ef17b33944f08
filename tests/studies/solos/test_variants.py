import numpy as np
import pytest

from timbrel.learn.classifiers import make_classifier
from timbrel.learn.one_vs_all import OneVsAll


def test_one_vs_all_matches_livshin_example_of_ten_neighbours_in_fifteen():
    X = np.concatenate([np.linspace(0, 1, 15), np.linspace(50, 51, 15)])[:, None]
    y = ["flute"] * 10 + ["oboe"] * 5 + ["horn"] * 15
    model = OneVsAll(make_classifier("knn").set_params(knn__min_k=15, knn__max_k=15)).fit(X, y)
    assert model.predict_binary_proba([[0.5]])[0] == pytest.approx([2 / 3, 0, 1 / 3], abs=1e-4)
    assert list(model.predict([[0.5], [50]])) == ["flute", "horn"]
