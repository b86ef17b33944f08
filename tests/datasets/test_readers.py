"""Every reader, on files named as their makers name them."""

import math
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from made_sounds import synthesize_scale, write_notes, write_sound
from scipy.io import savemat

from timbrel.datasets.directory import DatabaseDirectory
from timbrel.datasets.duplicates import review_rows
from timbrel.datasets.index import COLUMNS, build_index
from timbrel.datasets.labels import DYNAMICS
from timbrel.datasets.readers import READERS, Reader, SoundRecord
from timbrel.datasets.readers.iowa import parse_names
from timbrel.errors import TimbrelError
from timbrel.taxonomy import Taxonomy

MEDLEY = "Medley-solos-DB_training-0_0334342a-d60a-58d7-fdd3-336d304471ec.wav"
# Each file's instrument, pitch, dynamic and vibrato, or how its reason starts
LAYOUTS = {
    "sol": {
        "Brass/Bass_Tuba/ordinario/BTb-ord-F#1-pp-N-N.wav": "tuba 30 pp",
        "Cb-ord-A2-mf-2c-N.wav": "contrabass 45 mf",
        "Vc-pizz_lv-C2-mf-4c-N.wav": "cello_pizzicato 36 mf",
        "Vn-pizz-lv-C4-ff-3c.wav": "violin_pizzicato 60 ff",
        "TpC+SW-flatt_open-A4-mf-N-N.wav": "trumpet 69 mf",
        "ClBb-ord-Gq5-ff-N-N.wav": "clarinet 79.5 ff",
        "Fl-cresc-B5-ppff-N-R200u.wav": "flute 83",
        "Fl-key_cl-N-f-N-N.wav": "flute nan f",
        "Hn-ord-G3-pp.wav": "horn 55 pp",
        "Vn-nonvib-A4-mf-2c-N.wav": "violin 69 mf no",
        "Zzz-ord-A4-mf-N-N.wav": "unknown instrument 'Zzz'",
    },
    "iowa": {
        "Tuba.ff.E2.stereo.aif": "tuba 40 ff",
        "BbClarinet.ff.G4.stereo.aif": "clarinet 67 ff",
        "Bass.pizz.ff.sulE.E2.stereo.aif": "contrabass_pizzicato 40 ff",
        "Viola.arco.sulA.pp.Bb4.aiff": "viola 70 pp",
        "AltoSax.NoVib.mf. Db3.aiff": "saxophone 49 mf no",
        "Flute.vib.ff.Db7.aiff": "flute 97 ff yes",
        "BbClar.ambient.silence.aiff": "skipped",
        "Horn.ff.C4B4.aiff": "horn 69 ff",
        "Horn.ff.C1B7.aiff": "will not split",
    },
    "philharmonia": {
        "french horn/french-horn_Gs4_long_piano_normal.mp3": "horn 68 p",
        "double-bass_A1_15_mezzo-forte_pizz-normal.mp3": "contrabass_pizzicato 33 mf",
        "cor anglais/english-horn_A4_025_crescendo_normal.mp3": "english_horn 69",
        "violin_A4_1_forte_non-vibrato.mp3": "violin 69 f no",
        "violin_Ds5_phrase_forte_arco-spiccato.mp3": "skipped: a phrase",
        "bass clarinet/bass-clarinet_Cs2_phrase_mezzo-forte_.mp3": "skipped: a phrase",
        "oboe_A4_phrase__.mp3": "skipped: a phrase",
        "bass-clarinet_Cs2_1_mezzo-forte_.mp3": "bass_clarinet 37 mf",
        "percussion/agogo bells/agogo-bells__025_forte_struck.mp3": "skipped: unpitched",
    },
    "vsco2": {
        "Woodwinds/Flute/susNV/LDFlute_susNV_A3_v1_1.wav": "flute 69 no",
        "Woodwinds/Flute/susvib/LDFlute_susvib_A3_v1_1.wav": "flute 69 yes",
        "Woodwinds/Flute/expvib/LDFlute_expvib_A3_v1_1.wav": "flute 69 yes",
        "Woodwinds/Piccolo/Sus/piccolo_G4_sustain1.wav": "piccolo 79",
        "Brass/Trumpet/susvib/Sum_SHTrumpet_susvib_F4_v1_rr1.wav": "trumpet 77 yes",
        "Brass/OldTrombone/Vibrato/Trombone_Vibrato_A1_v1_1.wav": "trombone 45 yes",
        "Strings/Solo Contrabass/SusVib/BKCtbss_SusVib_A1_v1_rr1.wav": "contrabass 45 yes",
        "Brass/Trumpet/sus/Sum_SHTrumpet_sus_F4_v3_rr1.wav": "trumpet 77",
        "Brass/F Horn/sus/MOHorn_sus_C2_v1_1.wav": "horn 48",
        "Strings/Solo Violin/Arco Vib/LLVln_ArcoVib_A3_p.wav": "violin 57 p yes",
        "Strings/Solo Violin/Pizz/LLVln_Pizz_C7_f.wav": "violin_pizzicato 96 f",
        "Strings/Harp/KSHarp_A2_mf.wav": "harp 45 mf",
        "Keys/Upright Piano/Player_dyn1_rr1_024.wav": "piano 69",
        "Strings/Cello Section/susvib/susvib_A2_v1_1.wav": "skipped: a section",
        "Percussion/Anvil.wav": "skipped",
    },
    "nsynth": {
        "audio/organ_acoustic_003-053-127.wav": "organ 53 ff",
        "audio/bass_synthetic_009-010-025.wav": "synth_bass 10 pp",
        "audio/bass_acoustic_000-030-025.wav": "unspecified_bass 30 pp",
        "audio/flute_acoustic_002-072-100.wav": "flute 72 f",
        "audio/flute_synthetic_000-072-100.wav": "synth_flute 72 f",
        "audio/flute_electronic_000-072-100.wav": "synth_flute 72 f",
        "audio/vocal_synthetic_003-060-100.wav": "synth_voice 60 f",
        "audio/guitar_synthetic_003-060-100.wav": "synth_guitar 60 f",
        "audio/organ_electronic_001-060-100.wav": "electronic_organ 60 f",
        "audio/guitar_electronic_001-060-075.wav": "electric_guitar 60 mf",
        "audio/synth_lead_synthetic_000-060-100.wav": "synth_lead 60 f",
    },
    "medley": {MEDLEY: "clarinet nan"},
    "urmp": {
        "15_Surprise_tpt_tpt_tbn/AuSep_3_tpt_15_Surprise.wav": "trombone nan",
        "15_Surprise_tpt_tpt_tbn/AuMix_15_Surprise_tpt_tpt_tbn.wav": "skipped",
    },
    "bach10": {
        "01-AchGottundHerr/01-AchGottundHerr-saxphone.wav": "saxophone nan",
        "01-AchGottundHerr/01-AchGottundHerr.wav": "skipped",
    },
    "folders": {
        "French Horn/anything.wav": "horn nan",
        "cello/pizz/take_C#3_mezzo-forte.flac": "cello_pizzicato 49 mf",
        "flute/Take-one-C4-ff.wav": "flute 60 ff",
        "oboe/Oboe.ff.C6Ab6_1.flac": "oboe nan ff",
    },
    "paths": {
        "CD1/ELECTRIC GUITAR/EGUITC#4.wav": "electric_guitar 61",
        "Winds/Clarinets/Bass Clarinet/Db3 piano.wav": "bass_clarinet 49",
        "vol2/EnglishHorn_a4_ff.wav": "english_horn 69 ff",
        "vol2/Vn pizz G3.wav": "violin_pizzicato 55",
        "vol2/grand_piano-Bb0.wav": "piano 22",
        "vol2/violin and viola.wav": "unlabelled: its path names both viola and violin",
        "track 01.wav": "unlabelled",
    },
}


