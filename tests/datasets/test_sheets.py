import csv
import random

import pytest

from timbrel.datasets.corrections import read_corrections
from timbrel.datasets.sheets import parse_number, read_sheet
from timbrel.errors import TimbrelError
from timbrel.taxonomy import Taxonomy

HEADER = "path,instrument,source,comment\n"


def read_text_as_sheet(tmp_path, text, required=("path", "instrument")):
    (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
    return read_sheet(tmp_path / "sheet.csv", required)


@pytest.mark.parametrize(
    ("text", "line_number"),
    [
        (HEADER + 'a.wav,flute,"ann,\nb.wav,oboe,bob,\n', 2),
        (HEADER + 'a.wav,flute,ann,\nb.wav,oboe,bob,"last\n', 3),
        (HEADER + 'a.wav,flute,ann,\nb.wav,oboe,12" bob,"last', 3),
        (HEADER + 'a.wav,flute,ann,"open\nb.wav,oboe,bob,"closed"\n', 2),
        (HEADER + 'a.wav,flute,ann,"open\nb.wav,oboe,bob,12"\n', 2),
        (HEADER + 'a.wav,flute,ann,"\nb.wav,oboe,bob,"\n', 2),
        (HEADER + 'a.wav,flute,"ann,"soft"\n', 2),
        (HEADER + 'a.wav,flute,ann,"two\nlines"\nb.wav,oboe,"bob\nc.wav,oboe\n', 4),
        (HEADER + 'a.wav,flute,ann,"open\n' + "b.wav,oboe,bob,\n" * 10_000, 2),
        ('comment,path,instrument\n"open,a.wav,flute\n12",b.wav,oboe\n', 2),
        ('Title\npath,instrument,"pitch,source\na.wav,flute,C4,ann\n', 2),
        ('"path,instrument\na.wav,flute\n', 1),
    ],
    ids=range(12),
)
def test_read_sheet_names_line_of_unclosed_quote(tmp_path, text, line_number):
    with pytest.raises(TimbrelError, match=f"line {line_number}[:,] a quotation mark is not"):
        read_text_as_sheet(tmp_path, text)


def test_read_sheet_names_line_of_unclosed_quote_in_annotation(tmp_path):
    text = 'time_s,f0_hz,comment\n0.1,440,"\n0.2,441,"\n'
    with pytest.raises(TimbrelError, match="line 2: a quotation mark"):
        read_text_as_sheet(tmp_path, text, ("time_s", "f0_hz"))


def test_read_corrections_names_line_of_unclosed_quote(tmp_path):
    text = 'database,path,action,why\na,a.wav,exclude,"noisy\na,b.wav,exclude,\n'
    (tmp_path / "corrections.csv").write_text(text)
    with pytest.raises(TimbrelError, match=r"corrections\.csv, line 2: a quotation mark"):
        read_corrections(tmp_path / "corrections.csv", Taxonomy())


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('"soft,\nthen loud, with ""air"""', 'soft,\nthen loud, with "air"'),
        ('"replaces\nold.wav" ', "replaces\nold.wav"),
        ('12" bell', '12" bell'),
        ('"Best" take', "Best take"),
    ],
)
def test_read_sheet_accepts_quotes_in_free_text(tmp_path, cell, expected):
    rows = read_text_as_sheet(tmp_path, f'My 12" set\n{HEADER}a.wav,flute,ann,{cell}\nb.wav,oboe\n')
    assert [row["comment"] for row in rows.values()] == [expected, ""]


def test_read_sheet_accepts_multiline_header_cell(tmp_path):
    rows = read_text_as_sheet(tmp_path, '"Start\n(s)",path,instrument\n1,a.wav,flute\n')
    assert rows == {3: {"start_s": "1", "path": "a.wav", "instrument": "flute"}}


@pytest.mark.parametrize("delimiter", ",;\t")
def test_read_sheet_round_trips_csv_writer(tmp_path, delimiter):
    rng = random.Random(0)
    comments = ["".join(rng.choices('x",;\t\n ', k=rng.randrange(8))) for _ in range(500)]
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        rows = [("a.wav", comment, "flute") for comment in comments]
        csv.writer(file, delimiter=delimiter).writerows([("path", "comment", "instrument"), *rows])
    rows = read_sheet(tmp_path / "sheet.csv", ("path", "instrument"))
    assert [row["comment"] for row in rows.values()] == [text.strip() for text in comments]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, 1200.5) for text in ("1200,5", "1,200.5", "1.200,5", "1\xa0200,5", "1'200.5")),
        *(("0,200", 0.2), ("1,20", 1.2), ("1.200", 1.2), ("1200,500", 1200.5)),
        *(("1,200,000", 1_200_000), ("1 200", 1200), ("1,2E+03", 1200)),
        *(("0.5 s", 0.5), ("440Hz", 440), ("\uff10\uff0e\uff15", 0.5)),
    ],
)
def test_parse_number_accepts_unambiguous_spelling(text, expected):
    assert parse_number(text) == expected


@pytest.mark.parametrize("text", ["1_2", "1,2,3", "1.2.3", "1,200,5", "1 2", "inf", "", "5 ms"])
def test_parse_number_rejects_malformed_text(text):
    with pytest.raises(TimbrelError, match="is not a number"):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("start_s;end_s\n0;1,200", 1.2),
        ('start_s,end_s\n"0,5","1,200"', 1.2),
        ("start_s\tend_s\n0\t1,200\n0\t2,5", 1.2),
        ('start_s,end_s\n0,"1,200"', None),
        ("start_s\tend_s\n0\t1,200", None),
        ("start_s;end_s\n0;1,200\n0;2.5", None),
        ("start_s\tend_s\n0\t1,200\n1,300.5\t1,400.5", 1200),
        ("start_s;end_s\n0;1.200\n1.300,5;1.400", 1200),
        ("start_s;end_s\n0;1.200\n0;2,5", 1.2),
    ],
)
def test_read_sheet_resolves_ambiguous_separator_only_if_other_cells_decide(
    tmp_path, text, expected
):
    cell = read_text_as_sheet(tmp_path, text, ("start_s", "end_s"))[2]["end_s"]
    if expected:
        assert parse_number(cell) == expected
    else:
        with pytest.raises(TimbrelError, match=r"'1,200' is ambiguous; write 1200 or 1\.200"):
            parse_number(cell)


@pytest.mark.parametrize(
    "text",
    [
        "time_s,f0_hz\n(s),[Hz]\n1,440\n",
        "time_s,f0_hz\n1,440\n,\nTotal,440\n",
        "```csv\ntime_s,f0_hz\n1,440\n```\n",
        "time_s,f0_hz\n1,440\nTime (s),F0 (Hz)\n",
    ],
)
def test_read_sheet_skips_rows_without_data(tmp_path, text):
    rows = read_text_as_sheet(tmp_path, text, ("time_s", "f0_hz"))
    assert list(rows.values()) == [{"time_s": "1", "f0_hz": "440"}]
