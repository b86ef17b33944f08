import pandas as pd

from timbrel.studies.solos.articulation import apply_threshold, fit_threshold


def test_build_solos_hierarchy_table_bounds_chain_by_both_levels(tables):
    stages = tables["solos_hierarchy"].pivot(index="classifier", columns="stage")["windows_pct"]
    assert (stages["chained"] <= stages[["level_1", "level_2"]].min(axis=1)).all()


def test_apply_threshold_matches_livshin_examples():
    predicted = apply_threshold(pd.Series([2, 1.156025, 1.121980])).idxmax(axis=1)
    assert list(predicted) == ["pizzicato", "pizzicato", "sustained"]


def test_fit_threshold_returns_midpoint_between_classes():
    rows = pd.DataFrame({"solo": list("abc"), "down_up": [1.3, 1.5, 2.5]})
    assert fit_threshold(rows.assign(articulation=["sustained", "sustained", "pizzicato"])) == 2
