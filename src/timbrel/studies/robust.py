"""Experiments on the classifier `robust`: calibration, ablation, and the audit of the notes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from timbrel.descriptors.families import details
from timbrel.descriptors.note_analysis import ALONE
from timbrel.evaluate import protocols, requirements
from timbrel.evaluate.predict import predict_splits
from timbrel.evaluate.scores import score_hits, summarize_scores
from timbrel.features.gather import apply_review, gather_examples
from timbrel.learn.local_lda import PitchLocalLDA
from timbrel.progress import track_progress
from timbrel.recognize.audit import rank_sounds
from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy, find_finest_taxonomy

HIGH_CONFIDENCE = 0.9  # the least confidence that the columns `sure_*` count
POOLED = "all"  # the `database` of the row for all databases together
NESTED = "nested: the best of these inside the training databases"
_CONFIDENCE_BIN_EDGES = np.array([0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, HIGH_CONFIDENCE])


class Design(NamedTuple):
    """Parameters of `PitchLocalLDA`, and a function that selects its rows or descriptors."""

    params: dict[str, Any]
    select_examples: Callable[[Examples], Examples] = lambda notes: notes


DESIGNS = {
    "robust": Design({}),
    "blind to pitch": Design({"width_semitones": 1000}),
    "without ignoring studios": Design({"project_out_collections": False}),
    "without leniency to rare classes": Design({"small_sample_correction": False}),
    "without equal weights": Design({"balanced": False}),
    "without phrases": Design({}, lambda notes: notes.take(notes.values[ALONE] == 1)),
    "without any copies": Design({}, lambda notes: notes.take(~notes.rows["augmented"])),
    "without its own descriptors": Design(
        {}, lambda notes: notes.select(notes.values.columns.drop(list(details.NAMES)))
    ),
}


def build_calibration_tables(predictions: list[Examples]) -> dict[str, pd.DataFrame]:
    """Score the Minus-1 ``predictions`` of `HIGH_CONFIDENCE`, and those in each confidence bin."""
    rows = pd.concat(
        part.rows.assign(confidence_pct=100 * part.values.max(axis=1)) for part in predictions
    )
    rows = rows[rows["testable"] & (rows["taxonomy"] == find_finest_taxonomy(rows["taxonomy"]))]
    hits, is_confident = score_hits(rows), rows["confidence_pct"] >= 100 * HIGH_CONFIDENCE
    edges_pct = 100 * _CONFIDENCE_BIN_EDGES
    rows = rows.assign(
        hit=hits,
        confident=100 * is_confident,
        confident_hit=hits.where(is_confident),
        from_pct=edges_pct[np.searchsorted(edges_pct, rows["confidence_pct"], side="right") - 1],
    )
    aggregations = {
        "notes": ("hit", "size"),
        "confidence_pct": ("confidence_pct", "mean"),
        "accuracy_pct": ("hit", "mean"),
    }
    keys = ["taxonomy", "classifier"]
    table = (
        pd.concat([rows.assign(database=POOLED), rows])
        .groupby([*keys, "database"], sort=False)
        .agg(
            **aggregations,
            sure_share_pct=("confident", "mean"),
            sure_accuracy_pct=("confident_hit", "mean"),
        )
    )
    curve = rows.groupby(keys, sort=False).apply(
        lambda group: group.groupby("from_pct").agg(**aggregations)
    )
    return {"calibration": table.reset_index(), "calibration_curve": curve.reset_index()}


def build_ablation_tables(notes: Examples) -> dict[str, pd.DataFrame]:
    """Score each of `DESIGNS` under Minus-1, as the mean over databases, and add a nested estimate.

    In the nested estimate, each database is classified by the design that scores best under
    Minus-1 among the other databases alone. It needs three databases.
    """
    requirements.require_shared_instrument(notes.rows)
    scores = pd.concat(
        _score_design(design, notes).assign(design=name)
        for name, design in track_progress(DESIGNS.items(), "Ablation")
    )
    is_outer = scores["excluded"] == ""
    outer, inner = scores[is_outer], scores[~is_outer]
    inner_means = inner.groupby(["excluded", "design"], sort=False)["accuracy_pct"].mean()
    best_pairs = list(inner_means.groupby("excluded").idxmax())
    nested = outer[pd.MultiIndex.from_frame(outer[["database", "design"]]).isin(best_pairs)]
    per_database = pd.concat([outer, nested.assign(chosen=nested["design"], design=NESTED)])
    table = per_database.groupby("design", sort=False)[["accuracy_pct", "class_mean_pct"]].mean()
    table["change_pct"] = table["accuracy_pct"] - table["accuracy_pct"]["robust"]
    columns = ["design", "database", "notes", "accuracy_pct", "class_mean_pct", "chosen"]
    return {
        "ablation": table.reset_index(),
        "ablation_per_database": per_database[columns].fillna(""),
    }


def audit_notes(
    shards: list[Examples], review: Examples, instruments: Sequence[Mapping[str, Any]]
) -> pd.DataFrame:
    """Rank the usable notes, most suspect first. The table ``rejected`` lists the unusable ones."""
    examples = apply_review(gather_examples(shards, review, instruments), review, ["recording"])
    return rank_sounds(examples, review.rows[:0], Taxonomy(instruments))


def _score_design(design: Design, notes: Examples) -> pd.DataFrame:
    """Score each database; ``excluded`` names the second database held out of training, if any."""
    notes = design.select_examples(notes)
    estimator = PitchLocalLDA(calibration_folds=0, **design.params)
    rows = predict_splits(notes, _split_database_pairs(notes.rows), estimator).rows
    pairs = rows["split"].str.split("/", expand=True)
    excluded = np.where(pairs[0] == rows["database"], pairs[1], pairs[0])
    return summarize_scores(rows.assign(excluded=excluded), ["database", "excluded"]).dropna()


def _split_database_pairs(rows: pd.DataFrame) -> Iterator[protocols.Split]:
    """Hold out each database, and each pair: one fit serves as the inner test of both."""
    for pair in combinations([*rows["database"].unique(), ""], 2):
        yield protocols.hold_out_collections(rows, "/".join(pair), rows["database"].isin(pair))
