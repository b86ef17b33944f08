import shutil

import pandas as pd
import pytest
from matplotlib import font_manager

from timbrel.report.figures import notes, style
from timbrel.report.rendering import apply_style, render_figure

NAMES = ["笛", "<b>$x^$", "a\x1b\nb\udce9", "_mine"]


@pytest.mark.filterwarnings("error")
def test_render_figure_draws_every_name_with_glyphs(monkeypatch):
    legends = []

    def plot_bars(table):
        figure, (axes,) = style.create_panels(1, (6, 4))
        style.draw_bars(axes, table, "database", "database")
        legends.append(axes.legend())
        return figure

    monkeypatch.setattr(notes, "plot_accuracy", plot_bars)
    table = pd.DataFrame({"database": NAMES, "accuracy_pct": 50.0})
    files = render_figure("report.figures.notes:plot_accuracy", [table])
    assert files["pdf"].startswith(b"%PDF")
    labels = [text.get_text() for text in legends[0].get_texts()]
    assert labels[0] in ("笛", r"\u7b1b")  # which depends on the installed fonts
    assert labels[1:] == ["<b>$x^$", r"a\x1b\nb\udce9", "\u200b_mine"]


def test_apply_style_uses_installed_font_before_escaping(monkeypatch, tmp_path):
    bundled_path = font_manager.findfont("STIXGeneral")
    shutil.copy(bundled_path, tmp_path / "font.ttf")
    installed = font_manager.FontEntry(fname=str(tmp_path / "font.ttf"), name="Installed")
    default = [font for font in font_manager.fontManager.ttflist if font.name == "DejaVu Sans"]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*default, installed])
    text = "\U0001d400笛"  # STIX has the first character, and DejaVu Sans neither
    with apply_style([text]) as escape_label:
        assert escape_label(text) == "\U0001d400\\u7b1b"
