import pytest
from note_examples import (
    SHUFFLED_NOTES,
    is_at_chance,
    predict_with_lda_knn,
)


@pytest.mark.parametrize(
    "protocol", ["self_classification", "merged", "leave_one_out", "mutual", "minus1"]
)
def test_predict_notes_is_at_chance_on_shuffled_labels(protocol):
    rows = predict_with_lda_knn(
        SHUFFLED_NOTES, protocol, 40 if protocol == "leave_one_out" else 5
    ).rows
    assert is_at_chance(100 * (rows["truth"] == rows["predicted"]))
