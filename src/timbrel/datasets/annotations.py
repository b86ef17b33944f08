"""An ensemble part's pitches and notes, copied from any form into two clean CSV files."""

import hashlib
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timbrel.datasets.directory import ANNOTATION_SUFFIXES
from timbrel.datasets.readers import ReaderContext, SoundRecord
from timbrel.datasets.sheets import MISSING_VALUES, parse_number, read_sheet
from timbrel.errors import TimbrelError
from timbrel.settings.loading import get_cache_directory
from timbrel.store import write_table

COLUMNS = {"f0_file": ("time_s", "f0_hz"), "notes_file": ("start_s", "end_s", "midi")}


def attach_annotation(
    sound: SoundRecord, field: str, context: ReaderContext, load: Callable[[], ArrayLike]
) -> None:
    """Cache an annotation as CSV and record its path, or reject the part if it is invalid.

    Parameters
    ----------
    sound
        The part, which is modified.
    field
        The attribute of ``sound`` that receives the path: a key of `COLUMNS`.
    context
        Gives the cache directory.
    load
        Returns the annotation, with shape ``(row_count, len(COLUMNS[field]))``.
    """
    try:
        values = np.ascontiguousarray(load(), float).reshape(-1, len(COLUMNS[field]))
        if not ((values >= 0) & (values < math.inf)).all():
            raise TimbrelError("times and pitches must be finite and not negative")
    except ValueError as error:
        sound.reason = f"unreadable annotation: {error}"
        return
    name = f"{hashlib.sha256(values.tobytes()).hexdigest()[:32]}.{field.removesuffix('_file')}.csv"
    path = (context.cache_directory or get_cache_directory()).absolute() / "annotations" / name
    write_table(pd.DataFrame(values, columns=COLUMNS[field]), path)
    setattr(sound, field, str(path))


def attach_sheets(sound: SoundRecord, context: ReaderContext) -> None:
    """Attach the ``.f0.csv`` and ``.notes.csv`` beside the file of ``sound``, if any."""
    part = Path(context.directory.get_absolute_path(sound.path))
    for (field, columns), suffix in zip(COLUMNS.items(), ANNOTATION_SUFFIXES, strict=True):
        if (sheet := part.with_name(part.stem + suffix)).is_file():
            attach_annotation(sound, field, context, partial(_read_numbers, sheet, columns))


def _read_numbers(sheet: Path, columns: tuple[str, ...]) -> list[list[float]]:
    """Return the numbers in ``columns``. A missing ``f0_hz`` is a rest, as pYIN writes it."""
    records = []
    for line, row in read_sheet(sheet, columns).items():
        if row.get("f0_hz") in MISSING_VALUES:
            row["f0_hz"] = "0"
        try:
            records.append([parse_number(row[name]) for name in columns])
        except TimbrelError as error:
            raise TimbrelError(f"{error} ({sheet.name}, line {line})") from error
    return records
