from dataclasses import replace

import numpy as np
import pytest

from timbrel.errors import TimbrelError
from timbrel.polyphony.detection import WEIGHTS_PATH, encode_pitch_networks, read_pitch_networks
from timbrel.weights import encode_weights, read_weights


def write_modified_weights(path, **changes):
    weights = read_weights(WEIGHTS_PATH, "timbrel pitch estimator", "")
    path.write_bytes(encode_weights(replace(weights, **changes), ".npz"))
    return path


def test_encode_pitch_networks_round_trips_shipped_networks(tmp_path):
    path = tmp_path / "pitches.npz"
    path.write_bytes(encode_pitch_networks(*read_pitch_networks()))
    for actual, expected in zip(read_pitch_networks(path), read_pitch_networks(), strict=True):
        np.testing.assert_equal(actual.layers, expected.layers)


def test_read_pitch_networks_rejects_other_analysis_settings(tmp_path):
    path = write_modified_weights(tmp_path / "pitches.npz", metadata={"hop": 160})
    with pytest.raises(TimbrelError, match=r"trained with \{'hop': 160\}"):
        read_pitch_networks(path)


def test_read_pitch_networks_rejects_missing_network(tmp_path):
    with pytest.raises(TimbrelError, match="damaged"):
        read_pitch_networks(write_modified_weights(tmp_path / "pitches.npz", arrays={}))
