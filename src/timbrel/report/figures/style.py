"""The Matplotlib style, and the panels, legends and plots that several figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]
STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.color": "#dddddd",
    "image.cmap": "Blues",
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.parse_math": False,  # users' names stay text
}
_FILL_COLOURS = COLOURS[:-1]  # black would hide the intervals
_LINE_COLOURS = [*COLOURS[:6], COLOURS[-1]]  # yellow is too faint for a line
_HATCHES = ["", "///", "...", "xxx", "\\\\\\"]
_MARKERS = "os^Dv*P"
_BAR_GROUP_WIDTH = 0.8
_DARK_CELL_PCT = 60  # above this, a cell's number is white


def create_panels(
    count: int, size_in: tuple[float, float], column_count: int = 3
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its ``count`` panels, each ``size_in`` inches wide and high."""
    column_count = max(1, min(column_count, count))
    row_count = max(1, -(-count // column_count))
    figure = Figure(figsize=(size_in[0] * column_count, size_in[1] * row_count))
    panels = [figure.add_subplot(row_count, column_count, index + 1) for index in range(count)]
    return figure, panels


def create_group_panels(
    table: pd.DataFrame,
    by: str,
    size_in: tuple[float, float],
    column_count: int = 3,
    *,
    sort: bool = False,
    total_width_in: float = 0,
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """Return a figure with a panel for each value of a column, titled with that value.

    Parameters
    ----------
    table, by
        The rows, and the column to group them by.
    size_in, column_count
        As in `create_panels`.
    sort
        Order the panels by value, not by first occurrence.
    total_width_in
        Widen the panels if the sum of their widths is less than this.

    Returns
    -------
    figure : matplotlib.figure.Figure
    panels : list of (Axes, pandas.DataFrame)
        Each panel with its rows.
    """
    groups = table.groupby(by, sort=sort)
    width_in = max(size_in[0], total_width_in / max(1, len(groups)))
    figure, panels = create_panels(len(groups), (width_in, size_in[1]), column_count)
    for axes, (name, _) in zip(panels, groups, strict=True):
        axes.set_title(str(name))
    return figure, [(axes, rows) for axes, (_, rows) in zip(panels, groups, strict=True)]


def add_legend(
    figure: Figure, column_count: int, loc: Any = "outside upper center", **options: Any
) -> Figure:
    """Add one legend of the first panel's series, if there is a panel, and return ``figure``."""
    if figure.axes:
        handles, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc=loc, ncols=column_count, **options)
    return figure


def get_fill_style(index: int) -> dict[str, Any]:
    """Return the colour of series ``index``, with hatching once the colours repeat."""
    repeat, colour_index = divmod(index, len(_FILL_COLOURS))
    return {"facecolor": _FILL_COLOURS[colour_index], "hatch": _HATCHES[repeat % len(_HATCHES)]}


def get_line_style(index: int) -> dict[str, Any]:
    """Return the colour and marker of series ``index``."""
    repeat, colour_index = divmod(index, len(_LINE_COLOURS))
    marker = _MARKERS[(index + repeat) % len(_MARKERS)]
    return {"color": _LINE_COLOURS[colour_index], "marker": marker, "markersize": 3}


def draw_bars(
    axes: Axes,
    table: pd.DataFrame,
    x: str,
    series: str,
    y: str = "accuracy_pct",
    interval: Sequence[str] | None = ("ci_low_pct", "ci_high_pct"),
) -> None:
    """Draw a group of bars for each value of column ``x``, with one bar for each of ``series``.

    Column ``y`` holds the heights in percent. The two columns of ``interval`` are drawn as
    whiskers, if ``table`` has them.
    """
    positions = {name: index for index, name in enumerate(table[x].unique())}
    groups = table.groupby(series, sort=False)
    width = _BAR_GROUP_WIDTH / max(1, len(groups))
    for index, (name, rows) in enumerate(groups):
        lefts = rows[x].map(positions).to_numpy(float) - _BAR_GROUP_WIDTH / 2
        centres = lefts + width * (index + 0.5)
        axes.bar(centres, rows[y], width, label=str(name), **get_fill_style(index))
        if interval and interval[0] in rows:
            axes.vlines(centres, rows[interval[0]], rows[interval[1]], color="black", lw=0.8)
    axes.set_xticks(range(len(positions)), map(str, positions), rotation=30, ha="right")
    axes.set_ylim(0, 100)
    axes.grid(axis="y")


def draw_matrix(axes: Axes, shares_pct: pd.DataFrame) -> None:
    """Draw a grid of percentages, with the number in each cell that rounds to 1 or more."""
    values = shares_pct.to_numpy(float)
    axes.imshow(values, vmin=0, vmax=100, aspect="auto")
    axes.set_xticks(range(values.shape[1]), shares_pct.columns, rotation=45, ha="right")
    axes.set_yticks(range(values.shape[0]), shares_pct.index)
    for row, column in np.argwhere(values >= 0.5):
        value = values[row, column]
        colour = "white" if value > _DARK_CELL_PCT else "black"
        text = axes.text(
            column, row, f"{value:.0f}", ha="center", va="center", color=colour, size=7
        )
        text.set_in_layout(False)


def plot_accuracy_panels(
    table: pd.DataFrame,
    by: str,
    series: str,
    *,
    total_width_in: float = 10,
    legend_column_count: int = 5,
) -> Figure:
    """Plot each database's accuracy, with a panel for each of ``by`` and a bar for ``series``."""
    by_taxonomy = by == "taxonomy"
    figure, panels = create_group_panels(
        table, by, (3.4, 3.6), sort=by_taxonomy, total_width_in=total_width_in
    )
    for axes, rows in panels:
        draw_bars(axes, rows, "database", series)
        prefix = "" if by_taxonomy else f"{rows['taxonomy'].iloc[0]} "
        axes.set_ylabel(f"{prefix}accuracy (%)")
    return add_legend(figure, legend_column_count)


def plot_confusion_panels(table: pd.DataFrame, by: str, cell_in: float = 0.22) -> Figure:
    """Plot a table of `scores.count_confusions`, with a panel for each value of ``by``.

    Counts are summed over the other columns, and shown as percentages of each true class.
    """
    side_in = 2 + cell_in * table["truth"].nunique()
    figure, panels = create_group_panels(table, by, (side_in, side_in), 2, sort=True)
    for axes, rows in panels:
        counts = rows.pivot_table("count", "truth", "predicted", "sum", fill_value=0)
        counts = counts.reindex(columns=counts.index.append(counts.columns).unique(), fill_value=0)
        draw_matrix(axes, 100 * counts.div(counts.sum(axis=1), axis=0))
        axes.set(xlabel="predicted class", ylabel="true class")
    return figure
