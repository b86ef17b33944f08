"""Which rows of an index share a source."""

import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
from made_sounds import synthesize_scale, write_notes, write_sound

from timbrel.datasets.index import build_index
from timbrel.features.review import link_notes, review_index_rows
from timbrel.store import Examples

MELODY = synthesize_scale([60, 64, 67, 62])


def index_text(directory, text, kind="notes"):
    (directory / "index.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
    return build_index(directory, name=directory.name, kind=kind)


def review_indexes(root, *indexes):
    return review_index_rows(pd.concat(indexes, ignore_index=True), root / "cache").rows


def get_source_indices(rows):
    return pd.factorize(rows["source"])[0].tolist()


@pytest.mark.parametrize("kind", ["notes", "solos", "ensembles"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,1,", "1,2,", "2,3,"], [0, 0, 0]),
        (["0,1,x", "1,2,", "2,3,y"], [0, 0, 0]),
        (["0,1,x", "1,2,y", "2,3,z"], [0, 1, 2]),
        (["0,1.5,x", "1,2,y", "2,3,z"], [0, 0, 1]),
        (["0,,x", "1,1.5,y", "2,3,z"], [0, 0, 0]),
    ],
)
def test_build_index_links_spans_of_one_file(tmp_path, kind, cells, expected):
    write_sound(tmp_path / "a.wav", MELODY)
    text = "path,instrument,piece,start_s,end_s,source|a.wav,oboe,p," + "|a.wav,oboe,p,".join(cells)
    assert get_source_indices(index_text(tmp_path, text, kind)) == expected


@pytest.mark.parametrize("copy_name", ["b.wav", "b.flac", "b.ogg"])
def test_review_rows_links_different_spans_of_copies(tmp_path, copy_name):
    write_sound(tmp_path / "one/a.wav", MELODY)
    write_sound(tmp_path / "two" / copy_name, MELODY)
    write_sound(tmp_path / "two/c.wav", synthesize_scale([50, 55, 57]))
    header = "path,instrument,start_s,end_s"
    rows = review_indexes(
        tmp_path,
        index_text(tmp_path / "one", f"{header}|a.wav,oboe,1,1.5"),
        index_text(tmp_path / "two", f"{header}|{copy_name},flute,2.4,3|c.wav,flute,1,1.5"),
    )
    assert get_source_indices(rows) == [0, 0, 1]
    assert set(rows["reason"]) == {""}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("start,end", "1,2.5"),
        ("Start (s),End (s)", "1,2.5"),
        ("start_time,stop_time", "0:01,0:00:02.5"),
        ("onset,offset", "1,2.5"),
        ("start_ms,end_ms", "1000,2500"),
        ("start,duration", "1,1.5"),
    ],
)
def test_build_index_reads_span_column_spellings(tmp_path, header, cells):
    rows = index_text(
        write_notes(tmp_path, "a.wav"), f"path,instrument,{header}|a.wav,oboe,{cells}"
    )
    assert rows[["start_s", "end_s"]].to_numpy().tolist() == [[1, 2.5]]


@pytest.mark.parametrize("column", ["source", "player", "Performer", "musician", "Artist Name"])
@pytest.mark.parametrize("kind", ["notes", "solos"])
def test_review_rows_links_spellings_of_one_name(tmp_path, column, kind):
    header, decomposed = f"path,instrument,{column}", unicodedata.normalize("NFD", "René Roy")
    one = index_text(
        write_notes(tmp_path / "one", "a.wav", "b.wav"),
        f"{header}|a.wav,oboe,René Roy|b.wav,oboe,{decomposed}",
        kind,
    )
    two = index_text(
        write_notes(tmp_path / "two", "c.wav", "d.wav"),
        "path,instrument,source|c.wav,oboe,RENÉ  roy|d.wav,oboe,Rene Roy",
        kind,
    )
    assert get_source_indices(one) == [0, 0]
    assert get_source_indices(review_indexes(tmp_path, one, two)) == [0, 0, 0, 1]


def test_build_index_keeps_numbered_sources_and_players_distinct(tmp_path):
    text = "path,instrument,source,player|a.wav,oboe,1,2|b.wav,oboe,2,1|c.wav,oboe,3,1"
    assert get_source_indices(
        index_text(write_notes(tmp_path, "a.wav", "b.wav", "c.wav"), text)
    ) == [
        0,
        1,
        1,
    ]


