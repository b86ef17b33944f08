"""Pitches and dynamics in cells and file names."""

import pytest
from made_sounds import write_notes

from timbrel.datasets.index import build_index
from timbrel.datasets.labels import find_pitch, format_pitch, parse_dynamic, parse_pitch


@pytest.mark.parametrize("mark", ["f2", "f4", "mf3", "ff1", "rr2", "v3", "b1", "take1", "mic_a3"])
@pytest.mark.parametrize("template", ["Flute_A4_{}", "{}_Flute_A4", "FluteA4_{}", "flute a4 {}"])
def test_find_pitch_ignores_mark_beside_pitch(template, mark):
    name = template.format(mark)
    assert find_pitch(name) == 69
    if "FluteA4" not in name:
        assert find_pitch(name.upper()) == 69


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *(("tuba_f2", "F2"), ("Tuba_F2_f1", "F2"), ("tuba_c2_f2", "C2"), ("Tuba_B1_b2", "B1")),
        *(("EGUITC#4", "C#4"), ("EGUITC4", "C4"), ("A1_flute_c#4", "C#4"), ("take_C4", "C4")),
        *(("Bb3_A#3", "A#3"), ("C4B4", ""), ("Flute_C4_C5", ""), ("flute_mf3", "")),
        *(("FLUTE_MF3", ""), ("TAKE1", ""), ("TUBA2", ""), ("CD1_05", "")),
    ],
)
def test_find_pitch_returns_expected_pitch(name, expected):
    assert format_pitch(find_pitch(name)) == expected


def test_build_index_reads_pitch_and_dynamic_beside_take_number(tmp_path):
    rows = build_index(write_notes(tmp_path, "Flute_A4_f2.wav", "TUBA2_F2.wav"), name="db")
    assert rows[["instrument", "pitch", "dynamic"]].to_numpy().tolist() == [
        ["flute", 69, "f"],
        ["tuba", 41, ""],
    ]


def test_parse_pitch_and_dynamic_accept_each_spelling():
    assert {parse_pitch(name) for name in ["Bb3", "A#3", "As3", "B♭3", "58", "bb3", "58.0"]} == {58}
    assert [parse_pitch(name) for name in ["Gq5", "Cb4", "C-1"]] == [79.5, 59, 0]
    assert all(parse_pitch(format_pitch(step / 2)) == step / 2 for step in range(255))
    spellings = ["fortissimo", "Mezzo Piano", "vel25", "80", "ppp", "crescendo"]
    assert list(map(parse_dynamic, spellings)) == ["ff", "mp", "pp", "mf", "pp", ""]
