"""Figures of duets and mixes."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from timbrel.report.figures import style
from timbrel.report.figures.roll import plot_piano_rolls
from timbrel.report.section import select_rows

_GRADES = {"instrument_pct": "Instrument", "either_pct": "Either", "vote_pct": "Vote"}
_INTERVAL = ["ci_low_pct", "ci_high_pct"]


def plot_multipitch(frames: pd.DataFrame, notes: pd.DataFrame) -> Figure:
    """Plot precision, recall and F by the number of voices."""
    figure, panels = style.create_panels(2, (4.5, 3))
    for axes, table, title in zip(panels, (frames, notes), ("frames", "notes"), strict=True):
        scores = table.melt("voices", ["precision", "recall", "f_measure"], "score")
        style.draw_bars(axes, scores.assign(pct=100 * scores["value"]), "voices", "score", "pct")
        axes.set(title=title, ylabel="score (%)")
        _label_voices_axis(axes)
    return _add_legend(figure, frames)


def plot_grades_by_voices(table: pd.DataFrame) -> Figure:
    """Plot each method by the number of voices, with a panel for each grade."""
    return _plot_grades(table, "voices", _GRADES)


def plot_miqr(table: pd.DataFrame) -> Figure:
    """Plot the grade of the notes that are kept between two grades of all the notes."""
    titles = {
        "instrument_before_pct": "all notes",
        "instrument_pct": "the notes kept",
        "instrument_dropped_as_wrong_pct": "dropped notes counted as wrong",
    }
    return _plot_grades(table, "voices", titles)


def plot_resynthesis_duets(table: pd.DataFrame) -> Figure:
    """Plot each method's grades on the ensembles' duets and on mixes of two solos."""
    return _plot_grades(table.replace({"all": "mixed solos", "pieces": "duets"}), "lineup", _GRADES)


def plot_resynthesis_solos(table: pd.DataFrame) -> Figure:
    """Plot each instrument's resynthesised notes beside its windows."""
    return _plot_grades(table, "instrument", {"accuracy_pct": "accuracy"})


def plot_duets_variants(table: pd.DataFrame) -> Figure:
    """Plot three grades for each variant, with the full set of descriptors."""
    table = table.query("descriptors == 'full' and min_note_s == min_note_s.min()")
    titles = {"instrument_pct": "Instrument", "duet_pct": "duet", "coverage_pct": "coverage"}
    scores = table.drop(columns="method").rename(columns=titles)
    scores = scores.melt(["variant", "rendered"], list(titles.values()), "method", "pct")
    return _plot_grades(scores, "variant", {"pct": ""})


def plot_feature_search(held_out: pd.DataFrame, leaky: pd.DataFrame) -> Figure:
    """Plot the searches that held out the test duets beside the leaky ones."""
    both = pd.concat([held_out.assign(searched="on other players"), leaky.assign(searched="leaky")])
    names = both["direction"].replace("none", "all features")
    names = names.mask(both["method"] == "unfiltered", "unfiltered")
    scores = both.assign(name=names, method=both["searched"])
    figure = _plot_grades(scores, "name", {"duet_instrument_pct": "duet instrument grade"})
    figure.axes[0].set_ylim(0, 50)
    return figure


def plot_chunk_lengths(table: pd.DataFrame) -> Figure:
    """Plot accuracy by length, with larger dots where a bin has more notes."""
    figure, panels = style.create_panels(2, (5, 3.2))
    titles = {"accuracy_pct": "true instrument", "either_pct": "either instrument"}
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        for method, bins in table.groupby("method", sort=False):
            axes.plot(bins["length_s"], bins[column], label=method, lw=1)
            sizes = 3 + 60 * bins["chunks"] / table["chunks"].max()
            axes.scatter(bins["length_s"], bins[column], sizes)
        axes.set(title=title, xlabel="length (s)", ylabel="notes (%)", ylim=(-3, 103))
    return _add_legend(figure, table)


def plot_duets_roll(table: pd.DataFrame) -> Figure:
    """Plot the truth above each method's predictions."""
    suffix = ", rendered" if table["rendered"].any() else ""
    rolls = table.groupby(["method", "mix"], sort=False)
    return plot_piano_rolls({f"{method} ({mix}{suffix})": notes for (method, mix), notes in rolls})


def plot_confusions(table: pd.DataFrame) -> Figure:
    """Plot each method's confusion matrix in mixes of all the instruments."""
    table = select_rows(table, lineup="all")
    figure = style.plot_confusion_panels(table, "method")
    rendered_by_method = table.groupby("method")["rendered"].any()
    for axes, is_rendered in zip(figure.axes, rendered_by_method, strict=True):
        axes.set_title(axes.get_title() + ", rendered" * is_rendered)
    return figure


def _plot_grades(table: pd.DataFrame, x: str, titles: Mapping[str, str]) -> Figure:
    """Plot a bar for each method, with a panel for each column that ``titles`` has as a key."""
    figure, panels = style.create_panels(len(titles), (10 / len(titles), 3.4))
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        interval = _INTERVAL if column == "instrument_pct" else None
        style.draw_bars(axes, table, x, "method", column, interval)
        axes.set(title=title, ylabel="grade (%)")
        if x == "voices":
            _label_voices_axis(axes)
    return _add_legend(figure, table)


def _label_voices_axis(axes: Axes) -> None:
    axes.set_xlabel("voices")
    for label in axes.get_xticklabels():
        label.set(rotation=0, ha="center")


def _add_legend(figure: Figure, table: pd.DataFrame) -> Figure:
    return style.add_legend(figure, 4, title="rendered sound" if table["rendered"].any() else None)
