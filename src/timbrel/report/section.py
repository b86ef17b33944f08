"""The declaration of a report section, and the functions that format its answer.

The workflow imports every section on every run, so neither this module nor those in `sections`
may import pandas or Matplotlib at run time.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from timbrel.taxonomy import find_finest_taxonomy

if TYPE_CHECKING:
    import pandas as pd

type Tables = Mapping[str, pd.DataFrame]
type Requirement = Callable[[pd.DataFrame], None]

NO_SCORES = "nothing to score"
_ONE_CLASS = "Nothing to compare: the training notes hold one class in the chosen taxonomies."
_UNKNOWN_PLAYERS = (
    " The players of some of these recordings are unknown, so each such file is a source of its "
    "own. One player may then be in both training and test, which makes scores too high. List the "
    "players in an index, or give each a subdirectory."
)


@dataclass(frozen=True)
class Figure:
    """A figure of a section.

    Parameters
    ----------
    name
        The stem of its PNG and PDF files in ``results/figures/``.
    function
        ``module:function``, with the module in `report.figures`. The function takes the tables as
        positional arguments and returns a Matplotlib figure.
    caption
        The text under the figure.
    tables
        The names of its tables; by default, the one table called ``name``.
    """

    name: str
    function: str
    caption: str
    tables: Sequence[str] = ()

    @property
    def table_names(self) -> Sequence[str]:
        """The tables that the function takes, in order."""
        return self.tables or [self.name]

    @property
    def reference(self) -> str:
        """The function, in the form that `sources.import_function` takes."""
        return f"report.figures.{self.function}"


@dataclass(frozen=True, kw_only=True)
class Section:
    """One question of the study. The default target builds every table and figure that it lists.

    Parameters
    ----------
    title
        The heading, which must be unique in the report.
    question
        The question that the experiment answers.
    answer
        A function from the report's tables, by name, to a paragraph of plain text.
    tables
        The caption of each table, by its stem in ``results/tables/``. The first table is shown
        expanded, and the others collapsed.
    requirements
        For each kind of data that the experiment uses (``notes``, ``solos`` or ``ensembles``),
        the checks to run on its rows. If one raises `UnsupportedError`, the section is not built,
        and the report gives the error's message.
    figures
        The figures, in order.
    sounds
        A directory in ``results/sounds/`` whose Ogg files are embedded, captioned by their stems.
    """

    title: str
    question: str
    answer: Callable[[Tables], str]
    tables: Mapping[str, str] = field(default_factory=dict)
    requirements: Mapping[str, Sequence[Requirement]] = field(default_factory=dict)
    figures: Sequence[Figure] = ()
    sounds: str | None = None


def select_finest_taxonomy(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of ``table`` whose ``taxonomy`` is the one with the most classes."""
    return select_rows(table, taxonomy=find_finest_taxonomy(table["taxonomy"]))


def select_rows(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """Return the rows of ``table`` in which each keyword's column equals its value."""
    for column, value in values.items():
        table = table[table[column] == value]
    return table


def format_means(table: pd.DataFrame, by: str, column: str = "accuracy_pct") -> str:
    """Return the mean of ``column`` for each value of ``by``, as ``lda_knn 61.2%, bp80 58.0%``."""
    means = table.groupby(by, sort=False)[column].mean().dropna()
    return ", ".join(f"{name} {mean:.1f}%" for name, mean in means.items()) or NO_SCORES


def add_unknown_players_caveat(section: Section) -> Section:
    """Return ``section`` with an answer that says so if one of its tables has unknown players."""

    def format_answer(tables: Tables) -> str:
        is_unknown = any(any(tables[name].get("players_unknown", ())) for name in section.tables)
        return section.answer(tables) + _UNKNOWN_PLAYERS * is_unknown

    return replace(section, answer=format_answer)


def add_one_class_caveat(section: Section) -> Section:
    """Return ``section`` with an answer that explains an empty first table.

    A requirement cannot detect this case, since it does not receive the configured taxonomies.
    """

    def format_answer(tables: Tables) -> str:
        return _ONE_CLASS if tables[next(iter(section.tables))].empty else section.answer(tables)

    return replace(section, answer=format_answer)
