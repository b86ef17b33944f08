"""Plant faults among the notes, and measure the faults and good notes that each remover drops."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.holdout import ValidatedSplit, get_arrays
from timbrel.evaluate.predict import fit_estimator
from timbrel.evaluate.scores import average_rounds
from timbrel.learn.cleaner import Cleaner
from timbrel.learn.outliers import Remover
from timbrel.progress import track_progress
from timbrel.store import Examples
from timbrel.studies.notes.databases import (
    compute_mean_test_size,
    list_self_classification_splits,
    select_focus_database,
)
from timbrel.studies.notes.outliers import evaluate_leaky_removal, evaluate_removal, make_removers

GOOD = "good"
FAULT_KINDS = ("class_noise", "random256", "random_bound", "random_class_bound")
ALLOWED_LOSSES_PCT = (1, 10)
CURVE_LOSSES_PCT = (0, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20)
_KEYS = ["method", "allowed_loss_pct"]

type _AccuracyRecord = tuple[str, str, int, float]  # protocol, method, allowed loss, accuracy


class ContaminatedData(NamedTuple):
    """Descriptors, labels, and the kind of each row: `GOOD` or one of `FAULT_KINDS`."""

    X: np.ndarray
    y: np.ndarray
    kinds: np.ndarray


@dataclass(frozen=True)
class Detection:
    """Contaminated ``notes``, whose rows have a ``kind``, and the ``removers`` fitted on them."""

    notes: Examples
    removers: dict[str, Remover]

    @property
    def is_good(self) -> np.ndarray:
        """The mask of the rows without a fault."""
        return (self.notes.rows["kind"] == GOOD).to_numpy()

    def compute_oracle_threshold(self, method: str, loss_pct: float) -> float:
        """Return the lowest threshold at which ``method`` drops at most ``loss_pct`` good rows."""
        good_scores = self.removers[method].suspicion_[self.is_good]
        return float(np.percentile(good_scores, 100 - loss_pct, method="higher"))

    def compute_oracle_mask(self, method: str, loss_pct: float) -> np.ndarray:
        """Mark the rows that `compute_oracle_threshold` keeps, as in Livshin's protocol."""
        return self.removers[method].suspicion_ <= self.compute_oracle_threshold(method, loss_pct)

    def compute_blind_mask(
        self, method: str, loss_pct: float, calibration: Detection
    ) -> np.ndarray:
        """Mark the rows that are kept by a threshold that does not use their ``kind``.

        `Cleaner` estimates its own threshold. The other removers cannot, so they take the oracle
        threshold of ``calibration``, which has independently planted faults.
        """
        remover = self.removers[method]
        if isinstance(remover, Cleaner):
            return remover.suspicion_ <= remover.compute_threshold(loss_pct / 100)
        return remover.suspicion_ <= calibration.compute_oracle_threshold(method, loss_pct)

    def measure_removal(self, keep: np.ndarray) -> Iterator[tuple[str, float, float]]:
        """Yield each fault kind, and the percentages of good rows and of it not in ``keep``."""
        lost_pct = 100 * np.mean(~keep[self.is_good])
        for kind in FAULT_KINDS:
            yield kind, lost_pct, 100 * np.mean(~keep[self.notes.rows["kind"] == kind])
        yield "all", lost_pct, 100 * np.mean(~keep[~self.is_good])


