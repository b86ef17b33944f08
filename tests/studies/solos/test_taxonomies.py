import numpy as np

from timbrel.studies.solos.taxonomies import assign_decision_windows


def test_build_taxonomies_tables_classifies_distinct_timbres(tables):
    means = tables["taxonomies"].query("instrument == 'mean'").set_index("system")
    assert list(means.index) == ["gmm", "family", "automatic"]
    assert (means["accuracy_pct"] > 60).all()


def test_assign_decision_windows_drops_partial_window_unless_it_is_the_only_one():
    assert list(np.bincount(assign_decision_windows(600, 249))) == [249, 249]
    assert list(assign_decision_windows(3, 249)) == [0, 0, 0]
