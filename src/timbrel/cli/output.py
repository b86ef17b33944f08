"""Print tables and messages. Control characters in users' text are escaped for a terminal."""

import logging
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from timbrel.escaping import escape_controls, escape_unencodable
from timbrel.outputs import is_standard_output, write_output, write_standard_output

if TYPE_CHECKING:  # every command imports this module at start-up
    import pandas as pd


class Format(StrEnum):
    """The formats in which a table can be printed."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]


def format_table(table: pd.DataFrame, output_format: Format, encoding: str = "utf-8") -> str:
    """Return ``table`` as aligned columns, as CSV, or as a JSON list with an object for each row.

    Characters that ``encoding`` lacks become escape sequences.
    """
    from timbrel.store import format_csv

    table = _map_text(table, lambda text: escape_unencodable(text, encoding))
    if output_format == Format.CSV:
        return format_csv(table)
    if output_format == Format.JSON:
        return (
            table.to_json(orient="records", force_ascii=False, indent=2, double_precision=6) + "\n"
        )
    columns = [_align_column(str(name), column) for name, column in table.items()]
    return "".join("  ".join(cells).rstrip() + "\n" for cells in zip(*columns, strict=True))


def print_table(table: pd.DataFrame, output_format: Format) -> None:
    """Write ``table`` to standard output. Redirected CSV and JSON are UTF-8 in every locale."""
    encoding = "utf-8"
    if output_format == Format.TABLE or (sys.stdout and sys.stdout.isatty()):
        table, encoding = _map_text(table, escape_controls), _get_output_encoding()
    write_standard_output(format_table(table, output_format, encoding).encode(encoding))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write ``table`` as CSV to ``path``, which `check_output` has accepted."""
    if is_standard_output(path):
        print_table(table, Format.CSV)
    else:
        write_output(path, format_table(table, Format.CSV).encode())


def print_line(text: str, *, to_stderr: bool = False) -> None:
    """Print ``text`` as one line, on standard output unless ``to_stderr`` is true."""
    line = escape_controls(text) + "\n"
    if not to_stderr:
        write_standard_output(line.encode(_get_output_encoding(), "backslashreplace"))
    elif sys.stderr:
        sys.stderr.write(line)


def print_error(message: str, *details: str) -> None:
    """Print ``message`` on standard error after the program's name, then ``details``, indented."""
    for line in (f"timbrel: {message}", *(f"  {detail}" for detail in details)):
        print_line(line, to_stderr=True)


class _WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_error(record.getMessage())


WARNING_HANDLER = _WarningHandler(logging.WARNING)


def _get_output_encoding() -> str:
    return getattr(sys.stdout, "encoding", None) or "utf-8"


def _map_text(table: pd.DataFrame, convert: Callable[[str], str]) -> pd.DataFrame:
    text_columns = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    return table.assign(
        **{name: table[name].map(convert, na_action="ignore") for name in text_columns}
    )


def _align_column(name: str, column: pd.Series) -> list[str]:
    """Return ``name`` and the cells of ``column`` at one width, with numbers aligned right."""
    from rich.cells import cell_len

    texts = [f"{value:.2f}" if isinstance(value, float) else str(value) for value in column]
    cells = [name, *map(escape_controls, texts)]
    width = max(map(cell_len, cells))
    paddings = [" " * (width - cell_len(cell)) for cell in cells]
    parts = (paddings, cells) if column.dtype.kind in "fiu" else (cells, paddings)
    return ["".join(pair) for pair in zip(*parts, strict=True)]
