"""Menus, and blocks of HTML rendered by templates that escape their text."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from bokeh.models.widgets import Div, Select
from markupsafe import Markup, escape

ASSETS = Path(__file__).with_name("assets")
_STYLESHEET = (ASSETS / "parts.css").read_text(encoding="utf-8")
_ALL_DATABASES = "/"  # no database's name holds a slash


def _format_code_spans(message: str) -> Markup:
    """Escape ``message``, and wrap the text between backticks in ``<code>``."""
    return Markup(re.sub("`([^`]*)`", r"<code>\1</code>", str(escape(message))))


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(ASSETS),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["format_code_spans"] = _format_code_spans


def render_macro(macro: str, *arguments: Any, **options: Any) -> str:
    """Return the HTML of ``macro`` in ``parts.html``."""
    return str(getattr(TEMPLATES.get_template("parts.html").module, macro)(*arguments, **options))


def create_div(text: str = "", **options: Any) -> Div:
    """Return a Div for the HTML of `render_macro`, with MathJax disabled."""
    options.update(sizing_mode="stretch_width", margin=0)
    return Div(text=text, disable_math=True, stylesheets=[_STYLESHEET], **options)


def create_menu(title: str, options: Iterable[Any], **settings: Any) -> Select:
    """Return a menu of values or of ``(value, label)`` pairs, with the first selected."""
    options = list(options)
    first = options[0] if isinstance(options[0], str) else options[0][0]
    return Select(title=title, options=options, value=first, **settings)


def set_menu_options(menu: Select, names: Iterable[str]) -> str:
    """Replace the options of ``menu``, keep its value if possible, and return the value."""
    options = list(dict.fromkeys(names))
    menu.update(options=options, value=menu.value if menu.value in options else options[0])
    return str(menu.value)


def create_database_menu(rows: pd.DataFrame) -> Select:
    """Return a menu with an option for all the databases in ``rows``, and one for each."""
    options = [
        (_ALL_DATABASES, "all databases"),
        *((name, name) for name in rows["database"].unique()),
    ]
    return create_menu("Database", options, max_width=240)


def select_database_rows(rows: pd.DataFrame, menu: Select) -> pd.DataFrame:
    """Return the ``rows`` of the database selected in a `create_database_menu`."""
    return rows if menu.value == _ALL_DATABASES else rows[rows["database"] == menu.value]


def create_hint(text: str) -> Div:
    """Return a line of instructions, in which backticks mark code."""
    return create_div(render_macro("hint", text))