def build_contamination_tables(
    notes: Examples,
    focus: str | None,
    focus_only: bool,
    planted_pct: float,
    rounds: int,
    sco_rounds: int,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Score the removers on ``rounds`` contaminations of ``notes``, labelled by instrument.

    Each has ``planted_pct`` faults of each kind. With ``focus_only``, only the database ``focus``
    is used.
    """
    requirements.require_large_database(notes.rows)
    if focus_only:
        notes = select_focus_database(notes, focus)[1]
    rng, removers = np.random.default_rng(seed), make_removers(sco_rounds, seed)

    def run_detection(examples: Examples) -> Detection:
        contaminated = contaminate_notes(examples, planted_pct / 100, rng)
        fitted = {name: fit_estimator(contaminated, remover) for name, remover in removers.items()}
        return Detection(contaminated, fitted)

    calibration = run_detection(notes)
    blind_records, oracle_records = [], []
    accuracy_records: list[_AccuracyRecord] = []
    splits = list_self_classification_splits(notes, "instrument", rounds, seed)
    for round_index, split in enumerate(track_progress(splits, "Planting faults")):
        detection = run_detection(notes)
        for method in removers:
            for loss_pct in ALLOWED_LOSSES_PCT:
                keep = detection.compute_blind_mask(method, loss_pct, calibration)
                blind_records += [(method, loss_pct, *r) for r in detection.measure_removal(keep)]
            for point_pct in CURVE_LOSSES_PCT:
                keep = detection.compute_oracle_mask(method, point_pct)
                oracle_records += [(method, point_pct, *r) for r in detection.measure_removal(keep)]
        accuracy_records += _evaluate_leaky_protocol(detection, seed + round_index)
        accuracy_records += _evaluate_clean_protocol(
            split, run_detection(split.train), calibration=run_detection(split.train)
        )
    test_size = compute_mean_test_size(splits)
    return {
        "contamination": _average_removal(blind_records),
        "contamination_curves": _average_removal(oracle_records),
        "contamination_accuracy": average_rounds(
            [(*record, test_size) for record in accuracy_records], ["protocol", *_KEYS]
        ),
    }


def plant_faults(
    X: np.ndarray, y: np.ndarray, share: float, rng: np.random.Generator
) -> ContaminatedData:
    """Relabel some rows, and append as many random rows of each of three kinds.

    These are uniform in 0..256, within each descriptor's range, and within its range in the row's
    class. The first two kinds get a uniformly random class; the last gets classes in proportion to
    their size.

    Parameters
    ----------
    X : numpy.ndarray, shape (row_count, descriptor_count)
    y : numpy.ndarray, shape (row_count,)
    share
        The number of faults of each kind, as a fraction of ``row_count``.
    rng
        The source of every random choice.
    """
    fault_count = max(1, round(share * len(X)))
    classes, codes = np.unique(y, return_inverse=True)
    relabelled = rng.choice(len(X), fault_count, replace=False)
    labels = codes.copy()
    shifts = rng.integers(1, len(classes), fault_count)
    labels[relabelled] = (codes[relabelled] + shifts) % len(classes)
    bounded_codes = rng.choice(codes, fault_count, replace=False)
    class_rows = [X[codes == code] for code in range(len(classes))]
    minima = np.array([rows.min(axis=0) for rows in class_rows])
    maxima = np.array([rows.max(axis=0) for rows in class_rows])
    shape = (fault_count, X.shape[1])
    random_rows = [
        rng.uniform(0, 256, shape),
        rng.uniform(minima.min(axis=0), maxima.max(axis=0), shape),
        rng.uniform(minima[bounded_codes], maxima[bounded_codes]),
    ]
    kinds = np.repeat([GOOD, *FAULT_KINDS[1:]], [len(X), fault_count, fault_count, fault_count])
    kinds[relabelled] = FAULT_KINDS[0]
    random_codes = rng.integers(len(classes), size=2 * fault_count)
    labels = np.concatenate([labels, random_codes, bounded_codes])
    return ContaminatedData(np.vstack([X, *random_rows], dtype=X.dtype), classes[labels], kinds)


def contaminate_notes(notes: Examples, share: float, rng: np.random.Generator) -> Examples:
    """Return `plant_faults` of ``notes`` as one database, with a ``kind`` and a source per row."""
    X, y, kinds = plant_faults(*get_arrays(notes, "instrument"), share, rng)
    rows = pd.DataFrame({"database": "", "instrument": y, "source": range(len(y)), "kind": kinds})
    return Examples(rows, pd.DataFrame(X, columns=notes.values.columns))


def _evaluate_clean_protocol(
    split: ValidatedSplit, detection: Detection, calibration: Detection
) -> Iterator[_AccuracyRecord]:
    """Contaminate and clean the training notes only, so that every method has the same test."""
    split = split._replace(train=detection.notes)
    for loss_pct in ALLOWED_LOSSES_PCT:
        masks = {
            method: detection.compute_blind_mask(method, loss_pct, calibration)
            for method in detection.removers
        }
        for method, keep in (_build_baseline_masks(detection) | masks).items():
            yield "clean", method, loss_pct, evaluate_removal(split, keep)[1]


def _evaluate_leaky_protocol(detection: Detection, seed: int) -> Iterator[_AccuracyRecord]:
    """Follow Livshin: clean all notes with oracle thresholds, then split the remainder."""
    for loss_pct in ALLOWED_LOSSES_PCT:
        masks = {
            method: detection.compute_oracle_mask(method, loss_pct) for method in detection.removers
        }
        for method, keep in (_build_baseline_masks(detection) | masks).items():
            kept_notes = detection.notes.take(keep)
            for accuracy_pct in evaluate_leaky_removal(kept_notes, "instrument", 1, seed):
                yield "leaky", method, loss_pct, accuracy_pct


def _build_baseline_masks(detection: Detection) -> dict[str, np.ndarray]:
    return {"none": np.ones(len(detection.notes), bool), "perfect": detection.is_good}


def _average_removal(records: list[tuple]) -> pd.DataFrame:
    table = pd.DataFrame(records, columns=[*_KEYS, "kind", "good_lost_pct", "bad_removed_pct"])
    means = table.groupby([*_KEYS, "kind"], sort=False).mean().reset_index()
    return means[["method", "kind", "good_lost_pct", "bad_removed_pct", "allowed_loss_pct"]]
