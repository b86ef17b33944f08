"""Scores of estimated pitches and notes against the annotations of a piece's parts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from mir_eval import multipitch, transcription, util

type MultipitchTrack = tuple[np.ndarray, list[np.ndarray]]  # times_s, and the f0_hz at each


class MatchCounts(NamedTuple):
    """The numbers of pitches or notes that were matched, estimated and annotated."""

    matched: int
    estimated: int
    annotated: int

    @classmethod
    def sum_counts(cls, counts: Iterable[MatchCounts]) -> MatchCounts:
        """Return the sum of each field over ``counts``."""
        return cls(*map(sum, zip(*counts, strict=True)))

    def compute_scores(self) -> dict[str, float]:
        """Return precision, recall and F-measure. Each is NaN if its denominator is 0."""
        precision = self.matched / (self.estimated or np.nan)
        recall = self.matched / (self.annotated or np.nan)
        f_measure = 2 * self.matched / (self.estimated + self.annotated or np.nan)
        return {"precision": precision, "recall": recall, "f_measure": f_measure}


def merge_tracks(parts: Sequence[pd.DataFrame]) -> MultipitchTrack:
    """Merge the ``time_s, f0_hz`` of ``parts`` at the longest one's times. Unisons count twice."""
    tracks = [(part["time_s"].to_numpy(), list(part[["f0_hz"]].to_numpy())) for part in parts]
    times_s = max((track[0] for track in tracks), key=lambda times_s: times_s.max(initial=0))
    columns = [multipitch.resample_multipitch(*track, times_s) for track in tracks]
    frames = map(np.concatenate, zip(*columns, strict=True))
    return times_s, [f0_hz[f0_hz > 0] for f0_hz in frames]


def count_frame_matches(annotated: MultipitchTrack, estimated: MultipitchTrack) -> MatchCounts:
    """Match pitches within half a semitone at each annotated time, as mir_eval does."""
    annotated_midi = multipitch.frequencies_to_midi(annotated[1])
    estimated_midi = multipitch.resample_multipitch(
        estimated[0], multipitch.frequencies_to_midi(estimated[1]), annotated[0]
    )
    match_count = multipitch.compute_num_true_positives(annotated_midi, estimated_midi).sum()
    return MatchCounts(
        int(match_count), sum(map(len, estimated_midi)), sum(map(len, annotated_midi))
    )


def count_note_matches(annotated: pd.DataFrame, estimated: pd.DataFrame) -> MatchCounts:
    """Match ``start_s, end_s, midi`` by onset within 50 ms and pitch within half a semitone."""
    reference, estimate = (
        (
            notes[["start_s", "end_s"]].to_numpy(float),
            util.midi_to_hz(notes["midi"].to_numpy(float)),
        )
        for notes in (annotated, estimated)
    )
    matches = transcription.match_notes(*reference, *estimate, offset_ratio=None)
    return MatchCounts(len(matches), len(estimated), len(annotated))
