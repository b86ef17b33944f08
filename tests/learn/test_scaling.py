"""Scaling, against values computed by hand."""

import pytest

from timbrel.errors import TimbrelError
from timbrel.learn.scaling import Scaling


@pytest.mark.parametrize(("method", "expected"), [("none", 7), ("minmax", 1.5), ("zscore", 2)])
def test_transform_uses_training_statistics_and_drops_constant_columns(method, expected):
    scaling = Scaling(method).fit([[1.0, 9], [5, 9]])
    assert scaling.transform([[7.0, 0]]).tolist() == [[expected]]


def test_fit_rejects_only_constant_columns():
    with pytest.raises(TimbrelError, match="no descriptor varies over the 2 sample"):
        Scaling().fit([[1.0, 9], [1, 9]])
