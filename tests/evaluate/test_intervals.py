import numpy as np
import pandas as pd
import pytest
from scipy import stats

from timbrel.evaluate import ensembles, solo_grades
from timbrel.evaluate.intervals import compute_intervals, group_rows
from timbrel.evaluate.multipitch import MatchCounts
from timbrel.evaluate.scores import average_rounds
from timbrel.store import Examples
from timbrel.studies.mixes.grading import average_seeds

INTERVAL = ["ci_low_pct", "ci_high_pct"]


def get_reference_interval(correct_count, count):
    interval = stats.binomtest(correct_count, count).proportion_ci(method="wilson")
    return pytest.approx(100 * np.array(interval))


def compute_rounds_interval(scores, sample_size):
    rows = pd.DataFrame({"score": scores, "sample_size": sample_size})
    return compute_intervals(rows, (), "score", "rounds").iloc[0].tolist()


def test_group_rows_keeps_order_of_first_appearance():
    rows = pd.DataFrame({"database": list("bab")})
    groups = [(key, list(group.index)) for key, group in group_rows(rows, ["database"])]
    assert groups == [({"database": "b"}, [0, 2]), ({"database": "a"}, [1])]
    assert [(key, len(group)) for key, group in group_rows(rows, [])] == [({}, 3)]
    assert not list(group_rows(rows[:0], []))


@pytest.mark.parametrize(("correct_count", "count"), [(40, 40), (0, 40), (280, 400), (1, 1)])
def test_compute_intervals_over_notes_equals_scipy_wilson(correct_count, count):
    rows = pd.DataFrame({"score": 100.0 * (np.arange(count) < correct_count)})
    interval = compute_intervals(rows, (), "score", "notes").iloc[0].tolist()
    assert interval == get_reference_interval(correct_count, count)


def test_compute_intervals_over_rounds_is_students_when_rounds_differ():
    scores = [50, 60, 70, 65]
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert compute_rounds_interval([*scores, np.nan], 1000) == pytest.approx(expected)


@pytest.mark.parametrize("scores", [[75], [75] * 20, [74.9, 75.1] * 10])
def test_compute_intervals_over_rounds_covers_sampling_error(scores):
    assert compute_rounds_interval(scores, 40) == get_reference_interval(30, 40)


def test_average_rounds_uses_note_count_of_each_database():
    records = [("a", 100, 40), ("a", 100, 40), ("b", 100, 5)]
    table = average_rounds(records, ["database"])
    assert table.loc[0, INTERVAL].tolist() == get_reference_interval(40, 40)
    assert table.loc[1, INTERVAL].tolist() == get_reference_interval(5, 5)


@pytest.mark.parametrize(("seeds", "count"), [([0], 10), ([0, 1, 2], 200)])
def test_average_seeds_gives_identical_seeds_a_wide_interval(seeds, count):
    grades = {"instrument_pct": 50.0, "mixes": 10, "notes": 200, "rendered": False}
    row = average_seeds(pd.DataFrame({"method": "a", "seed": seeds} | grades), ["method"]).iloc[0]
    assert row[INTERVAL].tolist() == get_reference_interval(count // 2, count)


def grade_correct_solos(instruments, testable=True):
    names = [str(index) for index in range(len(instruments))]
    labels = dict.fromkeys(["instrument", "truth", "predicted"], instruments)
    rows = pd.DataFrame(dict.fromkeys(["split", "solo", "source"], names) | labels)
    rows = rows.assign(rendered=False, testable=testable)
    return solo_grades.summarize_grades(Examples(rows, pd.get_dummies(rows["truth"]))).set_index(
        "instrument"
    )


def test_summarize_grades_gives_correct_solos_a_wide_interval():
    table = grade_correct_solos(["flute", "oboe"] * 20)
    assert table.loc["flute", INTERVAL].tolist() == get_reference_interval(20, 20)
    assert table.loc["mean", INTERVAL].tolist() == get_reference_interval(40, 40)
    assert table.loc["mean", "windows_ci_low_pct"] < 92


def test_summarize_grades_keeps_untestable_instrument():
    table = grade_correct_solos(["flute", "flute", "tuba"], [True, True, False])
    assert table["solos_left_out"].to_dict() == {"flute": 0, "tuba": 1, "mean": 1}
    assert table["solos_pct"].isna().tolist() == [False, True, False]
    assert grade_correct_solos(["tuba"], False)["solos_pct"].isna().tolist() == [True, True]


def test_unmeasured_scores_are_nan():
    notes = pd.DataFrame({"mix": ["m"], "start_s": 0, "end_s": 1, "predicted": "oboe", "truth": ""})
    parts = pd.DataFrame({"mix": "m", "instrument": ["oboe", "flute"], "duration_s": 2.0})
    grades = ensembles.grade_mixes(notes, parts)
    assert np.isnan([grades["instrument_pct"], grades["pieces_pct"]]).all()
    assert grades["either_pct"] == 100
    expected = {"precision": np.nan, "recall": 0, "f_measure": 0}
    assert MatchCounts(0, 0, 5).compute_scores() == pytest.approx(expected, nan_ok=True)
