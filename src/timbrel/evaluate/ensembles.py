"""Livshin's grades for duets and mixes, as percentages. docs/mixes.md defines them.

``notes`` has a row for each classified note: ``mix, start_s, end_s, predicted``, and ``truth``,
which is "" if the note matches no part. ``parts`` has ``mix, instrument, duration_s`` for each part
of each mix. Only the Instrument and Pieces grades need ``truth``, and ignore notes that lack it.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

_NO_INSTRUMENT = -1


class Grader:
    """Grades any number of predictions for the same notes.

    The methods take ``predicted``, shape (len(notes),), as `encode_instruments` gives it.

    Parameters
    ----------
    notes, parts
        As this module describes them; the column ``predicted`` is not read.
    classes
        The instruments that may be predicted.

    Attributes
    ----------
    instruments : pandas.Index
        ``classes`` and the instruments of ``parts``, sorted.
    """

    def __init__(self, notes: pd.DataFrame, parts: pd.DataFrame, classes: Iterable[str]) -> None:
        durations_s = parts.groupby("mix")["duration_s"].max()
        self.instruments = pd.Index(sorted({*classes, *parts["instrument"]}))
        self._durations_s = durations_s.to_numpy()
        self._shape = (len(durations_s), len(self.instruments))  # of every matrix in this class
        self._is_present = np.zeros(self._shape, bool)
        part_mixes = durations_s.index.get_indexer(parts["mix"])
        self._is_present[part_mixes, self.encode_instruments(parts["instrument"])] = True
        self._mix_codes = durations_s.index.get_indexer(notes["mix"])
        self._truth = self.encode_instruments(notes["truth"])
        self._spans_s = notes[["start_s", "end_s"]].to_numpy(float)

    def encode_instruments(self, names: Iterable[str]) -> np.ndarray:
        """Return the index of each of ``names`` in `instruments`, or -1 for no instrument."""
        return self.instruments.get_indexer(pd.Index(names))

    def compute_grades(self, predicted: np.ndarray) -> dict[str, float]:
        """Return every grade. A note without a prediction counts as wrong, and covers no time."""
        test_counts, votes = self._count_notes(self._truth), self._count_notes(predicted)
        correct_counts = self._count_correct_notes(predicted)
        note_counts = np.bincount(self._mix_codes, minlength=len(votes))
        covered_s = self._compute_net_lengths_s(self._mix_codes, predicted, 1)[:, 0]
        shares = self._compute_shares(predicted)
        vote_scores = _score_votes(votes, self._is_present)
        return {
            "instrument_pct": _average_pct(self.compute_accuracies_pct(predicted) / 100),
            "coverage_pct": _average_pct(np.minimum(covered_s / self._durations_s, 1)),
            "pieces_pct": _average_pct(_divide_or_nan(correct_counts.sum(1), test_counts.sum(1))),
            "either_pct": _average_pct(
                _divide_or_nan((votes * self._is_present).sum(1), note_counts)
            ),
            "vote_pct": _average_pct(vote_scores),
            "vote_all_pct": _average_pct(np.isclose(vote_scores, 1)),
            "duet_pct": _average_pct((shares * self._is_present).sum(1)),
            "duet_instrument_pct": self.compute_duet_instrument_pct(predicted),
        }

    def compute_accuracies_pct(self, predicted: np.ndarray) -> np.ndarray:
        """Return the accuracy of each of `instruments`, averaged over the mixes with its notes."""
        correct_counts = self._count_correct_notes(predicted)
        return 100 * _average_columns(
            _divide_or_nan(correct_counts, self._count_notes(self._truth))
        )

    def compute_shares_pct(self, predicted: np.ndarray) -> np.ndarray:
        """Return each instrument's share of the net lengths, averaged over its mixes."""
        shares = np.where(self._is_present, self._compute_shares(predicted), np.nan)
        return 100 * _average_columns(shares)

    def compute_duet_instrument_pct(self, predicted: np.ndarray) -> float:
        """Return the mean of `compute_shares_pct`, which is ideally 50 in duets."""
        return _average_pct(self.compute_shares_pct(predicted) / 100)

    def _count_notes(self, codes: np.ndarray) -> np.ndarray:
        cells = (self._mix_codes * self._shape[1] + codes)[codes != _NO_INSTRUMENT]
        return np.bincount(cells, minlength=self._is_present.size).reshape(self._shape)

    def _count_correct_notes(self, predicted: np.ndarray) -> np.ndarray:
        return self._count_notes(np.where(predicted == self._truth, predicted, _NO_INSTRUMENT))

    def _compute_shares(self, predicted: np.ndarray) -> np.ndarray:
        column_count = self._shape[1]
        cells = self._mix_codes * column_count + predicted
        lengths_s = self._compute_net_lengths_s(cells, predicted, column_count)
        return _divide_or_nan(lengths_s, lengths_s.sum(axis=1, keepdims=True))

    def _compute_net_lengths_s(
        self, cells: np.ndarray, predicted: np.ndarray, column_count: int
    ) -> np.ndarray:
        """Return the net length in each cell of a matrix, given the flat index of each note's."""
        has_prediction = predicted != _NO_INSTRUMENT
        lengths_s = compute_net_lengths_s(
            cells[has_prediction], self._spans_s[has_prediction], self._shape[0] * column_count
        )
        return lengths_s.reshape(-1, column_count)


