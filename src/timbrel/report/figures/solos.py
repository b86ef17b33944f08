"""Figures of the experiments on solos."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from timbrel.report.figures import style
from timbrel.report.section import select_finest_taxonomy

_CELL_IN = 0.2
_LEAF_X = 3  # the depth of the deepest tree
_RIGHT_COLOUR, _WRONG_COLOUR = style.COLOURS[0], style.COLOURS[5]


def plot_minus1_solo(table: pd.DataFrame) -> Figure:
    """Plot each classifier's grades on each instrument."""
    return _plot_grades(table, "instrument", stacked=True)


def plot_minus1_db(table: pd.DataFrame) -> Figure:
    """Plot each classifier's grades on each group, in the finest taxonomy."""
    table = select_finest_taxonomy(table)
    labels = table["database"].astype(str).str.replace(r"^(\d+)$", r"group \1", regex=True)
    return _plot_grades(table.assign(database=labels), "database")


def plot_window_size(table: pd.DataFrame) -> Figure:
    """Plot each classifier's grades for each window length."""
    return _plot_grades(table.assign(size=table["window_s"].map("{:g} s".format)), "size")


def plot_hierarchy(table: pd.DataFrame) -> Figure:
    """Plot the grades of the chained hierarchy, its levels and the flat classifier."""
    return _plot_grades(table, "stage")


def plot_window_confusions(table: pd.DataFrame) -> Figure:
    """Plot each classifier's confusion matrix of windows."""
    return _mark_rendered(style.plot_confusion_panels(table, "classifier", _CELL_IN), table)


def plot_decision_confusions(table: pd.DataFrame) -> Figure:
    """Plot each of Essid's systems' confusion matrix of decision windows."""
    return _mark_rendered(style.plot_confusion_panels(table, "system", _CELL_IN), table)


def plot_timelines(table: pd.DataFrame) -> Figure:
    """Plot each window as a bar in the row of its prediction, with a panel for each solo."""
    solos = table.groupby("solo", sort=False)
    figure, panels = style.create_panels(len(solos), (9, 1.9), 1)
    for axes, (solo, windows) in zip(panels, solos, strict=True):
        truth = windows["truth"].iloc[0]
        classes = list(dict.fromkeys([truth, *windows["predicted"].value_counts().index]))
        is_right = windows["predicted"] == truth
        # Overlapping windows would hide each other, so each is drawn one hop wide.
        length_s = windows["end_s"] - windows["start_s"]
        width_s = min(windows["start_s"].diff().fillna(length_s).min(), length_s.min())
        axes.barh(
            windows["predicted"].map(classes.index),
            width_s,
            0.1 + 0.7 * windows["confidence"],
            windows["start_s"] + (length_s - width_s) / 2,
            color=is_right.map({True: _RIGHT_COLOUR, False: _WRONG_COLOUR}),
            edgecolor="white",
            linewidth=0.4,
        )
        axes.set_yticks(range(len(classes)), classes)
        axes.set(
            ylim=(max(len(classes), 3) - 0.4, -0.6),
            xlim=(windows["start_s"].min(), windows["end_s"].max()),
        )
        axes.set_title(f"{solo}: {is_right.mean():.0%} of the windows are right", loc="left")
    figure.supxlabel("time (s)", size="medium")
    handles = [Patch(color=_RIGHT_COLOUR, label="right"), Patch(color=_WRONG_COLOUR, label="wrong")]
    figure.legend(handles=handles, loc="outside upper right", ncols=2)
    return _mark_rendered(figure, table)


def plot_taxonomies(table: pd.DataFrame) -> Figure:
    """Plot the accuracy of Essid's three systems on each instrument."""
    figure, (axes,) = style.create_panels(1, (10, 3.6))
    style.draw_bars(axes, table, "instrument", "system")
    axes.set_ylabel("right decisions (%)")
    return _mark_rendered(style.add_legend(figure, 3, "outside upper right"), table)


def plot_trees(table: pd.DataFrame) -> Figure:
    """Plot both trees of the first fold that trained on the most instruments."""
    fold = table.groupby("fold")["instrument"].nunique().idxmax()
    size_in = 4.8, 1 + 0.25 * table["instrument"].nunique()
    figure, panels = style.create_group_panels(table[table["fold"] == fold], "system", size_in)
    for axes, tree in panels:
        leaves: list[str] = []
        _draw_subtree(axes, tree, 1, leaves)
        axes.set(title=f"{axes.get_title()} tree", xlim=(-0.2, 3.9), ylim=(len(leaves) - 0.5, -1))
        axes.set_axis_off()
    return _mark_rendered(figure, table)


def _draw_subtree(axes: Axes, subtree: pd.DataFrame, level: int, leaves: list[str]) -> float:
    """Draw ``subtree`` from ``level`` down, append to ``leaves``, and return its root's y."""
    heights = []
    for name, rows in subtree[subtree["level"] == level].groupby("branch"):
        if len(rows) == 1:
            height, end = float(len(leaves)), _LEAF_X
            leaves.append(str(name))
            axes.text(_LEAF_X + 0.06, height, str(name), va="center")
        else:
            below = subtree[subtree["instrument"].isin(rows["instrument"])]
            height, end = _draw_subtree(axes, below, level + 1, leaves), level
            if " + " not in str(name):  # a learned group has no name but its members'
                axes.text(level - 0.94, height - 0.15, str(name), size=8, color=_RIGHT_COLOUR)
        axes.hlines(height, level - 1, end, color="black", lw=1)
        heights.append(height)
    axes.vlines(level - 1, min(heights), max(heights), color="black", lw=1)
    return (min(heights) + max(heights)) / 2


def _plot_grades(table: pd.DataFrame, x: str, *, stacked: bool = False) -> Figure:
    """Plot a bar for each classifier, with a panel for the windows grade and one for solos."""
    size_in, column_count = ((10, 2.8), 1) if stacked else ((4.8, 3.4), 2)
    figure, (windows, solos) = style.create_panels(2, size_in, column_count)
    interval = "windows_ci_low_pct", "windows_ci_high_pct"
    style.draw_bars(windows, table, x, "classifier", "windows_pct", interval)
    style.draw_bars(solos, table, x, "classifier", "solos_pct")
    windows.set_ylabel("windows grade (%)")
    solos.set_ylabel("solos grade (%)")
    return _mark_rendered(style.add_legend(figure, 5, "outside upper right"), table)


def _mark_rendered(figure: Figure, table: pd.DataFrame) -> Figure:
    if table["rendered"].any():
        figure.suptitle("Rendered solos, not performances", x=0.01, ha="left", size="medium")
    return figure
