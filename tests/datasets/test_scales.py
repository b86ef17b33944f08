"""Splitting scales into notes."""

import numpy as np
import pytest
import soxr
from made_sounds import RATE_HZ, synthesize_note, synthesize_scale, write_sound

from timbrel import audio
from timbrel.datasets.index import build_index
from timbrel.datasets.scales import split_scale
from timbrel.descriptors.describe import describe
from timbrel.errors import TimbrelError


def assert_notes(notes, expected_pitches):
    """Assert that ``notes`` are usable, and are those of ``scale(expected_pitches)``."""
    starts_s, ends_s, pitches, reasons = map(np.array, zip(*notes, strict=True))
    assert pitches == pytest.approx(expected_pitches, abs=0.25)
    assert starts_s == pytest.approx(0.27 + 0.7 * np.arange(len(pitches)), abs=0.08)
    assert (ends_s[:-1] <= starts_s[1:]).all()
    assert (ends_s - starts_s > 0.45).all()
    assert set(reasons) == {""}


def index_scale(directory, name, samples, rate_hz=RATE_HZ):
    write_sound(directory / f"{name}.aiff", samples, rate_hz)
    return build_index(directory, name="db")


@pytest.mark.parametrize("lowest", [24, 48, 72, 96])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"gains_db": (-50, -56, -47), "noise": 3e-5},
        {"slope": 4},
        {"seconds": 0.7},
        {"seconds": 3, "decay_s": 0.6, "gains_db": (0, -4, 2)},
    ],
    ids=["detached", "faint", "nearly sinusoidal", "legato", "overlapping"],
)
def test_split_scale_finds_onset_and_pitch_of_each_note(lowest, options):
    pitches = np.arange(lowest, lowest + 7)
    assert_notes(
        split_scale(synthesize_scale(pitches, **options), RATE_HZ, lowest, lowest + 6), pitches
    )


@pytest.mark.parametrize("options", [{}, {"seconds": 2, "decay_s": 0.3}], ids=["arco", "pizz"])
@pytest.mark.parametrize(
    "pitches",
    [
        [60, 61, 63, 64],
        [60, 61, 62, 63, 64, 65, 66],
        [60, 61, 61, 61, 62, 63, 64],
        [60, 61, 67, 63, 64],
        [64, 63, 62, 61, 60],
        [72, 73, 74, 75, 76],
        [60.4, 61.3, 62.4, 63.4, 64.6],
        [62],
        [84],
    ],
    ids=str,
)
def test_split_scale_measures_notes_that_differ_from_expected_range(pitches, options):
    assert_notes(split_scale(synthesize_scale(pitches, **options), RATE_HZ, 60, 64), pitches)


def test_split_scale_keeps_octave_leap():
    pitches = [60, 72, 62, 63, 64]
    assert_notes(split_scale(synthesize_scale(pitches), RATE_HZ, 60, 64), pitches)


