"""Join extracted features to the reviewed labels and sources of their sounds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy

SOUND_COLUMNS = ["database", "path", "key"]  # together they identify a sound
_LABEL_COLUMNS = ("instrument", "source", "collection")


def gather_examples(
    shards: list[Examples], review: Examples, instruments: Sequence[Mapping[str, Any]]
) -> Examples:
    """Stack an extractor's shards, with each sound's reviewed labels.

    Parameters
    ----------
    shards
        The examples of `extract_features`, for each shard of each database.
    review
        The reviewed index rows. The examples of a sound that it rejects are dropped.
    instruments
        The config's additions to the taxonomy.

    Returns
    -------
    Examples
        In the order of `concat_shards`, with each row's ``family`` and ``articulation``.
    """
    examples = concat_shards(shards)
    if not len(examples):
        return examples
    examples = apply_review(examples, review)
    taxonomy, names = Taxonomy(instruments), examples.rows["instrument"]
    return examples.assign(
        family=taxonomy.get_labels(names, "family"),
        articulation=taxonomy.get_labels(names, "articulation"),
    )


def concat_shards(shards: Iterable[Examples]) -> Examples:
    """Stack ``shards`` in an order that depends on neither the sharding nor the index's order."""
    examples = Examples.concat(shards)
    if not len(examples):
        return examples
    rows = examples.rows.assign(database=pd.factorize(examples.rows["database"])[0])
    return examples.take(rows.sort_values(SOUND_COLUMNS, kind="stable").index)


def apply_review(
    examples: Examples, review: Examples, columns: Sequence[str] = _LABEL_COLUMNS
) -> Examples:
    """Copy ``columns`` from ``review`` to ``examples``, and drop the sounds that it rejects."""
    if not len(examples):
        return examples
    review_rows = review.rows[[*SOUND_COLUMNS, *columns, "reason"]].drop_duplicates(SOUND_COLUMNS)
    rows = examples.rows[SOUND_COLUMNS].merge(review_rows, how="left", on=SOUND_COLUMNS)
    return examples.assign(**rows[list(columns)]).take(rows["reason"] == "")
