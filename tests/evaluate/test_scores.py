import pandas as pd
import pytest

from timbrel.evaluate import scores

ROWS = pd.DataFrame(
    {
        "database": "a",
        "split": list("1112222"),
        "truth": ["flute", "flute", "oboe", "flute", "flute", "oboe", "tuba"],
        "predicted": ["flute", "flute", "oboe", "flute", "horn", "flute", "oboe"],
        "testable": [True] * 6 + [False],
    }
)


@pytest.mark.parametrize("rounds", [False, True])
@pytest.mark.parametrize(("predicted", "expected"), [("a", [91.24, 100]), ("b", [0, 8.76])])
def test_summarize_scores_gives_unanimous_results_a_wide_interval(predicted, expected, rounds):
    rows = pd.DataFrame(
        {"database": "x", "split": "1", "truth": "a", "predicted": [predicted] * 40}
    )
    row = scores.summarize_scores(rows, ["database"], rounds=rounds).iloc[0]
    assert row[["ci_low_pct", "ci_high_pct"]].tolist() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("rounds", [False, True])
def test_summarize_scores_keeps_group_without_testable_rows(rounds):
    row = scores.summarize_scores(ROWS, ["truth"], rounds=rounds).set_index("truth").loc["tuba"]
    assert (row["notes"], row["notes_left_out"]) == (0, 1)
    assert row[["accuracy_pct", "ci_low_pct", "ci_high_pct", "class_mean_pct"]].isna().all()


def test_summarize_scores_counts_untestable_notes():
    row = scores.summarize_scores(ROWS, ["database"]).iloc[0]
    assert (row["notes"], row["notes_left_out"]) == (6, 1)
    assert row["accuracy_pct"] == pytest.approx(400 / 6)
    assert row["class_mean_pct"] == (75 + 50) / 2


def test_summarize_scores_computes_interval_over_rounds():
    row = scores.summarize_scores(ROWS, ["database"], rounds=True).iloc[0]
    assert (row["rounds"], row["notes"], row["ci_high_pct"]) == (2, 3, 100)
    assert row["ci_low_pct"] == 0


def test_score_classes_reports_commonest_mistake():
    assert scores.score_classes(ROWS, ["database"]).to_numpy().tolist() == [
        ["a", "flute", 4, 3, 75, "horn", 25],
        ["a", "oboe", 2, 1, 50, "flute", 50],
    ]
