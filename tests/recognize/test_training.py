from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from robust_sounds import RATE_HZ, synthesize_solo

from timbrel.descriptors.note_analysis import NAMES
from timbrel.features import robust
from timbrel.recognize import training
from timbrel.recognize.model import SHIPPED_MODEL_PATH, read_model
from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy


def test_train_model_keeps_shipped_rejector_when_descriptor_is_added(monkeypatch):
    shipped = read_model(SHIPPED_MODEL_PATH)
    classifier = replace(shipped.classifier, descriptor_names=("added.mean", *NAMES[::-1]))
    monkeypatch.setattr(training, "fit_model", lambda *_: replace(shipped, classifier=classifier))
    values = robust.extract_sound(synthesize_solo("guitar"), RATE_HZ, 0, 0).values
    scaler, network = training.train_model(None, 0).shipped_rejector
    extended = values.assign(**{"added.mean": 1e6})[list(classifier.descriptor_names)]
    expected = shipped.score_unknown(values[list(shipped.classifier.descriptor_names)].to_numpy())
    assert network(scaler(extended.to_numpy()))[:, 0] == pytest.approx(expected, abs=1e-4)


def test_merge_player_sources_links_only_solos_without_given_source(tmp_path):
    rows = pd.DataFrame(
        [
            ("flute/ann/1.wav", "yes", ""),
            ("flute/ann/1.wav", "yes", ""),
            ("oboe/Ann/2.wav", "yes", ""),
            ("flute/bob/1.wav", "yes", ""),
            ("flute/ann/note.wav", "", ""),
            ("flute/ann/listed.wav", "yes", "take 7"),
        ],
        columns=["path", "solo", "source_name"],
    )
    instruments = rows["path"].str.partition("/")[0]
    rows = rows.assign(database="db", key="", player="", source=rows["path"])
    examples = Examples.from_rows(rows.assign(instrument=instruments))
    merged = training.merge_player_sources(examples, {"db": tmp_path}, Taxonomy())
    assert pd.factorize(merged.rows["source"])[0].tolist() == [0, 0, 0, 1, 2, 3]


def test_estimate_accuracy_by_source_accepts_notes_and_solos_of_one_collection():
    rows = pd.DataFrame({"instrument": ["flute", "oboe"] * 8, "solo": ["yes"] * 6 + [""] * 10})
    rows = rows.assign(sound=rows.index, source=rows.index.astype(str), collection="db")
    centres = pd.factorize(rows["instrument"])[0][:, None]
    values = pd.DataFrame(np.random.default_rng(0).normal(centres, 0.01, (16, 4))).add_prefix("x")
    estimate = training.estimate_accuracy(Examples(rows, values), 0)
    assert estimate == ("source", 16, 100, 100, ())
