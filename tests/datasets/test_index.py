"""Index databases whose files and index.csv have the variations that users produce."""

import os
import sys
import unicodedata

import pandas as pd
import pytest
from made_sounds import synthesize_scale, write_notes, write_sound
from typer.testing import CliRunner

from timbrel.cli import app
from timbrel.datasets.index import COLUMNS, build_index
from timbrel.errors import TimbrelError
from timbrel.store import Examples, read_examples, read_table, write_examples, write_table
from timbrel.taxonomy import Taxonomy

CLEAN = "path,instrument,pitch,source\nf/a.wav,flute,58.5,take 1\nh/é.wav,horn,C4,take 1\n"


def index_database(root, text=None, **options):
    if text is not None:
        (root / "index.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return build_index(root, name="db", **options)


@pytest.fixture
def root(tmp_path):
    return write_notes(tmp_path / "db", "f/a.wav", "h/é.wav")


def test_build_index_reads_clean_index(root):
    rows = index_database(root, CLEAN)
    assert list(rows) == list(COLUMNS)
    assert rows["file"].tolist() == [str(root / "f/a.wav"), str(root / "h/é.wav")]
    assert rows["pitch"].tolist() == [58.5, 60]
    assert set(rows["source"]) == {"db:take 1"}
    assert rows["key"].nunique() == 2
    assert set(rows["reason"]) == {""}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("58.5", "58,5"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "My notes; paths, instruments\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.replace("instrument", " Instrument ").replace("path", '"PATH"'),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("f/a.wav", "./F/A.WAV"),
        CLEAN.replace("C4,take 1", "c4,Take\xa01 "),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN + CLEAN.splitlines()[0],
    ],
)
def test_build_index_reads_variant_like_clean_index(root, text):
    pd.testing.assert_frame_equal(index_database(root, CLEAN), index_database(root, text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8 text; save it as UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "needs a header line with the columns path, instrument"),
        (CLEAN.replace("pitch", "path"), "two columns named 'path'"),
        (CLEAN.replace("58.5", "58,5"), "line 2: more cells than columns"),
        (CLEAN.replace("flute", '"flute'), "line 2: a quotation mark is not closed"),
        (CLEAN.replace("C4", "H4"), "line 3: 'H4' is not a pitch"),
        ("path,instrument,start_s,end_s\nf/a.wav,flute,2,1", "line 2: times need"),
        (CLEAN.replace("horn", "hornn"), r"line 3: .*'hornn'.*nearest.*'horn'.*`instruments: "),
        ("path,instrument\nelsewhere.wav,flute", "none of the sounds in its index.csv"),
    ],
)
def test_build_index_names_cause_of_invalid_index(root, text, message):
    with pytest.raises(TimbrelError, match=message):
        index_database(root, text)


def test_build_index_skips_hidden_files_and_accepts_upper_case_suffix(tmp_path):
    write_notes(tmp_path, "flute/a.wav", "flute/B.WAV", "__MACOSX/flute/a.wav")
    for hidden_name in ("._a.wav", ".DS_Store"):
        (tmp_path / "flute" / hidden_name).write_text("metadata")
    rows = index_database(tmp_path)
    assert rows[["path", "reason"]].to_numpy().tolist() == [
        ["flute/B.WAV", ""],
        ["flute/a.wav", ""],
    ]


def test_build_index_preserves_special_characters_in_paths(tmp_path):
    names = ["<script>.wav", "=1+1.wav", "[cla]01.wav", "flûte 笛 A#4.wav"]
    root = write_notes(tmp_path / "db", *names)
    write_table(pd.DataFrame({"path": names, "instrument": "flute"}), root / "index.csv")
    assert "\n'=1+1.wav" in (root / "index.csv").read_text(encoding="utf-8")
    write_examples(Examples.from_rows(index_database(root)), tmp_path / "index.h5")
    rows = read_examples(tmp_path / "index.h5").rows
    write_table(rows, tmp_path / "table.csv")
    assert read_table(tmp_path / "table.csv")["path"].tolist() == names
    assert set(rows["reason"]) == {""}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_build_index_rejects_non_utf8_name(tmp_path):
    (write_notes(tmp_path, "flute/a.wav") / "flute" / os.fsdecode(b"\xff.wav")).touch()
    assert index_database(tmp_path)["reason"].str.contains("not UTF-8").tolist() == [True, False]


