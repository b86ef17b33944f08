"""The notes in LDA space."""

import numpy as np
from bokeh.events import RangesUpdate
from bokeh.layouts import row
from bokeh.models import ColumnDataSource, Range1d
from bokeh.models.layouts import LayoutDOM

from timbrel.inspector.notes import load_notes, subsample_indices
from timbrel.inspector.plots import add_click_handler, assign_colours, create_plot, set_range
from timbrel.inspector.views import View
from timbrel.inspector.widgets import (
    create_database_menu,
    create_div,
    create_hint,
    create_menu,
    render_macro,
    select_database_rows,
)

MAX_POINTS = 5000


class MapView(View):
    """Two discriminants of the instruments, with a point for each note that plays when clicked."""

    def build_widgets(self) -> list[LayoutDOM]:
        self._notes = load_notes(self.study)
        coordinates = self._notes.project_notes(np.arange(len(self._notes.rows)), "instrument")
        if coordinates.shape[1] == 1:  # two instruments: spread the points to make them clickable
            coordinates = np.c_[coordinates, np.random.default_rng(0).random(len(coordinates))]
            names = ["discriminant 1", "random spread"]
        else:
            names = [f"discriminant {index + 1}" for index in range(coordinates.shape[1])]
        self._coordinates_by_axis = dict(zip(names, coordinates.T, strict=True))
        self._colour_menu = create_menu("Colour by", ["instrument", "family", "database"])
        self._database_menu = create_database_menu(self._notes.rows)
        self._axis_menus = create_menu("Across", names), create_menu("Up", names)
        self._axis_menus[1].value = names[1]
        self._isolated_class: str | None = None
        self._ranges = Range1d(), Range1d()
        self._legend = create_div()
        self._points = ColumnDataSource(name="points")
        plot = create_plot(
            600, None, None, x_range=self._ranges[0], y_range=self._ranges[1], name="map"
        )
        self._reset_ranges()
        points = plot.scatter(source=self._points, color="colour", size=7, alpha=0.75, line_width=0)
        add_click_handler(plot, points, self._show_note)
        plot.on_event(RangesUpdate, lambda: self._plot_points())
        self.session.watch_widgets(
            self._reset_ranges, *self._axis_menus, self._database_menu, self._colour_menu
        )
        self.session.register_action("legend", self._toggle_class)
        return [
            row(self._colour_menu, self._database_menu, *self._axis_menus),
            create_hint(
                "Click a point to play it, or a legend entry to show it alone. The map is fitted "
                "to the notes that it shows, so it overstates how well instruments separate."
            ),
            self._legend,
            plot,
        ]

    def _reset_ranges(self) -> None:
        self._isolated_class = None
        for menu, axis_range in zip(self._axis_menus, self._ranges, strict=True):
            coordinates = self._coordinates_by_axis[str(menu.value)]
            margin = 0.03 * float(np.ptp(coordinates)) + 1e-3
            set_range(
                axis_range, float(coordinates.min()) - margin, float(coordinates.max()) + margin
            )
        self._plot_points()

    def _toggle_class(self, name: str) -> None:
        self._isolated_class = None if name == self._isolated_class else name
        self._plot_points()

    def _plot_points(self) -> None:
        by = str(self._colour_menu.value)
        colours = assign_colours(sorted(self._notes.rows[by].unique()))
        rows = select_database_rows(self._notes.rows, self._database_menu)
        if self._isolated_class is not None:
            rows = rows[rows[by] == self._isolated_class]
        indices = rows.index.to_numpy()
        x, y = (self._coordinates_by_axis[str(menu.value)] for menu in self._axis_menus)
        total_count = len(indices)
        if total_count > MAX_POINTS:
            for coordinates, axis_range in zip((x, y), self._ranges, strict=True):
                values = coordinates[indices]
                indices = indices[(values >= axis_range.start) & (values <= axis_range.end)]
        # Shuffled, so that no class is drawn over all the others.
        indices = np.random.default_rng(0).permutation(subsample_indices(indices, MAX_POINTS))
        shown = self._notes.rows.iloc[indices]
        self._points.data = {
            "id": indices,
            "x": x[indices],
            "y": y[indices],
            "colour": shown[by].map(colours).tolist(),
            "tip": (
                shown["instrument"] + " · " + shown["database"] + " · " + shown["path"]
            ).tolist(),
        }
        self._points.selected.indices = []
        is_subset = len(indices) < total_count
        caption = f"{len(indices):,} of {total_count:,} notes; zoom in for more" * is_subset
        self._legend.text = render_macro("legend", colours, "legend", self._isolated_class, caption)

    def _show_note(self, note_index: int) -> None:
        self.sound.show_note(self._notes, note_index)
