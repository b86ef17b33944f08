import numpy as np
import pytest
from descriptor_sounds import RATE_HZ, synthesize_harmonics, synthesize_noise

from timbrel.descriptors.tracking import track_f0


def test_track_f0_follows_melody_and_partials():
    melody = [
        synthesize_harmonics(220, [4, 2, 1], 0.5),
        np.zeros(8000),
        synthesize_harmonics(330, [8], 0.7),
        0.05 * synthesize_noise(0.5),
    ]
    track = track_f0(np.concatenate(melody), RATE_HZ)
    assert track.times_s[[12, 37, 65, 98]].tolist() == pytest.approx([0.24, 0.74, 1.3, 1.96])
    assert track.voiced[[12, 37, 65, 98]].tolist() == [True, False, True, False]
    assert track.f0_hz[[12, 65]].tolist() == pytest.approx([220, 330], rel=1e-3)
    assert track.partial_hz[12, :3].tolist() == pytest.approx([220, 440, 660], rel=1e-3)
    assert track.amplitudes[12, :4].tolist() == pytest.approx([0.2, 0.1, 0.05, 0], abs=1e-3)
    assert track.median_f0_hz == pytest.approx(330, rel=1e-3)
    assert np.isnan(track_f0(np.zeros(100), RATE_HZ).median_f0_hz)