def test_build_index_rejects_missing_file_and_blank_label(root):
    rows = index_database(root, CLEAN.replace("horn", "") + "z.wav,oboe,,")
    assert rows["reason"].str.split(":").str[0].tolist() == ["", "unlabelled", "missing"]


def test_build_index_warns_about_unlisted_sounds(root, caplog):
    assert len(index_database(write_notes(root, "new.wav"), CLEAN)) == 2
    assert "leaves out 1 of the directory's sounds, such as 'new.wav'" in caplog.text


def test_build_index_accepts_configured_instrument(root):
    taxonomy = Taxonomy([{"name": "kazoo", "family": "toy", "articulation": "sustained"}])
    rows = index_database(root, CLEAN.replace("horn", "Kazoo"), taxonomy=taxonomy)
    assert rows["instrument"].tolist() == ["flute", "kazoo"]


def test_build_index_decodes_solos_and_keeps_sources(root):
    write_sound(root / "quiet.wav", [0.0] * 9_999)
    write_sound(root / "short.wav", [0.5] * 512)
    (root / "text.wav").write_text("no sound")
    text = "path,instrument,source\nf/a.wav,flute,urmp-a\nh/é.wav,horn\n"
    text += "quiet.wav,oboe\nshort.wav,oboe\ntext.wav,oboe"
    rows = index_database(root, text, kind="solos")
    assert rows["source"].tolist()[:2] == ["urmp-a", "db:h/é.wav"]
    assert rows["collection"].tolist()[:2] == ["urmp", "db"]
    assert rows["reason"].str.split(":").str[0].tolist() == [
        "",
        "",
        "silent",
        "too short",
        "unreadable",
    ]


def test_build_index_normalises_annotation_or_rejects_part(root):
    (root / "f/a.f0.csv").write_text("Time (s);F0 Hz\r\n0,01;440,5\r\n")
    (root / "h/é.notes.csv").write_text("start_s,end_s,midi\n0,1,C")
    rows = index_database(
        root, "piece,path,instrument\n1,f/a.wav,flute\n1,h/é.wav,horn", kind="ensembles"
    )
    assert pd.read_csv(rows["f0_file"][0]).to_dict("list") == {"time_s": [0.01], "f0_hz": [440.5]}
    assert rows["notes_file"][0] == ""
    assert rows["reason"][1].startswith("unreadable annotation: 'C' is not a number")


def test_build_index_does_not_reread_cached_files(root, tmp_path, monkeypatch):
    first = index_database(root, CLEAN, kind="solos", cache=tmp_path)
    monkeypatch.delattr("hashlib.file_digest")
    monkeypatch.delattr("timbrel.audio.blocks")
    pd.testing.assert_frame_equal(index_database(root, kind="solos", cache=tmp_path), first)


def test_build_index_rebuilds_corrupt_digest_cache(root, tmp_path):
    first = index_database(root, CLEAN, cache=tmp_path)
    (tmp_path / "digests.json").write_bytes((tmp_path / "digests.json").read_bytes()[:70])
    pd.testing.assert_frame_equal(index_database(root, cache=tmp_path), first)


def test_build_index_reads_missing_f0_as_rest(root):
    (root / "f/a.f0.csv").write_text("time_s,f0_hz\n0,440\n0.01,\n0.02,NaN")
    rows = index_database(root, "piece,path,instrument\n1,f/a.wav,flute", kind="ensembles")
    assert pd.read_csv(rows["f0_file"][0])["f0_hz"].tolist() == [440, 0, 0]


def test_draft_index_reads_back_and_is_not_overwritten(tmp_path):
    write_notes(tmp_path, "CD 1/Violin pizz A#3 ff.wav", "CD 2/=track.wav")
    write_sound(tmp_path / "Oboe.mf.C4Db4.aiff", synthesize_scale([60, 61]))
    changed = ["reason", "source_name"]  # a source in an index holds in every database
    expected = build_index(tmp_path, name="db").drop(columns=changed)
    result = CliRunner().invoke(app, ["index", str(tmp_path)])
    assert "'CD 2/=track.wav': unlabelled" in result.output
    assert "3 of 4 sounds labelled" in result.output
    pd.testing.assert_frame_equal(build_index(tmp_path, name="db").drop(columns=changed), expected)
    assert "already has" in str(CliRunner().invoke(app, ["index", str(tmp_path)]).exception)
