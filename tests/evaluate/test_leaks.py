"""No split has a recording or a player on both sides, from the files on disk onwards."""

import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from made_sounds import synthesize_note, write_sound

from timbrel.datasets.index import build_index
from timbrel.errors import UnsupportedError
from timbrel.evaluate import players, protocols, scores
from timbrel.evaluate.predict import predict_splits
from timbrel.features.review import link_notes, review_notes, review_performances
from timbrel.learn.classifiers import make_classifier
from timbrel.recognize import training
from timbrel.store import Examples
from timbrel.studies import accuracy
from timbrel.studies.mixes.plan import draw_mixes
from timbrel.studies.mixes.splits import split_mixes, stack_examples
from timbrel.studies.predictions import predict_notes
from timbrel.studies.solos.gather import label_solo_windows

INSTRUMENTS = ["flute", "oboe", "horn"]
SPELLINGS = [
    str,
    str.upper,
    lambda name: unicodedata.normalize("NFD", name),
    lambda name: f" {name.replace(' ', '  ')} ",
]
SPAN_S = 0.25


def write_random_databases(root, kind, rng, recordings):
    """List each recording in one or two of three databases, and return the truth of each path.

    A recording with a player always names it, as its source or beside a source of its own.
    """
    index_rows, truth = {f"{kind}{number}": [] for number in range(3)}, {}
    for recording in recordings:
        player = f"René {rng.integers(8)}" if rng.random() < 0.4 else ""
        samples = np.concatenate(
            [
                synthesize_note(45 + recording % 40 + step, SPAN_S, 3 * recording + step)
                for step in range(3)
            ]
        )
        instrument = INSTRUMENTS[recording % 3]
        for database in rng.choice(list(index_rows), 1 + (rng.random() < 0.2), replace=False):
            path = f"{rng.integers(10**9)}.{rng.choice(['wav', 'flac'])}"
            write_sound(root / database / path, samples)
            truth[path] = {"true_recording": recording, "true_player": player or None}
            spans = [(SPAN_S * step, SPAN_S * (step + 1)) for step in rng.permutation(3)[:2]]
            for start_s, end_s in spans if rng.random() < 0.5 else [("", "")]:
                spelling = SPELLINGS[rng.integers(len(SPELLINGS))]
                source, named_player = spelling(f"Prise é{recording}"), spelling(player)
                if player and rng.random() < 0.5:
                    source, named_player = named_player, ""
                elif rng.random() < 0.6:
                    source = ""
                row = [path, instrument, source, named_player, start_s, end_s]
                index_rows[database].append(row)
    indexes = []
    for database, rows in index_rows.items():
        columns = ["path", "instrument", "source", rng.choice(["player", "Performer"])]
        columns += [["start_s", "end_s"], ["start", "end"]][rng.integers(2)]
        pd.DataFrame(rows, columns=columns).to_csv(root / database / "index.csv", index=False)
        indexes.append(Examples.from_rows(build_index(root / database, name=database, kind=kind)))
    return indexes, truth


def assert_disjoint(train, test):
    for column in ("true_recording", "true_player"):
        assert not set(train[column].dropna()) & set(test[column].dropna()), column


def assert_no_leak(rows, splits):
    splits = [split for split in splits if len(split.train) and len(split.test)]
    assert splits
    for split in splits:
        assert_disjoint(rows.iloc[split.train], rows.iloc[split.test])


def add_features(rows, centres):
    noise = np.random.default_rng(0).normal(size=(len(rows), 4))
    return Examples(rows, pd.DataFrame(centres + 0.01 * noise).add_prefix("feature_"))


class SplitsRecordedError(Exception):
    """Stops `training.estimate_accuracy` before it fits a model."""


def record_estimate_splits(rows, monkeypatch):
    def record_splits(examples, splits, model):
        raise SplitsRecordedError(splits)

    monkeypatch.setattr(training, "predict_splits", record_splits)
    with pytest.raises(SplitsRecordedError) as raised:
        training.estimate_accuracy(Examples.from_rows(rows), 0)
    return raised.value.args[0]


