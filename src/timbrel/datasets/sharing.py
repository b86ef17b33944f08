"""Find and report the training rows that share a source or a collection with test rows."""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from timbrel.errors import UnsupportedError

if TYPE_CHECKING:  # the workflow imports this module on every run, so pandas is not imported
    import pandas as pd

_log = logging.getLogger(__name__)
_MAX_VALUES_SHOWN = 5
_REMEDY = (
    "Equal `source`, `player` or `collection` values mean the same in every database. If these "
    "match by accident, make them distinct in the indexes, as with a prefix for each database"
)


class _Removal(NamedTuple):
    """What testing ``group`` removes from the rows of the other groups."""

    group: str
    description: str
    prevents_training: bool


def find_related_rows(
    rows: pd.DataFrame, test: pd.Series, *, by_collection: bool = False
) -> pd.Series:
    """Mark the ``rows`` that share a source with those that the mask ``test`` selects.

    With ``by_collection``, also mark every source that has a row in one of their collections.
    """
    if by_collection and "collection" in rows:
        test = rows["collection"].isin(rows["collection"][test].unique())
    return rows["source"].isin(rows["source"][test].unique())


def log_shared_sources(
    rows: pd.DataFrame, by: str = "database", *, by_collection: bool = False
) -> None:
    """Log how many ``rows`` `find_related_rows` removes from training, for each value of ``by``."""
    if descriptions := [removal.description for removal in _list_removals(rows, by, by_collection)]:
        _log.warning("%s.\n%s.", ".\n".join(descriptions), _REMEDY)


def check_shared_sources(
    rows: pd.DataFrame, by: str = "database", *, by_collection: bool = False
) -> None:
    """Raise `UnsupportedError` if shared sources leave a value of ``by`` without training rows.

    That is so if `find_related_rows` removes all the rows of the tested instruments, or all but
    one class, which would be predicted without fail.
    """
    for removal in _list_removals(rows, by, by_collection):
        if removal.prevents_training:
            raise UnsupportedError(
                f"{removal.description}, which leaves too few instruments to train on. {_REMEDY}; "
                f"otherwise add a database of other recordings, or merge {removal.group!r} with "
                "those that share them"
            )


def _list_removals(rows: pd.DataFrame, by: str, by_collection: bool) -> Iterator[_Removal]:
    if "augmented" in rows:
        rows = rows[~rows["augmented"].astype(bool)]
    # A solo has a row for each window, but is counted once.
    sound_columns = ["database", "path", "key"]
    if set(sound_columns) <= set(rows):
        rows = rows.drop_duplicates(list({by, "source", *sound_columns}))
    for group in rows[by].unique():
        test = rows[by] == group
        related = find_related_rows(rows, test, by_collection=by_collection)
        removed = rows[related & ~test]
        if removed.empty:
            continue
        shared = []
        for column in ["source", "collection"] if by_collection else ["source"]:
            if column in rows and (values := set(removed[column]) & set(rows[column][test])):
                shown = ", ".join(map(repr, sorted(values)[:_MAX_VALUES_SHOWN]))
                hidden_count = len(values) - _MAX_VALUES_SHOWN
                shared.append(
                    f"{column} {shown}" + f" and {hidden_count} more" * (hidden_count > 0)
                )
        tested, before, after = (set(rows["instrument"][mask]) for mask in (test, ~test, ~related))
        yield _Removal(
            group,
            f"Testing on {group!r} removes {len(removed)} of the {(~test).sum()} other sounds "
            f"from training, because they share the {' and the '.join(shared)}",
            bool(tested & before) and (not tested & after or len(after) < min(2, len(before))),
        )
