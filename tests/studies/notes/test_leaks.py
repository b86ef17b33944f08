from note_examples import (
    SHUFFLED_NOTES,
    TAXONOMIES,
    is_at_chance,
)

from timbrel.studies.notes import (
    leaks,
)


def test_measure_joint_lda_leak_is_at_chance_on_shuffled_labels_unless_leaky():
    table = leaks.measure_joint_lda_leak(SHUFFLED_NOTES, TAXONOMIES)
    assert len(table) == 6
    assert is_at_chance(table["accuracy_pct"])
    assert table["leaky_accuracy_pct"].mean() > 60
