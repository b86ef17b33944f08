"""Read tables of text, from delimited text files and Excel workbooks, as people save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from timbrel.audio.discovery import is_sound
from timbrel.datasets.separators import normalize_separators, resolve_separators
from timbrel.datasets.workbooks import WORKBOOK_SUFFIXES, read_worksheets
from timbrel.errors import TimbrelError

MAX_BYTES = 256 << 20
# How R and spreadsheets write an empty cell.
MISSING_VALUES = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"})
_MAX_TITLE_LINES = 50
_MAX_HEADER_CHARACTERS = 10_000
_DELIMITERS = ",;\t|"
_FORMULA_ESCAPE = re.compile(r"^'(?=['=+\-@])")  # as `timbrel.store.format_csv` writes it
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_UNIT = r"(?:s|sec|seconds|hz|midi)"
_TRAILING_UNIT = re.compile(rf"\s*{_UNIT}$", re.IGNORECASE)
# These match the non-blank cells of a row, joined with tabs.
_UNITS_ROW = re.compile(rf"(?:[(\[]?{_UNIT}[)\]]?(?:\t|$))+", re.IGNORECASE)
_FOOTER_ROW = re.compile(r"```|(?:(?:grand )?totals?|sum):?(?:\t[0-9.,]+)*", re.IGNORECASE)
_UNCLOSED_QUOTE = (
    'a quotation mark is not closed; close it, or remove it. Write "" for one inside a quoted cell'
)

type Rows = dict[int, dict[str, str]]
type Record = tuple[int, list[str]]  # the number of its first line, and its cells


def read_sheet(path: Path, required: Sequence[str], *, strict_points: bool = False) -> Rows:
    """Read a table from a delimited text file or an Excel workbook.

    The header is the first line that contains every ``required`` column, and it determines the
    delimiter. Blank rows, repeats of the header, a first row of units and a last row of totals are
    skipped.

    Parameters
    ----------
    path
        A workbook if its suffix is in `WORKBOOK_SUFFIXES`, and otherwise UTF-8 text.
    required
        Column names, in lower case with underscores.
    strict_points
        Whether ``1.200`` is an error in a column of decimal commas. It must be false for a file
        to which timbrel appends rows, since those have decimal points.

    Returns
    -------
    dict
        For each row's line number, counted from 1, its stripped cells by column name.

    Raises
    ------
    TimbrelError
        If the file is unreadable, has no header, or has a malformed row.
    """
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        rows, delimiter = _read_workbook(path, required), ""
    else:
        lines = read_lines(path)
        header_line, delimiter, columns = find_header(path, lines, required)
        records = _parse_records(path, lines, header_line, delimiter, columns, required)
        rows = _build_rows(islice(records, 1, None), columns, required)
    try:
        resolve_separators(rows, delimiter, strict_points=strict_points)
    except TimbrelError as error:
        raise TimbrelError(f"{path}, {error}") from error
    return rows


def read_lines(path: Path) -> list[str]:
    """Return the lines of the text file ``path``. Only LF, CR and CRLF end a line."""
    return io.StringIO(read_text(path)).readlines()


def read_text(path: Path) -> str:
    """Return the contents of the UTF-8 file ``path``, or raise `TimbrelError` with the cause."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TimbrelError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TimbrelError(
            f"{path} is not UTF-8 text; save it as UTF-8 ('CSV UTF-8' in Excel)"
        ) from error
    except OSError as error:
        raise TimbrelError(f"cannot read {path}: {error.strerror}") from error
    if "\0" in text:
        raise TimbrelError(f"{path} holds NUL bytes; save it as UTF-8 text")
    return text


def parse_number(text: str) -> float:
    """Parse a finite number with a decimal point or comma, and optional thousands separators.

    Parameters
    ----------
    text
        A number such as ``1200.5``, ``1200,5``, ``1,200.5`` or ``1 200,5``. A unit of seconds
        or hertz may follow it.

    Raises
    ------
    TimbrelError
        If ``text`` is not a finite number, or has two values, as ``1,200`` does. `read_sheet`
        rewrites such a cell when the rest of the file determines its value.
    """
    digits = _TRAILING_UNIT.sub("", text.translate(_FULL_WIDTH_TO_ASCII).strip())
    digits = normalize_separators(digits)
    with suppress(ValueError):
        if "_" not in digits and math.isfinite(number := float(digits)):
            return number
    raise TimbrelError(f"{text!r} is not a number; write it like 1200.5")


