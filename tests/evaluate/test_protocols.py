import numpy as np
import pandas as pd
import pytest

from timbrel.errors import UnsupportedError
from timbrel.evaluate import protocols, scores
from timbrel.evaluate.predict import LeakError, predict_splits
from timbrel.learn.classifiers import make_classifier
from timbrel.store import Examples

PROTOCOLS = {
    "minus1": protocols.split_minus1,
    "mutual": protocols.split_mutual,
    "self": lambda rows: protocols.split_self_classification(rows, 3, 0),
    "merged": lambda rows: protocols.split_self_classification(rows, 3, 0, merged=True),
    "leave_one_out": lambda rows: protocols.split_leave_one_out(rows, 5, 0),
    "folds": lambda rows: protocols.split_grouped_folds(rows, 4, 0),
}


def generate_rows(seed):
    """Sources repeat, within and across databases, and some rows are augmented copies."""
    rng = np.random.default_rng(seed)
    source = rng.integers(60, size=120)
    return pd.DataFrame(
        {
            "database": rng.choice(list("abc"), 120),
            "instrument": np.array(["flute", "oboe", "horn"])[source % 3],
            "source": source.astype(str),
            "augmented": rng.random(120) < 0.2,
        }
    )


def build_balanced_rows(notes=9):
    index = pd.MultiIndex.from_product([list("ab"), ["flute", "oboe"], range(notes)])
    rows = index.to_frame(index=False, name=["database", "instrument", "note"])
    return rows.assign(source=rows.index.astype(str))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_protocol_separates_sources_and_tests_no_augmentation(protocol, seed):
    rows = generate_rows(seed)
    splits = list(PROTOCOLS[protocol](rows))
    assert sum(len(split.test) for split in splits)
    for _, train, test in splits:
        assert not set(rows["source"][train]) & set(rows["source"][test])
        assert not rows["augmented"][test].any()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_protocol_ignores_row_order(protocol):
    def collect_sources(rows):
        return sorted(
            (name, sorted(rows["source"][train]), sorted(rows["source"][test]))
            for name, train, test in PROTOCOLS[protocol](rows)
        )

    rows = generate_rows(0)
    assert collect_sources(rows) == collect_sources(
        rows.sample(frac=1, random_state=1, ignore_index=True)
    )


def test_split_self_classification_trains_on_two_thirds():
    rows = build_balanced_rows()
    splits = list(protocols.split_self_classification(rows, 4, 0))
    assert len(splits) == 8
    for _, train, test in splits:
        assert rows.iloc[train].value_counts(["database", "instrument"]).tolist() == [6, 6]
        assert rows.iloc[test].value_counts(["database", "instrument"]).tolist() == [3, 3]


@pytest.mark.parametrize(
    "query", ["database == 'a'", "(database == 'a') == (instrument == 'oboe')"]
)
def test_split_minus1_names_its_requirement(query):
    with pytest.raises(UnsupportedError, match="two databases that share an instrument"):
        list(protocols.split_minus1(build_balanced_rows().query(query)))


def build_separable_examples(rows):
    noise = np.random.default_rng(0).normal(size=(len(rows), 2))
    position = 20 * pd.factorize(rows["instrument"])[0][:, None]
    return Examples(rows, pd.DataFrame(noise + position, columns=["x", "y"]))


def test_summarize_scores_counts_untestable_rows():
    rows = build_balanced_rows()
    rows.loc[:2, "instrument"] = "tuba"
    predictions = predict_splits(
        build_separable_examples(rows), protocols.split_minus1(rows), make_classifier("lda_knn")
    )
    summary = scores.summarize_scores(predictions.rows, ["database"])
    assert summary["notes_left_out"].tolist() == [3, 0]
    assert summary["notes"].sum() == len(rows) - 3
    assert (
        scores.compute_accuracy_pct(predictions.rows)
        == scores.compute_class_mean_pct(predictions.rows)
        == 100
    )
    np.testing.assert_allclose(predictions.values.sum(axis=1), 1, rtol=1e-5)


def test_predict_splits_refuses_leaky_split():
    split = protocols.Split("leaky", np.arange(20), np.arange(19, 30))
    with pytest.raises(LeakError, match="'19' is on both sides"):
        predict_splits(
            build_separable_examples(build_balanced_rows()), [split], make_classifier("lda_knn")
        )
