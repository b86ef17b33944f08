import io
import json
import os
import shutil
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from commands import enforce_permissions, read_printed_csv, run_command, run_process

SOUND = Path("db/trumpet/0.wav")
UNUSUAL_NAMES = [os.fsdecode(b"caf\xe9.wav"), "笛 <b> $x^$.wav", "a\x1b[31m\nb.wav"]

pytestmark = pytest.mark.usefixtures("database")


def test_version_prints_installed_version():
    assert run_command("--version").stdout == f"timbrel {version('timbrel')}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["describe"],
        ["identify"],
        ["transcribe"],
        ["audit"],
        ["index", "-o", "out.csv"],
        ["train", "-o", "out.h5"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_unlistable_subdirectory_is_reported_once(arguments, monkeypatch):
    scandir = os.scandir

    def deny_guitar(path):
        if str(path).endswith("guitar"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deny_guitar)
    result = run_command(*arguments, "db")
    assert result.exit_code == 1
    assert result.stderr.count("guitar: unreadable: cannot list the directory") == 1
    assert result.stdout


def test_unreadable_arguments_do_not_stop_other_files():
    Path("closed").mkdir(0)
    SOUND.chmod(0)
    result = run_process("describe", "closed", SOUND, "db/guitar", preexec_fn=enforce_permissions)
    Path("closed").chmod(0o700)
    assert result.returncode == 1
    assert result.stderr.count(b"Permission denied") == 2
    assert len(result.stdout.splitlines()) == 3


@pytest.mark.parametrize("command", ["describe", "identify", "transcribe"])
def test_standard_input_gives_same_result_as_file(command):
    options = [] if command == "describe" else ["--format", "csv"]
    expected = read_printed_csv(run_command(command, SOUND, *options))
    result = run_process(command, "-", *options, input=SOUND.read_bytes())
    assert result.returncode == 0, result.stderr
    table = pd.read_csv(io.BytesIO(result.stdout), keep_default_na=False)
    pd.testing.assert_frame_equal(
        table.filter(regex="^(?!path)"), expected.filter(regex="^(?!path)")
    )


@pytest.mark.parametrize("charset", ["utf-8", "ascii"])
@pytest.mark.parametrize("command", ["identify", "transcribe", "audit"])
def test_unusual_names_are_printed_in_every_format(command, charset):
    Path("odd/trumpet").mkdir(parents=True)
    for name in UNUSUAL_NAMES:
        shutil.copy(SOUND, f"odd/trumpet/{name}")
    printed = {
        name: run_command(command, "odd", "--format", name, charset=charset).stdout_bytes
        for name in ("table", "csv", "json")
    }
    expected = {r"caf\udce9.wav", *UNUSUAL_NAMES[1:]}
    assert {Path(row["path"]).name for row in json.loads(printed["json"])} == expected
    assert {Path(path).name for path in pd.read_csv(io.BytesIO(printed["csv"]))["path"]} == expected
    table = printed["table"].decode(charset)
    assert r"a\x1b[31m\nb.wav" in table
    assert ("笛" if charset == "utf-8" else r"\u7b1b") in table


def test_messages_escape_control_characters():
    Path("db", UNUSUAL_NAMES[2]).touch()
    expected = rb"timbrel: db/a\x1b[31m\nb.wav: unreadable"
    assert run_command("describe", "db").stderr_bytes.startswith(expected)
    assert run_process("transcribe", f"db/{UNUSUAL_NAMES[2]}").stderr.startswith(expected)


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("suffix", ["png", "pdf", "svg"])
@pytest.mark.parametrize("name", UNUSUAL_NAMES, ids=["latin1", "chinese", "controls"])
def test_roll_draws_unusual_name(name, suffix):
    run_command("transcribe", shutil.copy(SOUND, name), "--roll", f"roll.{suffix}")
    assert Path(f"roll.{suffix}").stat().st_size > 1000
