"""Each mix as a piano roll whose notes can be played alone."""

from functools import cache

import pandas as pd
from bokeh.layouts import row
from bokeh.models import ColumnDataSource, Range1d
from bokeh.models.layouts import LayoutDOM

from timbrel.evaluate.scores import score_hits
from timbrel.inspector.paged_table import PagedTable
from timbrel.inspector.plots import add_click_handler, assign_colours, create_plot, set_range
from timbrel.inspector.views import View
from timbrel.inspector.widgets import create_div, create_hint, create_menu, render_macro

_METHODS = ("robust", "resynthesis", "source_reduction", "unfiltered")
_MIDDLE_C_MIDI = 60
_HEADINGS = {
    "mix": "Mix",
    "instruments": "Instruments",
    "voices": "Voices",
    "right_pct": "Notes right, %",
}


class MixesView(View):
    """The notes that a method detected and classified, over those that the parts play."""

    table: PagedTable

    def build_widgets(self) -> list[LayoutDOM]:
        stored = self.study.list_classifiers("mixes")
        self._method_menu = create_menu(
            "Method", [name for name in _METHODS if name in stored] or ["resynthesis"]
        )
        self.table = PagedTable(self.session, "mixes", _HEADINGS, self._show_mix, page_size=8)
        self._time_range, self._pitch_range, self._legend = Range1d(), Range1d(), create_div()
        self._true_bars, self._detected_bars = ColumnDataSource(), ColumnDataSource(name="detected")
        plot = create_plot(
            380, "seconds", "MIDI pitch", "width", x_range=self._time_range, name="roll"
        )
        plot.y_range = self._pitch_range
        self._load_predictions()
        bar = {"left": "start_s", "right": "end_s", "y": "midi", "color": "colour"}
        plot.hbar(source=self._true_bars, height=2.2, alpha=0.3, line_width=0, **bar)
        notes = plot.hbar(source=self._detected_bars, height=0.9, line_color="white", **bar)
        add_click_handler(plot, notes, self._show_note)
        self.session.watch_widgets(self._load_predictions, self._method_menu)
        return [
            row(self._method_menu),
            create_hint(
                "Bars are the detected notes, coloured by prediction; pale bands are what "
                "the parts play. Click a bar to play it alone."
            ),
            self._legend,
            plot,
            self.table.layout,
        ]

    def _load_predictions(self) -> None:
        self._predictions = self.study.load_examples(
            f"predictions/mixes/{self._method_menu.value}.h5"
        )
        self._parts = self.study.load_examples("predictions/mixes/parts.h5").rows
        self._truth = self.study.load_examples("predictions/mixes/truth.h5").rows
        rows = self._predictions.rows
        tested = rows[rows["testable"] & (rows["truth"] != "")]
        mixes = self._parts.groupby("mix").agg(
            instruments=("instrument", ", ".join),
            voices=("voices", "first"),
            lineup=("lineup", "first"),
        )
        mixes["right_pct"] = score_hits(tested).groupby(tested["mix"]).mean()
        pieces_first = mixes.reset_index().sort_values(
            "lineup", key=lambda lineups: lineups != "pieces", kind="stable"
        )
        self.table.set_rows(pieces_first)
        self.table.restore_selection()

    def _show_mix(self, index: int) -> None:
        from timbrel.studies.mixes.sounds import RATE_HZ, mix_samples  # slow to import

        mix = self.table.rows.loc[index]
        parts, true_notes, detected = (
            rows[rows["mix"] == mix["mix"]]
            for rows in (self._parts, self._truth, self._predictions.rows)
        )
        colours = assign_colours([*sorted(parts["instrument"]), *detected["predicted"]])
        self._legend.text = render_macro("legend", colours)
        self._true_bars.data = _build_bar_data(true_notes, true_notes["instrument"].map(colours))
        tips = [
            f"predicted {note.predicted}, {_format_truth(note.truth)}"
            for note in detected.itertuples()
        ]
        bar_data = _build_bar_data(detected, detected["predicted"].map(colours))
        self._detected_bars.data = bar_data | {"tip": tips}
        self._detected_bars.selected.indices = []
        span_s = 0, float(parts["duration_s"].max())
        set_range(self._time_range, *span_s, bounds=span_s)
        pitches = [*true_notes["midi"], *detected["midi"]] or [_MIDDLE_C_MIDI]
        set_range(self._pitch_range, min(pitches) - 2, max(pitches) + 2)
        details = [mix["instruments"], *["rendered"] * bool(parts["rendered"].any())]
        self.sound.show_clip(lambda: (mix_samples(parts), RATE_HZ), mix["mix"], details)

    def _show_note(self, index: int) -> None:
        from timbrel.studies.mixes.sounds import RATE_HZ, note_samples

        note, method = self._predictions.rows.loc[index], str(self._method_menu.value)
        parts = self._parts[self._parts["mix"] == note["mix"]]
        clip = cache(lambda: (note_samples(parts, note["start_s"], note["midi"], method), RATE_HZ))
        details = [
            _format_truth(note["truth"]),
            f"MIDI {note['midi']:.0f} at {note['start_s']:.2f} s",
        ]
        probabilities = self._predictions.values.loc[index]
        self.sound.show_clip(clip, note["mix"], details, probabilities, note["truth"], method)


def _format_truth(truth: str) -> str:
    return f"played by {truth}" if truth else "in no part"


def _build_bar_data(notes: pd.DataFrame, colours: pd.Series) -> dict[str, list]:
    bars = notes[["start_s", "end_s", "midi"]].assign(id=notes.index, colour=colours)
    return bars.to_dict("list")
