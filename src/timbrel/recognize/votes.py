"""Combine the predictions for the windows or the notes of one recording."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from timbrel.evaluate.votes import build_ballots
from timbrel.nn.activations import log_softmax, sigmoid

TIMELINE_WINDOW_S = 4.0
_MIN_LOG_PROBABILITY = -4.0  # of a class in one note of many, so that an outlier cannot exclude it
# The notes of a recording are correlated, so the factor on their mean score grows only with the
# logarithm of their number.
_GAIN_PER_LOG_NOTE_COUNT, _MAX_GAIN = 0.35, 2.5
_REJECTOR_INVERSE_TEMPERATURE = 3.0  # mixup leaves the rejector underconfident


def count_votes(probabilities: pd.DataFrame) -> pd.Series:
    """Return the fraction of the windows that each class wins, in descending order.

    ``probabilities`` has a row for each window and a column for each class.
    """
    vote_counts = pd.Series(build_ballots(probabilities).sum(axis=0), probabilities.columns)
    return (vote_counts / vote_counts.sum()).sort_values(ascending=False, kind="stable")


class Interval(NamedTuple):
    """Consecutive notes with one prediction. ``confidence`` is its mean probability."""

    start_s: float
    end_s: float
    class_index: int
    confidence: float


@dataclass(frozen=True)
class NoteScores:
    """A recogniser's outputs for each note of one recording, in order of time.

    Attributes
    ----------
    spans_s
        The start and end of each note, shape (note_count, 2).
    loudness
        The weight of each note, shape (note_count,).
    log_probabilities
        Shape (note_count, instrument_count). An excluded instrument has negative infinity.
    unknown_logits
        The log odds that each note is no instrument, shape (note_count,).
    """

    spans_s: np.ndarray
    loudness: np.ndarray
    log_probabilities: np.ndarray
    unknown_logits: np.ndarray

    def compute_probabilities(self) -> np.ndarray:
        """Return the whole recording's probability of each instrument, then of ``unknown``."""
        weights = self.loudness / self.loudness.sum()
        effective_note_count = 1 / (weights @ weights)
        floor = _MIN_LOG_PROBABILITY + np.log(1 - 1 / effective_note_count + 1e-30)
        floored = np.logaddexp(self.log_probabilities, floor)
        gain = min(1 + _GAIN_PER_LOG_NOTE_COUNT * np.log(effective_note_count), _MAX_GAIN)
        is_candidate = np.isfinite(self.log_probabilities[0])
        instruments = np.exp(log_softmax(np.where(is_candidate, gain * weights @ floored, -np.inf)))
        unknown = sigmoid(_REJECTOR_INVERSE_TEMPERATURE * gain * weights @ self.unknown_logits)
        return np.append((1 - unknown) * instruments, unknown)

    def compute_timeline(self) -> list[Interval]:
        """Classify each note by a centred window of `TIMELINE_WINDOW_S`, and merge equal runs.

        A pause of more than half a window ends an interval.
        """
        half_window_s = TIMELINE_WINDOW_S / 2
        starts_s, ends_s = self.spans_s.T
        centres_s = self.spans_s.mean(axis=1)
        window_starts = np.searchsorted(centres_s, centres_s - half_window_s)
        window_stops = np.searchsorted(centres_s, centres_s + half_window_s, side="right")
        windows = map(self._slice_notes, window_starts, window_stops, strict=True)
        probabilities = np.array([window.compute_probabilities() for window in windows])
        class_indices, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
        is_boundary = (np.diff(class_indices) != 0) | (starts_s[1:] - ends_s[:-1] > half_window_s)
        return [
            Interval(
                starts_s[run[0]], ends_s[run[-1]], class_indices[run[0]], confidences[run].mean()
            )
            for run in np.split(np.arange(len(class_indices)), np.flatnonzero(is_boundary) + 1)
        ]

    def _slice_notes(self, start: int, stop: int) -> NoteScores:
        return NoteScores(**{name: array[start:stop] for name, array in vars(self).items()})
