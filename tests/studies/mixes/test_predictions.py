from functools import partial

import pytest

from timbrel.evaluate.players import find_same_player_rows
from timbrel.evaluate.predict import LeakError
from timbrel.features.cache import extract_features
from timbrel.features.extractor import Extractor
from timbrel.studies.mixes import predictions, splits


@pytest.fixture(scope="module")
def solo_shard(study, tmp_path_factory):
    extractor = Extractor("features.accompanied:extract_accompanied", {"copies": 0})
    cache_directory = tmp_path_factory.mktemp("features")
    return extract_features(study.solo_index.rows, extractor, cache_directory).examples


@pytest.fixture
def plant_leak(monkeypatch):
    """A function that makes the splitter keep the training rows that match a query."""

    def patch_splitter(query):
        def find_fewer_rows(rows, test_parts, parts):
            is_tested = rows["source"].isin(test_parts["source"])
            is_leaked = rows.assign(is_tested=is_tested).eval(query).to_numpy(bool)
            return find_same_player_rows(rows, test_parts, parts) & ~is_leaked

        monkeypatch.setattr(splits, "find_same_player_rows", find_fewer_rows)

    return patch_splitter


def predict_robust(study, solo_shard, note_shards=(), note_index=None):
    solos, notes = ([solo_shard], study.solo_index), (list(note_shards), note_index)
    return predictions.predict_mixes_robust(
        [study.notes["robust"]], study.parts, *solos, *notes, [], 0.25, 0
    )


def test_predict_mixes_robust_classifies_same_notes_as_other_methods(
    study, solo_shard, monkeypatch
):
    small_classifier = partial(predictions.MixNoteClassifier, steps=200)
    monkeypatch.setattr(predictions, "MixNoteClassifier", small_classifier)
    rows = predict_robust(study, solo_shard).rows
    assert rows[["mix", "note"]].equals(study.predictions[0].rows[["mix", "note"]])
    assert (rows["predicted"] == rows["truth"]).mean() > 0.7


@pytest.mark.parametrize(
    "query",
    [
        pytest.param("is_tested and mix == ''", id="solo of a tested source"),
        pytest.param("not is_tested and mix != ''", id="note accompanied by a tested source"),
    ],
)
def test_predict_mixes_refuses_tested_source(study, training_params, plant_leak, query):
    plant_leak(query)
    shards = [study.notes["resynthesis"]]
    with pytest.raises(LeakError, match=r"source 'p\d-\w+' is on both sides"):
        predictions.predict_mixes(
            shards, study.solos, study.parts, "resynthesis", 0.25, **training_params
        )


def test_predict_mixes_robust_refuses_notes_of_tested_collection(study, solo_shard, plant_leak):
    plant_leak("from_notes")
    note_index = study.solo_index.assign(source="note " + study.solo_index.rows["path"])
    with pytest.raises(LeakError, match=r"the players of '.+' are on both sides"):
        predict_robust(study, solo_shard, [solo_shard], note_index)
