"""A table to search, sort, step through and export. Only one page of it goes to the browser."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from bokeh.layouts import column, row
from bokeh.models.layouts import LayoutDOM
from bokeh.models.widgets import TextInput

from timbrel.escaping import escape_unencodable
from timbrel.inspector.session import Session
from timbrel.inspector.widgets import create_div, render_macro
from timbrel.store import format_csv


class PagedTable:
    """The rows of a data frame, of which one may be selected.

    Parameters
    ----------
    session
        The page that shows the table.
    name
        Its HTML id, the prefix of its actions, and the stem of the exported file.
    headings
        The title of each column to show.
    on_select
        Called with the index label of a row when it is selected.
    page_size
        The number of rows on a page.
    format_badges
        Returns a short text, or "", to show beside each of the rows that it is given.
    controls
        Widgets to put before the search box.
    """

    def __init__(
        self,
        session: Session,
        name: str,
        headings: Mapping[str, str],
        on_select: Callable[[int], None],
        *,
        page_size: int = 20,
        format_badges: Callable[[pd.DataFrame], list[str]] = lambda rows: [""] * len(rows),
        controls: tuple[LayoutDOM, ...] = (),
    ) -> None:
        self._session, self._name, self._headings = session, name, headings
        self._on_select, self._format_badges = on_select, format_badges
        self.rows = self._matching_rows = pd.DataFrame()
        self._order: tuple[str, bool] | None = None  # a column, and whether it ascends
        self._page_size, self._page_index = page_size, 0
        self._selected_index: int | None = None
        self._search_box = TextInput(placeholder="Search", width=200)
        self._pager, self._body = create_div(align="center"), create_div()
        session.watch_widgets(self._filter_and_sort, self._search_box, attribute="value_input")
        session.register_action(f"{name}.select", lambda index: self._select_row(int(index)))
        session.register_action(f"{name}.sort", self._toggle_order)
        session.register_action(f"{name}.page", lambda offset: self._move_page(int(offset)))
        toolbar = row(*controls, self._search_box, self._pager, sizing_mode="stretch_width")
        self.layout = column(toolbar, self._body, sizing_mode="stretch_width")

    def set_rows(self, rows: pd.DataFrame) -> None:
        """Show ``rows``, at the page of the selected index if they have it."""
        self.rows = rows
        self._filter_and_sort()

    def clear_selection(self) -> None:
        """Select no row. Call this before index labels change their meaning."""
        self._selected_index = None

    def restore_selection(self) -> None:
        """Select the same row again, or else the first of the page."""
        self.move_selection(0)

    def select_next_without_badge(self) -> None:
        """Select the first row without a badge, starting at the selected one."""
        for position in range(max(self._get_position(), 0), len(self._matching_rows)):
            if not self._format_badges(self._matching_rows.iloc[[position]])[0]:
                self._select_row(int(self._matching_rows.index[position]))
                break

    def move_selection(self, offset: int) -> None:
        """Select the row ``offset`` after the selected one; with none, the first of the page."""
        current = self._get_position()
        position = current + offset if current >= 0 else self._page_index * self._page_size
        if 0 <= position < len(self._matching_rows):
            self._select_row(int(self._matching_rows.index[position]))

    def render_page(self) -> None:
        """Send the current page to the browser."""
        first = self._page_index * self._page_size
        page = self._matching_rows.iloc[first : first + self._page_size]
        headings = self._get_headings()
        export_url = self._session.downloads.create_url("text/csv; charset=utf-8", self._export_csv)
        self._pager.text = render_macro(
            "pager", self._name, first, len(page), len(self._matching_rows), export_url
        )
        badges = self._format_badges(page) if len(page) else []
        cells = page[list(headings)]
        self._body.text = render_macro(
            "table", self._name, cells, headings, self._order, self._selected_index, badges
        )

    def _select_row(self, index: int) -> None:
        if index in self._matching_rows.index:
            self._selected_index = index
            self._page_index = self._get_position() // self._page_size
            self.render_page()
            self._on_select(index)

    def _get_headings(self) -> dict[str, str]:
        return {name: title for name, title in self._headings.items() if name in self.rows}

    def _export_csv(self) -> bytes:
        text = format_csv(self._matching_rows[list(self._get_headings())])
        return escape_unencodable(text).encode()

    def _get_position(self) -> int:
        """Return the position of the selected row among the matching rows, or -1."""
        return int(self._matching_rows.index.get_indexer([self._selected_index])[0])

    def _filter_and_sort(self) -> None:
        rows = _search_rows(self.rows, list(self._get_headings()), self._search_box.value_input)
        if self._order and self._order[0] in rows:
            rows = rows.sort_values(self._order[0], ascending=self._order[1], kind="stable")
        self._matching_rows = rows
        self._page_index = max(self._get_position(), 0) // self._page_size
        self.render_page()

    def _toggle_order(self, column_name: str) -> None:
        self._order = column_name, self._order != (column_name, True)
        self.clear_selection()
        self._filter_and_sort()

    def _move_page(self, offset: int) -> None:
        last_index = max(len(self._matching_rows) - 1, 0) // self._page_size
        self._page_index = min(max(self._page_index + offset, 0), last_index)
        self.render_page()


def _search_rows(rows: pd.DataFrame, columns: list[str], query: str) -> pd.DataFrame:
    """Return the rows with every word of ``query`` in some text column, ignoring case."""
    for word in query.lower().split():
        is_match = np.zeros(len(rows), bool)
        for name in columns:
            if rows[name].dtype.kind == "O":
                codes, texts = pd.factorize(rows[name], use_na_sentinel=False)
                is_match |= np.array([word in str(text).lower() for text in texts], bool)[codes]
        rows = rows[is_match]
    return rows
