"""The protocol for mixes: a split for each group of planned mixes, without their players.

The splits index one `Examples`, from `stack_examples`: the test notes, then the training examples.
"""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from timbrel.evaluate.players import find_same_player_rows, subsample_rows
from timbrel.evaluate.protocols import Split
from timbrel.store import Examples

# What the same-player rule and the classifiers read from a training row.
_TRAINING_COLUMNS = ["instrument", "source", "collection", "from_notes", "mix"]


def label_unmixed_examples(examples: Examples, *, from_notes: bool = False) -> Examples:
    """Return ``examples`` of solos, or of single notes if ``from_notes``, as training examples."""
    rows = examples.rows.assign(from_notes=from_notes, mix="")
    return Examples(rows[_TRAINING_COLUMNS], examples.values)


def label_mixed_examples(notes: Examples, parts: pd.DataFrame) -> Examples:
    """Return the labelled ``notes`` of mixes of solos as training examples of their parts' sources.

    The ensembles' pieces are never trained on.
    """
    solo_parts = parts[parts["lineup"] != "pieces"].assign(from_notes=False)[_TRAINING_COLUMNS]
    labels = notes.rows[["mix", "truth"]].rename(columns={"truth": "instrument"}).reset_index()
    rows = labels.merge(solo_parts, on=["mix", "instrument"])
    return Examples(rows[_TRAINING_COLUMNS], notes.values.iloc[rows["index"]])


def stack_examples(notes: Examples, training: Examples) -> Examples:
    """Return the test ``notes``, then ``training``, with the latter's values and ``is_test``.

    A split's test indexes are therefore also indexes of ``notes``.
    """
    unlabelled = notes.assign(instrument="", source="", collection="", from_notes=False)
    test = unlabelled.select(training.values.columns).assign(is_test=True)
    return Examples.concat([test, training.assign(is_test=False)])


def hold_out_mixes(
    rows: pd.DataFrame, name: str, test_parts: pd.DataFrame, parts: pd.DataFrame
) -> Split:
    """Test on the notes of the mixes of ``test_parts``, and train on the rows of other players.

    ``rows`` are from `stack_examples`, and ``parts`` has the parts of every mix in them.
    """
    candidates = np.flatnonzero(~rows["is_test"])
    train = candidates[~find_same_player_rows(rows.iloc[candidates], test_parts, parts)]
    return Split(name, train, np.flatnonzero(rows["is_test"] & rows["mix"].isin(test_parts["mix"])))


def split_mixes(rows: pd.DataFrame, parts: pd.DataFrame) -> Iterator[Split]:
    """Yield each ``split`` of ``parts`` that has test notes and two of its ``classes`` to train on.

    ``rows`` are from `stack_examples`.
    """
    for name, test_parts in parts.groupby("split", sort=False):
        split = hold_out_mixes(rows, str(name), test_parts, parts)
        instruments = rows["instrument"].iloc[split.train]
        has_class = instruments.isin(json.loads(test_parts["classes"].iloc[0])).to_numpy()
        if len(split.test) and instruments[has_class].nunique() > 1:
            yield split._replace(train=split.train[has_class])


def subsample_split(rows: pd.DataFrame, split: Split, max_rows: int) -> Split:
    """Limit ``split`` to ``max_rows`` training rows per instrument.

    A split may exclude some of a source's mixed notes, so the rest are spaced anew for each split.
    """
    return split._replace(train=split.train[subsample_rows(rows.iloc[split.train], max_rows)])
