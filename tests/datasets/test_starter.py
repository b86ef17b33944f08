"""The starter data, built here from a bank that the test makes."""

import hashlib
import struct

import numpy as np
import pandas as pd
import pytest
from file_server import serve_files
from made_sounds import RATE_HZ as BANK_RATE_HZ
from made_sounds import synthesize_note

from timbrel import audio
from timbrel.datasets.index import build_index
from timbrel.datasets.starter import banks, build
from timbrel.datasets.starter.soundfont import SoundFont
from timbrel.datasets.starter.synthesis import RATE_HZ, Sample
from timbrel.errors import TimbrelError
from timbrel.settings.study import load_settings


def measure_peak_hz(sound):
    return abs(np.fft.rfft(sound, RATE_HZ)).argmax()


def build_chunk(name, *parts):
    return name + struct.pack("<I", sum(map(len, parts))) + b"".join(parts)


def test_read_samples_gives_looped_sample_on_its_keys():
    """Program 5 loops ten cycles of 440 Hz, and uses them for keys 40 to 57."""
    sine = (9_000 * np.sin(2 * np.pi * np.arange(500) / 50)).astype("<i2")
    generators = [(54, 1), (43, 57 << 8 | 40), (53, 0), (0, 0)]  # the first is a global zone's
    tables = {
        b"phdr": struct.pack("<20s3H12x20s3H12x", b"flute", 5, 0, 0, b"EOP", 0, 0, 1),
        b"pbag": struct.pack("<4H", 0, 0, 1, 0),
        b"pgen": struct.pack("<4H", 41, 0, 0, 0),
        b"inst": struct.pack("<20sH20sH", b"flute", 0, b"EOI", 2),
        b"ibag": struct.pack("<6H", 0, 0, 1, 0, 3, 0),
        b"igen": np.array(generators, "<u2").tobytes(),
        b"shdr": struct.pack("<20s5IBbHH", b"A4", 7, 507, 107, 507, 22_000, 69, 0, 0, 1),
    }
    sound = build_chunk(b"LIST", b"sdta", build_chunk(b"smpl", bytes(14), sine.tobytes()))
    lists = build_chunk(b"LIST", b"pdta", *(build_chunk(*table) for table in tables.items()))
    (sample,) = SoundFont(build_chunk(b"RIFF", b"sfbk", sound, lists)).read_samples(5)
    assert (sample.name, sample.pitch, sample.loop) == ("A4", 57, (100, 500))
    note = sample.render_note(sample.pitch, 1.0)
    assert len(note) == pytest.approx(RATE_HZ, abs=5)
    assert measure_peak_hz(note) == 220


def test_write_starter_is_deterministic_and_matches_annotations(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "PIECES", [("bank", "flute", "cello")])
    samples = [
        Sample(f"n{midi}", synthesize_note(midi, 2, slope=2), BANK_RATE_HZ, midi)
        for midi in (55, 75)
    ]
    for name in ("a", "b"):
        build.write_starter({"bank": {"flute": samples, "cello": samples}}, tmp_path / name)
    solos = [build_index(tmp_path / name / "solos", name="s", kind="solos") for name in "ab"]
    assert solos[0]["key"].tolist() == solos[1]["key"].tolist()
    assert solos[0]["source"].tolist() == ["bank-cello", "bank-flute"]
    assert set(solos[0]["collection"]) == {"bank"}
    assert solos[0]["rendered"].all()
    assert build_index(tmp_path / "a/notes/bank", name="n")["pitch"].tolist() == [55, 75] * 2
    for part in build_index(tmp_path / "a/ensembles", name="e", kind="ensembles").itertuples():
        track = pd.read_csv(part.f0_file)
        for start_s, end_s, midi in pd.read_csv(part.notes_file).to_numpy():
            measured_hz = measure_peak_hz(audio.read(part.file, start_s=start_s, end_s=end_s)[0])
            assert measured_hz == pytest.approx(440 * 2 ** ((midi - 69) / 12), rel=0.02)
            assert np.interp(start_s + 0.1, *track.T.to_numpy()) == pytest.approx(
                measured_hz, rel=0.02
            )


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_files() as server:
        monkeypatch.setenv("npm_config_registry", server.url.replace("//", "//user:secret@"))
        server.files = {"@a/b/-/b-1.0.tgz": b"bank", "c/-/c-2.0.tgz": b"bank"}
        yield server


def test_download_packages_uses_configured_registry_and_reuses_tarballs(registry, tmp_path):
    checksums = dict.fromkeys(("@a/b@1.0", "c@2.0"), hashlib.sha256(b"bank").hexdigest())
    tarballs = banks.download_packages(checksums, tmp_path)
    assert tarballs == {"@a/b": tmp_path / "a-b-1.0.tgz", "c": tmp_path / "c-2.0.tgz"}
    tarballs["c"].write_bytes(b"corrupt")
    assert banks.download_packages(checksums, tmp_path) == tarballs
    assert tarballs["c"].read_bytes() == b"bank"
    assert len(registry.requests) == 3


@pytest.mark.parametrize(("package", "message"), [("c@2.0", "wrong checksum"), ("d@1.0", "404")])
def test_download_packages_reports_error_without_password(registry, tmp_path, package, message):
    with pytest.raises(TimbrelError, match=message) as error:
        banks.download_packages({package: "0"}, tmp_path)
    assert "secret" not in str(error.value)
    assert not list(tmp_path.iterdir())


def test_load_settings_adds_starter_only_to_config_without_data():
    starter = load_settings({})
    assert [len(starter.databases), len(starter.solos), len(starter.ensembles)] == [4, 1, 1]
    assert all(entry.shareable for entry in [*starter.databases, *starter.solos])
    assert load_settings({"solos": None}).solos == []
    assert load_settings({"solos": []}).databases == starter.databases
    own = load_settings({"solos": [{"name": 2012, "path": "my\\solos"}]})
    assert (own.databases, own.ensembles, own.solos[0].directory.name) == ([], [], "solos")


@pytest.mark.parametrize(
    ("databases", "message"),
    [
        ([{"name": "a", "path": "x"}, {"name": "A", "path": "y"}], "two entries are named 'a'"),
        ([{"name": "a", "path": "sounds\notes"}], "forward slashes or single quotes"),
    ],
)
def test_load_settings_names_remedy_for_bad_entry(databases, message):
    with pytest.raises(TimbrelError, match=message):
        load_settings({"databases": databases})
