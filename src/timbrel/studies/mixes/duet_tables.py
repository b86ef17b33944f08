"""The tables of the ensembles' pieces."""

import pandas as pd

from timbrel.descriptors.mix_notes import NOTE_COLUMNS
from timbrel.errors import UnsupportedError
from timbrel.evaluate.scores import score_hits
from timbrel.store import Examples
from timbrel.studies.mixes.grading import (
    expand_min_durations,
    grade_groups,
    grade_instruments,
    stack_prediction_rows,
)
from timbrel.studies.mixes.plan import crop_notes
from timbrel.studies.unknown_players import flag_unknown_players

_PIANO_ROLL_S = 15.0
_LAST_BIN_S = 2.0


@flag_unknown_players
def build_duets_tables(
    predictions: list[Examples], parts: Examples, truth: Examples
) -> dict[str, pd.DataFrame]:
    """Grade each method's ``predictions`` on the ensembles' pieces."""
    notes = stack_prediction_rows(predictions).query("lineup == 'pieces'")
    piece_parts = parts.rows.query("lineup == 'pieces'")
    if notes.empty:
        raise UnsupportedError("needs pieces under `ensembles`, and solos by other players")
    return {
        "duets": grade_groups(notes, piece_parts, ["method", "voices"]),
        "duets_per_piece": grade_groups(notes, piece_parts, ["mix", "voices", "method"]),
        "duets_per_instrument": grade_instruments(notes, piece_parts, ["method", "voices"]),
        "duets_roll": _build_piano_roll(notes, piece_parts, truth.rows),
    }


@flag_unknown_players
def build_duets_variants_table(
    variants: Examples, parts: Examples, min_durations_s: list[float]
) -> pd.DataFrame:
    """Grade the duets in each view. As in Livshin's reports, anti-chunks are pooled with chunks."""
    notes = stack_prediction_rows([variants]).query("trained_on == 'windows_1000ms'")
    chunks = notes[notes["view"] == "source_reduction"].assign(view="anti_chunks")
    notes = expand_min_durations(pd.concat([notes, chunks]), min_durations_s)
    table = grade_groups(notes, _select_duets(parts.rows), ["min_note_s", "descriptors", "view"])
    baselines = {"unfiltered": "unfiltered_notes", "windows_1000ms": "unfiltered_windows"}
    is_baseline = table["view"].isin(baselines)
    table.insert(0, "method", is_baseline.map({True: "unfiltered", False: "source_reduction"}))
    table.insert(
        1, "variant", table.pop("view").replace(baselines | {"source_reduction": "default"})
    )
    return table


@flag_unknown_players
def build_chunk_lengths_tables(
    predictions: list[Examples], variants: Examples, parts: Examples, min_durations_s: list[float]
) -> dict[str, pd.DataFrame]:
    """Grade the duets' notes by their length, and by the length of the training windows."""
    notes, duet_parts = _select_duets(stack_prediction_rows(predictions)), _select_duets(parts.rows)
    variant_notes = (
        stack_prediction_rows([variants])
        .rename(columns={"view": "method"})
        .query("descriptors == 'full' and method in ['unfiltered', 'source_reduction']")
    )
    keys = ["method", "trained_on"]
    return {
        "chunk_lengths": _score_length_bins(notes, duet_parts, ["method"]),
        "chunk_lengths_training": _score_length_bins(variant_notes, duet_parts, keys),
        "chunk_lengths_minimum": grade_groups(
            expand_min_durations(variant_notes, min_durations_s), duet_parts, [*keys, "min_note_s"]
        ),
    }


@flag_unknown_players
def build_resynthesis_duets_tables(
    predictions: list[Examples], parts: Examples, min_durations_s: list[float]
) -> dict[str, pd.DataFrame]:
    """Compare the methods on two voices: the ensembles' duets, and mixes of two solos."""
    notes = stack_prediction_rows(predictions).query("voices == 2")
    table = grade_groups(
        expand_min_durations(notes, min_durations_s),
        parts.rows.query("voices == 2"),
        ["lineup", "method", "min_note_s"],
    )
    is_headline = (table["min_note_s"] == min(min_durations_s)) & (table["lineup"] != "papers")
    return {
        "resynthesis_duets": table[is_headline].drop(columns="min_note_s"),
        "resynthesis_duets_conditions": table,
    }


def _select_duets(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.query("lineup == 'pieces' and voices == 2")


def _score_length_bins(notes: pd.DataFrame, parts: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Score ``notes`` in bins of 0.1 s. The last bin also holds all longer notes."""
    present = pd.MultiIndex.from_frame(parts[["mix", "instrument"]])
    notes = notes[notes["truth"] != ""]
    notes = notes.assign(
        length_s=(notes["end_s"] - notes["start_s"]).clip(upper=_LAST_BIN_S).round(1),
        either_pct=100 * pd.MultiIndex.from_frame(notes[["mix", "predicted"]]).isin(present),
        hit_pct=score_hits(notes),
    )
    bins = notes.sort_values("length_s", kind="stable").groupby([*keys, "length_s"], sort=False)
    table = bins.agg(
        chunks=("hit_pct", "size"),
        accuracy_pct=("hit_pct", "mean"),
        either_pct=("either_pct", "mean"),
    )
    return table.reset_index().assign(rendered=parts["rendered"].any())


def _build_piano_roll(
    notes: pd.DataFrame, parts: pd.DataFrame, truth: pd.DataFrame
) -> pd.DataFrame:
    """List the true and predicted notes at the start of the first piece with the most voices."""
    mix = notes["mix"][notes["voices"] == notes["voices"].max()].min()
    rows = pd.concat(
        [
            truth[truth["mix"] == mix].assign(method="truth"),
            notes[notes["mix"] == mix].rename(columns={"predicted": "instrument"}),
        ],
        ignore_index=True,
    )
    table = crop_notes(rows, 0, _PIANO_ROLL_S).join(rows[["mix", "method", "instrument"]])
    is_rendered = parts["rendered"][parts["mix"] == mix].any()
    return table[["mix", "method", *NOTE_COLUMNS, "instrument"]].assign(rendered=is_rendered)
