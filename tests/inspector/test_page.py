import html
import re

import pytest
from bokeh.models import Div
from inspector.page_driver import PageDriver
from inspector.synthetic_results import MARKUP


@pytest.mark.parametrize(
    ("view", "target"),
    [
        ("Mistakes", ""),
        ("Map", " results/examples/notes.h5"),
        ("Rounds", " results/examples/notes.h5"),
        ("Audit", " results/tables/audit.csv"),
        ("Solos", " results/predictions/solos/lda_knn.h5"),
        ("Mixes", " results/predictions/mixes/resynthesis.h5"),
    ],
)
def test_open_view_without_results_shows_command(tmp_path, view, target):
    driver = PageDriver(tmp_path)
    driver.send_message("view", view)
    assert f"<code>timbrel study{target}</code>" in driver.get_html()


def test_page_escapes_markup_in_names(driver):
    driver.send_message("step", 1)
    driver.send_message("exclude")
    driver.send_message("view", "Corrections")
    assert html.escape(MARKUP) in driver.get_html()
    assert not re.search("<script|<img", driver.get_html())
    assert all(div.disable_math for div in driver.document.select({"type": Div}))
    assert b",'=<script>" in driver.export_csv()
