"""Property: after any edit, an incremental run gives the tables of a clean run."""

import os
import random
import shutil

import pytest
import soundfile
from tiny_study import SLOPES, run_study, update_config, write_note

DATABASES = ("one", "two")
SAMPLE_COUNT = 8000
ARCHIVE_TIME_S = 1e9


def write_uniform_note(path, instrument, seed):
    """Write a note with the size and the modification time of every other."""
    write_note(path, instrument, seed)
    samples, rate_hz = soundfile.read(path)
    soundfile.write(path, samples[:SAMPLE_COUNT], rate_hz)
    os.utime(path, (ARCHIVE_TIME_S, ARCHIVE_TIME_S))


def choose_sound(root, rng, instrument="*"):
    return rng.choice(sorted(root.glob(f"{rng.choice(DATABASES)}/{instrument}/*.wav")))


def swap_sounds(root, rng):
    first, second = (choose_sound(root, rng, name) for name in rng.sample(list(SLOPES), 2))
    temporary_path = first.rename(root / "temporary")
    second.rename(first)
    temporary_path.rename(second)


def replace_sound(root, rng):
    path = choose_sound(root, rng)
    instrument = rng.choice([name for name in SLOPES if name != path.parent.name])
    write_uniform_note(path, instrument, rng.randrange(10**4, 10**6))


def rename_sound(root, rng):
    path = choose_sound(root, rng)
    instrument = rng.choice([name for name in SLOPES if name != path.parent.name])
    path.rename(path.parents[1] / instrument / f"renamed-{path.name}")


def relabel_sound(root, rng):
    database, instrument, name = choose_sound(root, rng).parts[-3:]
    label = rng.choice([other for other in SLOPES if other != instrument])
    with (root / "corrections.csv").open("a") as file:
        file.write(f"{database},{instrument}/{name},relabel,{label}\n")


def change_setting(root, rng):
    update_config(root, taxonomies=rng.choice([["family"], ["family", "instrument"]]))


def copy_results(root, rng):
    """Replace the results with a copy whose times are random, and drop Snakemake's metadata."""
    shutil.rmtree(root / ".snakemake")
    original = (root / "results").rename(root / "original")
    shutil.copytree(original, root / "results")
    shutil.rmtree(original)
    for path in sorted(root.glob("results/**/*.*")):
        os.utime(path, (time_s := 4e9 + rng.uniform(0, 1e6), time_s))


def build_tables(root, results_name):
    directory = root / results_name / "tables"
    target = f"{results_name}/tables/minus1.csv"
    run_study(root, target, "--config", f"results_dir={results_name}")
    return {path.name: path.read_text() for path in directory.glob("*.csv")}


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))]
)
def test_incremental_tables_equal_clean_tables(tmp_path, seed):
    rng = random.Random(seed)
    for database in DATABASES:
        for index, instrument in enumerate(3 * list(SLOPES)):
            path = tmp_path / database / instrument / f"{index}.wav"
            write_uniform_note(path, instrument, rng.randrange(10**4))
    (tmp_path / "corrections.csv").write_text("database,path,action,instrument\n")
    databases = [{"name": name, "path": name} for name in DATABASES]
    update_config(tmp_path, databases=databases, classifiers=["lda_knn"], taxonomies=["instrument"])
    previous_tables = build_tables(tmp_path, "results")
    edits = [swap_sounds, replace_sound, rename_sound, relabel_sound, change_setting]
    change_count = 0
    for index, edit in enumerate(rng.sample(edits, len(edits))):
        if index % 2 == seed % 2:
            copy_results(tmp_path, rng)
        edit(tmp_path, rng)
        expected = build_tables(tmp_path, f"clean-{index}")
        assert build_tables(tmp_path, "results") == expected, edit.__name__
        change_count += expected != previous_tables
        previous_tables = expected
    assert change_count >= 4
    assert "Nothing to be done" in run_study(tmp_path, "results/tables/minus1.csv")
