"""Compare each published value with this study's.

``published.csv`` holds the papers' values. Each file in ``published/`` maps some of them to our
tables, a row at a time:

- ``experiment, subject, condition, metric`` are shell patterns on the published row;
- ``table`` and ``column`` locate our value, and ``scale``, if given, multiplies it;
- ``where`` filters the table, as in ``database={subject};classifier=lda_knn``. Braces take a
  field of the published row, and ``a|b`` allows either value.

The first mapping that matches and selects any rows is used, and our value is their mean.
"""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pandas as pd

_PATTERN_FIELDS = ("experiment", "subject", "condition", "metric")
_PAPER_DATABASES = {"sol", "iowa", "mcgill", "prosonus", "vitus"}


def compare_published(
    tables: dict[str, pd.DataFrame],
    mappings: list[Path],
    same_databases: Sequence[str],
    other_databases: Sequence[str],
) -> pd.DataFrame:
    """Join each published value with this study's.

    Parameters
    ----------
    tables
        The study's tables, by name.
    mappings
        The files of ``published/``.
    same_databases, other_databases
        The note databases that the config declares ``same_as_published``, and the rest. The
        papers' solos and duets were never released.

    Returns
    -------
    pandas.DataFrame
        ``published.csv`` with ``ours``, which is NaN where no mapping matches, and ``same_data``.
    """
    published = pd.read_csv(Path(__file__).with_name("published.csv"))
    mapping_rows = [
        mapping
        for path in mappings
        for mapping in pd.read_csv(path, dtype=str, na_filter=False).to_dict("records")
        if mapping["table"] in tables
    ]
    is_same_study = set(same_databases) == _PAPER_DATABASES and not other_databases
    ours, same_data = [], []
    for record in published.to_dict("records"):
        value, rows = _find_our_value(record, mapping_rows, tables)
        subject = record["subject"]
        is_same_database = (
            record["experiment"] == "self_classification" and subject in same_databases
        )
        is_note_score = "database" in rows and subject in _PAPER_DATABASES
        ours.append(value)
        same_data.append(is_note_score and (is_same_database or is_same_study))
    table = published.rename(columns={"value": "published"}).assign(ours=ours, same_data=same_data)
    return table[[*table.columns.drop("source"), "source"]]


def _find_our_value(
    record: Mapping[str, Any], mappings: list[dict[str, str]], tables: Mapping[str, pd.DataFrame]
) -> tuple[float, pd.DataFrame]:
    """Return the study's value for a published ``record``, and the rows that it is the mean of."""
    for mapping in mappings:
        if all(fnmatchcase(record[field], mapping[field]) for field in _PATTERN_FIELDS):
            rows = _filter_rows(tables[mapping["table"]], mapping["where"].format_map(record))
            if len(rows):
                return rows[mapping["column"]].mean() * float(mapping.get("scale") or 1), rows
    return float("nan"), pd.DataFrame()


def _filter_rows(rows: pd.DataFrame, where: str) -> pd.DataFrame:
    for condition in filter(None, where.split(";")):
        column, alternatives = condition.split("=")
        values = alternatives.split("|")
        if rows[column].dtype.kind in "if":
            rows = rows[rows[column].isin(pd.to_numeric(values, errors="coerce"))]
        else:
            rows = rows[rows[column].astype(str).isin(values)]
    return rows
