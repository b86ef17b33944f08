"""Read the cells of an Excel workbook as text. openpyxl is imported only when one is read."""

import warnings
import zipfile
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from timbrel.datasets.separators import AMBIGUOUS_NUMBER
from timbrel.errors import TimbrelError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MAX_UNPACKED_BYTES = 256 << 20
MAX_CELLS = 20_000_000
_MAX_ROWS = 1 << 20  # Excel's own limit


class Worksheet(NamedTuple):
    """The contents of one worksheet."""

    records: dict[int, list[str]]  # the cells of each row that is not blank, by its number from 1
    uncomputed_cell: str | None  # a formula that was saved without its value, such as "B2"


def read_worksheets(path: Path) -> dict[str, Worksheet]:
    """Read each visible worksheet of a workbook.

    A formula gives its stored value, and a cell that is merged down several rows is repeated in
    each of them.

    Parameters
    ----------
    path
        An Office Open XML workbook.

    Returns
    -------
    dict
        The worksheets by title.

    Raises
    ------
    TimbrelError
        If the file is not a workbook, or exceeds `MAX_UNPACKED_BYTES` or `MAX_CELLS`.
    """
    import openpyxl

    try:
        # openpyxl warns about each feature, such as data validation, that it could not save.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise TimbrelError(
                        f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB; "
                        "save it as 'CSV UTF-8'"
                    )
            workbook = openpyxl.load_workbook(
                file, read_only=True, data_only=True, keep_links=False
            )
            return {
                sheet.title: _read_worksheet(path, sheet)
                for sheet in workbook.worksheets
                if sheet.sheet_state == "visible"
            }
    except TimbrelError:
        raise
    except Exception as error:  # openpyxl passes on the errors of zipfile, zlib and the XML parser
        if isinstance(error, OSError) and error.strerror:
            raise TimbrelError(f"cannot read {path}: {error.strerror}") from error
        raise TimbrelError(
            f"{path} is damaged, encrypted or not an Excel workbook; "
            "save it again as .xlsx without a password, or as 'CSV UTF-8'"
        ) from error


def _read_worksheet(path: Path, sheet: Any) -> Worksheet:
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()  # some programs declare too small a range, which would drop rows
    records = {}
    cell_count = 0
    for row_number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cell_count += len(values)
        if cell_count > MAX_CELLS or row_number > _MAX_ROWS:
            raise TimbrelError(
                f"{path} has more than the limit of {MAX_CELLS:,} cells or {_MAX_ROWS:,} rows in "
                f"the worksheet {sheet.title!r}; save it as 'CSV UTF-8'"
            )
        if any(cells := [_format_cell(value) for value in values]):
            records[row_number] = cells
    merged_ranges, uncomputed_cell = _scan_markup(sheet)
    for column_number, first_row, _, last_row in map(range_boundaries, merged_ranges):
        for text in records.get(first_row, [])[column_number - 1 : column_number]:
            for row_number in records.keys() & range(first_row + 1, min(last_row, _MAX_ROWS) + 1):
                cells = records[row_number]
                cells += [""] * (column_number - len(cells))
                cells[column_number - 1] = text
    return Worksheet(records, uncomputed_cell)


def _scan_markup(sheet: Any) -> tuple[list[str], str | None]:
    """Return the merged ranges and the first formula without a value, which openpyxl omits."""
    merged_ranges = []
    uncomputed_cell = None
    with sheet._get_source() as source:
        for _, element in ElementTree.iterparse(source):
            match element.tag.rpartition("}")[2]:
                case "mergeCell":
                    merged_ranges.append(element.attrib["ref"])
                case "c" if len(element) and element[0].tag.endswith("}f"):
                    if element.get("t") != "str" and not element.findtext("{*}v"):
                        uncomputed_cell = uncomputed_cell or element.attrib.get("r") or "?"
                case "row":
                    element.clear()
    return merged_ranges, uncomputed_cell


def _format_cell(value: object) -> str:
    """Return a cell's ``value`` as text. The number 1.0 is "1", as a spreadsheet displays it."""
    if isinstance(value, float):
        text = f"{value:.15g}"
        return f"{text}0" if AMBIGUOUS_NUMBER.fullmatch(text) else text  # 1.1250 is never 1125
    return "" if value is None else str(value)
