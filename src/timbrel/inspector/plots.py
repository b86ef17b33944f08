"""The style and tools that all plots share, and the plots of a sound's signal."""

from collections.abc import Callable, Iterable
from itertools import cycle
from typing import Any, Literal, NamedTuple

import numpy as np
from bokeh.events import DoubleTap, RangesUpdate
from bokeh.layouts import column
from bokeh.models import (
    ColumnDataSource,
    CustomJS,
    HoverTool,
    LinearColorMapper,
    PanTool,
    Range1d,
    TapTool,
    WheelZoomTool,
)
from bokeh.palettes import Category20, Magma256
from bokeh.plotting import figure

from timbrel.dsp.stft import build_hann_window, slice_frames, transform_frames
from timbrel.dsp.units import power_to_db

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#9aa5ae"
_COLOURS = Category20[20][::2] + Category20[20][1::2]
_FONT = "system-ui, sans-serif"
_MIN_FRAME_S = 0.04
_FRAME_COUNT = 320
_RANGE_DB = 80
_INITIAL_TOP_HZ = 8000
_POWER_FLOOR = 1e-12


def create_plot(
    height: int,
    x_label: str | None,
    y_label: str | None,
    zoom: Literal["both", "width"] = "both",
    **options: Any,
) -> Any:
    """Return a plot that the wheel zooms, a drag moves and a double click resets."""
    wheel = WheelZoomTool(dimensions=zoom, maintain_focus=False)
    plot = figure(
        height=height,
        sizing_mode="stretch_width",
        tools=[wheel, PanTool(dimensions=zoom)],
        active_scroll=wheel,
        toolbar_location=None,
        x_axis_label=x_label,
        y_axis_label=y_label,
        min_border_left=52,
        outline_line_color="#d5dbe0",
        **options,
    )
    for axis in plot.axis:
        axis.update(
            axis_label_text_font=_FONT,
            axis_label_text_font_size="11px",
            axis_label_text_font_style="normal",
            axis_label_standoff=2,
            major_label_text_font=_FONT,
            axis_line_color=None,
            major_tick_line_color=GREY,
            major_tick_in=0,
            major_tick_out=3,
            minor_tick_line_color=None,
        )
    plot.grid.grid_line_color = "#eef1f4"
    plot.js_on_event(DoubleTap, CustomJS(code="cb_obj.origin.reset.emit()"))
    return plot


def set_range(axis: Range1d, start: float, end: float, bounds: Any = None) -> None:
    """Set ``axis`` to ``start`` and ``end``, also for resets, and limit it to ``bounds``."""
    axis.bounds = None  # the browser would clamp the new range to the old bounds
    axis.update(start=start, end=end, reset_start=start, reset_end=end)
    axis.bounds = bounds


def add_click_handler(plot: Any, glyphs: Any, on_click: Callable[[int], None]) -> None:
    """Show a glyph's ``tip`` on hovering, and pass its ``id`` to ``on_click`` when clicked."""
    source = glyphs.data_source
    glyphs.nonselection_glyph = None
    glyphs.selection_glyph = glyphs.glyph.clone(line_color="black", line_width=2.5, line_alpha=1)
    hover = HoverTool(renderers=[glyphs], tooltips="@tip", limit=3)
    plot.add_tools(hover, TapTool(renderers=[glyphs], mode="replace"))

    def handle_selection(attr: str, old: list[int], new: list[int]) -> None:
        if len(new) > 1:
            source.selected.indices = [max(new)]  # the one drawn on top
        elif len(new):
            on_click(int(source.data["id"][new[0]]))

    source.selected.on_change("indices", handle_selection)


def assign_colours(names: Iterable[str]) -> dict[str, str]:
    """Return a colour for each distinct item of ``names``, the saturated colours first."""
    return dict(zip(dict.fromkeys(names), cycle(_COLOURS)))


class SignalLevels(NamedTuple):
    """Levels of evenly spaced frames. 0 dB is the mean square of a full-scale sine."""

    times_s: np.ndarray
    frequencies_hz: np.ndarray
    energy_db: np.ndarray
    spectrum_db: np.ndarray
    spectrogram_db: np.ndarray  # (frequencies, times)


