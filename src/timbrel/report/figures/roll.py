"""Piano rolls, coloured by instrument."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from timbrel.report.figures import style
from timbrel.report.rendering import apply_style, encode_figure


def render_piano_roll(notes: pd.DataFrame, title: str, image_format: str) -> bytes:
    """Return the piano roll of ``notes`` under ``title``, as ``png``, ``pdf`` or ``svg``."""
    with apply_style([title, *notes["instrument"]]) as escape_label:
        notes = notes.assign(instrument=notes["instrument"].map(escape_label))
        return encode_figure(plot_piano_rolls({escape_label(title): notes}), image_format)


def plot_piano_rolls(rolls: Mapping[str, pd.DataFrame]) -> Figure:
    """Plot tables of ``start_s, end_s, midi, instrument`` under their titles, on the same axes.

    The first roll's instruments get the plainest fills, so the truth should come first.
    """
    figure, panels = style.create_panels(len(rolls), (10, 4.5 if len(rolls) == 1 else 2.2), 1)
    names = [name for notes in rolls.values() for name in notes["instrument"].value_counts().index]
    fills = {name: style.get_fill_style(index) for index, name in enumerate(dict.fromkeys(names))}
    for axes, (title, notes) in zip(panels, rolls.items(), strict=True):
        for name, track in notes.groupby("instrument"):
            lengths_s = track["end_s"] - track["start_s"]
            bars = axes.barh(track["midi"], lengths_s, 1.2, track["start_s"], lw=0.3, **fills[name])
            for bar in bars:
                bar.set(edgecolor="white", in_layout=False)
        axes.set(title=title, ylabel="MIDI pitch")
        axes.grid(axis="y")
        axes.sharex(panels[0])
        axes.sharey(panels[0])
    panels[-1].set_xlabel("time (s)")
    handles = [Patch(label=name, edgecolor="white", **fill) for name, fill in fills.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=7)
    return figure
