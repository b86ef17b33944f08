import numpy as np
import pandas as pd
import pytest

from timbrel.evaluate import players
from timbrel.evaluate.predict import LeakError, predict_splits
from timbrel.evaluate.protocols import Split
from timbrel.learn.classifiers import make_classifier
from timbrel.store import Examples


@pytest.fixture
def examples():
    """Solos of three collections, and notes of two, one of which has solos too."""
    solos = [(f"{c}-{i}", f"{c}-{i}", c, i) for c in ("band", "duo", "web") for i in "ab"]
    notes = [("", f"{c} note {i}", c, i) for c in ("Band", "iowa") for i in "ab"]
    rows = pd.DataFrame((solos + notes) * 5, columns=["solo", "source", "collection", "instrument"])
    return Examples(rows, pd.DataFrame(np.random.default_rng(0).normal(size=(len(rows), 3))))


@pytest.mark.parametrize("folds", [None, 2, 3])
def test_split_by_source_excludes_tested_sources_and_their_collections_notes(examples, folds):
    rows, tested = examples.rows, []
    for split in players.split_by_source(rows, folds):
        train, test = rows.iloc[split.train], rows.iloc[split.test]
        assert not set(train["source"]) & set(test["source"])
        note_collections = set(train["collection"][train["solo"] == ""])
        expected = {"iowa"} if "band" in set(test["collection"]) else {"iowa", "Band"}
        assert note_collections == expected
        tested += list(split.test)
    assert sorted(tested) == list(np.flatnonzero(rows["solo"] != ""))


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        ("collection != 'Band'", "source == 'duo-a'", "source 'duo-a' is on both sides"),
        ("source != 'band-a'", "source == 'band-a'", "players of '[Bb]and' are on both sides"),
        ("solo != ''", "collection == 'Band'", "players of '[Bb]and' are on both sides"),
    ],
)
def test_predict_splits_refuses_leaky_split(examples, train, test, message):
    split = Split("leak", *(np.flatnonzero(examples.rows.eval(side)) for side in (train, test)))
    with pytest.raises(LeakError, match=message):
        predict_splits(examples, [split], make_classifier("lda_knn"))


def test_subsample_rows_shares_limit_among_sources():
    sizes = {"long": 100, "longer": 300, "short": 4, "other": 9}
    rows = pd.DataFrame({"source": np.repeat(list(sizes), list(sizes.values()))})
    rows["instrument"] = np.where(rows["source"] == "other", "b", "a")
    kept = players.subsample_rows(rows, 24)
    counts = rows["source"].iloc[kept].value_counts().to_dict()
    assert counts == {"long": 10, "longer": 10, "short": 4, "other": 9}
    assert np.diff(kept[:10]).max() <= 21
