"""Copies of one recording under several names."""

import shutil

import numpy as np
import pandas as pd
import soxr
from made_sounds import RATE_HZ, synthesize_note, synthesize_scale, write_notes, write_sound

from timbrel.datasets.corrections import (
    Correction,
    append_corrections,
)
from timbrel.datasets.duplicates import find_candidate_pairs
from timbrel.datasets.fingerprints import FINGERPRINT_SIZE
from timbrel.datasets.index import build_index
from timbrel.evaluate.protocols import split_minus1
from timbrel.features.review import review_notes, review_performances
from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy

TAXONOMY = Taxonomy()


def build_indexes(*directories, kind="notes"):
    return [
        Examples.from_rows(build_index(path, name=path.name, kind=kind)) for path in directories
    ]


def review_directories(root, *directories):
    outputs = review_notes(
        build_indexes(*directories), root / "corrections.csv", [], root / "cache"
    )
    return outputs["notes"].rows


def test_review_notes_gives_copies_one_source(tmp_path):
    one, two, sound = tmp_path / "one", tmp_path / "two", synthesize_note(60, 1.5, rate_hz=44_100)
    write_sound(one / "oboe/a.wav", sound, 44_100)
    write_sound(one / "oboe/b.flac", sound, 44_100)
    write_sound(two / "oboe/c.mp3", sound, 44_100)
    write_sound(two / "oboe/d.ogg", np.pad(sound, (9_999, 0)), 44_100)
    write_sound(two / "oboe/e.wav", -0.05 * soxr.resample(sound, 44_100, 11_025), 11_025)
    write_sound(two / "oboe/f.wav", sound[:50_000], 44_100)
    rows = review_directories(
        tmp_path, write_notes(one, "oboe/z.wav"), write_notes(two, "oboe/y.wav")
    )
    copies = rows[rows["recording"] != ""]
    assert len(copies) == 6
    assert set(copies["source"]) == {"one:oboe/a.wav"}
    assert copies["similarity"].min() > 0.975
    assert set(rows["reason"]) == {""}
    training_paths = [rows["path"][split.train].tolist() for split in split_minus1(rows)]
    assert training_paths == [["oboe/y.wav"], ["oboe/z.wav"]]


def test_review_notes_keeps_other_takes_distinct(tmp_path):
    for seed in range(30):
        write_sound(tmp_path / f"db/guitar/{seed}.wav", synthesize_note(52, 0.6, seed, decay_s=0.3))
    assert review_directories(tmp_path, tmp_path / "db")["source"].nunique() == 30


def test_review_performances_merges_sources_that_share_a_copy(tmp_path):
    solos, pieces, melody = (
        tmp_path / "solos",
        tmp_path / "pieces",
        synthesize_scale([60, 64, 67, 62]),
    )
    write_sound(solos / "a.wav", melody)
    write_sound(solos / "b.ogg", melody)
    write_sound(
        solos / "d.wav", np.concatenate([melody[: 2 * RATE_HZ], synthesize_scale([70, 55])])
    )
    write_sound(pieces / "part.flac", melody / 2)
    (write_notes(solos, "c.wav") / "index.csv").write_text(
        "path,instrument,source\na.wav,oboe,ann\nb.ogg,oboe,bob\nc.wav,oboe,bob\nd.wav,oboe,cy"
    )
    (pieces / "index.csv").write_text("piece,path,instrument,source\n1,part.flac,oboe,dee")
    outputs = review_performances(
        build_indexes(solos, kind="solos"),
        build_indexes(pieces, kind="ensembles"),
        tmp_path / "cache",
    )
    assert outputs["solos"].rows["source"].tolist() == ["ann", "ann", "ann", "cy"]
    assert outputs["ensembles"].rows["source"].tolist() == ["ann"]


def test_review_notes_rejects_conflicting_labels_until_corrected(tmp_path):
    directory = write_notes(tmp_path / "db", "cello/a.wav", "oboe/z.wav")
    (directory / "viola").mkdir()
    shutil.copy(directory / "cello/a.wav", directory / "viola/b.wav")
    reasons = review_directories(tmp_path, directory)["reason"].tolist()
    assert reasons[0] == "identical to db:viola/b.wav, which has a different label, viola"
    assert [bool(reason) for reason in reasons] == [True, False, True]
    for action, rejected in (("relabel", [0, 0, 0]), ("exclude", [0, 0, 1]), ("undo", [1, 0, 1])):
        correction = Correction("db", "viola/b.wav", 0, action, "Vc")
        append_corrections(tmp_path / "corrections.csv", [correction], TAXONOMY)
        assert (review_directories(tmp_path, directory)["reason"] != "").tolist() == rejected


def test_review_notes_rejects_real_copies_with_conflicting_labels(shared, tmp_path):
    rows = review_directories(tmp_path, shared / "corpus/awkward")
    pairs = rows[rows["path"].str.contains("Ds5|Cs6|G6")]
    assert len(pairs) == 4
    assert (pairs["reason"] != "").all()


def test_find_candidate_pairs_finds_close_pairs_in_linear_count():
    rng = np.random.default_rng(0)
    fingerprints = rng.standard_normal((5_000, FINGERPRINT_SIZE), np.float32)
    fingerprints[-200:] = fingerprints[:200] + 0.2 * rng.standard_normal((200, FINGERPRINT_SIZE))
    fingerprints /= np.linalg.norm(fingerprints, axis=1, keepdims=True)
    assert sorted(find_candidate_pairs(fingerprints)) == [
        [index, 4_800 + index] for index in range(200)
    ]
    assert len(find_candidate_pairs(np.tile(fingerprints[:1], (2_000, 1)))) < 4 * 2_000


def test_review_notes_lists_active_corrections(tmp_path):
    directory, file = (
        write_notes(tmp_path / "db", "oboe/a.wav", "oboe/b.wav"),
        tmp_path / "fixes.csv",
    )
    file.write_text(
        "database,path,start_s,action,instrument\ndb,oboe/a.wav,0,exclude,\n"
        "db,oboe\\a.wav,,Relabel,cor anglais\ndb,oboe/b.wav,1.5,exclude,\n"
    )
    outputs = review_notes(build_indexes(directory), file, [], tmp_path / "cache")
    assert outputs["notes"].rows["instrument"].tolist() == ["english_horn", "oboe"]
    expected = pd.DataFrame({"was": ["oboe", ""], "applied": [True, False]})
    pd.testing.assert_frame_equal(outputs["corrections"][list(expected)], expected)
