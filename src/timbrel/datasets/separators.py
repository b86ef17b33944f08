"""Tell decimal separators from thousands separators, in one number and across a table."""

import re
from collections import defaultdict

from timbrel.errors import TimbrelError

AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9][0-9]{0,2}(?P<separator>[.,])[0-9]{3}")  # 1.2 or 1200
_DECIMAL_NUMBER = re.compile(r"[+-]?[0-9]+(?P<separator>[.,])[0-9]+")
_GROUPED_NUMBER = re.compile(
    r"(?P<integer>[+-]?[1-9][0-9]{0,2}(?P<separator>[,.'\u2019\s])[0-9]{3}(?:(?P=separator)[0-9]{3})*)"
    r"(?:(?!(?P=separator))[.,](?P<fraction>[0-9]+))?"
)


def normalize_separators(text: str) -> str:
    """Return the number ``text`` with a decimal point and no thousands separators.

    Raises `TimbrelError` for a form such as ``1,200``. The point of ``1.200`` is decimal.
    """
    if ambiguous := AMBIGUOUS_NUMBER.fullmatch(text):
        if ambiguous["separator"] == ",":
            raise TimbrelError(_format_ambiguity(text, ","))
    elif grouped := _GROUPED_NUMBER.fullmatch(text):
        return f"{grouped['integer'].replace(grouped['separator'], '')}.{grouped['fraction'] or 0}"
    return text.replace(",", ".")


def resolve_separators(
    rows: dict[int, dict[str, str]], delimiter: str, *, strict_points: bool
) -> None:
    """Rewrite each cell such as ``1,200`` or ``1.200`` whose value the other cells determine.

    A separator is a thousands separator if a cell such as ``1,200.5`` uses it so, and its column
    never uses it as a decimal separator. A comma is decimal if its column has a cell such as
    ``0,5``. In a column without decimal points, such a cell anywhere in the table suffices, as
    does a semicolon as ``delimiter``, which spreadsheets write in locales with decimal commas.

    Parameters
    ----------
    rows
        The cells by line number and column name. They are modified in place.
    delimiter
        The table's delimiter, or "" for a workbook.
    strict_points
        Whether to raise `TimbrelError` for ``1.200`` in a column that otherwise has only decimal
        commas.
    """
    ambiguous_cells = []
    decimal_separators = defaultdict(set)  # by column name
    thousands_separators = set()
    for line_number, row in rows.items():
        for name, cell in row.items():
            if not cell[-1:].isdigit():
                continue
            if match := AMBIGUOUS_NUMBER.fullmatch(cell):
                ambiguous_cells.append((line_number, name, match["separator"]))
            elif match := _DECIMAL_NUMBER.fullmatch(cell):
                decimal_separators[name].add(match["separator"])
            elif (match := _GROUPED_NUMBER.fullmatch(cell)) and match["fraction"]:
                thousands_separators.add(match["separator"])
                decimal_separators[name].add(cell[match.start("fraction") - 1])
    has_decimal_commas = delimiter == ";" or any("," in s for s in decimal_separators.values())
    for line_number, name, separator in ambiguous_cells:
        row, column_separators = rows[line_number], decimal_separators[name]
        if separator in thousands_separators - column_separators:
            row[name] = row[name].replace(separator, "")
        elif separator == ",":
            if "," in column_separators or (has_decimal_commas and not column_separators):
                row[name] = row[name].replace(",", ".")
        elif strict_points and column_separators == {","}:
            raise TimbrelError(f"line {line_number}: {_format_ambiguity(row[name], '.')}")


def _format_ambiguity(text: str, separator: str) -> str:
    decimal = f"{text.replace('.', ',')}0" if separator == "." else text.replace(",", ".")
    return f"{text!r} is ambiguous; write {text.replace(separator, '')} or {decimal}"
