import numpy as np
import pytest
from inspector.synthetic_results import MISLABELLED_PATH, PROTOCOLS

from timbrel.evaluate import protocols
from timbrel.inspector.notes import PREDICTION_COLUMNS, NotePredictions, load_notes
from timbrel.learn.pipelines import make_pipeline


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_find_train_indices_matches_protocol_splits(study, protocol):
    notes = load_notes(study)
    splits = {
        "minus1": protocols.split_minus1(notes.rows),
        "mutual": protocols.split_mutual(notes.rows),
        "self_classification": protocols.split_self_classification(notes.rows, 6, 0),
        "merged": protocols.split_self_classification(notes.rows, 6, 0, merged=True),
        "leave_one_out": protocols.split_leave_one_out(notes.rows, 6, 0),
    }[protocol]
    stored = study.load_examples(f"predictions/{protocol}/lda_knn.h5", PREDICTION_COLUMNS)
    predictions = NotePredictions.from_examples(stored, notes, protocol, "lda_knn", "family")
    for split in splits:
        tested = (predictions.rows["split"] == split.name) & (
            predictions.rows["note_index"] == split.test[0]
        )
        assert predictions.find_train_indices(tested.idxmax()).tolist() == split.train.tolist()


def test_project_notes_matches_lda_knn_transform(study):
    notes = load_notes(study)
    train_indices = np.flatnonzero(notes.rows["database"] == "two")
    values, labels = notes.examples.values, notes.rows["instrument"]
    steps = make_pipeline("lda_knn")[:-1].fit(
        values.iloc[train_indices], labels.iloc[train_indices]
    )
    coordinates = notes.project_notes(train_indices, "instrument")
    np.testing.assert_allclose(coordinates, steps.transform(values), atol=1e-3)


def test_find_neighbours_of_mislabelled_note_returns_true_class(study):
    notes = load_notes(study)
    mislabelled = notes.rows["path"].eq(MISLABELLED_PATH).idxmax()
    nearest = notes.find_neighbours(
        mislabelled, np.flatnonzero(notes.rows["database"] == "two"), "instrument", 5
    )
    assert nearest[["database", "instrument"]].to_numpy().tolist() == [["two", "oboe"]] * 5
    assert nearest["distance"].is_monotonic_increasing
    deviations = notes.find_unusual_descriptors(mislabelled, 2)["deviations"]
    assert deviations["oboe.likeness"] > 10
    assert deviations["flute.likeness"] < -10


def test_find_neighbours_accepts_one_class_or_no_training_rows(study):
    notes = load_notes(study)
    horns = np.flatnonzero(notes.rows["instrument"] == "horn")
    assert set(notes.find_neighbours(0, horns, "instrument", 3)["instrument"]) == {"horn"}
    assert notes.find_neighbours(0, horns[:0], "instrument", 3).empty
