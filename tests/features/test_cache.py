import errno

import numpy as np
import pandas as pd
import pytest
from made_sounds import synthesize_note, write_notes, write_sound

from timbrel.datasets.index import build_index
from timbrel.errors import TimbrelError
from timbrel.features.cache import extract_features
from timbrel.features.extractor import Extractor
from timbrel.store import Examples


@pytest.fixture
def index(tmp_path):
    directory = write_notes(tmp_path / "db", "flute/a.wav", "oboe/b.wav")
    return Examples.from_rows(build_index(directory, name="db"))


def extract_notes(index, cache_directory):
    return extract_features(index.rows, Extractor("features.notes:extract_note"), cache_directory)


@pytest.mark.parametrize(
    ("second_values", "message"),
    [
        ({"a": [1], "b": [np.nan]}, r"b\.wav: .* gave NaN or infinity for 'b'"),
        ({"a": [1]}, "lack the value 'b'"),
    ],
)
def test_extract_features_rejects_nan_or_missing_column(
    index, tmp_path, monkeypatch, second_values, message
):
    values = iter([{"a": [1], "b": [2]}, second_values])
    monkeypatch.setattr(
        "timbrel.features.notes.extract_note",
        lambda *_: Examples.from_values(pd.DataFrame(next(values))),
    )
    with pytest.raises(ValueError, match=message):
        extract_notes(index, tmp_path / "cache")
    assert not (tmp_path / "cache").exists()


def test_extract_features_refuses_sound_replaced_after_indexing(index, tmp_path):
    write_sound(tmp_path / "db/oboe/b.wav", synthesize_note(seed=7))
    with pytest.raises(TimbrelError, match=r"b\.wav changed or became unreadable"):
        extract_notes(index, tmp_path / "cache")


def test_extract_features_fails_rather_than_rejects_on_disk_error(index, tmp_path, monkeypatch):
    def raise_disk_error(*_, **__):
        raise TimbrelError("unreadable") from OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("timbrel.audio.read", raise_disk_error)
    with pytest.raises(TimbrelError, match="check the disk"):
        extract_notes(index, tmp_path / "cache")
