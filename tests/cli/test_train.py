from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import read_printed_csv, run_command
from made_sounds import write_sound
from robust_sounds import (
    RATE_HZ,
    synthesize_solo,
    write_database,
)

from timbrel import Recognizer, TimbrelError
from timbrel.evaluate.predict import predict_splits
from timbrel.recognize import training

CORRECTIONS_HEADER = "database,path,start_s,action,instrument\n"


def test_train_holds_out_directories_and_writes_usable_model(tmp_path):
    one, two, three = (write_database(tmp_path / str(seed), 4, seed) for seed in (1, 2, 3))
    (one / "guitar" / "empty.wav").touch()
    trained = run_command(
        "train", one, two, "--output", tmp_path / "m.h5", "--instruments", "Cl,guitar"
    )
    assert "empty.wav: unreadable" in trained.stderr
    assert "2 instruments, trained on 16 sounds" in trained.stdout
    assert "100.0% of 16 sounds" in trained.stdout
    assert "whole databases" in trained.stdout
    identified = run_command(
        "identify", three / "guitar", "--model", tmp_path / "m.h5", "--format", "csv"
    )
    table = read_printed_csv(identified)
    assert list(table) == ["path", "instrument", "confidence"]
    assert table["instrument"].tolist() == ["guitar"] * 4


def test_train_accepts_new_label_and_reports_optimistic_estimate(tmp_path):
    directory = write_database(tmp_path / "one", 3)
    for name in ("clarinet", "guitar"):
        soundfile.write(directory / name / "solo.wav", synthesize_solo(name), RATE_HZ)
    (directory / "trumpet").rename(directory / "kazoo")
    with pytest.raises(TimbrelError, match=r"'kazoo'.*--new-instruments"):
        run_command("train", directory, "--output", tmp_path / "m.h5")
    trained = run_command(
        "train", directory, "--output", tmp_path / "m.h5", "--new-instruments", "kazoo"
    )
    assert "3 instruments, trained on 11 sounds" in trained.stdout
    assert "optimistic" in trained.stdout


@pytest.mark.usefixtures("database")
def test_train_lets_new_instruments_override_aliases():
    Path("db/clarinet").rename("db/alto_sax")
    Path("db/trumpet").rename("db/Tenor Sax")
    run_command("train", "db", "-o", "m.h5", "--new-instruments", "alto_sax,tenor_sax,Guitar")
    assert Recognizer.load("m.h5").model_.instruments == ("alto_sax", "guitar", "tenor_sax")
    options = ["--model", "m.h5", "--instruments", "Tenor Sax", "--format", "csv"]
    table = read_printed_csv(run_command("identify", "db/Tenor Sax", *options))
    assert set(table["instrument"]) == {"tenor_sax"}


@pytest.mark.usefixtures("database")
def test_train_names_untested_class():
    Path("db/guitar/1.wav").unlink()
    printed = run_command("train", "db", "-o", "m.h5").stdout
    assert "not tested, and both means leave them out: guitar." in printed


@pytest.mark.usefixtures("database")
def test_train_applies_corrections_and_reports_unmatched():
    Path("corrections.csv").write_text(
        f"{CORRECTIONS_HEADER}DB,./Guitar/0.wav,0,relabel,banjo\ndb,guitar/1.wav,0,exclude,\n"
        "db,gone.wav,0,exclude,\n"
    )
    result = run_command("train", "db", "-o", "m.h5")
    assert Recognizer.load("m.h5").model_.instruments == ("banjo", "clarinet", "trumpet")
    assert "guitar/1.wav: excluded by a correction" in result.stderr
    assert result.stderr.count("matched nothing") == 1
    assert "gone.wav" in result.stderr


@pytest.mark.parametrize("options", [[], ["--solos"]], ids=["notes", "solos"])
def test_train_keeps_solos_of_one_player_on_one_side(options, monkeypatch):
    players = list(product(["clarinet", "trumpet"], ["ann", "bob", "cy"]))
    for seed, ((instrument, player), take) in enumerate(product(players, "12")):
        midis = np.random.default_rng(seed).permutation(np.arange(55, 75, 2))[:6]
        path = Path("solos", instrument, f"{player}_{instrument[0]}", f"{take}.wav")
        write_sound(path, synthesize_solo(instrument, midis, 100 * seed))
    directories_by_split = []

    def record_directories(examples, splits, estimator):
        directories = examples.rows["path"].str.rpartition("/")[0].to_numpy()
        directories_by_split.extend(
            (set(directories[split.train]), set(directories[split.test])) for split in splits
        )
        return predict_splits(examples, splits, estimator)

    monkeypatch.setattr(training, "predict_splits", record_directories)
    monkeypatch.setattr(training, "_NEGATIVE_EXAMPLE_COUNT", 10)
    monkeypatch.setattr("timbrel.recognize.recognizer.DEFAULT_COPY_COUNT", 0)
    assert "% of 12 sounds" in run_command("train", "solos", "-o", "m.h5", *options).stdout
    assert directories_by_split
    assert not any(train & test for train, test in directories_by_split)
