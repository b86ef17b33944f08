from note_examples import (
    SEPARABLE_NOTES,
    TAXONOMIES,
)

from timbrel.studies.notes import (
    networks,
)


def test_run_memorization_control_is_slower_and_at_chance_on_random_labels():
    table = networks.run_memorization_control(SEPARABLE_NOTES, TAXONOMIES, 200, 0).groupby("data")
    true, shuffled = table.get_group("true_labels"), table.get_group("random_labels")
    assert true["accuracy_pct"].min() > 85
    assert shuffled["accuracy_pct"].max() < 65
    assert shuffled["epochs"].mean() > true["epochs"].mean()
