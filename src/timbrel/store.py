"""Store examples as HDF5 and tables as CSV. Every file is written atomically."""

import errno
import json
import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
import pandas as pd

from timbrel.errors import TimbrelError

FORMAT_VERSION = 1
_FORMULA_PREFIX = r"['=+\-@\t\r]"  # starts a spreadsheet formula, or is its escape (')


@dataclass(frozen=True)
class Examples:
    """Row metadata beside a float32 matrix, with one row of each for every example.

    Parameters
    ----------
    rows
        What each example is. Its index is reset to ``range(len(rows))``.
    values
        Shape ``(len(rows), value_count)``, with named columns: features, or the class
        probabilities of predictions. An index has no value columns.

    Notes
    -----
    The columns of ``rows`` are the interface between packages. Examples inherit these from their
    index row (`timbrel.datasets.index.COLUMNS` lists all):

    database, path, start_s, end_s
        The sound or span. ``path`` is relative to the database, and ``file`` is absolute.
    key
        The file's content digest, followed by ``@START-END`` for a span that the index lists.
    instrument, family, articulation
        The class in each taxonomy. The last two are added when features are gathered.
    source
        The unit that a split never divides: one recording or one player.
    collection
        The maker or group of players.
    pitch, dynamic, technique, vibrato, piece
        Optional labels: NaN or "" if absent. ``pitch`` is a MIDI number.
    reason
        Why an index row is rejected, for people to read; "" if it is usable.
    rendered, shareable, players_unknown
        Whether a sampler played it; whether a report may embed it; and whether its source is
        only its file, for lack of a player.

    These are present only where they apply:

    augmented
        True for an altered copy, which has its original's source and is never tested.
    solo
        Identifies the solo that a window or note was cut from; "" or missing for a single note.
    glued
        True for a solo that was concatenated from single notes.
    mix, view
        The mix that a note was extracted from, and the method that extracted it.
    split, truth, predicted
        In predictions: the split's name, and the true and the predicted class.
    testable
        In predictions: False if the training rows lacked the class, so that the row is not scored.
    kept
        In predictions: False for a window that is excluded from its solo's vote.
    """

    rows: pd.DataFrame
    values: pd.DataFrame

    def __post_init__(self) -> None:
        if len(self.rows) != len(self.values):
            raise ValueError(f"{len(self.rows)} rows, but values for {len(self.values)}")
        values = pd.DataFrame(
            self.values.to_numpy(np.float32), columns=self.values.columns, copy=False
        )
        object.__setattr__(self, "rows", self.rows.reset_index(drop=True))
        object.__setattr__(self, "values", values)

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def from_rows(cls, rows: pd.DataFrame) -> Self:
        """Return examples with ``rows`` and no values."""
        return cls(rows, rows[[]])

    @classmethod
    def from_values(cls, values: pd.DataFrame) -> Self:
        """Return examples with ``values`` and no row columns."""
        return cls(pd.DataFrame(index=values.index), values)

    @classmethod
    def concat(cls, parts: Iterable[Examples]) -> Self:
        """Stack examples, ignoring empty parts. See `concat_predictions` for probabilities.

        Raises
        ------
        ValueError
            If the parts differ in the names of their values.
        """
        parts = list(parts)
        parts = [part for part in parts if len(part)] or parts[:1]
        if not parts:
            return cls.from_rows(pd.DataFrame())
        values = pd.concat([part.values for part in parts], ignore_index=True)
        for part in parts:
            if part.values.shape[1] != values.shape[1]:
                missing = values.columns.difference(part.values.columns)
                raise ValueError(f"cannot stack examples: some lack the value {missing[0]!r}")
        return cls(pd.concat([part.rows for part in parts], ignore_index=True), values)

    def take(self, indices: Any) -> Self:
        """Return the examples at ``indices``, which are positions or a boolean mask."""
        indices = np.asarray(indices)
        return type(self)(self.rows.iloc[indices], self.values.iloc[indices])

    def assign(self, **columns: Any) -> Self:
        """Return a copy whose rows have ``columns`` added or replaced."""
        return type(self)(self.rows.assign(**columns), self.values)

    def select(self, names: Iterable[str]) -> Self:
        """Return the same rows with only the value columns ``names``, in that order."""
        return type(self)(self.rows, self.values[list(names)])


def concat_predictions(parts: Iterable[Examples]) -> Examples:
    """Stack predictions. A class that a part's model lacks has probability 0 in that part."""
    parts = list(parts)
    classes = list(dict.fromkeys(name for part in parts if len(part) for name in part.values))
    return Examples.concat(
        Examples(part.rows, part.values.reindex(columns=classes, fill_value=0)) for part in parts
    )


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, and rename it to ``path`` if the block succeeds."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(path)
    except OSError as error:
        is_disk_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = "free some disk space" if is_disk_full else "choose a writable path"
        raise TimbrelError(f"cannot write {path}: {error}; {remedy} and run again") from error
    finally:
        if temporary.exists():
            temporary.unlink()


