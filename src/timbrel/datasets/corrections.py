"""Corrections to the labels of notes, stored in an append-only CSV file."""

import csv
import io
import logging
import math
import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from filelock import FileLock

from timbrel.datasets.labels import normalize_name
from timbrel.datasets.sheets import (
    MISSING_VALUES,
    find_header,
    parse_number,
    read_lines,
    read_sheet,
)
from timbrel.errors import TimbrelError
from timbrel.store import format_csv, replace_atomically
from timbrel.taxonomy import Taxonomy

ACTIONS = ("relabel", "exclude", "undo")
EXCLUDED = "excluded by a correction"
_MAX_WARNINGS = 10

_log = logging.getLogger(__name__)

type SoundId = tuple[str, str, float]  # database, path and start_s, normalized


class Correction(NamedTuple):
    """A row of the file. ``action`` is one of `ACTIONS`; only ``relabel`` has an ``instrument``."""

    database: str
    path: str
    start_s: float
    action: str
    instrument: str = ""

    @property
    def sound(self) -> SoundId:
        """The `build_sound_id` of the corrected sound."""
        return build_sound_id(self.database, self.path, self.start_s)


def build_sound_id(database: str, path: str, start_s: float) -> SoundId:
    """Return a sound's identity, independent of how a person or a spreadsheet wrote it.

    The case of ``database``, Unicode normalisation, backslashes, ``./`` and the rounding of
    ``start_s`` do not matter. The case of ``path`` does, since two files may differ only in it.
    """
    path = posixpath.normpath(unicodedata.normalize("NFC", path.strip()).replace("\\", "/"))
    return normalize_name(database), path, round(start_s, 2)


def read_corrections(path: Path, taxonomy: Taxonomy) -> list[Correction]:
    """Return the rows of the file ``path`` in order; none if it is missing or empty.

    Raise `TimbrelError`, with the line number, for an invalid row or a name outside ``taxonomy``.
    """
    if not path.exists() or not path.stat().st_size:
        return []
    corrections = []
    for line, row in read_sheet(path, ("database", "path", "action")).items():
        try:
            start_text = row.get("start_s", "")
            start_s = 0.0 if start_text in MISSING_VALUES else parse_number(start_text)
            cells = row["database"], row["path"], start_s, row["action"], row.get("instrument", "")
            corrections.append(_validate_correction(Correction(*cells), taxonomy))
        except TimbrelError as error:
            raise TimbrelError(f"{path}, line {line}: {error}") from error
    return corrections


def append_corrections(path: Path, corrections: Iterable[Correction], taxonomy: Taxonomy) -> None:
    """Append ``corrections`` to ``path`` atomically, and return once they are on the disk.

    The old bytes are kept, and new rows follow the file's own columns and delimiter, so a file
    that a spreadsheet saved can still be added to.
    """
    rows = pd.DataFrame(
        [_validate_correction(row, taxonomy) for row in corrections], columns=Correction._fields
    )
    path = path.resolve()
    try:
        with FileLock(path.with_name(f".{path.name}.lock")):
            with replace_atomically(path) as temporary, temporary.open("wb") as file:
                file.write(_append_rows(path, rows))
                file.flush()
                os.fsync(file.fileno())
            # The rename must reach the disk too.
            directory_descriptor = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(directory_descriptor)
            finally:
                os.close(directory_descriptor)
    except OSError as error:
        raise TimbrelError(f"cannot write {path}: {error}; set `corrections` elsewhere") from error


def get_active_corrections(
    corrections: Iterable[Correction],
) -> dict[SoundId, Correction]:
    """Return the last correction of each sound, unless it is an undo."""
    last = {correction.sound: correction for correction in corrections}
    return {sound: correction for sound, correction in last.items() if correction.action != "undo"}


