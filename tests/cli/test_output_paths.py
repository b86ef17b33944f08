import os
import resource
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pytest
from commands import enforce_permissions, run_command, run_process
from made_sounds import write_sound

from timbrel import Recognizer, TimbrelError

WRITERS = {
    "describe": lambda path: run_command("describe", "db", "-o", path),
    "index": lambda path: run_command("index", "db", "-o", path),
    "train": lambda path: run_command("train", "db", "-o", path),
    "midi": lambda path: run_command("transcribe", "db/guitar/0.wav", "--midi", path),
    "roll": lambda path: run_command("transcribe", "db/guitar/0.wav", "--roll", path),
    "save": lambda path: Recognizer.load().save(path),
}
FAST_WRITERS = [name for name in WRITERS if name != "train"]  # `train` writes as `save` does
OUTPUTS = {
    "describe": ("out.csv", b"path,"),
    "index": ("out.csv", b"path,"),
    "train": ("out.h5", b"\x89HDF"),
    "midi": ("out.mid", b"MThd"),
    "roll": ("out.png", b"\x89PNG"),
    "save": ("out.h5", b"\x89HDF"),
}
SHEETS = {
    "index": b"path,instrument\nguitar/0.wav,banjo\n",
    "titled": "\ufeffMy sounds\r\n Instrument ;Path\r\nflûte;a.wav\r\n".encode(),
    "utf16": "path\tinstrument\na.wav\tflute\n".encode("utf-16"),
    "malformed": b'"path","instrument"\n"fl\xfbte.wav,flute\n',
    "corrections": b"database,path,start_s,action,instrument\ndb,a.wav,0,exclude,\n",
}

pytestmark = pytest.mark.usefixtures("database")


def create_user_file(path, kind):
    sound = Path("db/guitar/0.wav")
    if kind in SHEETS:
        path.write_bytes(SHEETS[kind])
    elif kind == "workbook":
        openpyxl.Workbook().save(path)
    elif kind == "hard_link":
        path.hardlink_to(sound)
    elif kind == "symlink":
        path.symlink_to(sound)
    elif kind == "read_only":
        path.write_text("earlier result")
        path.chmod(0o444)
    else:
        write_sound(path.with_suffix(kind))
        path.with_suffix(kind).rename(path)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "kind", [*SHEETS, "workbook", "hard_link", "symlink", "read_only", ".wav", ".flac", ".mp3"]
)
def test_output_refuses_user_data(writer, kind):
    path = Path(OUTPUTS[writer][0])
    create_user_file(path, kind)
    expected = path.read_bytes()
    with pytest.raises(TimbrelError, match="read-only" if kind == "read_only" else "refusing"):
        WRITERS[writer](path)
    assert path.read_bytes() == expected


def test_output_refuses_inputs_that_are_not_sounds():
    Recognizer.load().save("model.h5")
    Path("alias.mid").hardlink_to("model.h5")
    with pytest.raises(TimbrelError, match=r"over the input model\.h5"):
        run_command("transcribe", "db/guitar/0.wav", "--model", "model.h5", "--midi", "alias.mid")
    Path("db/damaged.dat").write_text("not decodable")
    with pytest.raises(TimbrelError, match="over the input"):
        run_command("describe", "db", "db/damaged.dat", "-o", "db/../db/damaged.dat")
    Path("db/index.csv").write_text("path,instrument\ndamaged.dat,flute\n")
    with pytest.raises(TimbrelError, match="over the input"):
        run_command("train", "db", "-o", "db/damaged.dat")


@pytest.mark.parametrize("writer", FAST_WRITERS)
def test_output_writes_through_symlink_and_replaces_own_result(writer):
    name, signature = OUTPUTS[writer]
    target = Path("target")
    Path(name).symlink_to(target)
    WRITERS[writer](name)
    target.chmod(0o600)
    WRITERS[writer](name)
    assert Path(name).is_symlink()
    assert target.read_bytes().startswith(signature)
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_output_writes_through_hard_link():
    Path("a.csv").write_text("earlier result")
    Path("b.csv").hardlink_to("a.csv")
    run_command("index", "db", "-o", "b.csv")
    assert Path("a.csv").read_text().startswith("path,")


@pytest.mark.parametrize("writer", FAST_WRITERS)
def test_output_writes_through_pipe(writer):
    name, signature = OUTPUTS[writer]
    os.mkfifo(name)
    reader = os.open(name, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(reader, True)
    with os.fdopen(reader, "rb") as stream, ThreadPoolExecutor() as executor:
        with Path(name).open("wb"):  # holds off end-of-file until the command has finished
            content = executor.submit(stream.read)
            WRITERS[writer](name)
        assert content.result().startswith(signature)
    assert Path(name).is_fifo()


def test_output_reports_full_device_and_keeps_it():
    try:
        os.mknod("full", stat.S_IFCHR | 0o600, os.makedev(1, 7))
        Path("full").open("wb").close()
    except PermissionError:
        pytest.skip("needs the right to create and open a device node")
    with pytest.raises(TimbrelError, match="free some disk space"):
        run_command("index", "db", "-o", "full")
    assert Path("full").is_char_device()


@pytest.mark.parametrize("writer", ["describe", "index", "train", "midi", "roll"])
def test_output_dash_is_standard_output(writer):
    printed = WRITERS[writer]("-").stdout_bytes
    assert printed.startswith(OUTPUTS[writer][1])
    assert b"Wrote" not in printed
    assert b"confidence" not in printed
    assert not Path("-").exists()


def test_index_replaces_only_unedited_draft():
    run_command("index", "db", "-o", "draft.csv")
    write_sound(Path("db/flute/new.wav"))
    run_command("index", "db", "-o", "draft.csv")
    shutil.rmtree(".cache")
    run_command("index", "db", "-o", "draft.csv")
    draft = Path("draft.csv").read_text()
    Path("draft.csv").write_text(draft.replace(",flute,", ",piccolo,"))
    with pytest.raises(TimbrelError, match="refusing"):
        run_command("index", "db", "-o", "draft.csv")


def test_output_in_closed_directory_fails_before_work():
    Path("closed").mkdir(0o555)
    Path("db/empty.wav").touch()
    result = run_process("describe", "db", "-o", "closed/a/b.csv", preexec_fn=enforce_permissions)
    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert message.startswith(b"timbrel: cannot write closed/a/b.csv: Permission denied")


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))


def test_failed_write_keeps_earlier_output():
    Path("out.csv").write_text("earlier result")
    result = run_process("index", "db", "-o", "out.csv", preexec_fn=limit_file_size)
    assert result.stderr.startswith(b"timbrel: cannot write out.csv")
    assert Path("out.csv").read_text() == "earlier result"


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_full_standard_output_gives_one_message(unbuffered, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with Path("printed").open("wb") as file:
        result = run_process("index", "db", "-o", "-", stdout=file, preexec_fn=limit_file_size)
    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert message.startswith(b"timbrel: cannot write standard output")


def test_closed_pipe_exits_silently():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = run_process("index", "db", "-o", "-", stdout=pipe)
    assert (result.returncode, result.stderr) == (1, b"")
