import errno
from pathlib import Path

import pytest

from timbrel.errors import TimbrelError
from timbrel.workflow.records import RecordStore

INPUT_PATH, OUTPUT_PATH = "results/input.h5", "results/tables/output.csv"


def build_signature(code="v1", params=None, input_paths=(INPUT_PATH,)):
    params = params or {"seed": 0, "counts": {2: 10}}
    return RecordStore("results").build_signature(code, params, {"notes": input_paths})


def find_change(**changes):
    return RecordStore("results").find_change(OUTPUT_PATH, build_signature(**changes))


@pytest.fixture(autouse=True)
def recorded_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results/tables").mkdir(parents=True)
    for path in (INPUT_PATH, OUTPUT_PATH):
        Path(path).write_text("original")
    for path in (INPUT_PATH, OUTPUT_PATH):
        RecordStore("results").write_record(path, build_signature())


def test_find_change_accepts_unchanged_job():
    assert find_change() is None


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"code": "v2"}, "the code or a library changed"),
        ({"params": {"seed": 1, "counts": {2: 10}}}, "params changed: seed"),
        ({"params": {"seed": 0}}, "params changed: counts"),
        ({"input_paths": []}, "inputs changed: notes"),
    ],
)
def test_find_change_names_changed_part_of_signature(changes, expected):
    assert find_change(**changes) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (INPUT_PATH, "inputs changed: notes"),
        (OUTPUT_PATH, "it was modified or damaged"),
        ("results/records/tables/output.csv.json", "no record of what made it"),
    ],
)
def test_find_change_detects_modified_file(path, expected):
    Path(path).write_text("modified")
    assert find_change() == expected


def test_find_change_uses_recorded_digest_of_deleted_input():
    Path(INPUT_PATH).unlink()
    assert find_change() is None
    Path(INPUT_PATH).write_text("rebuilt")
    RecordStore("results").write_record(INPUT_PATH, build_signature())
    Path(INPUT_PATH).unlink()
    assert find_change() == "inputs changed: notes"


def test_find_change_raises_on_transient_read_error(monkeypatch):
    def raise_stale_handle(*_):
        raise OSError(errno.ESTALE, "Stale file handle")

    signature = build_signature()
    monkeypatch.setattr("hashlib.file_digest", raise_stale_handle)
    with pytest.raises(TimbrelError, match=r"output\.csv: Stale file handle"):
        RecordStore("results").find_change(OUTPUT_PATH, signature)
    assert Path(OUTPUT_PATH).read_text() == "original"