def measure_levels(samples: np.ndarray, rate_hz: int, start_s: float, end_s: float) -> SignalLevels:
    """Analyse a fixed number of Hann frames centred from ``start_s`` to ``end_s``."""
    size = 1 << int(np.ceil(np.log2(_MIN_FRAME_S * rate_hz)))
    times_s = np.linspace(start_s, end_s, _FRAME_COUNT)
    last = max(len(samples) - size // 2, 0)  # a frame over the end would show the cut as a click
    centres = np.clip(np.round(times_s * rate_hz).astype(int), 0, last)
    frames = slice_frames(np.pad(samples, size // 2), size)[centres]
    window = build_hann_window(size, periodic=False)
    power = np.abs(transform_frames(frames, window) * (2 / window.sum())) ** 2
    energy = 2 * frames**2 @ window / window.sum()
    levels_db = [power_to_db(part, _POWER_FLOOR) for part in (energy, power.mean(axis=0), power.T)]
    return SignalLevels(times_s, np.fft.rfftfreq(size, 1 / rate_hz), *levels_db)


class SignalPlots:
    """A sound's energy, spectrogram and spectrum. A zoom in time reanalyses the visible span."""

    def __init__(self) -> None:
        self._samples, self._rate_hz = np.zeros(1, np.float32), 8000
        self._energy = ColumnDataSource({"x": [0], "y": [0]}, name="energy")
        self._spectrum = ColumnDataSource({"x": [0], "y": [0]})
        self._image = ColumnDataSource({"image": [], "x": [], "dw": [], "dh": []})
        self._time_range, self._spectrogram_range, self._spectrum_range = (
            Range1d(name="time"),
            Range1d(),
            Range1d(),
        )
        energy = create_plot(70, None, "energy, dB", zoom="width", x_range=self._time_range)
        energy.line(source=self._energy, color=BLUE, line_width=1.5)
        energy.xaxis.visible = False
        energy.yaxis.ticker.desired_num_ticks = 4
        spectrogram = create_plot(
            150, "seconds", "kHz", x_range=self._time_range, y_range=self._spectrogram_range
        )
        colours = LinearColorMapper(palette=Magma256, low=0, high=255)
        spectrogram.image(source=self._image, y=0, color_mapper=colours)
        spectrum = create_plot(
            110, "kHz", "spectrum, dB", zoom="width", x_range=self._spectrum_range
        )
        spectrum.line(source=self._spectrum, color=BLUE)
        spectrum.yaxis.ticker.desired_num_ticks = 4
        # Every plot that shares a range reports its change, so one handler is enough.
        spectrogram.on_event(RangesUpdate, self._handle_zoom)
        self.layout = column(energy, spectrogram, spectrum, sizing_mode="stretch_width")

    def show_signal(self, samples: np.ndarray, rate_hz: int) -> None:
        """Plot all of the mono ``samples``."""
        self._samples, self._rate_hz = samples, rate_hz
        duration_s = max(len(samples), 1) / rate_hz
        set_range(self._time_range, 0, duration_s, bounds=(0, duration_s))
        for axis in (self._spectrogram_range, self._spectrum_range):
            set_range(axis, 0, min(_INITIAL_TOP_HZ, rate_hz / 2) / 1000, bounds=(0, rate_hz / 2000))
        self._plot_span(0, duration_s)

    def _handle_zoom(self, event: RangesUpdate) -> None:
        if event.x0 is not None and event.x1 is not None:
            self._plot_span(event.x0, event.x1)

    def _plot_span(self, start_s: float, end_s: float) -> None:
        levels = measure_levels(self._samples, self._rate_hz, start_s, end_s)
        frequencies_khz = levels.frequencies_hz / 1000
        shades = 1 + (levels.spectrogram_db - levels.spectrogram_db.max()) / _RANGE_DB
        self._energy.data = {"x": levels.times_s, "y": _limit_range(levels.energy_db)}
        self._spectrum.data = {"x": frequencies_khz, "y": _limit_range(levels.spectrum_db)}
        self._image.data = {
            "image": [np.ascontiguousarray(255 * shades.clip(0, 1), np.uint8)],
            "x": [start_s],
            "dw": [end_s - start_s],
            "dh": [frequencies_khz[-1]],
        }


def _limit_range(levels_db: np.ndarray) -> np.ndarray:
    return np.maximum(levels_db, levels_db.max() - _RANGE_DB)
