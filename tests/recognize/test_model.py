import pickle
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from robust_sounds import (
    INSTRUMENTS,
    RATE_HZ,
    VERSION_1_MODEL_PATH,
    synthesize_held_out_notes,
    synthesize_instrument_note,
)

from timbrel import Recognizer, TimbrelError
from timbrel.features import robust
from timbrel.recognize.model import SHIPPED_MODEL_PATH, encode_model, read_model, write_model


def read_datasets(path):
    with h5py.File(path) as file:
        return {name: dataset[()] for name, dataset in file.items()} | dict(file.attrs)


def test_read_model_of_version_1_gives_original_scores():
    recognizer, notes = Recognizer.load(VERSION_1_MODEL_PATH), synthesize_held_out_notes()
    assert recognizer.predict(notes).tolist() == list(INSTRUMENTS)
    log_probabilities = recognizer.score_notes(notes[2]).log_probabilities
    assert log_probabilities[0] == pytest.approx([-98.8, -74.8, 0], abs=1)


@pytest.mark.parametrize("path", [VERSION_1_MODEL_PATH, SHIPPED_MODEL_PATH], ids=lambda p: p.name)
def test_write_model_keeps_version_1_datasets_and_digest(path, tmp_path):
    write_model(read_model(path), tmp_path / "copy.h5")
    np.testing.assert_equal(read_datasets(tmp_path / "copy.h5"), read_datasets(path))


def test_read_model_refuses_damage_that_changes_any_weight(tmp_path):
    content, path = VERSION_1_MODEL_PATH.read_bytes(), tmp_path / "model.h5"
    expected = encode_model(read_model(VERSION_1_MODEL_PATH))
    truncated, overwritten = content[: len(content) // 2], content[:-200] + bytes(range(200))
    for damaged in (b"", b"text", truncated, overwritten):
        path.write_bytes(damaged)
        with pytest.raises(TimbrelError, match="damaged"):
            read_model(path)
    for index in np.random.default_rng(0).integers(len(content), size=20):
        path.write_bytes(content[:index] + bytes([content[index] ^ 255]) + content[index + 1 :])
        with suppress(TimbrelError):
            assert encode_model(read_model(path)) == expected


def test_read_model_refuses_inconsistent_shapes(tmp_path):
    model = read_model(VERSION_1_MODEL_PATH)
    write_model(replace(model, instruments=model.instruments[1:]), tmp_path / "model.h5")
    with pytest.raises(TimbrelError, match="damaged"):
        read_model(tmp_path / "model.h5")


def test_read_model_asks_for_upgrade_for_newer_format(tmp_path):
    path = Path(shutil.copy(VERSION_1_MODEL_PATH, tmp_path))
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(TimbrelError, match=r"format version 2.*Upgrade"):
        read_model(path)


def test_read_model_asks_for_upgrade_for_newer_descriptor(tmp_path):
    model, path = read_model(VERSION_1_MODEL_PATH), tmp_path / "model.h5"
    names = ("future.x.mean", *model.classifier.descriptor_names[1:])
    write_model(replace(model, classifier=replace(model.classifier, descriptor_names=names)), path)
    with pytest.raises(TimbrelError, match=r"future.x.mean.*Upgrade"):
        read_model(path)


def test_read_model_follows_no_link_and_unpickles_nothing(tmp_path):
    class FileCreator:
        def __reduce__(self):
            return Path.touch, (tmp_path / "created",)

    (tmp_path / "pickled.h5").write_bytes(pickle.dumps(FileCreator()))
    with h5py.File(shutil.copy(VERSION_1_MODEL_PATH, tmp_path / "linked.h5"), "r+") as file:
        del file["gate_hidden"]
        file["gate_hidden"] = h5py.ExternalLink(str(VERSION_1_MODEL_PATH), "gate_hidden")
    for name in ("pickled.h5", "linked.h5"):
        with pytest.raises(TimbrelError, match="not a timbrel model"):
            read_model(tmp_path / name)
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_read_model_reads_file_that_is_open_in_h5py(tmp_path, mode):
    path = Path(shutil.copy(VERSION_1_MODEL_PATH, tmp_path))
    with h5py.File(path, mode):
        assert read_model(path).instruments == INSTRUMENTS


def test_score_unknown_returns_minimum_of_own_and_shipped_rejectors(fitted_recognizer):
    model, low_note = fitted_recognizer.model_, synthesize_instrument_note("guitar", 30, 2)
    values = robust.extract_note(low_note, RATE_HZ, 8, 0).values.to_numpy()
    own_logits = replace(model, shipped_rejector=None).score_unknown(values)
    shipped_logits = read_model(SHIPPED_MODEL_PATH).score_unknown(values)
    assert model.score_unknown(values) == pytest.approx(np.minimum(own_logits, shipped_logits))
    assert (shipped_logits < own_logits).any()