def format_row(row):
    words = (row.instrument, f"{row.pitch:g}", row.dynamic, row.vibrato)
    return row.reason or " ".join(filter(None, words))


def test_layouts_cover_every_reader():
    assert set(READERS) == {"index", *LAYOUTS}


@pytest.mark.parametrize("name", LAYOUTS)
def test_reader_labels_every_file_and_modifies_none(tmp_path, name):
    """Chosen by name or by contents, a reader accounts for each file and changes none."""
    write_notes(tmp_path, *LAYOUTS[name])
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    for kind in READERS[name].kinds:
        rows = build_index(tmp_path, name="db", kind=kind, format=name)
        assert rows["path"].tolist() == sorted(LAYOUTS[name])
        for row in rows.itertuples():
            expected = LAYOUTS[name][row.path]
            assert format_row(row)[: len(expected) if row.reason else None] == expected
        assert list(rows) == list(COLUMNS)
        assert set(rows["dynamic"]) <= {"", *DYNAMICS}
        assert (rows[["source", "collection", "key"]] != "").all(axis=None)
        pd.testing.assert_frame_equal(build_index(tmp_path, name="db", kind=kind), rows)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_build_index_uses_added_reader_before_generic_ones(tmp_path, monkeypatch):
    def read_sounds(context, paths):
        instrument = (context.directory.root / "Label.txt").read_text()
        return [SoundRecord(path, instrument) for path in paths]

    module = SimpleNamespace(read_sounds=read_sounds)
    monkeypatch.setitem(sys.modules, "timbrel.datasets.readers.mine", module)
    monkeypatch.setitem(READERS, "mine", Reader("mine:read_sounds", ("notes",), r"label\.txt$"))
    (write_notes(tmp_path, "flute/a.wav") / "Label.txt").write_text("French horn")
    assert build_index(tmp_path, name="db")["instrument"].tolist() == ["horn"]
    assert DatabaseDirectory(tmp_path).list_inputs(None) == (["flute/a.wav"], ["Label.txt"])


