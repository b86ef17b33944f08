import io
from pathlib import Path

import h5py
import numpy as np
import pytest

from timbrel import weights as weights_module
from timbrel.errors import TimbrelError
from timbrel.weights import Weights, encode_weights, read_weights

WEIGHTS = Weights(
    "test model",
    {"layer": np.arange(6, dtype=np.float16).reshape(2, 3), "count": np.array(3)},
    {"inputs": ["a", "é"]},
)


@pytest.fixture(params=[".h5", ".npz"])
def path(request, tmp_path):
    path = tmp_path / f"weights{request.param}"
    path.write_bytes(encode_weights(WEIGHTS, request.param))
    return path


def read_test_weights(path):
    return read_weights(path, WEIGHTS.kind, "timbrel train")


def assert_weights_unchanged(weights):
    assert weights.metadata == WEIGHTS.metadata
    assert weights.arrays.keys() == WEIGHTS.arrays.keys()
    for name, expected in WEIGHTS.arrays.items():
        np.testing.assert_array_equal(weights.arrays[name], expected, strict=True)


def replace_array(path, name, array):
    """Replace one array of the file, without updating its digest."""
    if path.suffix == ".npz":
        np.savez(path, **dict(np.load(io.BytesIO(path.read_bytes()))) | {name: array})
        return
    with h5py.File(path, "r+") as file:
        del file[name]
        file[name] = array


def test_read_weights_returns_encoded_weights_whatever_the_suffix(path):
    assert_weights_unchanged(read_test_weights(path))
    assert_weights_unchanged(read_test_weights(path.rename(path.with_suffix(".model"))))


def test_encode_weights_reproduces_version_1_model_file():
    path = Path(__file__).parent / "recognize" / "version-1.h5"
    encoded = encode_weights(read_weights(path, "timbrel recogniser", ""), ".h5")
    with h5py.File(io.BytesIO(encoded)) as actual, h5py.File(io.BytesIO(path.read_bytes())) as file:
        np.testing.assert_equal(dict(actual.attrs), dict(file.attrs))
        assert list(actual) == list(file)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({"words": np.zeros(1)}, "reserved"), ({"classes": np.array(["oboe"])}, "`metadata`")],
)
def test_encode_weights_rejects_reserved_name_and_text_array(arrays, message):
    with pytest.raises(ValueError, match=message):
        encode_weights(Weights("test model", arrays, {}), ".npz")


def test_read_weights_reports_missing_file(tmp_path):
    with pytest.raises(TimbrelError, match=r"there is no model file .* `timbrel train`"):
        read_test_weights(tmp_path / "absent.h5")


def test_read_weights_rejects_other_kind(path):
    with pytest.raises(TimbrelError, match="is not a timbrel model"):
        read_weights(path, "other model", "timbrel train")


def test_read_weights_asks_for_upgrade_given_newer_version(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(weights_module, "FORMAT_VERSION", 2)
        path.write_bytes(encode_weights(WEIGHTS, path.suffix))
    with pytest.raises(TimbrelError, match=r"format version 2.*Upgrade timbrel"):
        read_test_weights(path)


@pytest.mark.parametrize(
    ("name", "array"),
    [("layer", np.zeros((2, 3), np.float16)), ("words", np.frombuffer(b"{}", np.uint8))],
)
def test_read_weights_rejects_modified_array_or_metadata(path, name, array):
    replace_array(path, name, array)
    with pytest.raises(TimbrelError, match="damaged") as error:
        read_test_weights(path)
    assert "SHA-256" in str(error.value.__cause__)


def test_read_weights_rejects_pickled_array(tmp_path):
    path = tmp_path / "weights.npz"
    path.write_bytes(encode_weights(WEIGHTS, ".npz"))
    replace_array(path, "layer", np.array([{}]))
    with pytest.raises(TimbrelError, match="damaged") as error:
        read_test_weights(path)
    assert "allow_pickle" in str(error.value.__cause__)


def test_read_weights_rejects_oversized_file(path, monkeypatch):
    monkeypatch.setattr(weights_module, "MAX_BYTES", 10)
    with pytest.raises(TimbrelError, match="damaged"):
        read_test_weights(path)


def test_read_weights_rejects_truncated_file(path):
    content = path.read_bytes()
    for length in (0, 2, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:length])
        with pytest.raises(TimbrelError, match="damaged"):
            read_test_weights(path)


def test_read_weights_never_returns_corrupted_values(path):
    content = path.read_bytes()
    for index in np.random.default_rng(0).integers(len(content), size=200):
        path.write_bytes(content[:index] + bytes([content[index] ^ 255]) + content[index + 1 :])
        try:
            weights = read_test_weights(path)
        except TimbrelError:
            continue
        assert_weights_unchanged(weights)
