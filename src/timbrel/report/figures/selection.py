"""Figures of descriptor selection and of the controls."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from timbrel.report.figures import style
from timbrel.report.section import select_finest_taxonomy, select_rows
from timbrel.taxonomy import find_finest_taxonomy


def plot_elimination(clean: pd.DataFrame, leaky: pd.DataFrame) -> Figure:
    """Plot each database's curve and, dotted, its leaky curve, with a panel for each taxonomy."""
    figure, panels = style.create_group_panels(
        clean, "taxonomy", (3.4, 3.6), sort=True, total_width_in=8
    )
    databases = sorted(clean["database"].unique())
    handles = {}  # of every panel, since a taxonomy may lack a database
    for axes, rows in panels:
        for name, curve in rows.groupby("database"):
            line_style = style.get_line_style(databases.index(name))
            leaky_curve = select_rows(leaky, taxonomy=rows["taxonomy"].iloc[0], database=name)
            points = leaky_curve["descriptors"], leaky_curve["accuracy_pct"]
            axes.plot(*points, ":", c=line_style["color"], lw=1)
            (handles[name],) = axes.plot(curve["descriptors"], curve["accuracy_pct"], **line_style)
        _label_curve_axes(axes)
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=7)
    return figure


def plot_elimination_selectors(table: pd.DataFrame) -> Figure:
    """Plot each selector's mean Minus-1 curve."""
    figure, (axes,) = style.create_panels(1, (6, 3.6))
    for index, (name, rows) in enumerate(table.groupby("selector", sort=False)):
        curve = rows.groupby("descriptors")["accuracy_pct"].mean()
        axes.plot(curve, label=name, **style.get_line_style(index))
    axes.set_title(find_finest_taxonomy(table["taxonomy"]))
    _label_curve_axes(axes)
    axes.legend()
    return figure


def plot_descriptor_sets(table: pd.DataFrame) -> Figure:
    """Plot each set's accuracy on each database, with a panel for each classifier."""
    return style.plot_accuracy_panels(table, "classifier", "set", total_width_in=9)


def plot_minus1_by_dynamic(table: pd.DataFrame) -> Figure:
    """Plot each dynamic's accuracy on each database, with a panel for each classifier."""
    table = select_finest_taxonomy(table)
    return style.plot_accuracy_panels(
        table, "classifier", "dynamic", total_width_in=9, legend_column_count=8
    )


def plot_note_length(table: pd.DataFrame) -> Figure:
    """Plot accuracy against length and, dashed, on whole notes, with a panel for each taxonomy."""
    figure, panels = style.create_group_panels(
        table, "taxonomy", (3.2, 3.2), sort=True, total_width_in=6
    )
    for axes, rows in panels:
        for index, (name, group) in enumerate(rows.groupby("learned_from")):
            curve = group.groupby("length_s")["accuracy_pct"].mean()
            label = f"trained on {name.replace('_', ' ')}"
            axes.plot(curve, label=label, **style.get_line_style(index))
        whole_pct = rows["accuracy_pct"][rows["length_s"].isna()].mean()
        axes.axhline(whole_pct, color="grey", linestyle="--", label="whole notes")
        axes.set(xlabel="length (s)", ylabel="accuracy (%)", ylim=(0, 102))
        axes.grid()
    return style.add_legend(figure, 3)


def plot_joint_lda(table: pd.DataFrame) -> Figure:
    """Plot the leaky against the clean accuracy of each pair of databases."""
    figure, (axes,) = style.create_panels(1, (4.4, 4))
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
    for index, (name, rows) in enumerate(table.groupby("taxonomy")):
        points = rows["accuracy_pct"], rows["leaky_accuracy_pct"]
        axes.plot(*points, label=name, linestyle="", **style.get_line_style(index))
    axes.set(xlabel="clean accuracy (%)", ylabel="leaky: LDA saw the test labels (%)")
    axes.set(xlim=(0, 102), ylim=(0, 102))
    axes.legend(loc="lower right")
    return figure


def _label_curve_axes(axes: Axes) -> None:
    axes.set(xscale="log", xlabel="descriptors", ylabel="accuracy (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid()
