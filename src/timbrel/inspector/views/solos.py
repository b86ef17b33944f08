"""Each solo as a timeline of its windows."""

import numpy as np
import pandas as pd
from bokeh.layouts import row
from bokeh.models import ColumnDataSource, FactorRange, Range1d
from bokeh.models.layouts import LayoutDOM

from timbrel.evaluate.solo_grades import grade_solos
from timbrel.inspector.paged_table import PagedTable
from timbrel.inspector.plots import BLUE, ORANGE, add_click_handler, create_plot, set_range
from timbrel.inspector.sound import create_clip
from timbrel.inspector.views import View
from timbrel.inspector.widgets import create_hint, create_menu
from timbrel.recognize.votes import count_votes

_HEADINGS = {
    "solo": "Solo",
    "truth": "Labelled",
    "predicted": "Predicted",
    "windows_pct": "Windows right, %",
}


class SolosView(View):
    """The solos under Minus-1 Solo, worst first."""

    table: PagedTable

    def build_widgets(self) -> list[LayoutDOM]:
        self._classifier_menu = create_menu(
            "Classifier", self.study.list_classifiers("solos") or self.study.settings.classifiers
        )
        self.table = PagedTable(self.session, "solos", _HEADINGS, self._show_solo, page_size=12)
        self._time_range, self._class_range = Range1d(), FactorRange(factors=["windows"])
        self._windows = ColumnDataSource(_build_bar_data(), name="windows")
        plot = create_plot(
            280,
            "seconds",
            None,
            "width",
            x_range=self._time_range,
            y_range=self._class_range,
            name="timeline",
        )
        bars = plot.hbar(
            source=self._windows,
            left="left",
            height=0.7,
            color="colour",
            fill_alpha="alpha",
            line_color="white",
        )
        add_click_handler(plot, bars, self._show_window)
        self._load_predictions()
        self.session.watch_widgets(self._load_predictions, self._classifier_menu)
        return [
            row(self._classifier_menu),
            create_hint(
                "Each window is in the row of its predicted instrument, paler at low confidence. "
                "Click one to play it."
            ),
            plot,
            self.table.layout,
        ]

    def _load_predictions(self) -> None:
        self._predictions = self.study.load_examples(
            f"predictions/solos/{self._classifier_menu.value}.h5"
        )
        solos = grade_solos(self._predictions).set_index("solo", drop=False)
        solos = solos.sort_index().reset_index(drop=True)  # the same index for each classifier
        self.table.set_rows(solos[solos["testable"]].sort_values("windows_pct", kind="stable"))
        self.table.restore_selection()

    def _show_solo(self, index: int) -> None:
        solo = self.table.rows.loc[index]
        rows = self._predictions.rows
        rows = rows[rows["solo"] == solo["solo"]].sort_values("start_s")
        probabilities = self._predictions.values.loc[rows.index]
        shares = count_votes(probabilities)
        classes = [solo["truth"], *shares.index[shares.index.isin(rows["predicted"])]]
        self._class_range.factors = list(dict.fromkeys(classes))[::-1]
        self._windows.data = _build_bar_data(rows.assign(confidence=probabilities.max(axis=1)))
        self._windows.selected.indices = []
        span_s = rows["start_s"].min(), rows["end_s"].max()
        set_range(self._time_range, *span_s, bounds=span_s)
        whole = {"file": rows["file"].iloc[0], "start_s": span_s[0], "end_s": span_s[1]}
        details = [solo["truth"], solo["source"], *["rendered"] * bool(solo["rendered"])]
        model_label = f"{self._classifier_menu.value}: shares of {len(rows)} windows"
        self.sound.show_clip(
            create_clip(whole), solo["solo"], details, shares, solo["truth"], model_label
        )

    def _show_window(self, index: int) -> None:
        window = self._predictions.rows.loc[index]
        probabilities = self._predictions.values.loc[index]
        details = [
            window["truth"],
            f"the window at {window['start_s']:.2f}–{window['end_s']:.2f} s",
        ]
        model_label = str(self._classifier_menu.value)
        self.sound.show_clip(
            create_clip(window),
            window["solo"],
            details,
            probabilities,
            window["truth"],
            model_label,
        )


def _build_bar_data(windows: pd.DataFrame | None = None) -> dict[str, list]:
    """Centre a bar on each window, no wider than the hop, so that none overlaps another."""
    if windows is None:
        return {name: [] for name in ("id", "left", "right", "y", "colour", "alpha", "tip")}
    centres_s = (windows["start_s"] + windows["end_s"]) / 2
    width_s = np.diff(centres_s).min(initial=(windows["end_s"] - windows["start_s"]).min())
    bars = pd.DataFrame(
        {
            "id": windows.index,
            "left": centres_s - width_s / 2,
            "right": centres_s + width_s / 2,
            "y": windows["predicted"],
            "colour": np.where(windows["predicted"] == windows["truth"], BLUE, ORANGE),
            "alpha": 0.2 + 0.8 * windows["confidence"],
            "tip": windows["predicted"] + windows["confidence"].map(", {:.0%}".format),
        }
    )
    return bars.to_dict("list")