def write_examples(examples: Examples, path: Path) -> None:
    """Write ``examples`` to the HDF5 file ``path``.

    Row columns may hold numbers, booleans or text; missing text is stored as "".

    Raises
    ------
    ValueError
        If a value is NaN or infinite.
    """
    if not np.isfinite(examples.values.to_numpy()).all():
        raise ValueError(f"refusing to store NaN or infinity in {path}")
    # Each file has one writer and is never changed, so HDF5's unreliable locks are not needed.
    with (
        replace_atomically(path) as temporary,
        h5py.File(temporary, "w", libver="v110", locking=False) as file,
    ):
        file.attrs["format_version"] = FORMAT_VERSION
        _write_strings(file, "names", examples.values.columns)
        _write_array(file, "values", examples.values.to_numpy())
        rows = file.create_group("rows", track_order=True)
        for name, column in examples.rows.infer_objects().items():
            if column.dtype.kind == "O":  # dictionary encoding, since values repeat
                codes, strings = pd.factorize(column.astype(str).fillna(""))
                _write_strings(file, f"words/{name}", strings)
                _write_array(rows, name, codes.astype(np.int32))
            else:
                _write_array(rows, name, column.to_numpy())


def read_examples(
    path: Path, *, values: bool = True, columns: Container[str] | None = None
) -> Examples:
    """Read a file of examples, such as an index, a set of features or predictions.

    Parameters
    ----------
    path
        A file that `write_examples` wrote.
    values
        Whether to read the values. If false, the result has rows only.
    columns
        The row columns to read; by default all.

    Raises
    ------
    TimbrelError
        If the file is missing, unreadable, damaged or of another format version.
    """
    try:
        # HDF5 refuses a path that this process has open with other flags, but not a file object.
        with Path(path).open("rb") as binary_file, h5py.File(binary_file, "r") as file:
            if file.attrs["format_version"] != FORMAT_VERSION:
                raise TimbrelError(f"{path} has another format version; delete it to rebuild it")
            column_names = [name for name in file["rows"] if columns is None or name in columns]
            rows = pd.DataFrame(
                {name: _read_column(file, name) for name in column_names},
                index=range(len(file["values"])),
                copy=False,
            )
            if not values:
                return Examples.from_rows(rows)
            names = _read_strings(file["names"])
            return Examples(rows, pd.DataFrame(file["values"][()], columns=names, copy=False))
    except (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError) as error:
        if isinstance(error, TimbrelError):
            raise
        if isinstance(error, OSError) and error.errno not in (None, errno.ENOENT):
            raise TimbrelError(f"cannot read {path}: {error.strerror}") from error
        raise TimbrelError(f"{path} is missing or damaged; delete it to rebuild it") from error


def _write_array(group: h5py.Group, name: str, array: np.ndarray) -> None:
    group.create_dataset(name, data=array, fletcher32=array.size > 0)


def _write_strings(group: h5py.Group, name: str, strings: pd.Index) -> None:
    """Store text as the bytes of a JSON list, since HDF5 cannot checksum its own strings."""
    _write_array(group, name, np.frombuffer(json.dumps(strings.tolist()).encode(), np.uint8))


def _read_strings(data: h5py.Dataset) -> Any:
    return pd.array(json.loads(data[()].tobytes()), dtype="str")


def _read_column(file: h5py.File, name: str) -> Any:
    data = file["rows"][name][()]
    return _read_strings(file[f"words/{name}"])[data] if f"words/{name}" in file else data


def format_csv(table: pd.DataFrame) -> str:
    """Format a table as CSV in which no cell can be taken for a spreadsheet formula."""
    return _replace_in_text(table, f"^({_FORMULA_PREFIX})", r"'\1").to_csv(
        index=False, float_format="%.7g", lineterminator="\n"
    )


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `format_csv` of ``table`` to ``path``, as UTF-8."""
    with replace_atomically(path) as temporary:
        temporary.write_text(format_csv(table), "utf-8", errors="backslashreplace", newline="")


def read_table(path: Path) -> pd.DataFrame:
    """Read a table that `write_table` wrote. Names stay text even if they look like numbers."""
    text_dtypes = dict.fromkeys(("database", "path", "piece", "source", "trained_on"), str)
    table = pd.read_csv(path, dtype=text_dtypes, keep_default_na=False, na_values=[""])
    return _replace_in_text(table, f"^'({_FORMULA_PREFIX})", r"\1")


def _replace_in_text(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    text_columns = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    table = table.copy()
    for name in text_columns:
        table[name] = table[name].astype(str).str.replace(pattern, replacement, regex=True)
    return table
