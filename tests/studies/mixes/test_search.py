import numpy as np
import pytest

from timbrel.evaluate.predict import LeakError
from timbrel.studies.mixes import search


@pytest.fixture
def arguments(study, training_params):
    note_shards = [study.notes["source_reduction"]]
    return note_shards, study.duet_notes, study.solos, study.parts, 1, *training_params.values()


@pytest.mark.parametrize(
    ("forward", "max_steps", "expected"),
    [(True, 9, ["b", "a"]), (True, 1, ["b"]), (False, 9, ["d"])],
)
def test_search_features_stops_without_strict_improvement(forward, max_steps, expected):
    gains = {"a": 1, "b": 3, "c": 0, "d": -2}
    steps = search.search_features(
        lambda features: sum(gains[name] for name in features), gains, forward, max_steps
    )
    assert [step.feature for step in steps] == expected


def test_build_feature_search_tables_adds_one_feature_per_step(arguments):
    table = search.build_feature_search_tables(*arguments)["feature_search"]
    assert table.set_index("direction")["features"]["forward"] == 1


@pytest.mark.parametrize("splitter", ["hold_out_mixes", "subsample_split"])
def test_build_feature_search_tables_refuses_leaky_split(arguments, splitter, monkeypatch):
    build_split = getattr(search, splitter)

    def build_leaky_split(rows, *args):
        return build_split(rows, *args)._replace(train=np.flatnonzero(~rows["is_test"]))

    monkeypatch.setattr(search, splitter, build_leaky_split)
    with pytest.raises(LeakError, match="is on both sides"):
        search.build_feature_search_tables(*arguments)
