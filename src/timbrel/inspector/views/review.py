"""The views Audit and Corrections: notes to check, and the corrections in force."""

import pandas as pd
from bokeh.layouts import row
from bokeh.models.layouts import LayoutDOM

from timbrel.datasets.corrections import Correction
from timbrel.inspector.paged_table import PagedTable
from timbrel.inspector.views import View
from timbrel.inspector.widgets import create_database_menu, create_hint, select_database_rows

_AUDIT_HEADINGS = {
    "database": "Database",
    "path": "Sound",
    "instrument": "Labelled",
    "suspicion": "Suspicion",
    "reason": "Reason",
}
_CORRECTION_HEADINGS = {
    "database": "Database",
    "path": "Sound",
    "action": "Action",
    "instrument": "As",
}


class AuditView(View):
    """The audit's suspects, worst first. A correction selects the next uncorrected one."""

    table: PagedTable

    def build_widgets(self) -> list[LayoutDOM]:
        table = self.study.load_table("audit").dropna(subset="reason").fillna({"likely": ""})
        self._suspects = table.sort_values("suspicion", ascending=False, kind="stable")
        self._database_menu = create_database_menu(self._suspects)
        self.table = PagedTable(
            self.session,
            "audit",
            _AUDIT_HEADINGS,
            self._show_suspect,
            format_badges=self.sound.editor.format_corrections,
        )
        self.session.watch_widgets(self._filter_suspects, self._database_menu)
        self._filter_suspects()
        return [
            row(self._database_menu),
            create_hint(
                "Listen, then press `R` to relabel, `X` to exclude, or `↓` to leave the sound as "
                "it is. `U` undoes."
            ),
            self.table.layout,
        ]

    def refresh_corrections(self, *, advance: bool) -> None:
        self.table.render_page()
        if advance:
            self.table.select_next_without_badge()

    def _filter_suspects(self) -> None:
        self.table.set_rows(select_database_rows(self._suspects, self._database_menu))
        self.table.select_next_without_badge()

    def _show_suspect(self, index: int) -> None:
        suspect = self._suspects.loc[index]
        self.sound.show_table_row(suspect, suspect["likely"], suspect["reason"])


class CorrectionsView(View):
    """The corrections in force, including those of notes that the study has excluded."""

    table: PagedTable

    def build_widgets(self) -> list[LayoutDOM]:
        self.table = PagedTable(
            self.session, "corrections", _CORRECTION_HEADINGS, self._show_correction
        )
        return [
            create_hint(
                f"These corrections are in {self.study.settings.corrections}, and "
                f"`{self.study.format_command()}` applies them. "
                "Select one to play it or to withdraw it."
            ),
            self.table.layout,
        ]

    def refresh_corrections(self, *, advance: bool) -> None:
        table = pd.DataFrame(
            list(self.sound.editor.active_corrections.values()), columns=Correction._fields
        )
        if len(table) != len(self.table.rows):
            self.table.clear_selection()
        self.table.set_rows(table)

    def _show_correction(self, index: int) -> None:
        self.sound.show_table_row(self.table.rows.loc[index])
