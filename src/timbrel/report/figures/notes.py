"""Figures of notes: the databases, accuracy, calibration and outlier removal."""

import pandas as pd
from matplotlib.figure import Figure

from timbrel.report.figures import style
from timbrel.report.section import select_finest_taxonomy, select_rows

_OCTAVES_MIDI = range(24, 109, 12)
_RANGE_COLUMN_COUNT = 4
_MIN_BIN_NOTES = 5  # a calibration bin with fewer is not drawn


def plot_pitch_ranges(table: pd.DataFrame) -> Figure:
    """Plot a bar over each instrument's pitch range, with a panel for each database."""
    order = table.groupby("instrument")["lowest_midi"].min().sort_values(kind="stable").index
    size_in = 2.9, 0.8 + 0.17 * len(order)
    figure, panels = style.create_group_panels(table, "database", size_in, _RANGE_COLUMN_COUNT)
    for index, (axes, rows) in enumerate(panels):
        positions = order.get_indexer(rows["instrument"])
        lowest, highest = rows["lowest_midi"] - 0.5, rows["highest_midi"] + 0.5
        widths = (highest - lowest).fillna(0)
        axes.barh(positions, widths, 0.6, lowest.fillna(0), color=style.COLOURS[0])
        for y, end, note_count in zip(positions, highest, rows["notes"], strict=True):
            text = f"{note_count}" if pd.notna(end) else f"{note_count}, pitch not given"
            axes.text(end + 1 if pd.notna(end) else _OCTAVES_MIDI[0], y, text, va="center", size=7)
        is_leftmost = index % _RANGE_COLUMN_COUNT == 0
        axes.set_yticks(range(len(order)), order if is_leftmost else [""] * len(order))
        axes.set_xticks(_OCTAVES_MIDI, [f"C{midi // 12 - 1}" for midi in _OCTAVES_MIDI])
        axes.set(title=f"{axes.get_title()} ({rows['notes'].sum():,} notes)", xlim=(12, 120))
        axes.set_ylim(-0.7, len(order) - 0.3)
        axes.grid(color="#eeeeee")
    return figure


def plot_accuracy(table: pd.DataFrame) -> Figure:
    """Plot each classifier's accuracy on each database, with a panel for each taxonomy."""
    return style.plot_accuracy_panels(table, "taxonomy", "classifier")


def plot_self_and_minus1(self_classification: pd.DataFrame, minus1: pd.DataFrame) -> Figure:
    """Plot each database's accuracy under both protocols, with a panel for each classifier."""
    tables = {
        "trained on the same database": self_classification,
        "trained on the other databases (Minus-1)": minus1,
    }
    table = pd.concat(
        select_finest_taxonomy(rows).assign(protocol=label) for label, rows in tables.items()
    )
    return style.plot_accuracy_panels(table, "classifier", "protocol")


def plot_mutual(table: pd.DataFrame) -> Figure:
    """Plot accuracy by training and test database, with a panel for each classifier."""
    figure, panels = style.create_group_panels(
        select_finest_taxonomy(table), "classifier", (4, 3.6)
    )
    for axes, rows in panels:
        style.draw_matrix(axes, rows.pivot_table("accuracy_pct", "trained_on", "database"))
        axes.set(xlabel="tested on", ylabel="trained on")
    return figure


def plot_confusions(table: pd.DataFrame) -> Figure:
    """Plot each classifier's confusion matrix, pooled over the databases."""
    return style.plot_confusion_panels(select_finest_taxonomy(table), "classifier")


def plot_calibration(curve: pd.DataFrame) -> Figure:
    """Plot a reliability diagram, with each point's area in proportion to its notes."""
    figure, (axes,) = style.create_panels(1, (4.6, 4.2))
    axes.plot([0, 100], [0, 100], color="grey", linestyle=":", linewidth=1)
    for name, bins in curve.groupby("classifier", sort=False):
        bins = bins[bins["notes"] >= min(_MIN_BIN_NOTES, bins["notes"].max())]
        x, y = bins["confidence_pct"], bins["accuracy_pct"]
        (line,) = axes.plot(x, y, label=str(name))
        sizes = 300 * bins["notes"] / bins["notes"].sum()
        axes.scatter(x, y, sizes, line.get_color(), clip_on=False)
    axes.set(xlim=(0, 100), ylim=(0, 100), xlabel="confidence (%)", ylabel="accuracy (%)")
    axes.grid()
    axes.legend(loc="upper left")
    return figure


def plot_outlier_minus1(table: pd.DataFrame) -> Figure:
    """Plot each method's gain over no removal, with a panel for each taxonomy."""
    figure, panels = style.create_group_panels(table, "taxonomy", (3.3, 3.2), sort=True)
    for axes, rows in panels:
        scores = rows.pivot_table("accuracy_pct", "database", "method", sort=False)
        gains = scores.drop(columns="none").sub(scores["none"], axis=0)
        axes.bar(gains.columns, gains.mean(), color=style.COLOURS[4])
        axes.plot(gains.columns, gains.to_numpy().T, "k.", markersize=4)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set_ylabel("gain (points of accuracy)")
        axes.tick_params("x", rotation=30)
    return figure


def plot_contamination(blind: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """Plot faults removed against good notes lost, with a panel for each kind of fault."""
    figure, panels = style.create_group_panels(curves, "kind", (3.3, 2.9))
    for axes, rows in panels:
        for index, (method, curve) in enumerate(rows.groupby("method", sort=False)):
            line_style = style.get_line_style(index)
            axes.plot("good_lost_pct", "bad_removed_pct", data=curve, label=method, **line_style)
            points = select_rows(blind, kind=rows["kind"].iloc[0], method=method)
            line_style |= {"linestyle": "", "markersize": 7, "markeredgecolor": "black"}
            axes.plot(points["good_lost_pct"], points["bad_removed_pct"], zorder=3, **line_style)
        axes.set_xscale("symlog", linthresh=1)
        axes.set_xticks([0, 0.5, 1, 2, 5, 10, 20], ["0", "0.5", "1", "2", "5", "10", "20"])
        axes.set(xlabel="good notes lost (%)", ylabel="faults removed (%)")
        axes.set(xlim=(-0.1, 22), ylim=(-4, 104))
        axes.grid()
    return style.add_legend(figure, 1, "center", bbox_to_anchor=(0.85, 0.27))