def test_review_rows_keeps_derived_sources_local(tmp_path):
    paths = ["Fl-ord-C4-mf.wav", "oboe/a.wav"]
    for seed, name in enumerate(["one", "two"]):
        for number, path in enumerate(paths):
            write_sound(tmp_path / name / path, synthesize_scale([50 + 7 * seed + 3 * number]))
    indexes = [build_index(tmp_path / name, name=name) for name in ("one", "two")]
    assert get_source_indices(review_indexes(tmp_path, *indexes)) == [0, 1, 2, 3]


def test_build_index_unifies_spellings_of_piece_and_collection(tmp_path):
    decomposed = unicodedata.normalize("NFD", "ÉTUDE")
    text = f"path,instrument,piece,collection|a.wav,oboe,Étude,Étude|b.wav,horn,{decomposed},étude"
    rows = index_text(write_notes(tmp_path, "a.wav", "b.wav"), text, "ensembles")
    assert rows[["piece", "collection"]].nunique().tolist() == [1, 1]


def test_build_index_names_ignored_columns_once(tmp_path, caplog):
    text = "path,instrument,player,room,duration|a.wav,oboe,ann,hall,9|b.wav,oboe,bob,hall,9"
    rows = index_text(write_notes(tmp_path, "a.wav", "b.wav"), text)
    assert caplog.text.count("'room', 'duration'") == 1
    assert "'player'" not in caplog.text
    assert rows["end_s"].isna().all()


@pytest.mark.parametrize(
    "layout",
    [
        "{instrument}/{player}",
        "{player}/{instrument}",
        "unzipped/{player}/{instrument}",
        "{player}/{instrument}/day {take}",
        "{family}/{instrument}/{player}/day {take}",
    ],
)
def test_build_index_takes_players_from_subdirectories(tmp_path, layout):
    expected = {
        layout.format(instrument=instrument, family=family, player=player, take=take)
        + f"/{number}{take}.wav": player
        for number, (instrument, family, player) in enumerate(
            [("flute", "x", "ann"), ("flute", "x", "bob"), ("cello", "y", "cy")]
        )
        for take in range(2)
    }
    rows = build_index(write_notes(tmp_path, *expected), name="db", kind="solos")
    assert dict(zip(rows["path"], rows["source"], strict=True)) == expected
    assert not rows["players_unknown"].any()


@pytest.mark.parametrize("layout", ["{}", "unzipped/{}", "{} solos", "{}s"])
def test_build_index_flags_solos_without_players(tmp_path, layout):
    paths = [
        f"{layout.format(name)}/{name}{take}.wav" for name in ("flute", "oboe") for take in "12"
    ]
    rows = build_index(write_notes(tmp_path, *paths), name="my-db", kind="solos", format="paths")
    assert get_source_indices(rows) == [0, 1, 2, 3]
    assert rows["players_unknown"].all()
    assert set(rows["collection"]) == {"my-db"}


def test_link_notes_gives_notes_the_source_of_their_solos(tmp_path):
    solos, notes = tmp_path / "solos", write_notes(tmp_path / "notes", "a.wav", "c.wav", "d.wav")
    write_sound(write_notes(solos, "x.wav", "z.wav") / "y.wav", MELODY)
    shutil.copy(solos / "y.wav", notes / "b.wav")
    text = "path,instrument,source|x.wav,oboe,ann|y.wav,oboe,bob|z.wav,oboe,cy"
    solo_rows = review_indexes(tmp_path, index_text(solos, text, "solos"))
    text = (
        "path,instrument,source,player,start_s,end_s|a.wav,oboe,ANN,,,|b.wav,oboe,,,1,1.5|"
        "c.wav,oboe,,,,|d.wav,oboe,,dee,,"
    )
    note_rows = review_indexes(tmp_path, index_text(notes, text))
    performances = [Examples.from_rows(solo_rows)]
    linked = link_notes(Examples.from_rows(note_rows), performances, tmp_path / "links").rows
    assert linked["source"].tolist() == ["ann", "bob", "notes:c.wav", "notes:dee"]
    assert set(linked["reason"]) == {""}

    note_rows["player"] = np.where(note_rows["path"] == "b.wav", "cy", "")
    linked = link_notes(Examples.from_rows(note_rows), performances, tmp_path / "links").rows
    assert (linked["reason"] != "").tolist() == [False, True, False, False]
