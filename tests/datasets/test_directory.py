import errno
import io
import os
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from made_sounds import write_notes

from timbrel.datasets.directory import DatabaseDirectory
from timbrel.datasets.index import build_index, draft_index
from timbrel.datasets.survey import DatabaseSurvey
from timbrel.errors import TimbrelError
from timbrel.settings.data import DatabaseSettings

REASON = "unreadable: cannot list the directory: Permission denied"


@pytest.fixture
def denied_names(monkeypatch):
    """The names of the directories that `os.scandir` refuses to list."""
    names, scandir = {"oboe"}, os.scandir

    def scan_unless_denied(path):
        if str(path).rpartition("/")[2] in names:
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scan_unless_denied)
    return names


@pytest.mark.parametrize("kind", ["notes", "solos"])
@pytest.mark.parametrize("index_rows", ["", "flute/a.wav,flute", "flute/a.wav,flute\noboe,"])
def test_build_index_rejects_unlistable_subdirectory(tmp_path, denied_names, kind, index_rows):
    write_notes(tmp_path, "flute/a.wav", "oboe/b.wav")
    if index_rows:
        (tmp_path / "index.csv").write_text(f"path,instrument\n{index_rows}")
    rows = build_index(tmp_path, name="db", kind=kind)
    assert rows[["path", "reason"]].to_numpy().tolist() == [["flute/a.wav", ""], ["oboe", REASON]]


def test_list_inputs_change_when_empty_subdirectory_becomes_listable(tmp_path, denied_names):
    (write_notes(tmp_path, "flute/a.wav") / "oboe").mkdir()
    assert DatabaseDirectory(tmp_path).list_inputs(None) == (["flute/a.wav"], ["oboe"])
    entry = DatabaseSettings(name="db", path=str(tmp_path))
    digest = DatabaseSurvey(entry, tmp_path).compute_digest(save_cache=False)
    denied_names.clear()
    assert DatabaseDirectory(tmp_path).list_inputs(None) == (["flute/a.wav"], [])
    assert DatabaseSurvey(entry, tmp_path).compute_digest(save_cache=False) != digest


def test_list_inputs_names_unlistable_subdirectory_if_there_is_no_sound(tmp_path, denied_names):
    with pytest.raises(TimbrelError, match=f"holds no sounds; 'oboe' is {REASON}"):
        DatabaseDirectory(write_notes(tmp_path, "oboe/b.wav")).list_inputs(None)


def test_build_index_rejects_broken_links(tmp_path):
    (write_notes(tmp_path, "flute/a.wav") / "flute/b.wav").symlink_to("missing.wav")
    (tmp_path / "oboe").symlink_to("unmounted")
    rows = build_index(tmp_path, name="db")
    is_broken = rows["reason"].str.startswith("unreadable: broken symbolic link")
    assert rows["path"][is_broken].tolist() == ["flute/b.wav", "oboe"]


def test_build_index_labels_by_real_directory_or_external_link(tmp_path):
    write_notes(tmp_path, "db/trumpet/a.wav", "session/b.wav")
    (tmp_path / "db/best").symlink_to("trumpet")
    (tmp_path / "db/oboe").symlink_to("../session")
    rows = build_index(tmp_path / "db", name="db")
    assert rows[["path", "instrument", "reason"]].to_numpy().tolist() == [
        ["oboe/b.wav", "oboe", ""],
        ["trumpet/a.wav", "trumpet", ""],
    ]


ROWS = [
    ["path", "instrument", "pitch", "source"],
    ["a.wav", "flute", 58.5, 1],
    ["b.wav", "horn", 60, 1],
]


CSV = "".join(",".join(map(str, row)) + "\n" for row in ROWS)


@pytest.fixture
def root(tmp_path):
    return write_notes(tmp_path / "db", "a.wav", "b.wav")


@pytest.fixture
def expected(root):
    (root / "index.csv").write_text(CSV)
    rows = build_index(root, name="db")
    (root / "index.csv").unlink()
    return rows


def create_workbook(rows=ROWS):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def save_workbook(workbook, path, pattern="", replacement=""):
    """Save ``workbook``, and substitute ``pattern`` in the XML of its first worksheet."""
    workbook.save(buffer := io.BytesIO())
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            text = source.read(name).decode()
            if pattern and name.endswith("sheet1.xml"):
                text, count = re.subn(pattern, replacement, text)
                assert count
            target.writestr(name, text)


