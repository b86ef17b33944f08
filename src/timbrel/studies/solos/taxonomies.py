"""The comparison of Essid et al. (2006): SVMs on the family tree and a learned tree, and a GMM."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

from timbrel import audio
from timbrel.descriptors.essid.frames import essid_frames, sounding
from timbrel.dsp.grid import RATE_HZ
from timbrel.evaluate import players, requirements, scores
from timbrel.evaluate.predict import fit_estimator, select_usable_splits, sides
from timbrel.evaluate.solo_grades import summarize_grades
from timbrel.learn.essid.hierarchy import HierarchicalSvm
from timbrel.learn.essid.mixtures import GmmClassifier
from timbrel.learn.scaling import Scaling
from timbrel.learn.selection import ClusteredLdaSelector
from timbrel.progress import track_progress
from timbrel.settings.experiments import EssidSettings
from timbrel.store import Examples
from timbrel.studies.unknown_players import flag_unknown_players

# Each decision is graded as a solo of one window, so the grades' columns are renamed.
_COLUMN_BY_GRADE = {
    "windows_pct": "accuracy_pct",
    "windows_ci_low_pct": "ci_low_pct",
    "windows_ci_high_pct": "ci_high_pct",
    "solos": "decisions",
    "sources": "sources",
    "solos_left_out": "decisions_left_out",
}
_NODE_COLUMNS = ["system", "level", "node"]


class EssidSystems(BaseEstimator):
    """The three systems, fitted on the same selected features of the same frames.

    Attributes
    ----------
    preprocessor_ : sklearn.pipeline.Pipeline
        Feature selection and scaling. The systems take its output.
    gmm_ : GmmClassifier
        The flat reference.
    trees_ : dict of str to HierarchicalSvm
        The ``family`` tree and the ``automatic`` tree.
    """

    __metadata_request__fit: ClassVar = {"rows": True}

    def __init__(self, settings: EssidSettings, seed: int = 0) -> None:
        self.settings = settings
        self.seed = seed

    def fit(self, X: Any, y: Any, rows: pd.DataFrame) -> Self:
        """Fit on frames whose ``rows`` have a source, instrument, family and articulation."""
        settings = self.settings
        self.preprocessor_ = make_pipeline(
            ClusteredLdaSelector(settings.features), Scaling("zscore")
        )
        X = self.preprocessor_.fit_transform(X, y)
        family_paths = {row.instrument: (row.articulation, row.family) for row in rows.itertuples()}
        options = (settings.cost, settings.kernel_width, settings.distance, self.seed)
        self.gmm_ = GmmClassifier(random_state=self.seed).fit(X, y)
        self.trees_ = {
            name: HierarchicalSvm(paths, *options).fit(X, y, rows["source"])
            for name, paths in (("family", family_paths), ("automatic", None))
        }
        return self


@flag_unknown_players
def build_taxonomies_tables(
    windows: Examples, essid_settings: Mapping[str, Any], fold_count: int, seed: int
) -> dict[str, pd.DataFrame]:
    """Grade the systems in folds of whole sources, on the clips that ``windows`` span.

    The splits index a sample of each clip's frames. All frames would take 130 kB a second, so those
    of a test clip are computed again instead of being stored.
    """
    requirements.require_two_instruments(windows.rows)
    settings, clips = EssidSettings(**essid_settings), list_clips(windows.rows)
    max_frames = max(2, settings.training_frames // clips["instrument"].nunique())
    frames = Examples.concat(sample_training_frames(clips, max_frames))
    folds = players.split_by_source(frames.rows, fold_count, seed)
    splits = players.select_multiclass_splits(
        frames.rows, players.subsample_training_rows(frames.rows, folds, max_frames)
    )
    decisions, branch_records, tree_records, feature_names = [], [], [], []
    for split in track_progress(select_usable_splits(splits), "Essid's system"):
        train, test = sides(frames, split)
        systems = fit_estimator(train, EssidSystems(settings, seed))
        for clip in clips[clips["solo"].isin(test.rows["solo"].unique())].itertuples():
            clip_decisions, clip_records = _predict_clip(systems, clip, settings.decision_frames)
            decisions.append(clip_decisions.assign(split=split.name))
            branch_records += clip_records
        tree_records += [
            (name, split.name, node.level, node.name, branch, instrument)
            for name, tree in systems.trees_.items()
            for node in tree.nodes_
            for branch, members in node.branches.items()
            for instrument in members
        ]
        feature_names += list(systems.preprocessor_.get_feature_names_out())

    tables = _build_decision_tables(pd.concat(decisions)) | _build_node_tables(branch_records)
    tables["taxonomies_trees"] = pd.DataFrame(
        tree_records, columns=["system", "fold", "level", "node", "branch", "instrument"]
    )
    tables["taxonomies_features"] = (
        pd.Series(feature_names, name="feature").value_counts().reset_index(name="folds")
    )
    return {name: table.assign(rendered=clips["rendered"].any()) for name, table in tables.items()}


def assign_decision_windows(frame_count: int, window_frames: int) -> np.ndarray:
    """Return the index of each frame's decision window, up to the end of the last whole window.

    Fewer frames than ``window_frames`` are one window.
    """
    return np.arange(frame_count // window_frames * window_frames or frame_count) // window_frames


def list_clips(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each solo, with the span of its window ``rows``."""
    labels = ["file", "source", "collection", "instrument", "family", "articulation", "rendered"]
    span = {"start_s": "min", "end_s": "max"}
    return rows.groupby("solo", as_index=False).agg(dict.fromkeys(labels, "first") | span)


