import numpy as np


def test_build_solos_minus1_solo_tables_leaves_out_instrument_of_one_source(tables):
    table = tables["solos_minus1_solo"].set_index("instrument")
    assert list(table.index) == ["flute", "guitar", "oboe", "violin", "mean"]
    assert np.isnan(table.loc["oboe", "solos_pct"])
    assert list(table.loc["mean", ["solos_pct", "solos_left_out", "folds"]]) == [100, 1, 7]
