"""Grade the stored predictions of notes, by groups of mixes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from timbrel.evaluate.ensembles import Grader, grade_mixes
from timbrel.evaluate.intervals import compute_intervals, group_rows
from timbrel.features.mixes import mark_long_notes
from timbrel.store import Examples


def stack_prediction_rows(predictions: Iterable[Examples]) -> pd.DataFrame:
    """Stack the rows of ``predictions``. ``truth`` becomes "" where the model lacked that class."""
    rows = pd.concat([item.rows for item in predictions], ignore_index=True)
    return rows.assign(truth=rows["truth"].where(rows["testable"], ""))


def expand_min_durations(notes: pd.DataFrame, min_durations_s: Iterable[float]) -> pd.DataFrame:
    """Repeat each note for each of ``min_durations_s`` that it reaches, as ``min_note_s``."""
    return pd.concat(
        notes[mark_long_notes(notes, min_note_s)].assign(min_note_s=min_note_s)
        for min_note_s in sorted(set(min_durations_s))
    )


def grade_groups(notes: pd.DataFrame, parts: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Return every grade for each combination of ``keys``, with counts of mixes and ``notes``."""
    records = [
        key
        | grade_mixes(group, group_parts)
        | {
            "mixes": group_parts["mix"].nunique(),
            "notes": len(group),
            "notes_left_out": int((~group["testable"]).sum()),
            "unmatched_pct": 100 * ((group["truth"] == "") & group["testable"]).mean(),
            "rendered": bool(group_parts["rendered"].any()),
        }
        for key, group, group_parts in _group_notes(notes, parts, keys)
    ]
    return pd.DataFrame(records)


def grade_instruments(
    notes: pd.DataFrame, parts: pd.DataFrame, keys: Sequence[str]
) -> pd.DataFrame:
    """Return each instrument's accuracy and share of net length, grouped by ``keys``."""
    tables = []
    for key, group, group_parts in _group_notes(notes, parts, keys):
        grader = Grader(group, group_parts, group["predicted"].unique())
        predicted = grader.encode_instruments(group["predicted"])
        columns = {
            "instrument": grader.instruments,
            "accuracy_pct": grader.compute_accuracies_pct(predicted),
            "share_pct": grader.compute_shares_pct(predicted),
            "notes": group["truth"].value_counts().reindex(grader.instruments).to_numpy(),
            "rendered": bool(group_parts["rendered"].any()),
        }
        tables.append(pd.DataFrame(key | columns).dropna())
    return pd.concat(tables, ignore_index=True)


def average_seeds(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Average a `grade_groups` ``table`` over seeds, with the 95% interval of ``instrument_pct``.

    The sample size of a seed is its number of notes. A single seed does not show how much the notes
    of a mix are correlated, so its sample size is its number of mixes.
    """
    per_seed = _average_groups(table, [*keys, "seed"]).reset_index()
    groups = per_seed.groupby(list(keys), sort=False)
    has_several_seeds = groups["instrument_pct"].transform("count") > 1
    rounds = per_seed.assign(
        sample_size=per_seed["notes"].where(has_several_seeds, per_seed["mixes"])
    )
    bounds = compute_intervals(rounds, keys, "instrument_pct", "rounds").to_numpy()
    means = _average_groups(per_seed, keys).drop(columns="seed")
    means.insert(1, "ci_low_pct", bounds[:, 0])
    means.insert(2, "ci_high_pct", bounds[:, 1])
    return means.assign(seeds=groups.size(), rendered=means["rendered"] > 0).reset_index()


def _average_groups(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    return table.groupby(list(keys), sort=False).mean(numeric_only=True)


def _group_notes(
    notes: pd.DataFrame, parts: pd.DataFrame, keys: Sequence[str]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]]:
    """Yield each key, its notes, and all parts that match it, including mixes without notes."""
    part_keys = parts.columns.intersection(keys)
    for key, group in group_rows(notes.sort_values("voices", kind="stable"), keys):
        is_matching = (parts[part_keys] == [key[name] for name in part_keys]).all(axis=1)
        yield key, group, parts[is_matching]
