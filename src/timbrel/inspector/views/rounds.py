"""Rounds of self-classification, run on request: Livshin's method of finding bad samples."""

from itertools import groupby

import pandas as pd
from bokeh.layouts import row
from bokeh.models.layouts import LayoutDOM
from bokeh.models.widgets import Button, Spinner

from timbrel.errors import TimbrelError
from timbrel.evaluate import protocols, scores
from timbrel.evaluate.requirements import require_repeated_instrument
from timbrel.inspector.notes import PREDICTION_COLUMNS, NotePredictions, load_notes
from timbrel.inspector.paged_table import PagedTable
from timbrel.inspector.views import View
from timbrel.inspector.widgets import (
    create_database_menu,
    create_div,
    create_hint,
    create_menu,
    render_macro,
    select_database_rows,
)
from timbrel.learn.classifiers import CLASSIFIERS, make_classifier
from timbrel.store import Examples, concat_predictions
from timbrel.taxonomy import TAXONOMIES

MAX_ROUNDS = 1000
_HEADINGS = {
    "database": "Database",
    "path": "Sound",
    "truth": "Labelled",
    "predicted": "Mostly mistaken for",
    "errors": "Errors",
    "tested": "Tested",
}


class RoundsView(View):
    """Run the rounds in the background, and list the sounds by their number of errors."""

    table: PagedTable

    def build_widgets(self) -> list[LayoutDOM]:
        self._notes = load_notes(self.study)
        self._taxonomy_menu = create_menu("Taxonomy", reversed(TAXONOMIES))
        # `robust` needs other features, and is too slow for interactive use.
        classifiers = [name for name, spec in CLASSIFIERS.items() if spec.features == "full"]
        self._classifier_menu = create_menu("Classifier", classifiers)
        self._database_menu = create_database_menu(self._notes.rows)
        round_count = min(self.study.settings.rounds, MAX_ROUNDS)
        self._round_spinner = Spinner(
            title="Rounds", low=1, high=MAX_ROUNDS, value=round_count, width=80
        )
        self._button = Button(label="Run", button_type="primary", align="end", width=80)
        self._button.on_click(lambda: self.session.call_showing_errors(self._toggle_rounds))
        self._is_running = False
        self._progress = create_div()
        self.table = PagedTable(
            self.session,
            "rounds",
            _HEADINGS,
            self._show_prediction,
            page_size=14,
            format_badges=self.sound.editor.format_corrections,
        )
        self.table.layout.visible = False
        self.session.document.on_session_destroyed(lambda context: self._stop_rounds())
        return [
            row(
                self._taxonomy_menu,
                self._classifier_menu,
                self._database_menu,
                self._round_spinner,
                self._button,
            ),
            create_hint(
                "Each round trains on a random two thirds of a database's recordings and tests on "
                "the rest. Listen to the sounds that are misclassified nearly every time."
            ),
            self._progress,
            self.table.layout,
        ]

    def _stop_rounds(self) -> None:
        self._is_running = False

    def _toggle_rounds(self) -> None:
        if self._is_running:
            self._stop_rounds()
            self._button.update(label="Stopping", disabled=True)
            return
        round_count = int(self._round_spinner.value or 0)
        if not 1 <= round_count <= MAX_ROUNDS:
            raise TimbrelError(f"Choose from 1 to {MAX_ROUNDS} rounds.")
        examples = self._notes.examples.take(
            select_database_rows(self._notes.rows, self._database_menu).index
        )
        choices = str(self._classifier_menu.value), str(self._taxonomy_menu.value)
        self._is_running = True
        self._button.label = "Stop"
        self._progress.text = render_macro("progress", 0, round_count)

        def run_and_reset() -> None:
            try:
                self._run_rounds(examples, round_count, *choices)
            finally:
                self.session.call_soon(self._reset_button)

        self.session.run_in_background(run_and_reset)

    def _run_rounds(
        self, examples: Examples, round_count: int, classifier: str, taxonomy: str
    ) -> None:
        from timbrel.evaluate.predict import predict_splits  # slow to import

        require_repeated_instrument(examples.rows)
        seed = self.study.settings.seed
        model, parts = make_classifier(classifier, seed), []
        splits = protocols.split_self_classification(examples.rows, round_count, seed)
        for name, group in groupby(splits, lambda split: split.name):
            part = predict_splits(examples, group, model, taxonomy)
            parts.append(
                Examples(part.rows.assign(taxonomy=taxonomy)[PREDICTION_COLUMNS], part.values)
            )
            self.session.call_soon(self._show_progress, int(name), round_count)
            if not self._is_running:
                break
        predictions = NotePredictions.from_examples(
            concat_predictions(parts), self._notes, "self_classification", classifier, taxonomy
        )
        self.session.call_soon(self._show_results, predictions)

    def _show_progress(self, finished_count: int, round_count: int) -> None:
        self._progress.text = render_macro("progress", finished_count, round_count)

    def _show_results(self, predictions: NotePredictions) -> None:
        self._predictions = predictions
        summary = scores.summarize_scores(predictions.rows, ["database"], rounds=True)
        self._progress.text = render_macro("rounds", summary)
        self.table.clear_selection()
        self.table.set_rows(count_errors(predictions.rows[predictions.rows["testable"]]))
        self.table.layout.visible = True

    def _reset_button(self) -> None:
        self._stop_rounds()
        self._button.update(label="Run", disabled=False)

    def _show_prediction(self, index: int) -> None:
        self.sound.show_prediction(self._predictions, index)


def count_errors(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each note, by descending ``errors``, with its commonest mistake."""
    is_wrong = rows["truth"] != rows["predicted"]
    by_note = is_wrong.groupby(rows["note_index"])
    counted = rows.assign(
        errors=by_note.transform("sum"),
        tested=by_note.transform("size"),
        same_error_count=is_wrong.groupby([rows["note_index"], rows["predicted"]]).transform("sum"),
        predicted=rows["predicted"].where(is_wrong, ""),
    )
    ranked = counted.sort_values(
        ["errors", "tested", "same_error_count"], ascending=[False, True, False]
    )
    return ranked.drop_duplicates("note_index")
