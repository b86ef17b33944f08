"""The choice of a reader, and pitches from the root notes that samplers store."""

import struct

import pytest
from made_sounds import write_notes

from timbrel.datasets.index import build_index
from timbrel.datasets.labels import format_pitch
from timbrel.errors import TimbrelError


def write_sampler_files(root, root_notes):
    for path, root_note in root_notes.items():
        data = (write_notes(root, path) / path).read_bytes()
        data += b"smpl" + struct.pack("<10I", 36, 0, 0, 0, root_note, 0, 0, 0, 0, 0)
        (root / path).write_bytes(b"RIFF" + struct.pack("<I", len(data) - 8) + data[8:])


def index_pitches(root):
    rows = build_index(root, name="db")
    return dict(zip(rows["path"], rows["pitch"].map(format_pitch), strict=True))


def test_build_index_uses_root_note_only_without_other_pitch(tmp_path):
    paths = ["drums/kick.wav", "flute/C5.wav", "flute/take-01.wav"]
    write_sampler_files(tmp_path, dict.fromkeys(paths, 69))
    assert list(index_pitches(tmp_path).values()) == ["", "C5", "A4"]
    text = "path,instrument,pitch\nflute/take-01.wav,flute,{}"
    for cell, expected in [("", "A4"), ("D5", "D5")]:
        (tmp_path / "index.csv").write_text(text.format(cell))
        assert index_pitches(tmp_path) == {"flute/take-01.wav": expected}


@pytest.mark.parametrize(
    ("root_notes", "expected"),
    [
        ([60], [""]),
        ([60, 60, 60], ["", "", ""]),
        ([60, 60, 69], ["", "", "A4"]),
        ([59, 60, 62], ["B3", "C4", "D4"]),
    ],
)
def test_build_index_ignores_default_root_note(tmp_path, root_notes, expected):
    write_sampler_files(tmp_path, {f"flute/{i}.wav": note for i, note in enumerate(root_notes)})
    assert list(index_pitches(tmp_path).values()) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {},
            r"violn: unknown instrument 'violn'; the nearest known name is 'violin'.*format: paths",
        ),
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": "(?P<instrumnt>.)"}, "has a group 'instrumnt'"),
        ({"format": "urmp"}, "no format 'urmp' for notes"),
        ({"format": "sol", "pattern": "."}, "remove `format`"),
    ],
)
def test_build_index_names_remedy_for_bad_directory_or_option(tmp_path, options, message):
    with pytest.raises(TimbrelError, match=message):
        build_index(write_notes(tmp_path, "flute/a.wav", "violn/b.wav"), name="db", **options)


def test_build_index_rejects_unknown_directory_despite_instrument_in_file_name(tmp_path):
    with pytest.raises(TimbrelError, match="unknown instrument 'kazoo'"):
        build_index(
            write_notes(tmp_path, "flute/a.wav", "oboe/b.wav", "kazoo/like a horn.wav"), name="db"
        )
