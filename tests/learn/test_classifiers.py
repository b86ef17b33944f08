"""The registered pipelines, on typical and degenerate training rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from timbrel.errors import TimbrelError
from timbrel.learn.classifiers import CLASSIFIERS, make_classifier

for_each_pipeline = pytest.mark.parametrize(
    "name", [name for name, spec in CLASSIFIERS.items() if spec.features == "full"]
)


def make_labelled_frame(row_count=150, column_count=12, deviation=5.0):
    X, y = make_blobs(row_count, column_count, centers=3, cluster_std=deviation, random_state=0)
    return pd.DataFrame(X.astype(np.float32)).add_prefix("d"), np.array(["a", "b", "c"])[y]


@for_each_pipeline
def test_predict_returns_most_probable_class_accurately(name):
    X, y = make_labelled_frame(deviation=3)
    model = make_classifier(name).fit(X[:90], y[:90])
    probabilities = model.predict_proba(X[90:])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert list(model.predict(X[90:])) == list(model.classes_[probabilities.argmax(axis=1)])
    assert model.score(X[90:], y[90:]) > 0.9


@for_each_pipeline
def test_fit_is_independent_of_row_order(name):
    X, y = make_labelled_frame(deviation=8)
    order = np.random.default_rng(0).permutation(90)
    original = make_classifier(name).fit(X[:90], y[:90])
    shuffled = make_classifier(name).fit(X.iloc[order], y[order])
    np.testing.assert_allclose(original.predict_proba(X), shuffled.predict_proba(X), atol=1e-6)


@for_each_pipeline
def test_fit_ignores_nearly_constant_column(name):
    X, y = make_labelled_frame()
    X = X.astype(float)
    train = X[:90].assign(constant=1 + np.resize([1e-12, -1e-12], 90))
    actual = make_classifier(name).fit(train, y[:90]).predict(X[90:].assign(constant=1.001))
    assert list(actual) == list(make_classifier(name).fit(X[:90], y[:90]).predict(X[90:]))


@for_each_pipeline
def test_fit_accepts_more_columns_than_rows_and_class_of_one_row(name):
    X, y = make_labelled_frame(row_count=60, column_count=100, deviation=2)
    train = [*np.flatnonzero(y[:30] != "c"), np.flatnonzero(y == "c")[0]]
    model = make_classifier(name).fit(X.iloc[train], y[train])
    assert list(model.classes_) == ["a", "b", "c"]
    assert model.score(X[y != "c"], y[y != "c"]) > 0.9


@for_each_pipeline
def test_fit_accepts_one_row_per_class(name):
    X, y = [[0.0, 1, 5], [1, 0, 5], [3, 3, 5]], ["a", "b", "c"]
    assert list(make_classifier(name).fit(X, y).predict(X)) == y


def test_fit_rejects_single_class_with_its_label():
    with pytest.raises(TimbrelError, match="only one class, 'oboe'"):
        make_classifier("lda_knn").fit([[0.0], [1.0]], ["oboe", "oboe"])


def test_make_classifier_projects_only_in_lda_pipeline():
    X, y = make_labelled_frame()
    assert make_classifier("knn").fit(X, y)["knn"].n_features_in_ == 12
    assert make_classifier("lda_knn").fit(X, y)["knn"].n_features_in_ == 2


def test_make_classifier_rejects_unknown_name_with_choices():
    with pytest.raises(TimbrelError, match=r"'bp81'; choose from lda_knn"):
        make_classifier("bp81")