def grade_mixes(notes: pd.DataFrame, parts: pd.DataFrame) -> dict[str, float]:
    """Return every grade of the column ``predicted`` of ``notes``, in which "" is no prediction.

    A grade that cannot be measured is NaN.
    """
    grader = Grader(notes, parts, set(notes["predicted"]) - {""})
    return grader.compute_grades(grader.encode_instruments(notes["predicted"]))


def compute_net_lengths_s(groups: np.ndarray, spans_s: np.ndarray, group_count: int) -> np.ndarray:
    """Return the length of the union of the spans in each group.

    Parameters
    ----------
    groups : numpy.ndarray, shape (span_count,)
        The group of each span, in ``range(group_count)``.
    spans_s : numpy.ndarray, shape (span_count, 2)
        Start and end times, none negative.
    group_count
        The length of the result.
    """
    # Shift each group past the previous one, so that one sweep serves all.
    shifted_s = spans_s + groups[:, None] * (spans_s.max(initial=0) + 1)
    order = np.argsort(shifted_s[:, 0])
    start_s, end_s = shifted_s[order].T
    previous_end_s = np.maximum.accumulate(np.append(0, end_s))[:-1]
    added_s = np.maximum(end_s - np.maximum(start_s, previous_end_s), 0)
    return np.bincount(groups[order], added_s, group_count)


def _score_votes(votes: np.ndarray, is_present: np.ndarray) -> np.ndarray:
    """Return the share of each mix's top ranks that its instruments hold. A rank needs a vote."""
    rank_counts = is_present.sum(axis=1, keepdims=True)
    higher_counts = (votes[:, None, :] > votes[:, :, None]).sum(axis=2)
    tied_counts = (votes[:, None, :] == votes[:, :, None]).sum(axis=2)
    points = np.clip((rank_counts - higher_counts) / tied_counts, 0, 1) * (votes > 0)
    return (points * is_present).sum(axis=1) / rank_counts[:, 0]


def _divide_or_nan(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    quotient = np.full(numerator.shape, np.nan)
    return np.divide(numerator, denominator, quotient, where=denominator > 0)


def _average_columns(values: np.ndarray) -> np.ndarray:
    return _divide_or_nan(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def _average_pct(shares: np.ndarray) -> float:
    """Return the mean of the finite ``shares`` as a percentage, or NaN if there are none."""
    finite_shares = shares[np.isfinite(shares)]
    return 100 * float(finite_shares.mean()) if len(finite_shares) else np.nan
