import pandas as pd
import pytest

from timbrel.store import Examples
from timbrel.studies.solos.gather import label_solo_windows


@pytest.fixture
def excerpts():
    rows = pd.DataFrame({"key": list("kl"), "start_s": [0.0, 40], "database": ["x", "x"]})
    rows = rows.assign(path="a.wav", instrument="oboe", source="a", from_s=2.0, to_s=3.0)
    return Examples.from_rows(rows)


def test_label_solo_windows_separates_excerpts_of_one_file(excerpts):
    rows = label_solo_windows(excerpts).rows
    assert list(rows["solo"]) == ["x/a.wav from 0 s", "x/a.wav from 40 s"]
    assert rows[["start_s", "end_s"]].to_numpy().tolist() == [[2, 3], [42, 43]]


def test_label_solo_windows_groups_by_databases_that_share_instrument(excerpts):
    windows = label_solo_windows(excerpts.assign(database=["x", "y"], source=["a", "b"]))
    assert list(windows.rows["group"]) == ["x", "y"]
