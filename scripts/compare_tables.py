"""Compare every row of a study's tables with the expected tables, or accept them as expected.

A score of a deterministic method may move by `DEFAULT_POINTS`, and nothing else in its row may
change. Other processors round differently, and the methods in `ROUNDING_SENSITIVE` amplify that.
Their limits lie somewhat above what was measured with fused multiply-add instructions turned off.
"""

import argparse
import shutil
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from timbrel.store import read_table


class Tolerance(NamedTuple):
    """How far a score may move in the rows that match."""

    table_patterns: str  # separated by spaces
    cell_patterns: str  # separated by spaces; a row matches if one of its text cells does
    points: float
    outlier_share: float = 0  # the share of the table's rows that may exceed the limit


DEFAULT_POINTS = 0.5
ROUNDING_SENSITIVE = [  # the first match applies
    Tolerance("published", "*bp80* *sco* *net* *staged* *intersection*", 35),
    Tolerance("contamination_curves calibration_curve", "sco bp80", 25),
    Tolerance("solos_minus1_solo_per_solo", "bp80", 15),
    Tolerance("audit", "*", 15, outlier_share=0.01),
    Tolerance("elimination_ranking", "*", 0, outlier_share=0.01),  # tied descriptors swap ranks
    Tolerance("*", "sco relieff", 9),
    Tolerance("*", "bp80", 7),
    Tolerance("net_epochs random_labels solos_staged*", "*", 5),
    Tolerance("solos_intersection", "intersection mean_of_all", 5),
    Tolerance("*mixes* *duets* chunk_lengths*", "robust", 4),
    Tolerance("*", "cleaner", 4),
    Tolerance("published", "*", 7),  # it repeats the other tables, and holds counts too
    Tolerance("elimination* normalization taxonomies_node_confusions", "*", 2.5),
    Tolerance("mixes_conditions mixes_mean", "solos_and_mixes", 2),
]
# In a sensitive row, a score over few observations may move by this many of them.
MAX_CHANGED_OBSERVATIONS = 4
# In a sensitive row, a number that is not a score may move by the greater of these.
MAX_COUNT_CHANGE, MAX_RELATIVE_CHANGE = 15, 0.25
FRACTION_COLUMNS = ("precision", "recall", "f_measure", "suspicion", "confidence")
SAMPLE_SIZE_COLUMNS = ("tested", "solos", "chunks", "notes")
OUTCOME_COLUMNS = ("commonest_mistake", "likely", "reason")  # text that does not identify a row


def find_differences(name: str, built: pd.DataFrame, expected: pd.DataFrame) -> Iterator[str]:
    """Yield a message for each row of the table ``name`` that is missing, new or out of limits."""
    if list(built) != list(expected):
        yield f"{name}: the columns are {list(built)}, but {list(expected)} are expected"
        return
    key_columns = _list_key_columns(name, expected)
    built_rows, expected_rows = (_index_rows(table, key_columns) for table in (built, expected))
    outlier_count = 0
    for key in expected_rows | built_rows:
        label = f"{name} ({', '.join(key[:-1])}; occurrence {key[-1] + 1})"
        tolerance = _find_tolerance(name, key[:-1])
        if key in built_rows and key in expected_rows:
            row, expected_row = built_rows[key], expected_rows[key]
            changes = [
                f"{column} is {row[column]}, not {expected_row[column]}"
                for column in expected_row
                if not _is_within_limit(column, row[column], expected_row, tolerance)
            ]
            outlier_count += bool(changes)
            max_outliers = tolerance.outlier_share * len(expected) if tolerance else 0
            if changes and outlier_count > max_outliers:
                yield f"{label}: {'; '.join(changes)}"
        else:  # a rare confusion of a sensitive method may come or go
            count = (built_rows.get(key) or expected_rows[key]).get("count", float("inf"))
            if not tolerance or count > MAX_COUNT_CHANGE:
                yield f"{label}: the row is {'new' if key in built_rows else 'missing'}"


