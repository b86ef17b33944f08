"""Tables as LaTeX and Markdown."""

import re

import pandas as pd

from timbrel.escaping import escape_controls

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the `\\` that ends the previous row, these would be read as its arguments.
    | {character: f"{{{character}}}" for character in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


def export_tables(tables: dict[str, pd.DataFrame]) -> dict[str, dict[str, str]]:
    """Return the files of the ``latex`` and ``markdown`` directories."""
    return {
        "latex": {f"{name}.tex": format_latex(table) for name, table in tables.items()},
        "markdown": {f"{name}.md": format_markdown(table) for name, table in tables.items()},
    }


def format_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Format each cell of ``table`` as one line of text.

    Percentages get one decimal, and other floats four significant digits.
    """
    columns = {}
    for name, column in table.items():
        template = "{:.1f}" if str(name).endswith("_pct") else "{:.4g}"
        format_value = template.format if column.dtype.kind == "f" else _format_text
        texts = column.map(format_value, na_action="ignore").astype(str).fillna("")
        columns[_format_text(name)] = texts
    return pd.DataFrame(columns)


def _format_text(value: object) -> str:
    return escape_controls(str(value))


def format_latex(table: pd.DataFrame) -> str:
    """Return ``table`` as a ``longtable`` with ``booktabs`` rules, whose cells are plain text."""
    alignments = "".join("r" if dtype.kind in "if" else "l" for dtype in table.dtypes)
    escaped = format_cells(table).map(escape_latex).rename(columns=escape_latex)
    return escaped.to_latex(index=False, escape=False, longtable=True, column_format=alignments)


def escape_latex(text: str) -> str:
    """Return LaTeX source that prints ``text`` literally, even at the start of a table row."""
    return _LIGATURE.sub(r"\1{}", text.translate(_LATEX_ESCAPES))


def format_markdown(table: pd.DataFrame) -> str:
    """Return ``table`` as a pipe table in which no cell can be read as markup."""

    def format_row(row: list[str]) -> str:
        return f"| {' | '.join(row)} |\n"

    def escape_markdown(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))

    texts = format_cells(table)
    header, *body = [list(map(escape_markdown, row)) for row in [texts.columns, *texts.to_numpy()]]
    alignments = ["---:" if dtype.kind in "if" else "---" for dtype in table.dtypes]
    return "".join(map(format_row, [header, alignments, *body]))
