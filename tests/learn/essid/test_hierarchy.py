"""The hierarchical SVM, against scikit-learn and decisions derived by hand."""

import numpy as np
import pytest
from sklearn.svm import SVC

from timbrel.errors import TimbrelError
from timbrel.learn.essid.hierarchy import HierarchicalSvm


@pytest.fixture(scope="module")
def hierarchy(paths, make_frames):
    return HierarchicalSvm(paths).fit(*make_frames(), groups=np.arange(360) % 3)


def test_compute_margins_matches_scikit_learn_at_each_node(hierarchy, make_frames):
    (X, y), (X_test, _), expected = make_frames(), make_frames(50, 1), []
    for node in hierarchy.nodes_:
        branch_by_label = {
            label: index for index, labels in enumerate(node.branches.values()) for label in labels
        }
        rows = np.isin(y, node.classes)
        svc = SVC(gamma=0.5, decision_function_shape="ovo")
        svc.fit(X[rows], [branch_by_label[label] for label in y[rows]])
        margins = svc.decision_function(X_test)
        expected.append(-margins if margins.ndim == 1 else margins)
    actual = hierarchy.compute_margins(X_test)
    np.testing.assert_allclose(actual, np.column_stack(expected), atol=5e-3)


def test_predict_windows_is_more_accurate_than_frames(hierarchy, make_frames):
    X, y = make_frames(60, 1)
    assert 0.7 < hierarchy.score(X, y) < 0.95
    labels = hierarchy.predict_windows(hierarchy.predict_branch_proba(X), np.arange(len(X)) // 20)
    assert list(labels) == list(y[::20])


def test_predict_windows_counts_frames_then_sums_log_probabilities(hierarchy):
    root = [[0.6, 0.4]] * 3 + [[0.001, 0.999]]
    bowed = [[0.5, 0.4, 0.1]] * 2 + [[0.01, 0.89, 0.1], [0.999, 1e-6, 1e-3]]
    probabilities = [np.array(rows) for rows in (root, [[0.9, 0.1]] * 4, bowed, [[0.5, 0.5]] * 4)]
    assert list(hierarchy.predict_windows(probabilities, np.zeros(4, int))) == ["viola"]


def test_fit_accepts_one_frame_per_class(make_frames):
    X, y = make_frames(1)
    assert set(HierarchicalSvm().fit(X, y).predict(X)) <= set(y)


def test_fit_rejects_too_many_frames(make_frames):
    with pytest.raises(TimbrelError, match="limit is 12000"):
        HierarchicalSvm().fit(*make_frames(2001))
