"""Choose the databases that an experiment on notes runs on, and split them."""

from collections.abc import Iterator, Sequence

from timbrel.errors import TimbrelError
from timbrel.evaluate import protocols
from timbrel.evaluate.holdout import ValidatedSplit, validate_splits
from timbrel.evaluate.requirements import list_large_databases, require_large_database
from timbrel.store import Examples


def iterate_databases(notes: Examples) -> Iterator[tuple[str, Examples]]:
    """Yield the name and notes of each database, after `require_large_database`."""
    require_large_database(notes.rows)
    for name in sorted(notes.rows["database"].unique()):
        yield name, notes.take(notes.rows["database"] == name)


def select_focus_database(notes: Examples, focus: str | None) -> tuple[str, Examples]:
    """Return the name and notes of the database ``focus``, or of the largest if it is None."""
    names = list_large_databases(notes.rows)
    name = names[0] if focus is None else focus
    if name not in names:
        raise TimbrelError(
            f"note_study.focus is {name!r}, which is not a database with enough notes; "
            f"choose from {', '.join(names)}"
        )
    return name, notes.take(notes.rows["database"] == name)


def list_self_classification_splits(
    notes: Examples, taxonomy: str, rounds: int, seed: int
) -> list[ValidatedSplit]:
    """Return ``rounds`` self-classification splits of ``notes``, pooled as one database."""
    splits = protocols.split_self_classification(notes.rows, rounds, seed, merged=True)
    return list(validate_splits(notes, splits, taxonomy))


def iterate_minus1_splits(notes: Examples, taxonomy: str) -> Iterator[ValidatedSplit]:
    """Yield the Minus-1 splits of ``notes``, each named after its test database."""
    return validate_splits(notes, protocols.split_minus1(notes.rows), taxonomy)


def compute_mean_test_size(splits: Sequence[ValidatedSplit]) -> float:
    """Return the mean number of test notes in ``splits``, or 0 if there is no split."""
    return sum(len(split.test) for split in splits) / max(len(splits), 1)