def find_header(
    path: Path, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Find the first record in ``lines`` that contains every ``required`` column.

    Parameters
    ----------
    path
        The file's name, for error messages.
    lines
        The result of `read_lines`.
    required
        Column names, in lower case with underscores.

    Returns
    -------
    tuple
        The header's line number, counted from 1; the delimiter; and the normalised column names.
    """
    head = [line[:_MAX_HEADER_CHARACTERS] for line in lines[:_MAX_TITLE_LINES]]
    for line_index in range(len(head)):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):  # a title with an unclosed quote exceeds the field limit
                cells = next(_create_reader(head[line_index:], delimiter))
                if columns := _match_header(path, cells, required):
                    return line_index + 1, delimiter, columns
    message = f"{path} needs a header line with the columns {', '.join(required)}"
    for line_number, line in enumerate(head, start=1):
        if line.count('"') % 2:
            raise TimbrelError(f"{message}; in line {line_number}, {_UNCLOSED_QUOTE}")
    raise TimbrelError(message)


def _match_header(path: Path, cells: list[str], required: Sequence[str]) -> list[str] | None:
    """Return ``cells`` as column names if they include every ``required`` name."""
    columns = [_normalize_column(cell) for cell in cells]
    if not set(required) <= set(columns):
        return None
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise TimbrelError(f"{path} has two columns named {repeated[0]!r}; remove one")
    return columns


def _normalize_column(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


def _create_reader(
    lines: Iterable[str], delimiter: str, *, strict: bool = False
) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _parse_records(
    path: Path,
    lines: list[str],
    header_line: int,
    delimiter: str,
    columns: list[str],
    required: Sequence[str],
) -> Iterator[Record]:
    """Yield the header and each later record, or raise `TimbrelError` at a malformed one."""
    # The extra line makes a record whose quote is still open at the end span several lines.
    lines = [*lines[header_line - 1 :], "\n"]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    required_indexes = {name: columns.index(name) for name in required}
    start = 0
    try:
        for cells in reader:
            text = "".join(lines[start : reader.line_num])
            is_multiline = reader.line_num - start > 1
            if (is_multiline or text.count('"') % 2) and not _is_well_quoted(text, delimiter):
                raise csv.Error(_UNCLOSED_QUOTE)
            if is_multiline and _contains_row(cells, delimiter, required_indexes):
                raise csv.Error(_UNCLOSED_QUOTE)
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise csv.Error(f"more cells than columns; quote any text that holds {delimiter!r}")
            yield header_line + start, cells
            start = reader.line_num
    except csv.Error as error:
        # The csv module reports an unclosed quote in a long file as a field over its size limit.
        is_open = not _is_well_quoted("".join(lines[start : reader.line_num]), delimiter)
        cause = _UNCLOSED_QUOTE if is_open and reader.line_num - start > 1 else error
        raise TimbrelError(f"{path}, line {header_line + start}: {cause}") from error


def _is_well_quoted(text: str, delimiter: str) -> bool:
    """Return whether every quoted cell of the record ``text`` ends at a delimiter or line end."""
    try:
        next(_create_reader([re.sub(r'" +', '"', text)], delimiter, strict=True))
    except csv.Error:
        return False
    return True


def _contains_row(cells: list[str], delimiter: str, required_indexes: dict[str, int]) -> bool:
    """Return whether a line of a multi-line cell has the form of a row of the table.

    Two stray quotation marks are valid CSV, but turn the rows between them into one cell. A row
    is recognised by a sound's name in ``path``, or else by a number in each required column.
    """
    for cell_index, cell in enumerate(cells):
        if "\n" not in cell:
            continue
        for line in (delimiter * cell_index + cell).split("\n"):
            fields = [field.strip() for field in line.split(delimiter)]
            if len(fields) <= max(required_indexes.values()):
                continue
            if "path" in required_indexes:
                if is_sound(fields[required_indexes["path"]]):
                    return True
            elif all(re.fullmatch(r"[0-9.,]+", fields[i]) for i in required_indexes.values()):
                return True
    return False


def _build_rows(records: Iterable[Record], columns: list[str], required: Sequence[str]) -> Rows:
    """Name the cells of ``records``, and drop the rows that contain no data."""
    rows = {}
    padding = [""] * len(columns)
    for line_number, record in records:
        cells = [cell.strip() for cell in record[: len(columns)]]
        cells = [_FORMULA_ESCAPE.sub("", cell) if "'" in cell else cell for cell in cells]
        row = dict(zip(columns, chain(cells, padding), strict=False))
        # The substring test is a fast precondition.
        is_header = required[0][:2] in row[required[0]].lower() and all(
            _normalize_column(row[name]) == name for name in required
        )
        if any(cells) and not is_header:
            rows[line_number] = row
    for line_number, pattern in (
        (min(rows, default=0), _UNITS_ROW),
        (max(rows, default=0), _FOOTER_ROW),
    ):
        if pattern.fullmatch("\t".join(filter(None, rows.get(line_number, {}).values()))):
            del rows[line_number]
    return rows


def _read_workbook(path: Path, required: Sequence[str]) -> Rows:
    """Read the one visible worksheet of ``path`` whose header has the ``required`` columns."""
    tables = {}
    for title, worksheet in read_worksheets(path).items():
        for header_row, cells in islice(worksheet.records.items(), _MAX_TITLE_LINES):
            if columns := _match_header(path, cells, required):
                if worksheet.uncomputed_cell:
                    raise TimbrelError(
                        f"{path}, cell {worksheet.uncomputed_cell}: the formula has no stored "
                        "value; open the workbook in a spreadsheet program and save it"
                    )
                records = [item for item in worksheet.records.items() if item[0] > header_row]
                tables[title] = _build_rows(records, columns, required)
                break
    if not tables:
        raise TimbrelError(f"{path} needs a header line with the columns {', '.join(required)}")
    if len(tables) > 1:
        raise TimbrelError(
            f"{path} has the columns {', '.join(required)} in the worksheets "
            f"{', '.join(map(repr, tables))}; merge them, or hide all but one"
        )
    return next(iter(tables.values()))