class SoundLookup:
    """Finds the index rows that a correction refers to.

    ``rows_by_sound`` holds the named tuples of ``rows`` under their `build_sound_id`.
    """

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows_by_sound = defaultdict(list)
        self._sounds_by_folded_id = defaultdict(set)
        for row in rows.itertuples():
            sound = build_sound_id(row.database, row.path, row.start_s)
            self.rows_by_sound[sound].append(row)
            self._sounds_by_folded_id[_fold_path(sound)].add(sound)

    def match_spelling(self, correction: Correction) -> Correction:
        """Return ``correction`` with its sound's database and path, or unchanged if it has none.

        A path that matches no sound exactly matches the only sound that differs from it in case.
        """
        sound = correction.sound
        is_exact = sound in self.rows_by_sound
        sounds = {sound} if is_exact else self._sounds_by_folded_id[_fold_path(sound)]
        if len(sounds) != 1:
            return correction
        row = self.rows_by_sound[min(sounds)][0]
        return correction._replace(database=row.database, path=row.path)


def apply_corrections(
    rows: pd.DataFrame, corrections: Iterable[Correction]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Relabel or exclude index rows, and log a warning for each correction that matches none.

    Parameters
    ----------
    rows
        The index rows of one or more databases.
    corrections
        In file order; the last for each sound decides. A path that matches no sound exactly
        matches the only sound that differs from it in case.

    Returns
    -------
    rows : pandas.DataFrame
        A corrected copy of ``rows``.
    table : pandas.DataFrame
        The active corrections, spelt as in ``rows``. ``was`` is the database's own label, and
        ``applied`` is false if no such sound exists.
    """
    corrections = list(corrections)
    databases = {normalize_name(correction.database) for correction in corrections}
    lookup = SoundLookup(rows[rows["database"].map(normalize_name).isin(databases)])
    rows, table_rows, unmatched = rows.copy(), [], []
    for correction in sorted(
        get_active_corrections(map(lookup.match_spelling, corrections)).values()
    ):
        matches = lookup.rows_by_sound.get(correction.sound, [])
        for row in matches:
            if correction.action == "exclude":
                rows.loc[row.Index, "reason"] = EXCLUDED
                continue
            rows.loc[row.Index, "instrument"] = correction.instrument
            if not row.instrument and row.key:  # the readable file was rejected as unlabelled
                rows.loc[row.Index, "reason"] = ""
        table_rows.append((*correction, matches[0].instrument if matches else "", bool(matches)))
        if not matches:
            unmatched.append(correction)
    _warn_unmatched(unmatched)
    return rows, pd.DataFrame(table_rows, columns=[*Correction._fields, "was", "applied"])


def _fold_path(sound: SoundId) -> SoundId:
    database, path, start_s = sound
    return database, path.casefold(), start_s


def _warn_unmatched(corrections: list[Correction]) -> None:
    for database, path, start_s, *_ in corrections[:_MAX_WARNINGS]:
        message = "a correction matched nothing: database %r has no sound %r with start_s %g"
        _log.warning(message, database, path, start_s)
    if len(corrections) > _MAX_WARNINGS:
        _log.warning("%d more corrections matched nothing", len(corrections) - _MAX_WARNINGS)


def _validate_correction(correction: Correction, taxonomy: Taxonomy) -> Correction:
    action = correction.action.lower()
    if action not in ACTIONS:
        raise TimbrelError(f"the action {correction.action!r} is none of {', '.join(ACTIONS)}")
    names = correction.database.strip(), correction.path.strip()
    if not all(names) or any(character in name for name in names for character in "\n\r\0"):
        raise TimbrelError("a correction needs a database and a path, each on one line")
    if not 0 <= correction.start_s < math.inf:
        raise TimbrelError("start_s must be 0 or a later time in seconds")
    instrument = taxonomy.resolve_name(correction.instrument) if action == "relabel" else ""
    return Correction(*names, correction.start_s, action, instrument)


def _append_rows(path: Path, rows: pd.DataFrame) -> bytes:
    if not path.exists() or not path.stat().st_size:
        return format_csv(rows).encode()
    _, delimiter, columns = find_header(path, read_lines(path), Correction._fields)
    added = io.StringIO()
    cells = csv.reader(io.StringIO(format_csv(rows.reindex(columns=columns))))
    csv.writer(added, delimiter=delimiter, lineterminator="\n").writerows(list(cells)[1:])
    return path.read_bytes().removesuffix(b"\n") + b"\n" + added.getvalue().encode()
