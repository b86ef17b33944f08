import numpy as np
import pandas as pd
import pytest

from timbrel.evaluate.holdout import validate_splits
from timbrel.evaluate.predict import LeakError
from timbrel.evaluate.protocols import Split
from timbrel.store import Examples

NOTES = Examples.from_rows(
    pd.DataFrame({"source": list("abcd"), "instrument": ["flute", "oboe", "flute", "tuba"]})
)


def validate_split(train, test):
    return list(validate_splits(NOTES, [Split("1", np.array(train), np.array(test))], "instrument"))


def test_validate_splits_drops_test_class_missing_from_training():
    (split,) = validate_split([0, 1], [2, 3])
    assert split.test.rows["source"].tolist() == ["c"]


@pytest.mark.parametrize(("train", "test"), [([0], [2]), ([0, 1], [3])])
def test_validate_splits_skips_split_with_one_class_or_no_testable_row(train, test):
    assert not validate_split(train, test)


def test_validate_splits_refuses_source_on_both_sides():
    with pytest.raises(LeakError, match="source 'b' is on both sides"):
        validate_split([0, 1], [1, 2])
