"""The grades of duets and mixes, on Livshin's worked examples and on small cases."""

import numpy as np
import pandas as pd
import pytest

from timbrel.evaluate.ensembles import Grader, compute_net_lengths_s, grade_mixes


def build_parts(duration_s=100.0, **mixes):
    rows = [(mix, name, duration_s) for mix, names in mixes.items() for name in names.split()]
    return pd.DataFrame(rows, columns=["mix", "instrument", "duration_s"])


def build_notes(*predictions):
    """Return consecutive notes of 1 s, from tuples of (mix, truth, predicted, count)."""
    rows = [row for *row, count in predictions for _ in range(count)]
    notes = pd.DataFrame(rows, columns=["mix", "truth", "predicted"])
    return notes.assign(start_s=notes.index * 1.0, end_s=notes.index + 1.0)


def build_votes(**counts):
    return build_notes(*[("a", "bassoon", name, count) for name, count in counts.items()])


def test_grade_mixes_matches_livshin_vote_example():
    grades = grade_mixes(
        build_votes(bassoon=8, clarinet=4, flute=4, violin=4), build_parts(a="clarinet bassoon")
    )
    assert grades["vote_pct"] == pytest.approx(66.7, abs=0.05)
    assert grades["vote_all_pct"] == 0
    assert grades["either_pct"] == pytest.approx(60)


def test_grade_mixes_allows_tie_between_present_instruments():
    grades = grade_mixes(
        build_votes(bassoon=5, clarinet=5, flute=4), build_parts(a="clarinet bassoon")
    )
    assert grades["vote_pct"] == grades["vote_all_pct"] == 100


def test_grade_mixes_gives_no_rank_without_votes():
    grades = grade_mixes(build_votes(bassoon=5), build_parts(a="clarinet bassoon"))
    assert (grades["vote_pct"], grades["vote_all_pct"]) == (50, 0)


def test_grader_matches_livshin_duet_example():
    notes = build_votes(clarinet=10, flute=5, piano=10, violin=20).assign(truth="")
    grader = Grader(notes, build_parts(a="clarinet flute"), notes["predicted"])
    predicted = grader.encode_instruments(notes["predicted"])
    assert grader.compute_shares_pct(predicted)[:2].round().tolist() == [22, 11]
    assert grader.compute_grades(predicted)["duet_pct"] == pytest.approx(100 / 3)
    assert grader.compute_grades(predicted)["duet_instrument_pct"] == pytest.approx(100 / 6)


def test_grade_mixes_counts_overlapping_time_once():
    starts_s = np.array([0, 0.1, 0.2, 0.25])
    notes = build_votes(bassoon=4).assign(start_s=starts_s, end_s=starts_s + 0.5)
    assert grade_mixes(notes, build_parts(1.0, a="bassoon flute"))["coverage_pct"] == pytest.approx(
        75
    )


def test_grade_mixes_averages_over_instruments_or_mixes():
    notes = build_notes(
        ("a", "flute", "flute", 9),
        ("a", "cello", "flute", 1),
        ("b", "flute", "flute", 1),
        ("b", "flute", "oboe", 1),
        ("b", "", "oboe", 8),
    )
    grades = grade_mixes(notes, build_parts(a="flute cello", b="flute violin"))
    assert grades["instrument_pct"] == pytest.approx((75 + 0) / 2)
    assert grades["pieces_pct"] == pytest.approx((90 + 50) / 2)
    assert grades["either_pct"] == pytest.approx((100 + 10) / 2)


def test_grade_mixes_counts_missing_prediction_as_wrong():
    notes = build_notes(("a", "flute", "flute", 3), ("a", "flute", "", 1))
    grades = grade_mixes(notes, build_parts(4.0, a="flute cello"))
    assert grades["instrument_pct"] == grades["coverage_pct"] == pytest.approx(75)


def test_grade_mixes_returns_zero_or_nan_without_notes():
    grades = pd.Series(grade_mixes(build_notes(), build_parts(a="flute cello")))
    assert grades.dropna().to_dict() == {"coverage_pct": 0, "vote_pct": 0, "vote_all_pct": 0}


@pytest.mark.parametrize("seed", range(5))
def test_compute_net_lengths_s_matches_count_of_covered_seconds(seed):
    rng = np.random.default_rng(seed)
    groups, spans_s = rng.integers(4, size=12), np.sort(rng.integers(30, size=(12, 2)))
    seconds = [{t for a, b in spans_s[groups == group] for t in range(a, b)} for group in range(5)]
    assert compute_net_lengths_s(groups, spans_s * 1.0, 5).tolist() == list(map(len, seconds))