def get_source_indices(directory, *paths, **options):
    rows = build_index(write_notes(directory, *paths), name="db", **options).set_index("path")
    return pd.factorize(rows["source"][list(paths)])[0].tolist()


def test_sol_gives_retuned_notes_their_original_source(tmp_path):
    names = ["C4-mf-N-T14d", "C#4-mf-N-R100u", "B3-mf-N-T9u_R100d", "D4-mf-N-N", "C4-ff-N-N"]
    assert get_source_indices(tmp_path, *(f"Fl-ord-{name}.wav" for name in names)) == [
        0,
        0,
        0,
        1,
        2,
    ]


def test_iowa_splits_scale_and_shares_sources_with_single_notes(tmp_path):
    write_sound(tmp_path / "BbClar.ff.B3Db4.aiff", synthesize_scale([59, 60, 61]))
    rows = build_index(write_notes(tmp_path, "BbClarinet.ff.C4.stereo.aif"), name="db")
    assert rows["pitch"].tolist() == [59, 60, 61, 60]
    assert rows["start_s"].tolist() == pytest.approx([0.3, 1.0, 1.7, 0], abs=0.06)
    assert rows["key"].nunique() == 4
    assert pd.factorize(rows["source"])[0].tolist() == [0, 1, 2, 1]


def test_vsco2_prefers_sfz_pitch_to_file_name(tmp_path):
    write_notes(tmp_path, "VSCO-2-CE-1.1.0/Brass/Tenor Trombone/sus/a b_F1_v1.wav")
    (tmp_path / "VSCO-2-CE-1.1.0/Trombone.sfz").write_text(
        "<control>\r\ndefault_path=Brass\\Tenor Trombone\\sus\\\r\n<group> //Begin\r\n"
        "<region>\r\nsample=a b_F1_v1.wav lokey=4\r\npitch_keycenter=53\r\nlovel=0\r\nhivel=41\r\n"
    )
    assert format_row(next(build_index(tmp_path, name="db").itertuples())) == "trombone 53 pp"


