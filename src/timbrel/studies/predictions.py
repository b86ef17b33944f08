"""Predict notes with one classifier under one protocol. The accuracy tables score the result."""

from collections.abc import Iterator, Sequence

import pandas as pd

from timbrel.evaluate import protocols, requirements
from timbrel.evaluate.predict import predict_taxonomies, select_test_splits
from timbrel.learn.classifiers import make_classifier
from timbrel.progress import track_progress
from timbrel.store import Examples, concat_predictions
from timbrel.taxonomy import PAPER_NOTE_INSTRUMENTS


def predict_notes(
    notes: Examples,
    protocol: str,
    classifier: str,
    taxonomies: Sequence[str],
    repeat_count: int | None,
    seed: int,
) -> Examples:
    """Fit ``classifier`` on each split of ``protocol``, and predict the split's test notes.

    Parameters
    ----------
    notes
        The features that ``classifier`` needs, for every note.
    protocol
        "minus1", "minus1_seven", "mutual", "self_classification", "merged" or "leave_one_out".
    classifier
        A name that `make_classifier` accepts.
    taxonomies
        The taxonomies to predict in.
    repeat_count
        The number of rounds of self-classification, or the maximum number of sources that
        leave-one-out tests in each database. None means one round, or every source.
    seed
        The seed of the splits and of the classifier.

    Returns
    -------
    Examples
        The rows of `predict_taxonomies` with a ``classifier`` column, and the class probabilities.
    """
    requirements.require_notes(notes.rows)
    if protocol == "minus1_seven":
        requirements.require_paper_instruments(notes.rows)
        notes = notes.take(notes.rows["instrument"].isin(PAPER_NOTE_INSTRUMENTS))
    estimator = make_classifier(classifier, seed=seed)
    splits = select_test_splits(_build_splits(notes.rows, protocol, repeat_count, seed))
    if protocol == "self_classification":
        splits += _build_untestable_splits(notes.rows, splits)
    parts = []
    for split in track_progress(splits, f"{protocol}, {classifier}"):
        parts += predict_taxonomies(notes, split, estimator, taxonomies)
    return concat_predictions(parts).assign(classifier=classifier)


def _build_untestable_splits(
    rows: pd.DataFrame, splits: list[protocols.Split]
) -> list[protocols.Split]:
    """Return a split without training rows for each database that none of ``splits`` tests.

    Such a database has one source for each instrument. Its notes are then counted as left out.
    """
    tested_databases = {rows["database"].iloc[split.test[0]] for split in splits}
    return [
        protocols.hold_out_sources(rows, "1", rows["database"] == database, among=False)
        for database in rows["database"].unique()
        if database not in tested_databases
    ]


def _build_splits(
    rows: pd.DataFrame, protocol: str, repeat_count: int | None, seed: int
) -> Iterator[protocols.Split]:
    if protocol == "leave_one_out":
        return protocols.split_leave_one_out(rows, repeat_count, seed)
    if protocol in ("self_classification", "merged"):
        return protocols.split_self_classification(
            rows, repeat_count or 1, seed, merged=protocol == "merged"
        )
    return protocols.split_mutual(rows) if protocol == "mutual" else protocols.split_minus1(rows)
