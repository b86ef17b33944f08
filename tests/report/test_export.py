import pandas as pd
import pytest

from timbrel.report import export

TABLE = pd.DataFrame({"path": ["<b>|a_b", "50%"], "accuracy_pct": [12.345, None], "notes": [1, 2]})


def test_format_markdown_keeps_names_as_text():
    assert export.format_markdown(TABLE).splitlines() == [
        "| path | accuracy_pct | notes |",
        "| --- | ---: | ---: |",
        r"| \<b\>\|a_b | 12.3 | 1 |",
        "| 50% |  | 2 |",
    ]


def test_format_latex_keeps_names_as_text():
    text = export.format_latex(TABLE)
    assert r"accuracy\_pct" in text
    assert r"50\% &  & 2" in text


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<b>|", r"\textless{}b\textgreater{}\textbar{}"),
        ("[cla]01.wav", "{[}cla]01.wav"),
        ("*a--b", "{*}a-{}-b"),
        ("a\n\nb\x1b", r"a\textbackslash{}n\textbackslash{}nb\textbackslash{}x1b"),
        ("$x^{2}$", r"\$x\textasciicircum{}\{2\}\$"),
    ],
)
def test_format_latex_escapes_cell_and_header(cell, expected):
    lines = export.format_latex(pd.DataFrame({cell: [cell]})).splitlines()
    assert lines.count(rf"{expected} \\") == 3  # the first header, later headers and the cell


def test_format_cells_escapes_controls_and_surrogates():
    table = export.format_cells(pd.DataFrame({"path": ["笛\x1b\udce9"]}))
    assert table["path"].tolist() == [r"笛\x1b\udce9"]
