"""Index 100,000 files twice, then detect duplicates in growing sets of notes, in CPU seconds."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from timbrel.datasets.duplicates import find_candidate_pairs
from timbrel.datasets.fingerprints import FINGERPRINT_SIZE
from timbrel.datasets.index import build_index
from timbrel.datasets.survey import DatabaseSurvey
from timbrel.features.review import review_notes
from timbrel.settings.data import DatabaseSettings
from timbrel.store import Examples

RATE_HZ = 8_000


def time_call(title, function, *arguments, **options):
    start_s = time.process_time()
    result = function(*arguments, **options)
    print(f"{title:<48}{time.process_time() - start_s:6.2f} s", flush=True)
    return result


def time_indexing(root, count):
    """The files are a few bytes each: the first pass also costs the reading of real ones."""
    directory, paths = root / "many", [f"flute/{n // 1000}/note {n} A4.wav" for n in range(count)]
    for path in paths:
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(path)
    options = {"name": "many", "cache": root / "cache"}
    time_call(f"index {count:,} new files", build_index, directory, **options)
    time_call("again, by their names", build_index, directory, **options)
    (directory / "index.csv").write_text(
        "path,instrument\n" + "".join(f"{p},flute\n" for p in paths)
    )
    time_call("again, by an index.csv", build_index, directory, **options)
    survey = DatabaseSurvey(DatabaseSettings(name="many", path=str(directory)), root / "cache")
    time_call("the check before each run", survey.compute_digest, save_cache=True)


def time_duplicate_search(root, count):
    """Synthesise notes of only twelve pitches; every tenth has a copy that is 20 dB quieter."""
    directory, rng = root / f"notes{count}" / "flute", np.random.default_rng(0)
    directory.mkdir(parents=True)
    time_s, harmonics = np.arange(RATE_HZ // 2) / RATE_HZ, np.arange(1, 7)[:, None]
    for note_index in range(count):
        f0_hz = 220 * 2 ** ((note_index % 12 + rng.normal(0, 0.05)) / 12)
        cycles = f0_hz * time_s + rng.normal(0, 0.002, len(time_s)).cumsum()
        waves = np.sin(2 * np.pi * (harmonics * cycles + rng.random((6, 1))))
        note = (0.2 * rng.uniform(0.7, 1.3, (6, 1)) / harmonics * waves).sum(axis=0)
        soundfile.write(directory / f"{note_index}.wav", note, RATE_HZ)
        if note_index % 10 == 0:
            soundfile.write(directory / f"{note_index} copy.wav", note / 10, RATE_HZ)
    index = Examples.from_rows(build_index(directory.parent, name="notes"))
    arguments = [index], root / "no corrections", [], root / f"cache{count}"
    rows = time_call(f"search {len(index):,} notes", review_notes, *arguments)["notes"].rows
    groups = rows[rows["recording"] != ""].groupby("recording")["path"]
    is_correct = groups.agg(lambda paths: len({path.replace(" copy", "") for path in paths}) == 1)
    print(
        f"  detected {is_correct.sum()} of {count // 10} copies, "
        f"with {(~is_correct).sum()} false merges"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--notes", type=int, nargs="*", default=[500, 2_000, 8_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        time_indexing(Path(root), arguments.files)
        for count in arguments.notes:
            time_duplicate_search(Path(root), count)
    for count in (25_000, 100_000):
        fingerprints = np.random.default_rng(0).standard_normal(
            (count, FINGERPRINT_SIZE), np.float32
        )
        fingerprints /= np.linalg.norm(fingerprints, axis=1, keepdims=True)
        time_call(f"pair {count:,} fingerprints", find_candidate_pairs, fingerprints)


if __name__ == "__main__":
    main()
