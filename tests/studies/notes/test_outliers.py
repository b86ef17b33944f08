from note_examples import (
    SHUFFLED_NOTES,
    TAXONOMIES,
    is_at_chance,
    make_notes,
)

from timbrel.store import Examples
from timbrel.studies.notes import (
    outliers,
)


def test_compare_removers_is_at_chance_on_shuffled_labels_unless_leaky():
    tables = outliers.compare_removers_within_database(SHUFFLED_NOTES, TAXONOMIES, None, 6, 10, 0)
    assert is_at_chance(tables["outlier_removal"]["accuracy_pct"])
    assert tables["outlier_removal_leaky"]["accuracy_pct"].max() > 57


def test_find_bad_samples_reports_swapped_label():
    notes = make_notes(shuffled=False, descriptor_count=3)
    values = notes.values.copy()
    values.iloc[0] = 4
    notes = Examples(notes.rows, values)
    table = outliers.find_bad_samples(notes, TAXONOMIES)["bad_samples"].query("path == 'note0'")
    records = table[["judged_by", "class", "commonest_mistake", "wrong_ks"]].to_numpy().tolist()
    assert records == [["own_database", "flute", "oboe", 20], ["merged", "flute", "oboe", 20]]
