"""Render figures to image files, with users' names legible whatever their characters."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO

import matplotlib as mpl
import pandas as pd
from matplotlib import font_manager
from matplotlib.figure import Figure

from timbrel.escaping import escape_character, escape_controls
from timbrel.report.figures.style import STYLE
from timbrel.sources import import_function

_DEFAULT_FAMILY = "DejaVu Sans"
_ZERO_WIDTH_SPACE = "\u200b"


def render_figure(plot_function: str, tables: list[pd.DataFrame]) -> dict[str, bytes]:
    """Plot one figure of the study.

    Parameters
    ----------
    plot_function
        The `Figure.reference` of a function that returns a Matplotlib figure.
    tables
        Its arguments. Their text is escaped as in `apply_style`.

    Returns
    -------
    dict
        The encoded figure under ``png`` and ``pdf``.
    """
    texts = [text for table in tables for text in _list_texts(table)]
    with apply_style(texts) as escape_label:
        escaped_tables = [_escape_table(table, escape_label) for table in tables]
        figure = import_function(plot_function)(*escaped_tables)
        return {suffix: encode_figure(figure, suffix) for suffix in ("png", "pdf")}


@contextmanager
def apply_style(texts: Iterable[str]) -> Iterator[Callable[[str], str]]:
    r"""Activate `STYLE`, with installed fonts for the characters of ``texts``.

    Yields
    ------
    Callable
        A function to apply to each of ``texts`` before it is drawn. It writes a control character,
        or one that no font has, as an escape sequence such as ``\u7b1b``.
    """
    characters = {character for text in set(texts) for character in escape_controls(text)}
    families, missing = _select_fonts(characters)
    escapes = {ord(character): escape_character(character) for character in missing}

    def escape_label(text: str) -> str:
        text = escape_controls(text).translate(escapes)
        # Matplotlib omits a label that starts with an underscore from the legend.
        return _ZERO_WIDTH_SPACE + text if text.startswith("_") else text

    with mpl.rc_context(STYLE):
        if len(families) > 1:
            # Type 42 can embed only TrueType outlines, which a fallback font may lack.
            mpl.rcParams["pdf.fonttype"] = 3
            mpl.rcParams["font.family"] = families
        yield escape_label


def encode_figure(figure: Figure, image_format: str) -> bytes:
    """Return ``figure`` as ``png``, ``pdf`` or ``svg``. Call it inside `apply_style`."""
    buffer = BytesIO()
    metadata = {"CreationDate": None} if image_format == "pdf" else {}
    figure.savefig(buffer, format=image_format, metadata=metadata)
    return buffer.getvalue()


def _list_texts(table: pd.DataFrame) -> list[str]:
    columns = [column.unique() for _, column in table.items() if column.dtype.kind == "O"]
    return [
        value for values in (table.columns, *columns) for value in values if isinstance(value, str)
    ]


def _escape_table(table: pd.DataFrame, escape_label: Callable[[str], str]) -> pd.DataFrame:
    labels = {text: label for text in _list_texts(table) if (label := escape_label(text)) != text}
    return table.replace(labels).rename(columns=labels) if labels else table


def _select_fonts(characters: set[str]) -> tuple[list[str], set[str]]:
    """Return font families that cover ``characters``, and the characters that none covers."""
    families, missing = [_DEFAULT_FAMILY], characters - _find_glyphs(_DEFAULT_FAMILY, characters)
    installed = {
        font.name
        for font in font_manager.fontManager.ttflist
        # Matplotlib's own fonts are for mathematics, or draw a box for every character.
        if not font.fname.startswith(mpl.get_data_path())
    }
    for family in sorted(installed):
        if missing and (covered := _find_glyphs(family, missing)):
            families.append(family)
            missing -= covered
    return families, missing


def _find_glyphs(family: str, characters: set[str]) -> set[str]:
    """Return those of ``characters`` that the font ``family`` has."""
    with suppress(OSError, RuntimeError, ValueError):  # the font is damaged or was uninstalled
        properties = font_manager.FontProperties(family=[family])
        font = font_manager.get_font(font_manager.findfont(properties, fallback_to_default=False))
        code_points = font.get_charmap()
        return {character for character in characters if ord(character) in code_points}
    return set()
