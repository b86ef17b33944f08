import errno

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from timbrel import store
from timbrel.errors import TimbrelError
from timbrel.store import Examples

NAMES = ["flûte 笛 A#4.wav", "[cla]01.wav", "=1+1", "<script>", "'quoted", "NA", "007", "-a"]


def build_examples():
    rows = pd.DataFrame({"path": NAMES, "pitch": np.nan, "rendered": True})
    return Examples(rows, pd.DataFrame(np.arange(8000).reshape(8, -1)).rename(columns=str))


def test_write_examples_round_trips(tmp_path):
    store.write_examples(build_examples(), tmp_path / "a.h5")
    loaded = store.read_examples(tmp_path / "a.h5")
    pd.testing.assert_frame_equal(loaded.rows, build_examples().rows)
    pd.testing.assert_frame_equal(loaded.values, build_examples().values)


def test_write_examples_rejects_nan(tmp_path):
    with pytest.raises(ValueError, match="NaN"):
        store.write_examples(Examples.from_values(pd.DataFrame({"a": [np.nan]})), tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_read_examples_detects_corrupt_value(tmp_path):
    path = tmp_path / "a.h5"
    store.write_examples(build_examples(), path)
    path.write_bytes(path.read_bytes().replace(np.float32([500, 501]).tobytes(), b"\1" * 8))
    with pytest.raises(TimbrelError, match="damaged; delete it"):
        store.read_examples(path)


def test_read_examples_rejects_other_format_version(tmp_path):
    store.write_examples(build_examples(), tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(TimbrelError, match="another format version"):
        store.read_examples(tmp_path / "a.h5")


def test_replace_atomically_keeps_old_file_when_disk_is_full(tmp_path):
    def write_to_full_disk():
        with store.replace_atomically(tmp_path / "a") as temporary:
            temporary.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "a").write_text("old")
    with pytest.raises(TimbrelError, match="free some disk space"):
        write_to_full_disk()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_read_examples_ignores_file_lock(tmp_path):
    fcntl = pytest.importorskip("fcntl")
    store.write_examples(build_examples(), tmp_path / "a.h5")
    with (tmp_path / "a.h5").open("rb") as locked_file:
        fcntl.flock(locked_file, fcntl.LOCK_EX)
        assert len(store.read_examples(tmp_path / "a.h5")) == len(NAMES)


def test_format_csv_escapes_formulas_but_not_numbers():
    table = pd.DataFrame({"path": ["=1+1", "@x", "a=b"], "gain": [-1.5, 2, 3]})
    assert store.format_csv(table) == "path,gain\n'=1+1,-1.5\n'@x,2\na=b,3\n"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text("=+-@'\",\n\t a1笛", min_size=1).filter(str.strip)))
def test_write_table_round_trips_names(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    store.write_table(pd.DataFrame({"path": NAMES + names, "notes": 1}), path)
    assert store.read_table(path)["path"].tolist() == NAMES + names


def test_concat_keeps_nan_and_rejects_missing_column():
    first = Examples.from_values(pd.DataFrame({"a": [np.nan], "b": [1]}))
    assert Examples.concat([first, first]).values["a"].isna().all()
    with pytest.raises(ValueError, match="lack the value 'a'"):
        Examples.concat([first, first.select(["b"])])


def test_concat_predictions_gives_absent_class_zero_probability():
    parts = [Examples.from_values(pd.DataFrame({name: [1]})) for name in ("flute", "oboe")]
    assert store.concat_predictions(parts).values.to_dict("list") == {
        "flute": [1, 0],
        "oboe": [0, 1],
    }


def test_read_examples_opens_file_that_caller_has_open(tmp_path):
    store.write_examples(build_examples(), tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5"):
        assert len(store.read_examples(tmp_path / "a.h5")) == len(NAMES)