@pytest.mark.parametrize(
    ("path", "key_center", "expected"),
    [
        ("Woodwinds/Piccolo/Sus/piccolo_G4_sustain1.wav", 67, "piccolo 79"),
        ("Strings/Solo Contrabass/SusNV/BKCtbss_SusNV_A1_v1_rr1.wav", 45, "contrabass 45 no"),
    ],
)
def test_vsco2_gives_sounding_pitch_of_transposing_instrument(tmp_path, path, key_center, expected):
    write_notes(tmp_path, path)
    (tmp_path / "a.sfz").write_text(f"<region> sample={path} pitch_keycenter={key_center}")
    assert format_row(next(build_index(tmp_path, name="db").itertuples())) == expected


def test_nsynth_gives_no_acoustic_label_to_other_production_methods(tmp_path):
    families = "bass brass flute guitar keyboard mallet organ reed string vocal synth_lead"
    methods = ("acoustic", "electronic", "synthetic")
    names = [f"{family}_{method}" for family in families.split() for method in methods]
    names.remove("synth_lead_acoustic")
    rows = build_index(
        write_notes(tmp_path, *(f"{name}_000-060-100.wav" for name in names)), name="db"
    )
    is_acoustic = rows["technique"] == "acoustic"
    assert set(rows["reason"]) == {""}
    assert not set(rows["instrument"][is_acoustic]) & set(rows["instrument"][~is_acoustic])


@pytest.mark.parametrize("song_column", ["song_id", "track_id"])
def test_medley_groups_clips_by_song(tmp_path, song_column):
    clips = [f"Medley-solos-DB_test-3_{uuid}.wav" for uuid in ("a1", "a2", "b1", "c1")]
    assert get_source_indices(tmp_path, *clips[:3], kind="solos") == [0, 0, 0]
    (tmp_path / "Medley-solos-DB_metadata.csv").write_text(
        f"subset,instrument,instrument_id,{song_column},uuid4\n"
        "test,flute,3,007,a1\ntest,flute,3,7,a2\ntest,flute,3,008,b1\n"
    )
    assert get_source_indices(tmp_path, *clips[:3], kind="solos") == [0, 0, 1]
    # The metadata lacks the last clip, which may belong to either song.
    assert get_source_indices(tmp_path, *clips, kind="solos") == [0, 0, 0, 0]


def test_medley_names_missing_song_column(tmp_path):
    (write_notes(tmp_path, MEDLEY) / "Medley-solos-DB_metadata.csv").write_text(
        "subset,uuid4\ntest,a1\n"
    )
    with pytest.raises(TimbrelError, match="song_id or track_id"):
        build_index(tmp_path, name="db", kind="solos")


def read_annotations(directory):
    row = build_index(directory, name="db", kind="ensembles").iloc[0]
    return [pd.read_csv(row[name]).to_numpy().tolist() for name in ("f0_file", "notes_file")]


def test_urmp_attaches_f0_and_notes(tmp_path):
    piece = write_notes(tmp_path / "01_Jupiter_vn_vc", "AuSep_2_vc_01_Jupiter.wav")
    (piece / "F0s_2_vc_01_Jupiter.txt").write_text("0.023\t\t0\n0.033\t\t220.5\n")
    (piece / "Notes_2_vc_01_Jupiter.txt").write_text("0.5\t\t220.5\t\t0.25\n")
    assert read_annotations(tmp_path) == [[[0.023, 0], [0.033, 220.5]], [[0.5, 0.75, 57]]]


def test_bach10_derives_notes_from_f0_without_gtnotes(tmp_path):
    write_notes(tmp_path, "01-Ach-saxphone.wav")
    pitches = np.full((4, 20), 40.0)
    pitches[2] = [0] * 2 + [69] * 10 + [70] + [57.2] * 7
    savemat(tmp_path / "01-Ach-GTF0s.mat", {"GTF0s": pitches})
    f0, notes = read_annotations(tmp_path)
    assert f0[1:3] == [[0.033, 0], [0.043, 440]]
    assert notes == [[0.043, 0.143, 69], [0.153, 0.223, 57]]
    (tmp_path / "01-Ach-GTF0s.mat").write_text("damaged")
    assert "MATLAB" in build_index(tmp_path, name="db", kind="ensembles")["reason"][0]