@pytest.mark.parametrize("seed", range(3))
def test_protocols_keep_each_recording_and_player_on_one_side(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    note_indexes, note_truth = write_random_databases(tmp_path, "notes", rng, range(27))
    solo_indexes, solo_truth = write_random_databases(tmp_path, "solos", rng, range(27, 54))
    # The database `cut` lists notes that are spans of three solos.
    shared = solo_indexes[0].rows.drop_duplicates("path").head(3)
    (tmp_path / "cut").mkdir()
    shared[["file", "instrument"]].rename(columns={"file": "path"}).assign(
        start_s=0.1, end_s=0.4
    ).to_csv(tmp_path / "cut/index.csv", index=False)
    cut_index = Examples.from_rows(build_index(tmp_path / "cut", name="cut"))
    truth = pd.DataFrame.from_dict(note_truth | solo_truth, orient="index")

    def add_truth(examples):
        names = examples.rows["path"].str.rpartition("/")[2]
        return examples.rows.assign(**truth.loc[names].reset_index(drop=True), solo="")

    corrections = tmp_path / "corrections.csv"
    corrections.touch()
    reviewed = review_notes(note_indexes, corrections, [], tmp_path / "a")["notes"]
    notes = add_truth(reviewed)
    assert notes["source"].nunique() >= 15
    for splits in (
        protocols.split_minus1(notes),
        protocols.split_mutual(notes),
        protocols.split_self_classification(notes, 3, seed),
        protocols.split_self_classification(notes, 3, seed, merged=True),
        protocols.split_leave_one_out(notes, None, seed),
        protocols.split_grouped_folds(notes, 4, seed),
        record_estimate_splits(notes, monkeypatch),
        record_estimate_splits(notes.assign(collection="one"), monkeypatch),
    ):
        assert_no_leak(notes, splits)

    performances = review_performances(solo_indexes, [], tmp_path / "b")
    solos = label_solo_windows(Examples.from_rows(add_truth(performances["solos"]))).rows
    reviewed = review_notes([*note_indexes, cut_index], corrections, [], tmp_path / "a")["notes"]
    notes = add_truth(link_notes(reviewed, list(performances.values()), tmp_path / "c"))
    notes = notes[notes["reason"] == ""]
    both = pd.concat([solos, notes], ignore_index=True)
    for splits in (
        players.split_by_source(both),
        players.split_by_source(both, 3, seed),
        players.subsample_training_rows(both, players.split_by_group(both), 5),
    ):
        assert_no_leak(both, splits)
    assert_no_leak(solos, protocols.split_mutual(solos, by="group"))
    assert_no_leak(solos, record_estimate_splits(solos, monkeypatch))

    excerpts = solos.assign(solo_s=1.0, solo_rms=1.0, offset_s=0.0)
    parts = draw_mixes(excerpts, {2: 8}, 3, 1.0, seed).assign(classes=json.dumps(INSTRUMENTS))
    examples = pd.concat(
        [both.assign(from_notes=both["solo"] == "", mix=""), parts.assign(from_notes=False)]
    )
    stacked_rows = stack_examples(Examples.from_rows(parts), Examples.from_rows(examples)).rows
    mix_splits = list(split_mixes(stacked_rows, parts))
    assert mix_splits
    for split in mix_splits:
        train_rows, test_parts = stacked_rows.iloc[split.train], parts.iloc[split.test]
        assert_disjoint(train_rows, test_parts)
        assert_disjoint(parts[parts["mix"].isin(train_rows["mix"])], test_parts)


def test_spans_of_twelve_solos_score_near_chance(tmp_path):
    """Each file has its own features, which say nothing of its instrument."""
    lines = ["path,instrument,start_s,end_s"]
    for number in range(12):
        write_sound(tmp_path / f"{number}.wav", synthesize_note(50 + number, 0.9, number))
        lines += [f"{number}.wav,{INSTRUMENTS[number % 3]},{s},{s + 0.3}" for s in (0, 0.3, 0.6)]
    (tmp_path / "index.csv").write_text("\n".join(lines))
    rows = build_index(tmp_path, name="db", kind="solos").assign(solo="solo")
    centres = np.random.default_rng(0).normal(size=(12, 4))[pd.factorize(rows["path"])[0]]
    model = make_classifier("lda_knn")
    predictions = predict_splits(add_features(rows, centres), players.split_by_source(rows), model)
    assert rows["source"].nunique() == 12
    assert scores.compute_accuracy_pct(predictions.rows) < 50


def review_takes(root, takes_by_database, **columns):
    """Return notes whose features identify their take. Each database is in another key."""
    indexes = []
    for semitones, (database, takes) in enumerate(takes_by_database.items()):
        for take in takes:
            write_sound(
                root / database / f"{take}.wav", synthesize_note(50 + take + semitones, 0.2, take)
            )
        rows = pd.DataFrame({"path": [f"{take}.wav" for take in takes]}).assign(
            instrument=[INSTRUMENTS[take % 2] for take in takes],
            source=[f"take{take}" for take in takes],
            **{name: values[database] for name, values in columns.items()},
        )
        rows.to_csv(root / database / "index.csv", index=False)
        indexes.append(Examples.from_rows(build_index(root / database, name=database)))
    (root / "corrections.csv").touch()
    rows = review_notes(indexes, root / "corrections.csv", [], root / "cache")["notes"].rows
    takes = rows["path"].str.removesuffix(".wav").astype(int)
    return add_features(rows, np.random.default_rng(0).normal(size=(40, 4))[takes])


def predict_instruments(notes, protocol):
    return [predict_notes(notes, protocol, "lda_knn", ["instrument"], 2, 0)]


def test_transposed_copy_is_removed_from_training(tmp_path, caplog):
    notes = review_takes(tmp_path, {"a": range(16), "copy": range(16), "c": range(16, 32)})
    assert "Testing on 'a' removes 16 of the 32 other sounds" in caplog.text
    table = accuracy.build_minus1_tables(predict_instruments(notes, "minus1"))["minus1"]
    assert table["notes"].tolist() == [16] * 3
    assert table["accuracy_pct"].max() < 80
    mutual = accuracy.build_mutual_tables(predict_instruments(notes, "mutual"))["mutual"]
    untested = mutual[mutual["accuracy_pct"].isna()]
    assert untested[["database", "trained_on", "notes_left_out"]].to_numpy().tolist() == [
        ["a", "copy", 16],
        ["copy", "a", 16],
    ]


@pytest.mark.parametrize("other_takes", [range(4), range(5)], ids=["no class", "one class"])
def test_shared_sources_that_prevent_training_raise_error(tmp_path, other_takes):
    notes = review_takes(tmp_path, {"a": range(4), "b": other_takes}).assign(solo="")
    message = "share the source 'a:take0', 'a:take1'.*make them distinct"
    for protocol in ("minus1", "mutual"):
        with pytest.raises(UnsupportedError, match=message):
            predict_instruments(notes, protocol)
    with pytest.raises(UnsupportedError, match=message):
        training.estimate_accuracy(notes, 0)
    with pytest.raises(UnsupportedError, match=message):
        players.split_by_group(notes.rows.assign(solo="solo", group=notes.rows["database"]))


def test_minus1_and_mutual_keep_a_collection_on_one_side(tmp_path):
    takes = {"a": range(2), "b": range(2, 4), "c": range(4, 6)}
    rows = review_takes(tmp_path, takes, collection={"a": "Hall", "b": "hall", "c": "Barn"}).rows
    expected = [{"c"}, {"c"}, {"a", "b"}]
    assert [
        set(rows["database"][split.train]) for split in protocols.split_minus1(rows)
    ] == expected
    assert [set(rows["database"][split.test]) for split in protocols.split_mutual(rows)] == expected


@pytest.mark.parametrize("protocol", ["self_classification", "leave_one_out"])
def test_database_of_one_player_stays_in_table(tmp_path, protocol):
    notes = review_takes(tmp_path, {"a": range(6), "b": range(6, 10)}, player={"a": "", "b": "ann"})
    rows = predict_instruments(notes, protocol)[0].rows
    row = scores.summarize_scores(rows, ["database"], rounds=True).set_index("database").loc["b"]
    assert (row["notes"], row["notes_left_out"]) == (0, 4)


def test_self_classification_tests_a_third_of_players():
    index = pd.MultiIndex.from_product([["db"], INSTRUMENTS, ["ann", "bob", "cy"]])
    rows = index.to_frame(index=False, name=["database", "instrument", "source"])
    splits = protocols.split_self_classification(rows, 10, 0)
    assert {(len(split.train), len(split.test)) for split in splits} == {(6, 3)}


def test_copies_of_a_collections_notes_are_removed_with_it():
    rows = pd.DataFrame(
        [("solo", "ann-1", "ann"), ("", "x", "ann"), ("", "x", "other"), ("", "y", "other")],
        columns=["solo", "source", "collection"],
    )
    assert [split.train.tolist() for split in players.split_by_source(rows)] == [[3]]
    rows = rows.assign(from_notes=rows["solo"] == "", mix="")
    parts = rows[:1].assign(mix="mix")
    assert players.find_same_player_rows(rows, parts, parts).tolist() == [True, True, True, False]


def test_estimate_names_class_of_one_file(monkeypatch):
    monkeypatch.setattr(training, "PitchLocalLDA", lambda **_: make_classifier("lda_knn"))
    rows = pd.DataFrame({"instrument": ["flute", "oboe"] * 6 + ["horn"], "sound": range(13)})
    rows = rows.assign(source=rows["sound"].astype(str), collection="db", solo="")
    examples = add_features(rows, pd.factorize(rows["instrument"])[0][:, None])
    estimate = training.estimate_accuracy(examples, 0)
    assert (estimate.sound_count, estimate.untested_classes) == (12, ("horn",))
    # A model of one class is always right, so it gives no estimate.
    assert training.estimate_accuracy(examples.take([0, 2]), 0) is None
