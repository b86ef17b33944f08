import numpy as np
import pandas as pd
import pytest

from timbrel.evaluate.solo_grades import summarize_grades, summarize_mean_grades
from timbrel.store import Examples


def build_predictions(solos):
    """Return predictions from tuples of (split, instrument, the label of each window)."""
    rows = pd.DataFrame(
        [
            (split, f"solo {index}", f"source {index}", instrument, instrument, label)
            for index, (split, instrument, labels) in enumerate(solos)
            for label in labels
        ],
        columns=["split", "solo", "source", "instrument", "truth", "predicted"],
    )
    return Examples(rows.assign(testable=True, rendered=False), pd.get_dummies(rows["predicted"]))


def test_summarize_grades_matches_livshin_solos_grade():
    solos = [
        (str(split), "a", "a" if index < correct_count else "b")
        for split, (correct_count, count) in enumerate([(7, 7), (5, 7), (5, 6), (6, 7), (3, 3)])
        for index in range(count)
    ]
    assert summarize_grades(build_predictions(solos), by="split")["solos_pct"].iloc[
        -1
    ] == pytest.approx(88.0952)


def test_summarize_mean_grades_matches_livshin_windows_grade():
    correct_counts = [4833, 6629, 7023, 7577, 5877, 7475, 9550]
    solos = [
        ("1", name, name * count + "x" * (10_000 - count))
        for name, count in zip("abcdefg", correct_counts, strict=True)
    ]
    mean = summarize_mean_grades(build_predictions(solos)).iloc[0]
    assert (mean["windows_pct"], mean["solos_pct"]) == pytest.approx((69.95, 600 / 7), abs=0.005)


def test_summarize_grades_weights_solos_equally():
    table = summarize_grades(
        build_predictions([("1", "a", "a" * 90), ("1", "a", "abbb"), ("1", "b", "b")])
    )
    assert list(table["instrument"]) == ["a", "b", "mean"]
    assert list(table["windows_pct"]) == [62.5, 100, 81.25]
    assert list(table["solos_pct"]) == [50, 100, 75]
    assert list(table.loc[0, ["ci_low_pct", "ci_high_pct"]]) == [0, 100]


def test_summarize_mean_grades_counts_dropped_windows_as_wrong():
    predictions = build_predictions([("1", "a", "abbb"), ("1", "a", "aaaa")])
    mean = summarize_mean_grades(predictions.assign(kept=np.arange(8) == 0)).iloc[0]
    columns = ["windows_pct", "kept_windows_pct", "coverage_pct", "solos_pct", "solos_lost"]
    assert list(mean[columns]) == [12.5, 100, 12.5, 50, 1]


def test_summarize_grades_only_counts_untestable_solos():
    predictions = build_predictions([("1", "a", "a"), ("1", "drums", "a")]).assign(
        testable=[True, False]
    )
    expected = [[100, 0], [np.nan, 1], [100, 1]]
    np.testing.assert_array_equal(
        summarize_grades(predictions)[["solos_pct", "solos_left_out"]], expected
    )
