import numpy as np
from note_examples import (
    SEPARABLE_NOTES,
    SHUFFLED_NOTES,
    TAXONOMIES,
    is_at_chance,
)

from timbrel.descriptors import sets
from timbrel.studies.notes import (
    selection,
)


def test_build_elimination_tables_is_at_chance_on_shuffled_labels_unless_leaky():
    tables = selection.build_elimination_tables(SHUFFLED_NOTES, TAXONOMIES, 4, 3, 0)
    assert tables["elimination"].groupby("descriptors")["accuracy_pct"].agg(is_at_chance).all()
    best = tables["elimination_sets"].query("set == 'best'").groupby("protocol")["accuracy_pct"]
    assert is_at_chance(best.get_group("clean"))
    assert best.get_group("leaky").mean() > 62


def test_build_elimination_tables_ranks_informative_descriptors_first():
    tables = selection.build_elimination_tables(SEPARABLE_NOTES, TAXONOMIES, 2, 3, 0)
    top_ranks = tables["elimination_ranking"].query("rank <= 3")
    assert set(top_ranks["descriptor"]) == set(sets.OLD[:3])
    assert not tables["elimination"].duplicated(["taxonomy", "database", "descriptors"]).any()


def test_find_reported_sets_returns_smallest_sufficient_sets():
    assert selection.find_reported_sets(np.array([60, 87, 91, 96, 96])) == {
        "best": 3,
        "within_10_of_best": 1,  # 87 is above 0.9 × 96
        "fewest_reaching_90": 2,
    }
    assert "fewest_reaching_90" not in selection.find_reported_sets(np.array([50, 80]))


def test_list_subset_sizes_grows_by_ratio_up_to_all():
    assert list(selection.list_subset_sizes(5, 1)) == [1, 2, 3, 4, 5]
    assert list(selection.list_subset_sizes(10, 2)) == [1, 2, 4, 8, 10]
