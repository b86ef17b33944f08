"""Score pitch and note detection on the annotated pieces, and on subsets of their parts."""

from itertools import combinations, islice
from typing import Any

import pandas as pd

from timbrel.dsp.grid import RATE_HZ
from timbrel.evaluate import requirements
from timbrel.evaluate.multipitch import (
    MatchCounts,
    count_frame_matches,
    count_note_matches,
    merge_tracks,
)
from timbrel.features.mixes import tabulate_notes
from timbrel.polyphony.notes import find_notes
from timbrel.polyphony.pitches import pitches
from timbrel.progress import track_progress
from timbrel.store import Examples, read_table
from timbrel.studies.mixes.plan import list_piece_parts, read_part_notes
from timbrel.studies.mixes.sounds import read_parts
from timbrel.studies.unknown_players import flag_unknown_players

_MAX_SUBSETS = 10  # of each size in a piece, which is all of a quintet's


@flag_unknown_players
def build_multipitch_tables(ensembles: Examples, piece_s: float) -> dict[str, pd.DataFrame]:
    """Score frames and notes for each number of voices, which the estimator is not given."""
    requirements.require_annotations(ensembles.rows)
    annotated = ensembles.rows[ensembles.rows["f0_file"] != ""]
    pieces = list_piece_parts(annotated, piece_s).groupby("mix")
    counts = pd.concat(
        _count_matches(parts) for _, parts in track_progress(pieces, "Finding pitches")
    )
    return {
        "multipitch": _score_groups(counts[counts["unit"] == "frame"], ["voices"]),
        "multipitch_notes": _score_groups(counts[counts["unit"] == "note"], ["voices"]),
        "multipitch_per_piece": _score_groups(counts, ["unit", "mix", "voices"]),
    }


def _count_matches(parts: pd.DataFrame) -> pd.DataFrame:
    """Return the `MatchCounts` of frames and of notes in subsets of one piece's ``parts``."""
    samples = read_parts(parts)
    tracks = [_read_pitch_track(part) for part in parts.itertuples()]
    notes = [read_part_notes(part) if part.notes_file else None for part in parts.itertuples()]
    records = []
    for voices in range(2, len(parts) + 1):
        for subset in islice(combinations(range(len(parts)), voices), _MAX_SUBSETS):
            mix = samples[list(subset)].sum(axis=0)
            true_track = merge_tracks([tracks[index] for index in subset])
            records.append(
                ("frame", voices, count_frame_matches(true_track, pitches(mix, RATE_HZ)))
            )
            if all(notes[index] is not None for index in subset):
                true_notes = pd.concat([notes[index] for index in subset])
                detected_notes = tabulate_notes(find_notes(mix, RATE_HZ))
                records.append(("note", voices, count_note_matches(true_notes, detected_notes)))
    table = pd.DataFrame(records, columns=["unit", "voices", "counts"])
    return table.assign(mix=parts["mix"].iloc[0], rendered=parts["rendered"].any())


def _read_pitch_track(part: Any) -> pd.DataFrame:
    """Return the annotated ``time_s, f0_hz`` of ``part``, with times relative to its start."""
    track = read_table(part.f0_file).astype(float).sort_values("time_s")
    track["time_s"] -= part.offset_s
    return track[track["time_s"].between(0, part.duration_s)]


def _score_groups(counts: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    records = [
        [
            *key,
            *MatchCounts.sum_counts(group["counts"]).compute_scores().values(),
            len(group),
            group["rendered"].any(),
        ]
        for key, group in counts.groupby(keys)
    ]
    columns = [*keys, "precision", "recall", "f_measure", "mixes", "rendered"]
    return pd.DataFrame(records, columns=columns)