def _list_key_columns(name: str, table: pd.DataFrame) -> list[str]:
    outcome_columns = set(OUTCOME_COLUMNS)
    if "count" not in table:  # otherwise it is a confusion table, with a row for each prediction
        outcome_columns.add("instrument" if name == "duets_roll" else "predicted")
    return [
        column
        for column, dtype in table.dtypes.items()
        if dtype.kind not in "fi" and column not in outcome_columns
    ]


def _index_rows(table: pd.DataFrame, key_columns: list[str]) -> dict[tuple, dict]:
    """Return each row by its key cells, followed by the number of earlier rows with those."""
    rows, occurrences = {}, {}
    for row in table.to_dict("records"):
        cells = tuple(str(row[column]) for column in key_columns)
        occurrences[cells] = occurrences.get(cells, -1) + 1
        rows[*cells, occurrences[cells]] = row
    return rows


def _find_tolerance(name: str, cells: tuple[str, ...]) -> Tolerance | None:
    for tolerance in ROUNDING_SENSITIVE:
        if any(fnmatch(name, pattern) for pattern in tolerance.table_patterns.split()) and any(
            fnmatch(cell, pattern) for cell in cells for pattern in tolerance.cell_patterns.split()
        ):
            return tolerance
    return None


def _is_within_limit(
    column: str, value: object, expected_row: dict, tolerance: Tolerance | None
) -> bool:
    expected = expected_row[column]
    if tolerance and (column in (*OUTCOME_COLUMNS, "predicted", "instrument")):
        return True
    if pd.isna(value) or pd.isna(expected):
        return pd.isna(value) and pd.isna(expected)
    if isinstance(value, str) or isinstance(expected, str | bool):
        return value == expected
    change = abs(value - expected)
    if column in FRACTION_COLUMNS:
        return 100 * change <= _compute_limit_points(column, expected_row, tolerance)
    if column.endswith("_pct") or column == "ours":
        return change <= _compute_limit_points(column, expected_row, tolerance)
    if tolerance:
        return change <= max(MAX_COUNT_CHANGE, MAX_RELATIVE_CHANGE * abs(expected))
    return change <= 1e-3 * abs(expected) * isinstance(expected, float)


def _compute_limit_points(column: str, row: dict, tolerance: Tolerance | None) -> float:
    if column.startswith("vote"):  # one note can turn the vote of a whole mix
        return DEFAULT_POINTS + 100 * (2 if tolerance else 1) / max(row["mixes"], 1)
    if not tolerance:
        return DEFAULT_POINTS
    if "count" in row and row["share_pct"]:
        return max(tolerance.points, MAX_COUNT_CHANGE * row["share_pct"] / row["count"])
    sample_size = next((row[name] for name in SAMPLE_SIZE_COLUMNS if row.get(name)), float("inf"))
    return max(tolerance.points, 100 * MAX_CHANGED_OBSERVATIONS / sample_size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the directory of the tables that were built")
    parser.add_argument("expected", type=Path, help="the directory of the expected tables")
    parser.add_argument("--accept", action="store_true", help="replace the expected tables")
    arguments = parser.parse_args()
    built_paths = {path.stem: path for path in sorted(arguments.results.glob("*.csv"))}
    if not built_paths:
        sys.exit(f"{arguments.results} holds no tables")
    if arguments.accept:
        for path in arguments.expected.glob("*.csv"):
            path.unlink()
        for path in built_paths.values():
            shutil.copy(path, arguments.expected)
    expected_paths = {path.stem: path for path in sorted(arguments.expected.glob("*.csv"))}
    messages = []
    for name in expected_paths | built_paths:
        if name in built_paths and name in expected_paths:
            built, expected = read_table(built_paths[name]), read_table(expected_paths[name])
            messages += find_differences(name, built, expected)
        else:
            messages.append(f"{name}: the table is {'new' if name in built_paths else 'missing'}")
    if messages:
        sys.exit("\n".join([*messages, "If that is intended, run `make expected`."]))
    print(f"Every row of {len(built_paths)} tables is as expected")


if __name__ == "__main__":
    main()
