from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from timbrel.datasets.corrections import (
    EXCLUDED,
    Correction,
    append_corrections,
    apply_corrections,
    get_active_corrections,
    read_corrections,
)
from timbrel.errors import TimbrelError
from timbrel.taxonomy import Taxonomy

TAXONOMY = Taxonomy()


def build_rows(*paths, instrument="oboe", reason=""):
    labels = {"instrument": instrument, "reason": reason}
    return pd.DataFrame({"database": "é", "path": paths, "start_s": 0.0, "key": "k", **labels})


@pytest.mark.parametrize("database", ["É", "e\u0301"])
@pytest.mark.parametrize("path", ["./x/û.wav", "X\\Û.WAV", "x//u\u0302.wav"])
def test_apply_corrections_matches_any_spelling(database, path, caplog):
    rows, table = apply_corrections(
        build_rows("x/û.wav"), [Correction(database, path, 0, "exclude")]
    )
    assert rows["reason"].tolist() == [EXCLUDED]
    assert table[["database", "path", "applied"]].to_numpy().tolist() == [["é", "x/û.wav", True]]
    assert not caplog.messages


def test_apply_corrections_undoes_across_spellings():
    corrections = [Correction("É", "A.wav", 0, "exclude"), Correction("é", "a.wav", 0, "undo")]
    rows, table = apply_corrections(build_rows("a.wav"), corrections)
    assert rows["reason"].tolist() == [""]
    assert table.empty


def test_apply_corrections_prefers_exact_case_and_warns_if_ambiguous(caplog):
    corrections = [Correction("é", path, 0, "exclude") for path in ("A.wav", "a.WAV")]
    rows, _ = apply_corrections(build_rows("a.wav", "A.wav"), corrections)
    assert rows["reason"].tolist() == ["", EXCLUDED]
    (message,) = caplog.messages
    assert "matched nothing" in message
    assert "a.WAV" in message


def test_apply_corrections_makes_unlabelled_sound_usable():
    rows = build_rows("a.wav", instrument="", reason="unlabelled")
    rows, _ = apply_corrections(rows, [Correction("é", "a.wav", 0, "relabel", "flute")])
    assert rows[["instrument", "reason"]].to_numpy().tolist() == [["flute", ""]]


def test_append_corrections_keeps_format_of_spreadsheet_file(tmp_path):
    file = tmp_path / "corrections.csv"
    old = "\ufeffAction;Database;Path;Start_s;Instrument;Why\r\nexclude;db;a.wav;1,5;;hum".encode()
    file.write_bytes(old)
    new = Correction("=db", "b;c,'d.wav", 2.25, "relabel", "oboe")
    append_corrections(file, [new], TAXONOMY)
    assert file.read_bytes().startswith(old)
    assert b"'=db" in file.read_bytes()
    assert read_corrections(file, TAXONOMY) == [Correction("db", "a.wav", 1.5, "exclude"), new]


def test_append_corrections_loses_no_concurrent_row(tmp_path):
    file = tmp_path / "corrections.csv"
    rows = [[Correction("db", f"{index}.wav", 0, "exclude")] for index in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: append_corrections(file, row, TAXONOMY), rows))
    assert len(get_active_corrections(read_corrections(file, TAXONOMY))) == 12


@pytest.mark.parametrize(
    ("correction", "message"),
    [
        (Correction("db", "a.wav", 0, "delete"), "none of relabel, exclude, undo"),
        (Correction("db", "a.wav", 0, "relabel", "obo"), "nearest known name is 'oboe'"),
        (Correction("db", "a\n.wav", 0, "undo"), "one line"),
        (Correction("db", "a.wav", np.nan, "undo"), "start_s"),
    ],
)
def test_append_corrections_rejects_invalid_row_without_writing(tmp_path, correction, message):
    with pytest.raises(TimbrelError, match=message):
        append_corrections(tmp_path / "corrections.csv", [correction], TAXONOMY)
    assert not list(tmp_path.iterdir())