def extract_clip_frames(clip: Any) -> pd.DataFrame:
    """Return Essid's descriptors of the frames of ``clip`` that are not in pauses."""
    samples, _ = audio.read(clip.file, rate_hz=RATE_HZ, start_s=clip.start_s, end_s=clip.end_s)
    frames = essid_frames(samples / np.abs(samples).max(), RATE_HZ)
    return frames[sounding(frames)]


def sample_training_frames(clips: pd.DataFrame, max_frames: int) -> Iterator[Examples]:
    """Yield evenly spaced frames of each clip: half an instrument's sources give ``max_frames``."""
    source_counts = clips.groupby("instrument")["source"].transform("nunique")
    solo_counts = clips.groupby(["instrument", "source"])["solo"].transform("size")
    quotas = 2 * max_frames / (source_counts * solo_counts)
    for clip, quota in zip(clips.itertuples(), quotas, strict=True):
        frames = extract_clip_frames(clip)
        sample_size = min(len(frames), int(np.ceil(quota)))
        indexes = ((np.arange(sample_size) + 0.5) * len(frames) / sample_size).astype(int)
        yield Examples(clips.loc[[clip.Index] * sample_size], frames.iloc[indexes])


def _predict_clip(
    systems: EssidSystems, clip: Any, window_frames: int
) -> tuple[pd.DataFrame, list[tuple]]:
    """Return the decisions, and the frame count of each branch of the nodes above the truth."""
    X = systems.preprocessor_.transform(extract_clip_frames(clip))
    window_indexes = assign_decision_windows(len(X), window_frames)
    used, window_count = slice(len(window_indexes)), window_indexes[-1] + 1
    labels = {"gmm": systems.gmm_.predict_windows(X[used], window_indexes)}
    branch_records = []
    for name, tree in systems.trees_.items():
        by_node = tree.predict_branch_proba(X)
        labels[name] = tree.predict_windows([table[used] for table in by_node], window_indexes)
        for node, probabilities in zip(tree.nodes_, by_node, strict=True):
            counts = np.bincount(probabilities.argmax(axis=1), minlength=len(node.branches))
            branch_records += [
                (name, node.level, node.name, clip.instrument, true_branch, branch, count)
                for true_branch, members in node.branches.items()
                if clip.instrument in members
                for branch, count in zip(node.branches, counts, strict=True)
            ]
    rows = pd.DataFrame(labels).melt(var_name="system", value_name="predicted", ignore_index=False)
    decisions = rows.assign(
        solo=[f"{clip.solo} {index}" for index in rows.index],
        source=clip.source,
        instrument=clip.instrument,
        truth=clip.instrument,
        testable=clip.instrument in systems.gmm_.classes_,
        rendered=clip.rendered,
        used_frames=len(window_indexes) / window_count,
        all_frames=len(X) / window_count,
    )
    return decisions, branch_records


def _build_decision_tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    table = summarize_grades(Examples(rows, pd.get_dummies(rows["predicted"])), ["system"])
    table = table[["system", "instrument", *_COLUMN_BY_GRADE]].rename(columns=_COLUMN_BY_GRADE)
    frame_counts = rows.groupby("instrument")[["used_frames", "all_frames"]].sum()
    coverage_pct = 100 * frame_counts["used_frames"] / frame_counts["all_frames"]
    table["coverage_pct"] = table["instrument"].map(coverage_pct).fillna(coverage_pct.mean())
    return {"taxonomies": table, "taxonomies_confusions": scores.count_confusions(rows, ["system"])}


def _build_node_tables(branch_records: list[tuple]) -> dict[str, pd.DataFrame]:
    """Score each node on the frames of the instruments below it, pooling the folds that have it."""
    keys = [*_NODE_COLUMNS, "instrument", "truth"]
    counts = pd.DataFrame(branch_records, columns=[*keys, "predicted", "count"])
    counts = counts.groupby([*keys, "predicted"], as_index=False)["count"].sum()
    counts["share_pct"] = 100 * counts["count"] / counts.groupby(keys)["count"].transform("sum")
    correct = counts[counts["truth"] == counts["predicted"]]
    by_branch = correct.groupby([*_NODE_COLUMNS, "truth"])["share_pct"].mean()
    by_node = by_branch.groupby(_NODE_COLUMNS).agg(branches="size", frame_accuracy_pct="mean")
    return {"taxonomies_nodes": by_node.reset_index(), "taxonomies_node_confusions": counts}
