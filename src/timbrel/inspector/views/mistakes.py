"""The confusion matrix, and the table of its predictions."""

import json

import pandas as pd
from bokeh.layouts import row
from bokeh.models.layouts import LayoutDOM
from bokeh.models.widgets import RadioButtonGroup, Select

from timbrel.errors import TimbrelError
from timbrel.evaluate import scores
from timbrel.inspector.notes import (
    PREDICTION_COLUMNS,
    PROTOCOL_LABELS,
    NotePredictions,
    load_notes,
    merge_repeated_predictions,
)
from timbrel.inspector.paged_table import PagedTable
from timbrel.inspector.views import View
from timbrel.inspector.widgets import (
    create_database_menu,
    create_div,
    create_menu,
    render_macro,
    select_database_rows,
    set_menu_options,
)
from timbrel.taxonomy import TAXONOMIES

_HEADINGS = {
    "database": "Database",
    "path": "Sound",
    "truth": "Labelled",
    "predicted": "Predicted",
    "confidence_pct": "Confidence, %",
    "times": "Times",
}


class MistakesView(View):
    """The confusion matrix of stored predictions. A click on a cell lists its sounds."""

    table: PagedTable

    def build_widgets(self) -> list[LayoutDOM]:
        protocols = [
            item for item in PROTOCOL_LABELS.items() if self.study.list_classifiers(item[0])
        ]
        if not protocols:
            raise TimbrelError(
                f"There are no predictions on notes in {self.study.results_directory} yet. "
                f"Run `{self.study.format_command()}`."
            )
        self._notes = load_notes(self.study)
        self._protocol_menu = create_menu("Protocol", protocols)
        self._taxonomy_menu = Select(title="Taxonomy")
        self._classifier_menu = Select(title="Classifier")
        self._database_menu = create_database_menu(self._notes.rows)
        self._error_filter = RadioButtonGroup(labels=["Errors only", "All results"], active=0)
        self._matrix = create_div()
        self._cell: list[str] | None = None
        self._loaded_key: tuple[str, ...] = ()
        self.table = PagedTable(
            self.session,
            "results",
            _HEADINGS,
            lambda index: self.sound.show_prediction(self._predictions, index),
            page_size=10,
            format_badges=self.sound.editor.format_corrections,
            controls=(self._error_filter,),
        )
        self._load_predictions()
        self.session.watch_widgets(
            self._load_predictions, self._protocol_menu, self._taxonomy_menu, self._classifier_menu
        )
        self.session.watch_widgets(self._filter_database, self._database_menu)
        menus = self._protocol_menu, self._taxonomy_menu, self._classifier_menu, self._database_menu
        self.session.watch_widgets(
            lambda: self.session.call_muted(self.table.restore_selection), *menus
        )
        self.session.watch_widgets(self._apply_error_filter, self._error_filter, attribute="active")
        self.session.register_action("cell", self._toggle_cell)
        return [row(*menus), self._matrix, self.table.layout]

    def _load_predictions(self) -> None:
        protocol = str(self._protocol_menu.value)
        classifier = set_menu_options(self._classifier_menu, self.study.list_classifiers(protocol))
        name = f"predictions/{protocol}/{classifier}.h5"
        stored = self.study.load_examples(name, PREDICTION_COLUMNS)
        taxonomies = stored.rows["taxonomy"].unique()
        taxonomy = set_menu_options(
            self._taxonomy_menu, [name for name in TAXONOMIES[::-1] if name in taxonomies]
        )
        if self._loaded_key == (name, taxonomy):  # setting a menu's value re-entered this method
            return
        self._loaded_key = name, taxonomy
        if self.study.is_stale(name):
            command = self.study.format_command(name)
            self.session.show_notice(
                f"These predictions are older than the notes. Run `{command}`."
            )
        self._predictions = NotePredictions.from_examples(
            stored, self._notes, protocol, classifier, taxonomy
        )
        self.sound.default_predictions = self._predictions
        self.table.clear_selection()
        self._filter_database()

    def _filter_database(self) -> None:
        rows = select_database_rows(self._predictions.rows, self._database_menu)
        self._counts = _build_confusion_matrix(rows)
        self._summary = _compute_summary(rows)
        sounds = merge_repeated_predictions(rows[rows["testable"]])
        self._sounds = sounds.sort_values("confidence_pct", ascending=False, kind="stable")
        self._cell = None
        self._error_filter.active = self._error_filter.active or 0
        self._render_results()

    def _toggle_cell(self, cell: str) -> None:
        clicked_cell = json.loads(cell)
        self._cell = None if clicked_cell == self._cell else clicked_cell
        self._error_filter.active = None if self._cell else 0  # neither filter applies to a cell
        self.table.clear_selection()
        self._render_results()
        if self._cell:
            self.table.move_selection(1)

    def _apply_error_filter(self) -> None:
        if self._error_filter.active is not None:
            self._cell = None
            self._render_results()

    def _render_results(self) -> None:
        sounds = self._sounds
        if self._cell:
            sounds = sounds[(sounds[["truth", "predicted"]] == self._cell).all(axis=1)]
        elif self._error_filter.active == 0:
            sounds = sounds[sounds["truth"] != sounds["predicted"]]
        self._matrix.text = render_macro("matrix", self._counts, self._cell, **self._summary)
        self.table.set_rows(sounds)


def _build_confusion_matrix(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the counts, with a row for each true class and the columns in the same order."""
    table = scores.count_confusions(rows, []).pivot(
        index="truth", columns="predicted", values="count"
    )
    classes = table.index.append(table.columns).unique()
    return table.reindex(columns=classes).fillna(0).astype(int)


def _compute_summary(rows: pd.DataFrame) -> dict[str, float]:
    """Return the scores that are shown beside the matrix."""
    tested = rows[rows["testable"]]
    return {
        "accuracy_pct": scores.compute_accuracy_pct(tested),
        "class_mean_pct": scores.compute_class_mean_pct(tested),
        "untestable_count": len(rows) - len(tested),
    }
