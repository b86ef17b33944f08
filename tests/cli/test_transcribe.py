import io
import json
from pathlib import Path

import mido
import numpy as np
import pandas as pd
import pytest
import soundfile
from commands import read_printed_csv, run_command
from made_tones import RATE_HZ, SAW, synthesize_melody, synthesize_tone

import timbrel

COLUMNS = ["start_s", "end_s", "midi", "instrument", "confidence"]
UPPER_VOICE, LOWER_VOICE = [76, 78, 80, 78], [43, 45, 47, 45]
DUET = synthesize_melody(UPPER_VOICE) + synthesize_melody(LOWER_VOICE)


def group_pitches(notes):
    return notes.groupby("instrument")["midi"].agg(list).to_dict()


@pytest.fixture
def duet(tmp_path):
    soundfile.write(path := tmp_path / "flûte $x^$.wav", DUET, RATE_HZ)
    return path


def test_transcribe_prints_and_writes_every_format(duet, tmp_path):
    arguments = (duet, "--instruments", "violin,contrabass")
    midi, roll = tmp_path / "a.mid", tmp_path / "a.png"
    printed = run_command(
        "transcribe", *arguments, "--format", "csv", "--midi", midi, "--roll", roll
    ).stdout
    assert group_pitches(pd.read_csv(io.StringIO(printed))) == {
        "violin": UPPER_VOICE,
        "contrabass": LOWER_VOICE,
    }
    assert [track.name for track in mido.MidiFile(midi).tracks] == ["contrabass", "violin"]
    assert roll.read_bytes().startswith(b"\x89PNG")
    assert len(json.loads(run_command("transcribe", *arguments, "--format", "json").stdout)) == 8
    assert run_command("transcribe", *arguments).stdout.split()[:5] == COLUMNS


def test_transcribe_writes_empty_outputs_for_silence(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(RATE_HZ), RATE_HZ)
    result = run_command(
        "transcribe", path, "--midi", tmp_path / "a.mid", "--roll", tmp_path / "a.svg"
    )
    assert "no pitched notes" in result.stderr
    assert mido.MidiFile(tmp_path / "a.mid").length == 0


def test_transcribe_reports_invalid_paths(duet, tmp_path):
    with pytest.raises(timbrel.TimbrelError, match=r"gone\.wav: missing"):
        run_command("transcribe", tmp_path / "gone.wav")
    with pytest.raises(timbrel.TimbrelError, match="refusing to write over"):
        run_command("transcribe", duet, "--midi", duet)
    with pytest.raises(timbrel.TimbrelError, match=r"must end in \.png"):
        run_command("transcribe", duet, "--roll", tmp_path / "a.txt")


def test_transcribe_uses_given_model(tmp_path):
    timbres = {"oboe": SAW, "clarinet": SAW * (np.arange(10) % 2 == 0)}
    sounds = [
        (synthesize_tone(midi, 0.5, timbre), RATE_HZ)
        for timbre in timbres.values()
        for midi in range(50, 72, 2)
    ]
    recognizer = timbrel.Recognizer(copies=1).fit(sounds, np.repeat(list(timbres), 11))
    recognizer.save(model := tmp_path / "mine.h5")
    duet = synthesize_melody([55, 57], 0.5, timbres["clarinet"]) + synthesize_melody(
        [65, 68], 0.5, timbres["oboe"]
    )
    soundfile.write(path := tmp_path / "a.wav", duet, RATE_HZ)
    notes = pd.read_csv(
        io.StringIO(run_command("transcribe", path, "--model", model, "--format", "csv").stdout)
    )
    assert group_pitches(notes) == {"clarinet": [55, 57], "oboe": [65, 68]}


@pytest.mark.usefixtures("database")
def test_transcribe_directory_adds_path_and_writes_file_for_each_recording():
    Path("db/empty.wav").touch()
    result = run_command("transcribe", "db", "--format", "csv", "--midi", "out/{name}.mid")
    assert result.exit_code == 1
    assert "empty.wav: unreadable" in result.stderr
    table = read_printed_csv(result)
    expected = read_printed_csv(run_command("transcribe", "db/trumpet/0.wav", "--format", "csv"))
    assert list(table) == [*expected, "path"]
    assert (
        table.loc[table["path"] == "db/trumpet/0.wav", "midi"].tolist() == expected["midi"].tolist()
    )
    assert len(list(Path("out").glob("*/*.mid"))) == 6
    assert mido.MidiFile("out/trumpet/0.mid").length > 0.3


@pytest.mark.usefixtures("database")
def test_transcribe_refuses_one_output_for_several_recordings():
    with pytest.raises(
        timbrel.TimbrelError, match=r"would both be written to a\.mid; put \{name\}"
    ):
        run_command("transcribe", "db", "--midi", "a.mid")
