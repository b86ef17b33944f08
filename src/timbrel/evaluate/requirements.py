"""What the experiments require of the data.

Each ``require_`` function takes the rows of an index of notes, solos or ensembles, and raises
`UnsupportedError` if they cannot support an experiment. The report shows that message in place of
the experiment's section.
"""

from typing import TYPE_CHECKING

from timbrel.datasets.sharing import check_shared_sources
from timbrel.errors import UnsupportedError
from timbrel.taxonomy import PAPER_MIX_INSTRUMENTS, PAPER_NOTE_INSTRUMENTS, get_instrument_traits

if TYPE_CHECKING:  # every workflow run imports this module, so it must not import pandas
    import pandas as pd

MIN_RECORDINGS = 6  # per instrument: enough for an inner split of the training rows


def require_notes(rows: pd.DataFrame) -> None:
    """Require at least one note."""
    if rows.empty:
        raise UnsupportedError(
            "needs notes; list their directories under `databases` in the config"
        )


def require_repeated_instrument(rows: pd.DataFrame) -> None:
    """Require a database with two sources of one instrument, so that one can be held out."""
    require_notes(rows)
    if rows.groupby(["database", "instrument"])["source"].nunique().max() < 2:
        raise UnsupportedError("needs a database with two recordings of one instrument")


def require_shared_instrument(rows: pd.DataFrame, by: str = "database") -> None:
    """Require two values of the column ``by`` that share an instrument, and not all sources."""
    if rows.empty or rows.groupby("instrument")[by].nunique().max() < 2:
        names = "none" if rows.empty else ", ".join(rows[by].unique())
        raise UnsupportedError(
            f"Minus-1 needs at least two {by}s that share an instrument; found: {names}"
        )
    check_shared_sources(rows, by, by_collection=by == "database")


def require_paper_instruments(rows: pd.DataFrame) -> None:
    """Require two databases that share one of `PAPER_NOTE_INSTRUMENTS`."""
    require_shared_instrument(rows)
    paper_rows = rows[rows["instrument"].isin(PAPER_NOTE_INSTRUMENTS)]
    if paper_rows.empty or paper_rows.groupby("instrument")["database"].nunique().max() < 2:
        names = ", ".join(PAPER_NOTE_INSTRUMENTS)
        raise UnsupportedError(f"needs two databases that share one of: {names}")
    require_shared_instrument(paper_rows)


def require_solos(rows: pd.DataFrame) -> None:
    """Require at least one solo."""
    if rows.empty:
        raise UnsupportedError("needs solos; list their directories under `solos` in the config")


def require_second_source(rows: pd.DataFrame) -> None:
    """Require solos of one instrument from two sources, so that one can be held out."""
    if _count_repeated_instruments(rows) < 1:
        raise UnsupportedError("needs solos of one instrument from two sources")


def require_two_instruments(rows: pd.DataFrame) -> None:
    """Require solos of two instruments that remain in training whichever source is held out."""
    if _count_repeated_instruments(rows) < 2:
        raise UnsupportedError("needs solos of two instruments, each from two sources")


def _count_repeated_instruments(rows: pd.DataFrame) -> int:
    require_solos(rows)
    return int((rows.groupby("instrument")["source"].nunique() > 1).sum())


def list_large_databases(rows: pd.DataFrame) -> list[str]:
    """Return the databases with `MIN_RECORDINGS` sources each of two instruments, largest first.

    Raises
    ------
    UnsupportedError
        If there is no such database.
    """
    require_notes(rows)
    source_counts = rows.groupby(["database", "instrument"])["source"].nunique()
    is_large = (source_counts >= MIN_RECORDINGS).groupby("database").sum() >= 2
    if not is_large.any():
        raise UnsupportedError(
            f"needs a database with {MIN_RECORDINGS} recordings each of two instruments"
        )
    sizes = rows.groupby("database").size()[is_large]
    return list(sizes.sort_values(ascending=False, kind="stable").index)


def require_large_database(rows: pd.DataFrame) -> None:
    """Require a database that keeps two instruments after an outer and an inner split."""
    list_large_databases(rows)


def require_large_minus1(rows: pd.DataFrame) -> None:
    """Require databases that support Minus-1, one of which passes `require_large_database`."""
    require_shared_instrument(rows)
    list_large_databases(rows)


def require_dynamics(rows: pd.DataFrame) -> None:
    """Require a note with a ``dynamic`` whose instrument is in two databases."""
    _require_column(rows, "dynamic")


def require_vibrato(rows: pd.DataFrame) -> None:
    """Require a note with a ``vibrato`` label whose instrument is in two databases."""
    _require_column(rows, "vibrato")


def _require_column(rows: pd.DataFrame, column: str) -> None:
    require_shared_instrument(rows)
    is_shared = rows.groupby("instrument")["database"].transform("nunique") > 1
    if not (rows[column][is_shared] != "").any():
        raise UnsupportedError(
            f"needs notes labelled with their {column}; add a `{column}` column to an index.csv"
        )


def list_line_ups(solos: pd.DataFrame) -> dict[str, list[str]]:
    """Return the melodic instruments with two sources: ``all``, and Livshin's five if complete."""
    source_counts = solos.groupby("instrument")["source"].nunique() if len(solos) else {}
    names = [
        name
        for name, count in source_counts.items()
        if count > 1 and get_instrument_traits(str(name)).melodic
    ]
    paper_names = list(PAPER_MIX_INSTRUMENTS)
    return {"all": names, "papers": paper_names if set(paper_names) <= set(names) else []}


def require_mixable_solos(solos: pd.DataFrame) -> None:
    """Require solos of two melodic instruments, each from two sources."""
    if len(list_line_ups(solos)["all"]) < 2:
        raise UnsupportedError(
            "needs solos of two instruments that play one note at a time, each from two sources"
        )


def require_paper_line_up(solos: pd.DataFrame) -> None:
    """Require solos of each of `PAPER_MIX_INSTRUMENTS` from two sources."""
    if not list_line_ups(solos)["papers"]:
        names = ", ".join(PAPER_MIX_INSTRUMENTS)
        raise UnsupportedError(f"needs solos from two sources for each of: {names}")


def require_pieces(ensembles: pd.DataFrame) -> None:
    """Require a piece with at least two parts."""
    if not _list_part_counts(ensembles) - {1}:
        raise UnsupportedError("needs pieces of two parts or more, under `ensembles` in the config")


def require_duets(ensembles: pd.DataFrame) -> None:
    """Require a piece with exactly two parts."""
    if 2 not in _list_part_counts(ensembles):
        raise UnsupportedError("needs pieces of two parts, under `ensembles` in the config")


def require_annotations(ensembles: pd.DataFrame) -> None:
    """Require a piece in which at least two parts have an F0 annotation."""
    if ensembles.empty or not _list_part_counts(ensembles[ensembles["f0_file"] != ""]) - {1}:
        raise UnsupportedError("needs an ensemble's piece with a `.f0.csv` beside two of its parts")


def _list_part_counts(ensembles: pd.DataFrame) -> set[int]:
    return set(ensembles.groupby(["database", "piece"]).size()) if len(ensembles) else set()