def save_bach10_notes(path, saxophone_notes):
    parts = np.empty((4, 1), object)
    for part_index, notes in enumerate([[[[1, 9], [40, 40]]]] * 2 + [saxophone_notes, []]):
        parts[part_index, 0] = np.empty((len(notes), 1), object)
        for note_index, note in enumerate(notes):
            parts[part_index, 0][note_index, 0] = np.array(note, float)
    savemat(path, {"GTNotes": parts})


def test_bach10_takes_notes_from_gtnotes(tmp_path):
    """A repeated note, and a note that drifts across a semitone boundary, defeat runs of f0."""
    write_notes(tmp_path, "01-Ach-saxphone.wav")
    pitches = [69] * 20 + [57.6] * 7 + [57.2] * 13
    savemat(tmp_path / "01-Ach-GTF0s.mat", {"GTF0s": np.tile(pitches, (4, 1))})
    spans = [(0, 10), (10, 20), (20, 40)]
    notes = [[range(start + 1, end + 1), pitches[start:end]] for start, end in spans]
    save_bach10_notes(tmp_path / "01-Ach-GTNotes.mat", notes)
    expected = [[0.023, 0.113, 69], [0.123, 0.213, 69], [0.223, 0.413, 57]]
    assert read_annotations(tmp_path)[1] == expected


def test_bach10_rejects_part_with_malformed_gtnotes(tmp_path):
    write_notes(tmp_path, "01-Ach-saxphone.wav")
    save_bach10_notes(tmp_path / "01-Ach-GTNotes.mat", [[[1, 2, 3]]])
    assert "two rows" in build_index(tmp_path, name="db", kind="ensembles")["reason"][0]
    (tmp_path / "01-Ach-GTNotes.mat").write_text("damaged")
    assert "MATLAB" in build_index(tmp_path, name="db", kind="ensembles")["reason"][0]


def test_paths_applies_named_groups_of_pattern(tmp_path):
    write_notes(tmp_path, "ann/Ob-061-127.wav", "bob/Fl-999-1.wav", "read me.wav")
    pattern = r"(?P<source>\w+)/(?P<instrument>\w+)-(?P<pitch>\d+)-(?P<dynamic>\d+)"
    rows = build_index(tmp_path, name="db", pattern=pattern)
    assert format_row(next(rows.itertuples())) == "oboe 61 ff"
    assert rows["source"][0] == "db:ann"
    assert "'999' is not a pitch" in rows["reason"][1]
    assert "does not fit" in rows["reason"][2]


def test_philharmonia_labels_real_files_like_their_index(shared, tmp_path):
    directory = shared / "corpus/notes/philharmonia"
    for instrument in directory.glob("*/"):
        (tmp_path / instrument.name).symlink_to(instrument)
    columns = ["path", "instrument", "pitch", "dynamic", "reason"]
    expected = build_index(directory, name="db")[columns]
    pd.testing.assert_frame_equal(build_index(tmp_path, name="db")[columns], expected)


def test_parse_names_accepts_every_iowa_file(shared):
    names = [
        name for name in (shared / "iowa-files.txt").read_text().splitlines() if ".aif" in name
    ]
    parsed, taxonomy = list(parse_names(names)), Taxonomy()
    assert len(parsed) == len(names)
    notes = [(sound, highest) for sound, highest in parsed if not sound.reason]
    assert len(notes) == len(names) - 4  # three silences and a balloon
    for sound, highest in notes:
        assert taxonomy.find_instrument(sound.instrument)
        assert sound.dynamic
        assert not math.isnan(sound.pitch)
        assert 0 <= highest - sound.pitch < 24


def test_nsynth_instrument_is_one_source_across_databases(tmp_path):
    indexes = [
        build_index(write_notes(tmp_path / name, f"flute_acoustic_002-{pitch}-100.wav"), name=name)
        for name, pitch in (("train", "060"), ("test", "072"))
    ]
    assert review_rows(pd.concat(indexes, ignore_index=True))["source"].nunique() == 1
