"""Time Minus-1 with `lda_knn` on 10,000 and on 100,000 notes made by varying real ones.

    python benchmarks/scale.py NOTES

NOTES holds a directory with an index.csv for each database.
Each note gets its own pitch, colouring, length and noise, so that it is no duplicate of its
parent. The notes measure cost, not accuracy. They need about 3 GB of temporary disk.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import yaml

from timbrel import audio
from timbrel.descriptors.describe import trim_samples
from timbrel.store import read_examples

RATE_HZ = 16_000


def perturb_note(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Resample at a varying speed, then add an echo, a gain envelope and noise."""
    sample_count = int(RATE_HZ * rng.uniform(0.6, 1.1))
    knots = np.linspace(0, sample_count, 8)
    speed = np.interp(
        range(sample_count), knots, 2 ** (rng.normal(0, 0.2) + rng.normal(0, 0.01, 8))
    )
    varied = np.interp(np.cumsum(speed), np.arange(len(samples)), samples, right=0)
    delay = rng.integers(2, 400)
    varied[delay:] += rng.uniform(-0.7, 0.7) * varied[:-delay]
    varied *= np.interp(range(sample_count), knots, rng.uniform(0.4, 1, 8))
    return 0.5 * varied / np.abs(varied).max() + rng.normal(0, 1e-3, sample_count)


def make_notes(corpus: Path, directory: Path, note_count: int) -> dict[str, pd.DataFrame]:
    """Write the varied notes, and return each database's index."""
    parents = {path.parent: pd.read_csv(path) for path in sorted(corpus.glob("*/index.csv"))}
    copy_count = -(-note_count // sum(map(len, parents.values())))
    rng = np.random.default_rng(0)
    indexes = {}
    for database, index in parents.items():
        (directory / database.name).mkdir()
        rows = []
        for row_index, row in enumerate(index.itertuples()):
            samples = trim_samples(audio.read(database / row.path, rate_hz=RATE_HZ)[0])
            for copy_index in range(copy_count):
                path = f"{row_index}-{copy_index}.wav"
                soundfile.write(
                    directory / database.name / path, perturb_note(samples, rng), RATE_HZ
                )
                rows.append({"path": path, "instrument": row.instrument})
        indexes[database.name] = pd.DataFrame(rows)
    return indexes


def measure_study(
    directory: Path, indexes: dict[str, pd.DataFrame], note_count: int
) -> dict[str, float]:
    """Run the study with empty caches on ``note_count`` notes, and read each job's cost."""
    share = note_count / sum(map(len, indexes.values()))
    for name, index in indexes.items():
        index.sample(frac=share, random_state=0).to_csv(directory / name / "index.csv", index=False)
    results = directory / f"results-{note_count}"
    databases = [{"name": name, "path": name} for name in indexes]
    config = {"databases": databases, "classifiers": ["lda_knn"], "results_dir": str(results)}
    (directory / "study.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-c", "from timbrel.cli import main; main()", "study"]
    command += [str(results / "tables/minus1.csv"), "--configfile", "study.yaml", "--quiet"]
    times_s = []
    for _ in range(2):
        start_s = time.perf_counter()
        subprocess.run(command, cwd=directory, check=True, capture_output=True)
        times_s.append(time.perf_counter() - start_s)
    cpu_s: Counter[str] = Counter()
    peak_mb = 0
    for log in (results / "logs").rglob("*.log"):
        seconds, megabytes = re.findall(r"([\d.]+) s of CPU, (\d+) MB", log.read_text())[-1]
        cpu_s[f"{log.relative_to(results / 'logs').parts[0].removesuffix('.log')} CPU s"] += float(
            seconds
        )
        peak_mb = max(peak_mb, int(megabytes))
    rows = read_examples(results / "examples/notes.h5", values=False).rows
    return {
        "notes": len(rows),
        "distinct recordings": rows["source"].nunique(),
        **dict(sorted(cpu_s.items())),
        "all jobs CPU s": cpu_s.total(),
        "wall s": times_s[0],
        "second run wall s": times_s[1],
        "largest job MB": peak_mb,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--notes", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        indexes = make_notes(arguments.corpus, Path(name), arguments.notes)
        sizes = (arguments.notes // 10, arguments.notes)
        table = pd.DataFrame({size: measure_study(Path(name), indexes, size) for size in sizes})
    print(table.assign(ratio=table[sizes[1]] / table[sizes[0]]).round(1).to_string())


if __name__ == "__main__":
    main()
