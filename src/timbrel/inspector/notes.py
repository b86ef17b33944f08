"""The notes of a study, their neighbours in LDA space, and the predictions on them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from timbrel.datasets.corrections import build_sound_id
from timbrel.errors import TimbrelError
from timbrel.inspector.study import ID_COLUMNS, NOTES_PATH, StudyResults
from timbrel.store import Examples, read_examples
from timbrel.taxonomy import PAPER_NOTE_INSTRUMENTS

_MAX_FITTED_NOTES = 4000  # keeps the LDA fit of each click fast
_MAX_PRINCIPAL_AXES = 10
_MIN_COMPARED_NOTES, _MAX_COMPARED_NOTES = 3, 1000
_RANGE_IN_DEVIATIONS = 3.29  # from the 5th to the 95th percentile of a normal distribution
PROTOCOL_LABELS = {
    "minus1": "Minus-1",
    "minus1_seven": "Minus-1, seven instruments",
    "mutual": "Mutual",
    "self_classification": "Self-classification",
    "merged": "Self-classification, merged",
    "leave_one_out": "Leave one out",
}
PREDICTION_COLUMNS = [*ID_COLUMNS, "taxonomy", "split", "truth", "predicted", "testable"]


class StudyNotes:
    """The stored notes, indexed by position. Their descriptors are read on first use."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.rows = read_examples(path, values=False).rows
        if self.rows.empty:
            raise TimbrelError(
                "This study has no notes; list some under `databases` in its config."
            )
        self._ids = pd.MultiIndex.from_frame(self.rows[ID_COLUMNS])

    @cached_property
    def examples(self) -> Examples:
        """The rows with their descriptors."""
        stored = read_examples(self._path, columns=["path"])
        if not stored.rows["path"].equals(self.rows["path"]):
            raise TimbrelError("The study has been run again; reload this page.")
        return Examples(self.rows, stored.values)

    @cached_property
    def source_codes(self) -> np.ndarray:
        """An integer code for each note's source."""
        return pd.factorize(self.rows["source"])[0]

    def find_indices(self, rows: pd.DataFrame) -> np.ndarray:
        """Return the index of the note with the `ID_COLUMNS` of each of ``rows``, or -1."""
        return self._ids.get_indexer(pd.MultiIndex.from_frame(rows[ID_COLUMNS]))

    def project_notes(self, train_indices: np.ndarray, taxonomy: str) -> np.ndarray:
        """Return every note's coordinates in the LDA space fitted to ``train_indices``.

        The shape is ``(note_count, discriminant_count)``, for the classes of ``taxonomy``.
        """
        from timbrel.learn.lda import Lda  # scikit-learn would delay the first page
        from timbrel.learn.scaling import Scaling

        values = self.examples.values.to_numpy()
        fit_indices = subsample_indices(train_indices, _MAX_FITTED_NOTES)
        labels = self.rows[taxonomy].iloc[fit_indices].to_numpy(str)
        scaling = Scaling("zscore")
        scaled = scaling.fit_transform(values[fit_indices])
        if len(set(labels)) > 1:
            directions = Lda().fit(scaled, labels).scalings_
        else:  # one class has no discriminants, so use its principal axes
            directions = np.linalg.eigh(scaled.T @ scaled)[1][:, ::-1][:, :_MAX_PRINCIPAL_AXES]
        # The mapping is affine. Applying it to the origin and the unit vectors gives one matrix,
        # which avoids a scaled copy of all the descriptors.
        basis = np.eye(values.shape[1] + 1, values.shape[1], k=-1)
        images = scaling.transform(basis) @ directions
        return values @ (images[1:] - images[0]).astype(np.float32) + images[0].astype(np.float32)

    def find_neighbours(
        self, note_index: int, train_indices: np.ndarray, taxonomy: str, count: int
    ) -> pd.DataFrame:
        """Return the ``count`` training rows nearest to a note in LDA space, with ``distance``."""
        if len(train_indices) < 2:
            return self.rows.iloc[:0].assign(distance=0.0)
        points = self.project_notes(train_indices, taxonomy)
        distances = np.linalg.norm(points[train_indices] - points[note_index], axis=1)
        nearest = pd.Series(distances, train_indices).nsmallest(count)
        return self.rows.iloc[nearest.index].assign(distance=nearest)

    def find_unusual_descriptors(self, note_index: int, count: int) -> pd.DataFrame:
        """Return the ``count`` descriptors of a note furthest outside its instrument's range.

        The range, ``low`` to ``high``, is the 5th to 95th percentile of the other notes.
        ``deviations`` is the distance from their median, in the standard deviations of a normal
        distribution with that range.
        """
        instruments, values = self.rows["instrument"], self.examples.values
        others = np.flatnonzero(instruments == instruments.iloc[note_index])
        others = subsample_indices(others[others != note_index], _MAX_COMPARED_NOTES)
        if len(others) < _MIN_COMPARED_NOTES:
            return pd.DataFrame()
        low, median, high = np.percentile(values.to_numpy()[others], [5, 50, 95], axis=0)
        table = pd.DataFrame({"value": values.iloc[note_index], "low": low, "high": high})
        table["deviations"] = (table["value"] - median) / (high - low) * _RANGE_IN_DEVIATIONS
        table = table[(high > low) & ~table["value"].between(low, high)]
        return table.sort_values("deviations", key=abs, ascending=False).head(count)


