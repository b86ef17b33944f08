import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from timbrel.store import read_table

EXPECTED_DIRECTORY = Path(__file__).with_name("expected")
SCRIPT = Path(__file__).parents[1] / "scripts/compare_tables.py"
find_differences = runpy.run_path(SCRIPT)["find_differences"]


def move_score(name, query, column, points):
    """Return the differences after moving the first row that matches ``query``."""
    expected = read_table(EXPECTED_DIRECTORY / f"{name}.csv")
    built = expected.copy()
    built.loc[built.query(query).index[0], column] += points
    return list(find_differences(name, built, expected))


@pytest.mark.parametrize(
    ("name", "query", "column", "points"),
    [
        ("contamination", "method == 'cleaner' and bad_removed_pct > 90", "bad_removed_pct", -90),
        ("solos_minus1_solo", "classifier == 'robust' and instrument == 'mean'", "solos_pct", -1),
        ("minus1", "classifier == 'robust'", "accuracy_pct", -1),
        ("minus1", "classifier == 'lda_knn'", "accuracy_pct", 1),
        ("minus1", "classifier == 'lda_knn'", "notes", -1),
        ("minus1", "classifier == 'bp80'", "accuracy_pct", -8),
        ("minus1_confusions", "classifier == 'lda_knn'", "count", 1),
        ("mixes", "method == 'robust'", "instrument_pct", -5),
        ("multipitch", "voices == 4", "f_measure", -0.01),
        ("taxonomies", "instrument == 'mean'", "accuracy_pct", float("nan")),
    ],
)
def test_find_differences_reports_one_moved_row(name, query, column, points):
    (message,) = move_score(name, query, column, points)
    assert f": {column} is " in message


@pytest.mark.parametrize(("classifier", "points"), [("lda_knn", -0.2), ("bp80", -3)])
def test_find_differences_allows_rounding(classifier, points):
    assert not move_score("minus1", f"classifier == '{classifier}'", "accuracy_pct", points)


def test_find_differences_reports_missing_row_and_column():
    expected = read_table(EXPECTED_DIRECTORY / "minus1.csv")
    assert "the row is missing" in next(find_differences("minus1", expected[1:], expected))
    assert "the columns are" in next(find_differences("minus1", expected.iloc[:, 1:], expected))


def test_main_reports_missing_and_new_tables(tmp_path):
    for directory, name in (("built", "duets"), ("expected", "mixes")):
        (tmp_path / directory).mkdir()
        shutil.copy(EXPECTED_DIRECTORY / f"{name}.csv", tmp_path / directory)
    command = [sys.executable, SCRIPT, tmp_path / "built", tmp_path / "expected"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.startswith("mixes: the table is missing\nduets: the table is new\n")
