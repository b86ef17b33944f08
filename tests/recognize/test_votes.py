import numpy as np
import pandas as pd
import pytest

from timbrel.recognize.votes import NoteScores, count_votes


def build_note_scores(probabilities, starts_s):
    """Return notes of one second each, all certain to be instruments."""
    spans_s, note_count = np.add.outer(starts_s, [0.0, 1.0]), len(probabilities)
    return NoteScores(spans_s, np.ones(note_count), np.log(probabilities), np.full(note_count, -9))


def test_count_votes_returns_fractions_in_descending_order():
    fractions = count_votes(pd.get_dummies(["flute"] * 8 + ["oboe"] * 7 + ["bassoon"] * 5))
    assert list(fractions.index) == ["flute", "oboe", "bassoon"]
    assert list(fractions) == pytest.approx([0.4, 0.35, 0.25])


def test_compute_probabilities_ignores_one_outlier():
    note_scores = build_note_scores([[0.8, 0.2]] * 9 + [[1e-30, 1]], range(10))
    assert note_scores.compute_probabilities().argmax() == 0


def test_compute_probabilities_keeps_those_of_single_note():
    probabilities = build_note_scores([[0.8, 0.2]], [0]).compute_probabilities()
    assert probabilities == pytest.approx([0.8, 0.2, 0], abs=1e-6)


def test_compute_timeline_ends_interval_at_long_pause():
    intervals = build_note_scores([[0.8, 0.2]] * 3, [0, 2, 6]).compute_timeline()
    assert [interval[:3] for interval in intervals] == [(0, 3, 0), (6, 7, 0)]
