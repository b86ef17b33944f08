import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import read_printed_csv, run_command
from made_sounds import write_sound
from robust_sounds import RATE_HZ, synthesize_instrument_note, write_database

from timbrel import TimbrelError

CORRECTIONS_HEADER = "database,path,start_s,action,instrument\n"


def read_audit_reasons(*arguments):
    table = read_printed_csv(run_command("audit", *arguments, "--format", "csv"))
    return dict(zip(table["path"], table["reason"], strict=True))


def write_config(text):
    Path("config").mkdir()
    Path("config/config.yaml").write_text(text)


def test_audit_ranks_each_kind_of_fault_first(tmp_path):
    directory = write_database(tmp_path / "sounds", 14)
    planted = {
        "clarinet/swapped.wav": (
            synthesize_instrument_note("trumpet", 62, seed=901),
            "sounds like trumpet",
        ),
        "trumpet/loud.wav": (
            0.5 * (4 * synthesize_instrument_note("trumpet", 61, seed=902)).clip(-1, 1),
            "clipped",
        ),
        "guitar/silent.wav": (np.zeros(RATE_HZ), "silent"),
        "clarinet/sharp.wav": (
            synthesize_instrument_note("clarinet", 62.45, seed=903),
            "mistuned: 4",
        ),
    }
    for path, (samples, _) in planted.items():
        soundfile.write(directory / path, samples, RATE_HZ)
    shutil.copy(directory / "guitar/3.wav", directory / "guitar/copy.wav")
    reasons = {path: reason for path, (_, reason) in planted.items()}
    reasons |= {"guitar/copy.wav": "duplicate of sounds:guitar/3", "guitar/3.wav": "guitar/copy"}
    table = read_printed_csv(run_command("audit", directory, "--format", "csv"))
    assert list(table) == ["path", "instrument", "suspicion", "reason"]
    assert len(table) == 47
    top_reasons = table[:7].set_index("path")["reason"]
    assert {
        path: reason in top_reasons.get(path, "") for path, reason in reasons.items()
    } == dict.fromkeys(reasons, True)


def test_audit_lists_database_of_only_unreadable_sounds(tmp_path):
    (tmp_path / "flute").mkdir()
    (tmp_path / "flute" / "a.wav").touch()
    (tmp_path / "oboe").mkdir()
    (tmp_path / "oboe" / "b.wav").touch()
    printed = run_command("audit", tmp_path).stdout
    assert printed.count("unreadable") == 2
    assert "2 of 2 sounds" in printed


@pytest.mark.usefixtures("database")
def test_audit_uses_config_name_instruments_and_corrections_key():
    write_config(
        "databases: [{name: mine, path: ./db}, {name: other, path: elsewhere}]\n"
        "instruments: [{name: kazoo, family: toy, articulation: sustained}]\n"
        "corrections: fixes.csv\n"
    )
    with pytest.raises(TimbrelError, match=r"fixes\.csv"):
        run_command("audit", "db")
    Path("fixes.csv").write_text(
        f"{CORRECTIONS_HEADER}mine,guitar/0.wav,0,relabel,kazoo\nother,a.wav,0,exclude,\n"
    )
    result = run_command("audit", Path("db").absolute(), "--format", "csv")
    assert read_printed_csv(result).set_index("path")["instrument"]["guitar/0.wav"] == "kazoo"
    assert result.stderr == ""


@pytest.mark.usefixtures("database")
def test_audit_reports_name_that_conflicts_with_directory():
    consistent = ["bass_clarinet/clarinet_1.wav", "flute/flute and oboe.wav", "flute/piano.wav"]
    for path in ["flute/Trumpet_A4.wav", *consistent]:
        write_sound(Path("db", path))
    conflicts = {
        path: text for path, text in read_audit_reasons("db").items() if "conflict" in text
    }
    assert list(conflicts) == ["flute/Trumpet_A4.wav"]
    assert "name says trumpet, but its directory says flute" in conflicts["flute/Trumpet_A4.wav"]


@pytest.mark.parametrize("prefix", ["", "session1/"])
@pytest.mark.usefixtures("database")
def test_audit_checks_unlabelled_sounds(prefix):
    sounds = {
        "a.wav": synthesize_instrument_note("trumpet", 60),
        "b.flac": synthesize_instrument_note("trumpet", 60),
        "c.wav": 0.5 * (4 * synthesize_instrument_note("trumpet", 65, seed=1)).clip(-1, 1),
        "d.wav": np.zeros(RATE_HZ),
        "e.wav": synthesize_instrument_note("clarinet", 57, seed=2),
    }
    for name, samples in sounds.items():
        write_sound(Path("takes", prefix + name), samples)
    reasons = read_audit_reasons("takes")
    first_words = [reasons[prefix + name].partition(" ")[0] for name in sounds]
    assert first_words == ["duplicate", "duplicate", "clipped:", "silent:", ""]


@pytest.mark.usefixtures("database")
def test_audit_flags_unlabelled_sound_among_labelled():
    shutil.copy("db/guitar/0.wav", "db/take.wav")
    reason = read_audit_reasons("db")["take.wav"]
    assert "duplicate of db:guitar/0.wav" in reason
    assert "unlabelled" in reason
