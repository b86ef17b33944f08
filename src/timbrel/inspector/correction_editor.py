"""Relabel or exclude the selected note, and undo that. Only the corrections file is written."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from bokeh.layouts import row as bokeh_row

from timbrel.datasets.corrections import (
    Correction,
    append_corrections,
    build_sound_id,
    get_active_corrections,
    read_corrections,
)
from timbrel.errors import TimbrelError
from timbrel.inspector.session import Session
from timbrel.inspector.study import ID_COLUMNS
from timbrel.inspector.widgets import create_div, create_menu, render_macro
from timbrel.taxonomy import Taxonomy

_OUTCOMES = {"relabel": "is now {}", "exclude": "is excluded", "undo": "has its own label again"}


class CorrectionEditor:
    """The menu, buttons and keys that correct a note.

    ``on_change`` is called after each action: with true after a relabelling or an exclusion, and
    with false after an undo.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        settings = session.study.settings
        self._path = Path(settings.corrections).expanduser()
        self._taxonomy = Taxonomy([instrument.model_dump() for instrument in settings.instruments])
        self.on_change: Callable[[bool], None] = lambda advance: None
        self.active_corrections: dict[tuple[str, str, float], Correction] = {}
        self._selected: Correction | None = None  # the selected note, with the action "undo"
        self._undo_stack: list[Correction] = []
        instruments = sorted(self._taxonomy.instruments)
        options = [("", "relabel as…"), *((name, name) for name in instruments)]
        self._menu = create_menu("", options, width=120, margin=(4, 4, 4, 0), name="label")
        self._buttons = create_div(align="center")
        self.layout = bokeh_row(self._menu, self._buttons, sizing_mode="stretch_width")
        session.register_action("relabel", self._relabel_note)
        session.register_action("exclude", lambda: self._correct_note("exclude"))
        session.register_action("restore", lambda: self._correct_note("undo"))
        session.register_action("undo", self._undo_correction)
        session.call_showing_errors(self._load_corrections)

    def select_note(self, row: pd.Series | None) -> None:
        """Apply later actions to the index ``row``. None hides the editor."""
        self._selected = None if row is None else Correction._make([*row[ID_COLUMNS], "undo", ""])
        self.layout.visible = row is not None
        self._render_buttons()

    def suggest_instrument(self, instrument: str) -> None:
        """Preselect ``instrument`` for relabelling, if the taxonomy has it."""
        self._menu.value = instrument if instrument in self._taxonomy.instruments else ""

    def format_corrections(self, rows: pd.DataFrame) -> list[str]:
        """Return a badge with the correction in force for each of ``rows``, or ""."""
        sound_ids = (build_sound_id(*key) for key in rows[ID_COLUMNS].to_numpy())
        return [_format_badge(self.active_corrections.get(sound_id)) for sound_id in sound_ids]

    def _relabel_note(self) -> None:
        if self._selected and not self._menu.value:
            raise TimbrelError("First choose the instrument, in the menu under the player.")
        self._correct_note("relabel", str(self._menu.value))

    def _correct_note(self, action: str, instrument: str = "") -> None:
        if self._selected is None:
            raise TimbrelError("Select a note first; only notes can be corrected.")
        self._load_corrections()
        previous = self.active_corrections.get(self._selected.sound, self._selected)
        correction = self._selected._replace(action=action, instrument=instrument)
        if correction != previous:
            self._save_correction(correction)
            self._undo_stack.append(previous)
        self.on_change(action != "undo")

    def _undo_correction(self) -> None:
        if self._undo_stack:
            self._save_correction(self._undo_stack[-1])
            self._undo_stack.pop()
        elif self._selected and self._selected.sound in self.active_corrections:
            self._save_correction(self._selected)  # it was corrected before this page was opened
        else:
            raise TimbrelError("There is nothing to undo.")
        self.on_change(False)

    def _save_correction(self, correction: Correction) -> None:
        append_corrections(self._path, [correction], self._taxonomy)
        self._load_corrections()
        self._render_buttons()
        outcome = _OUTCOMES[correction.action].format(correction.instrument)
        command = self._session.study.format_command()
        self._session.show_notice(
            f"{correction.path} {outcome}. The next `{command}` applies this."
        )

    def _load_corrections(self) -> None:
        corrections = read_corrections(self._path, self._taxonomy)
        self.active_corrections = get_active_corrections(
            self._session.study.match_corrections(corrections)
        )

    def _render_buttons(self) -> None:
        correction = self.active_corrections.get(self._selected.sound) if self._selected else None
        self._buttons.text = render_macro("correction_buttons", _format_badge(correction))


def _format_badge(correction: Correction | None) -> str:
    if correction is None:
        return ""
    return "excluded" if correction.action == "exclude" else f"→ {correction.instrument}"
