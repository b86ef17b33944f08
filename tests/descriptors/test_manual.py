from pathlib import Path

from timbrel.descriptors import manual


def test_format_tables_matches_docs():
    page = Path(__file__).parents[2] / "docs/descriptors.md"
    assert page.read_text("utf-8").split(manual.MARKER)[1] == manual.format_tables()