def load_notes(study: StudyResults) -> StudyNotes:
    """Return the notes of ``study``, which are cached until their file changes."""
    return _load_cached_notes(*study.stat_result(NOTES_PATH))


@lru_cache(maxsize=1)
def _load_cached_notes(path: Path, mtime_ns: int) -> StudyNotes:
    return StudyNotes(path)


def find_sound_index(rows: pd.DataFrame, table_row: pd.Series) -> int | None:
    """Return the index in ``rows`` of the sound that a CSV file's ``table_row`` refers to."""
    sound_id = build_sound_id(*table_row[ID_COLUMNS])
    candidates = rows.loc[rows["path"] == sound_id[1], ID_COLUMNS].itertuples(name=None)
    return next((index for index, *key in candidates if build_sound_id(*key) == sound_id), None)


def subsample_indices(indices: np.ndarray, max_count: int) -> np.ndarray:
    """Return ``indices``, or a sorted sample of ``max_count`` of them with a fixed seed."""
    if len(indices) <= max_count:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, max_count, replace=False))


@dataclass(frozen=True)
class NotePredictions:
    """One classifier's predictions on notes, under one protocol and in one taxonomy.

    ``rows`` has the `PREDICTION_COLUMNS`, ``note_index`` and ``confidence_pct``. A prediction's
    index is its label in both ``rows`` and ``probabilities``.
    """

    notes: StudyNotes
    protocol: str
    classifier: str
    taxonomy: str
    rows: pd.DataFrame
    probabilities: pd.DataFrame

    @classmethod
    def from_examples(
        cls, examples: Examples, notes: StudyNotes, protocol: str, classifier: str, taxonomy: str
    ) -> Self:
        """Select the stored predictions in ``taxonomy`` whose sounds are still in ``notes``."""
        selected = examples.take(examples.rows["taxonomy"] == taxonomy)
        rows = selected.rows.assign(
            note_index=notes.find_indices(selected.rows),
            confidence_pct=100 * selected.values.to_numpy().max(axis=1),
        )
        rows = rows[rows["note_index"] >= 0]
        return cls(notes, protocol, classifier, taxonomy, rows, selected.values)

    def find_prediction(self, note_index: int) -> int | None:
        """Return the index of the first prediction on a note, or None if it was not tested."""
        indices = self.rows.index[self.rows["note_index"] == note_index]
        return int(indices[0]) if len(indices) else None

    def format_model_label(self, index: int) -> str:
        """Return the classifier, protocol and split of prediction ``index``."""
        split = self.rows.at[index, "split"]
        label = f"{self.classifier}, {PROTOCOL_LABELS[self.protocol]}"
        if self.protocol in ("self_classification", "merged"):
            return f"{label}, round {split}"
        return f"{label}, from {split}" if self.protocol == "mutual" else label

    def find_train_indices(self, index: int) -> np.ndarray:
        """Return the notes on the training side of the split of prediction ``index``."""
        row, notes, sources = self.rows.loc[index], self.notes.rows, self.notes.source_codes
        if self.protocol == "mutual":
            return np.flatnonzero(notes["database"] == row["split"])
        is_eligible = np.ones(len(notes), bool)
        test_indices = self.rows["note_index"][self.rows["split"] == row["split"]]
        if self.protocol in ("self_classification", "leave_one_out"):
            is_eligible = (notes["database"] == row["database"]).to_numpy()
            is_single = self.protocol == "leave_one_out"
            test_indices = (
                [row["note_index"]] if is_single else test_indices[is_eligible[test_indices]]
            )
        elif self.protocol == "minus1_seven":
            is_eligible = notes["instrument"].isin(PAPER_NOTE_INSTRUMENTS).to_numpy()
        return np.flatnonzero(is_eligible & ~np.isin(sources, sources[test_indices]))


def merge_repeated_predictions(rows: pd.DataFrame) -> pd.DataFrame:
    """Merge a note's equal predictions into the first of them, and count them as ``times``."""
    groups = rows.groupby(["note_index", "predicted"], sort=False)["confidence_pct"]
    merged = rows.assign(times=groups.transform("size"), confidence_pct=groups.transform("mean"))
    merged = merged[groups.cumcount() == 0]
    return merged if rows["note_index"].duplicated().any() else merged.drop(columns="times")
