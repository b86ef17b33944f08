import pandas as pd
import pytest
import soundfile
from commands import run_command
from tiny_study import write_note

import timbrel


def test_describe_reports_bad_file_and_processes_others(tmp_path):
    write_note(tmp_path / "=flûte.wav", "flute", 0)
    (tmp_path / "empty.wav").touch()
    result = run_command("describe", ".", "--output", "out.csv")
    assert result.exit_code == 1
    assert "empty.wav: unreadable" in result.stderr
    row = pd.read_csv("out.csv", index_col="path").loc["'=flûte.wav"]
    expected = timbrel.describe(*soundfile.read("=flûte.wav"))
    assert row.to_dict() == pytest.approx(expected.to_dict(), rel=1e-5, abs=1e-6)


def test_describe_refuses_to_overwrite_sound(tmp_path):
    sound = tmp_path / "a.wav"
    write_note(sound, "flute", 0)
    before = sound.read_bytes()
    with pytest.raises(timbrel.TimbrelError, match="refusing to write over a sound"):
        run_command("describe", tmp_path, "-o", sound)
    assert sound.read_bytes() == before


def test_describe_gives_same_rows_in_spawned_workers(tmp_path, monkeypatch):
    for index in range(40):
        write_note(tmp_path / f"{index}.wav", "oboe", index)
    (tmp_path / "0-empty.wav").touch()
    threads = run_command("describe", tmp_path)
    monkeypatch.setattr("timbrel.cli.parallel.MIN_FILES_FOR_PROCESSES", 1)
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    monkeypatch.delattr("os.fork")
    processes = run_command("describe", tmp_path)
    assert len(threads.stdout.splitlines()) == 41
    assert (processes.stdout, processes.stderr) == (threads.stdout, threads.stderr)