@pytest.mark.parametrize(
    "name",
    [
        *("index.tsv", "index.txt", "index.csv.csv", "index.csv.txt", "INDEX.TSV", "index"),
        *("index.xlsx.csv", "index (1).csv", "index - Sheet1.csv", "index .csv"),
        *("index.xlsx", "index.csv.xlsx", "Index.XLSM"),
    ],
)
def test_build_index_reads_index_under_other_name(root, expected, name):
    if name.lower().endswith((".xlsx", ".xlsm")):
        create_workbook().save(root / name)
    else:
        (root / name).write_text(CSV.replace(",", "\t"))
    (root / "~$index.xlsx").write_text("lock file")
    (root / "index.html").write_text("a.wav")
    pd.testing.assert_frame_equal(build_index(root, name="db"), expected)
    assert DatabaseDirectory(root).list_inputs(None) == (["a.wav", "b.wav"], [name])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["index.xls"], r"index\.xls: the format \.xls is not supported; save it as index\.csv"),
        (["index.ods"], r"the format \.ods is not supported"),
        (["index.numbers/Index.zip"], r"the format \.numbers is not supported"),
        (["index.csv.gz"], r"the format \.gz is not supported"),
        (["index.xlsx"], r"index\.xlsx is damaged, encrypted or not an Excel workbook"),
        (["index.txt"], r"index\.txt needs a header line"),
        (["index.tsv", "index.xlsx"], r"several index files: 'index\.tsv', 'index\.xlsx'"),
    ],
)
def test_build_index_names_cause_of_unusable_index(root, names, message):
    for name in names:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("a.wav is a flute")
    with pytest.raises(TimbrelError, match=message):
        build_index(root, name="db")
    assert len(draft_index(DatabaseDirectory(root), "notes", None)[0]) == 2


def test_build_index_prefers_index_csv_and_warns(root, expected, caplog):
    (root / "index.csv").write_text(CSV)
    (root / "index.ods").touch()
    pd.testing.assert_frame_equal(build_index(root, name="db"), expected)
    assert "index.ods is ignored: the index is index.csv" in caplog.text


@pytest.mark.parametrize(("name", "text"), [("index.txt", "Made in 2020."), ("index_v2.csv", CSV)])
def test_build_index_warns_about_file_that_resembles_index(tmp_path, caplog, name, text):
    (write_notes(tmp_path, "flute/a.wav") / name).write_text(text)
    assert build_index(tmp_path, name="db")["instrument"].tolist() == ["flute"]
    assert f"{name} is ignored: if it is the index, save it as index.csv" in caplog.text


def test_build_index_names_real_index_file_in_errors(root):
    create_workbook([["Title"], [], *ROWS, ["c.wav", "oboe", "H4"]]).save(root / "index.xlsx")
    with pytest.raises(TimbrelError, match=r"index\.xlsx, line 6: 'H4' is not a pitch"):
        build_index(root, name="db")
    create_workbook([ROWS[0], ["c.wav", "oboe"]]).save(root / "index.xlsx")
    with pytest.raises(TimbrelError, match=r"none of the sounds in its index\.xlsx"):
        build_index(root, name="db")


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r'(r="D3"[^>]*>)<v>1</v>', r"\1<v>1.0</v>"),
        (r'(r="D3"[^>]*>)<v>1</v>', r"\1<f>D2</f><v>1</v>"),
        (r'(r="D3".*?</c>)', r'\1<c r="E3" t="str"><f>""</f><v></v></c>'),
        (r'dimension ref="[^"]*"', 'dimension ref="A1:B2"'),
    ],
)
def test_build_index_reads_workbook_as_saved_by_other_programs(
    root, expected, pattern, replacement
):
    save_workbook(create_workbook(), root / "index.xlsx", pattern, replacement)
    pd.testing.assert_frame_equal(build_index(root, name="db"), expected)


def test_build_index_repeats_merged_source_in_each_row(root, expected):
    workbook = create_workbook()
    workbook.active.merge_cells("D2:D3")
    workbook.save(root / "index.xlsx")
    pd.testing.assert_frame_equal(build_index(root, name="db"), expected)


def test_build_index_rejects_formula_without_value(root):
    create_workbook([*ROWS[:2], ["b.wav", "horn", 60, "=D2"]]).save(root / "index.xlsx")
    with pytest.raises(TimbrelError, match="cell D3: the formula has no stored value"):
        build_index(root, name="db")


def test_build_index_reads_only_visible_worksheet_with_header(root, expected):
    workbook = create_workbook()
    copy = workbook.copy_worksheet(workbook.active)
    workbook.create_sheet("Summary", 0).append(["count", "=1+1"])
    workbook.save(root / "index.xlsx")
    with pytest.raises(TimbrelError, match="in the worksheets 'Sheet', 'Sheet Copy'"):
        build_index(root, name="db")
    copy.sheet_state = "hidden"
    workbook.save(root / "index.xlsx")
    pd.testing.assert_frame_equal(build_index(root, name="db"), expected)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_CELLS"])
def test_build_index_enforces_workbook_limit(root, monkeypatch, limit):
    create_workbook().save(root / "index.xlsx")
    monkeypatch.setattr(f"timbrel.datasets.workbooks.{limit}", 10)
    with pytest.raises(TimbrelError, match="more than the limit"):
        build_index(root, name="db")


def test_build_index_rejects_ambiguous_point_unless_cell_is_numeric(root):
    rows = [["path", "instrument", "start_s"], ["a.wav", "oboe", "0,5"], ["b.wav", "oboe", 1.125]]
    create_workbook(rows).save(root / "index.xlsx")
    assert build_index(root, name="db")["start_s"].tolist() == [0.5, 1.125]
    (root / "index.csv").write_text("\n".join(";".join(map(str, row)) for row in rows))
    with pytest.raises(TimbrelError, match=r"line 3: '1\.125' is ambiguous; write 1125 or 1,1250"):
        build_index(root, name="db")