def test_split_scale_finds_weak_fundamental_of_lowest_note():
    """The octave above that note is within the tolerance of the expected range."""
    pitches = np.arange(36, 48)
    samples = synthesize_scale(pitches, gains_db=(-18, *[0] * 11))
    samples[int(0.3 * RATE_HZ) :][: RATE_HZ // 2] += synthesize_note(48, 0.5)
    assert_notes(split_scale(samples, RATE_HZ, 36, 47), pitches)


@pytest.mark.parametrize(
    ("name", "lowest", "highest", "note_count"),
    [
        ("Cello.arco.pp.sulA.B4Ab5", 71, 80, 12),
        ("Cello.arco.pp.sulC.C2Gb2", 36, 42, 12),
        ("Cello.arco.mf.sulG.Bb3Eb4", 58, 63, 12),
        ("Cello.arco.mf.sulD.B4Eb5", 71, 75, 3),
        ("Cello.pizz.pp.sulG.G2Bb2", 43, 46, 5),
        ("Violin.arco.ff.sulE.C6Gb7", 84, 102, 12),
        ("Violin.arco.ff.sulD.C5D6", 72, 86, 9),
        ("Violin.arco.ff.sulE.Ab7B7", 104, 107, 2),
        ("Violin.pizz.mf.sulE.E5Ab5", 76, 80, 8),
    ],
)
def test_iowa_indexes_every_note_at_measured_pitch(tmp_path, name, lowest, highest, note_count):
    pitches = np.linspace(lowest, highest, note_count)
    rows = index_scale(
        tmp_path, name, synthesize_scale(pitches, decay_s=0.2 if "pizz" in name else np.inf)
    )
    assert rows["pitch"].tolist() == pytest.approx(pitches, abs=0.3)
    assert rows["start_s"].tolist() == pytest.approx(0.27 + 0.7 * np.arange(note_count), abs=0.08)
    assert set(rows["reason"]) == {""}


@pytest.mark.parametrize(
    ("pitches", "expected_pitches", "expected_sources"),
    [
        ([60.3, 61.4, 62.6], [60, 61, 62], [0, 1, 2]),
        ([60.1, 61, 60.9, 61.3, 62], [60, 61, 61, 61.3, 62], [0, 1, 1, 1, 2]),
        ([60, 62, 64], [60, 62, 64], [0, 1, 2]),
    ],
    ids=["sharp", "repeated", "whole tones"],
)
def test_iowa_labels_pitches_and_gives_takes_one_source(
    tmp_path, pitches, expected_pitches, expected_sources
):
    write_sound(tmp_path / "db/Violin.arco.mf.sulG.C4D4.aiff", synthesize_scale(pitches))
    for _ in range(2):  # the second call reads the cache
        rows = build_index(tmp_path / "db", name="db", cache=tmp_path / "cache")
        assert rows["pitch"].tolist() == expected_pitches
        assert rows["source"].factorize()[0].tolist() == expected_sources


def test_iowa_rejects_noise_and_faint_note_with_their_spans(tmp_path):
    samples = synthesize_scale([60, 61, 62, 63, 64], gains_db=(0, -200, 0, -32, 0))
    samples[RATE_HZ : RATE_HZ + 3_000] += 0.05 * np.random.default_rng(0).normal(size=3_000)
    rows = index_scale(tmp_path, "Violin.arco.mf.sulG.C4E4", samples)
    reasons = [reason.partition(":")[0] for reason in rows["reason"]]
    assert reasons == ["", "unpitched", "", "too faint", ""]
    assert rows["start_s"].tolist() == pytest.approx(0.27 + 0.7 * np.arange(5), abs=0.08)


def test_split_scale_keeps_note_with_vibrato_and_bow_change_whole():
    time_s = np.arange(3 * RATE_HZ) / RATE_HZ
    vibrato = np.sin(2 * np.pi * 5.5 * time_s)
    gain_db = 4 * vibrato - 12 * np.exp(-(((time_s - 1.6) / 0.1) ** 2))
    positions = np.cumsum(2 ** ((0.4 * vibrato + 0.1 * (time_s - 1.5)) / 12))
    parts = [
        np.interp(positions, np.arange(len(time_s)), synthesize_note(pitch, 3))
        * 10 ** (gain_db / 20)
        for pitch in (60, 61, 62)
    ]
    samples = np.concatenate([np.pad(part, RATE_HZ // 4) for part in parts]).astype(np.float32)
    notes = split_scale(samples, RATE_HZ, 60, 62)
    assert [note.pitch for note in notes] == pytest.approx([60, 61, 62], abs=0.2)
    assert all(note.end_s - note.start_s > 2.9 for note in notes)


@pytest.mark.parametrize("lowest", [24, 60, 96])
@pytest.mark.parametrize("level", [0, 0.1])
def test_split_scale_refuses_silence_and_noise(level, lowest):
    noise = level * np.random.default_rng(0).standard_normal(3 * RATE_HZ, np.float32)
    with pytest.raises(TimbrelError, match="no pitched note"):
        split_scale(noise, RATE_HZ, lowest, lowest + 4)


def test_iowa_splits_real_scales_into_twelve_notes(shared):
    rows = build_index(shared / "corpus/awkward", name="db", format="iowa").query("reason == ''")
    assert rows["pitch"].tolist() == 2 * list(range(36, 48))
    for row in rows.itertuples():
        note = audio.read(row.file, start_s=row.start_s, end_s=row.end_s)
        f0_hz = describe(*note)["harmonic.f0_hz.mean"]
        assert 69 + 12 * np.log2(f0_hz / 440) == pytest.approx(row.pitch, abs=0.5)


@pytest.mark.parametrize(
    ("path", "pitch", "name"),
    [
        ("cello/Cello.arco.pp.sulA.B4Ab5_11", 79.7, "Cello.arco.pp.sulA.B4Ab5"),
        ("cello_pizzicato/Cello.pizz.ff.sulD.C4Ab4_11", 68.4, "Cello.pizz.ff.sulD.B3Ab4"),
        ("violin/Violin.arco.pp.sulG.B3Ab4_7", 64.7, "Violin.arco.pp.sulG.Ab3F4"),
    ],
)
def test_iowa_splits_twelve_transpositions_of_real_note(shared, tmp_path, path, pitch, name):
    note, rate_hz = audio.read(shared / f"corpus/notes/iowa/{path}.flac")
    shifts = np.linspace(-9, 0, 12)
    notes = [soxr.resample(note, rate_hz * 2 ** (shift / 12), rate_hz) for shift in shifts]
    samples = np.concatenate([np.pad(note, rate_hz // 4) for note in notes])
    rows = index_scale(tmp_path, name, samples, rate_hz).query("reason == ''")
    assert rows["pitch"].tolist() == pytest.approx(pitch + shifts, abs=0.35)
