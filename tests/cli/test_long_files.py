import os
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import pytest
import soundfile
from commands import TIMBREL, run_command
from robust_sounds import RATE_HZ, synthesize_solo

THREE_HOURS_S = 3 * 3600
LONG_FILE = Path("db/trumpet/long.wav")

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def long_file():
    """A sparse WAV of three hours, with a phrase every 20 s."""
    phrase = synthesize_solo("trumpet")
    soundfile.write(LONG_FILE, phrase, RATE_HZ, "PCM_16")
    header, samples = bytearray(LONG_FILE.read_bytes()[:44]), LONG_FILE.read_bytes()[44:]
    byte_count = 2 * RATE_HZ * THREE_HOURS_S
    header[4:8] = (36 + byte_count).to_bytes(4, "little")
    header[40:44] = byte_count.to_bytes(4, "little")
    with LONG_FILE.open("wb") as file:
        file.write(header)
        for start_s in range(0, THREE_HOURS_S, 20):
            file.seek(44 + 2 * RATE_HZ * start_s)
            file.write(samples)
        file.truncate(44 + byte_count)
    yield LONG_FILE.absolute()
    LONG_FILE.unlink()


def wait_until_open(process, path, timeout_s=120):
    deadline_s = time.monotonic() + timeout_s
    while time.monotonic() < deadline_s and process.poll() is None:
        if any(link.resolve() == path for link in Path(f"/proc/{process.pid}/fd").iterdir()):
            return
        time.sleep(0.01)
    pytest.fail(f"the command did not open {path}")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("command", "copy_count"),
    [("identify", 1), ("describe", 1), ("transcribe", 1), ("transcribe", 2), ("identify", 600)],
)
def test_interrupt_exits_without_finishing_file(long_file, command, copy_count):
    paths = [Path(f"{index}.wav") for index in range(copy_count)]
    for path in paths:
        path.symlink_to(long_file)
    with subprocess.Popen(
        [*TIMBREL, command, *paths],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        process_group=0,
        # A shell's background job, which the tests may be, inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until_open(process, long_file)
            time.sleep(0.3)
            os.killpg(process.pid, signal.SIGINT)
            # This also waits for the workers. The timeout leaves room for a busy machine.
            _, stderr = process.communicate(timeout=6)
        finally:
            process.kill()
    assert (process.returncode, stderr) == (130, b"")


@pytest.mark.parametrize(
    "arguments", [["train", "-o", "m.h5"], ["audit"], ["audit", "--solos"]], ids=" ".join
)
def test_long_file_is_not_loaded_whole(long_file, arguments, monkeypatch):
    monkeypatch.setattr(
        "timbrel.recognize.recognizer.DEFAULT_COPY_COUNT", 0
    )  # tracing makes them slow
    monkeypatch.setattr("timbrel.recognize.training._NEGATIVE_EXAMPLE_COUNT", 10)
    tracemalloc.start()
    try:
        result = run_command(*arguments, "db")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (result.exit_code, result.stderr) == (0, "")
    assert peak_bytes < 0.6 * 4 * RATE_HZ * THREE_HOURS_S
