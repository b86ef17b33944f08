"""Wall time of each command's start-up, and of a large directory on one core and on two.

    python benchmarks/interfaces.py DIRECTORY

DIRECTORY holds labelled notes, a thousand or more. The baseline for start-up is a script that loads
the same note with librosa and takes its MFCC, which is less than any of the commands does. A
first run starts with no compiled kernels, for librosa as for timbrel.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from timbrel import audio, describe
from timbrel.audio.discovery import find_sounds
from timbrel.cli.describe import compute_descriptors
from timbrel.cli.parallel import process_files

TIMBREL = [sys.executable, "-c", "from timbrel.cli import main; main()"]
LIBROSA = "import librosa, sys; librosa.feature.mfcc(y=librosa.load(sys.argv[1])[0])"
PYTHON = "import soundfile, sys, timbrel; timbrel.{}(*soundfile.read(sys.argv[1]))"


def time_command(command, core_count=2, cwd=None, **environment):
    """Run ``command`` on ``core_count`` cores, and return its wall time in seconds."""
    allowed_cores = sorted(os.sched_getaffinity(0))[:core_count]
    start_s = time.perf_counter()
    subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed_cores),
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - start_s


def time_start_up(note):
    commands = {
        "librosa, load and MFCC": [sys.executable, "-c", LIBROSA],
        "timbrel.describe": [sys.executable, "-c", PYTHON.format("describe")],
        "timbrel.pitches": [sys.executable, "-c", PYTHON.format("pitches")],
        **{f"timbrel {name}": [*TIMBREL, name] for name in ("describe", "identify", "transcribe")},
    }
    for name, command in commands.items():
        with tempfile.TemporaryDirectory() as cache_directory:
            first_s, *later_s = (
                time_command([*command, note], NUMBA_CACHE_DIR=cache_directory) for _ in range(4)
            )
        print(f"one note, {name}: first run {first_s:.1f} s, then {min(later_s):.2f} s")


def time_workflow(directory, core_count):
    """Return the wall time of indexing and describing ``directory`` with empty caches."""
    with tempfile.TemporaryDirectory() as study:
        config = {"databases": [{"name": "notes", "path": str(directory)}]}
        Path(study, "study.yaml").write_text(yaml.safe_dump(config))
        target = ["results/examples/notes.h5", "--configfile", "study.yaml"]
        return time_command(
            [*TIMBREL, "study", *target, "--cores", str(core_count)], core_count, study
        )


def time_descriptors(directory, core_count):
    """Return the wall time of the parallel part of `timbrel describe`: no start-up or CSV."""
    files, all_cores = find_sounds(directory), os.sched_getaffinity(0)
    describe(*audio.read(files[0]))
    os.sched_setaffinity(0, sorted(all_cores)[:core_count])
    start_s = time.perf_counter()
    process_files(files, compute_descriptors, "Describing")
    os.sched_setaffinity(0, all_cores)
    return time.perf_counter() - start_s


def compare_core_counts(directory):
    timers = {
        "descriptors alone": lambda core_count: time_descriptors(directory, core_count),
        "timbrel describe": lambda core_count: time_command(
            [*TIMBREL, "describe", directory], core_count
        ),
        "timbrel identify": lambda core_count: time_command(
            [*TIMBREL, "identify", directory], core_count
        ),
        "the workflow's notes": lambda core_count: time_workflow(directory, core_count),
    }
    for name, time_task in timers.items():
        one_s, two_s = time_task(1), time_task(2)
        print(
            f"directory, {name}: one core {one_s:.1f} s, two {two_s:.1f} s, "
            f"{one_s / two_s:.2f} times"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory.absolute()
    time_start_up(find_sounds(directory)[0])
    compare_core_counts(directory)
