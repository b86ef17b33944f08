import pandas as pd

from timbrel.report.sections import FIGURES, PARTS, SECTIONS
from timbrel.sources import PACKAGE, import_function


def test_sections_have_unique_titles_and_figure_names():
    sections = [section for part in PARTS.values() for section in part]
    assert len(SECTIONS) == len(sections)
    assert len(FIGURES) == sum(len(section.figures) for section in sections)


def test_figures_reference_functions_that_take_their_tables():
    for figure in FIGURES.values():
        parameter_count = import_function(figure.reference).__code__.co_argcount
        assert parameter_count == len(figure.table_names), figure.name


def test_sections_list_every_table_of_published_mappings():
    mappings = pd.concat(map(pd.read_csv, (PACKAGE / "report/published").glob("*.csv")))
    table_names = {name for section in SECTIONS.values() for name in section.tables}
    assert set(mappings["table"]) <= table_names
