"""A tiny study of synthetic notes in a directory, for tests that run the real workflow."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import soundfile
import yaml

RATE_HZ = 22050
SLOPES = {"flute": 3.0, "oboe": 0.5, "horn": 1.5}
STUDY = [sys.executable, "-c", "from timbrel.cli import main; main()", "study"]


def write_note(path, instrument, seed):
    rng = np.random.default_rng(seed)
    time_s = np.arange(int(RATE_HZ * rng.uniform(0.4, 0.6))) / RATE_HZ
    f0_hz = rng.uniform(200, 600)
    harmonics = np.arange(1, 11)[:, None]
    amplitudes = harmonics ** -SLOPES[instrument] * rng.uniform(0.7, 1.3, harmonics.shape)
    phases = 2 * np.pi * (harmonics * f0_hz * time_s + rng.random(harmonics.shape))
    tone = (amplitudes * np.sin(phases)).sum(axis=0) + 0.003 * rng.normal(size=len(time_s))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.1 * tone * np.hanning(len(tone)), RATE_HZ)


def add_notes(directory, count, seed):
    """Add notes of each instrument in turn, and list all the directory's sounds in its index."""
    for note_seed in range(seed, seed + count):
        instrument = list(SLOPES)[note_seed % len(SLOPES)]
        write_note(directory / instrument / f"{note_seed}.wav", instrument, note_seed)
    paths = sorted(path.relative_to(directory) for path in directory.glob("*/*.wav"))
    index = pd.DataFrame({"path": paths, "instrument": [path.parent for path in paths]})
    index.to_csv(directory / "index.csv", index=False)


def make_study(root, databases=("one", "two"), notes=18, **config):
    for index, name in enumerate(databases):
        add_notes(root / name, notes, 1000 * index)
    update_config(root, databases=[{"name": name, "path": name} for name in databases])
    update_config(root, **{"classifiers": ["lda_knn"], "rounds": 2} | config)


def update_config(root, **changes):
    path = root / "config" / "config.yaml"
    path.parent.mkdir(exist_ok=True)
    config = yaml.safe_load(path.read_bytes()) if path.exists() else {}
    path.write_text(yaml.safe_dump(config | changes))


def run_study(root, *arguments, fails=False):
    """Run `timbrel study`, and return all that it printed."""
    run = subprocess.run([*STUDY, *arguments], cwd=root, capture_output=True, text=True)
    assert (run.returncode != 0) == fails, run.stdout + run.stderr
    return run.stdout + run.stderr


def count_jobs(output):
    """Count the jobs of each rule that a run planned."""
    counts = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.M)}
    counts.pop("total", None)
    return counts
