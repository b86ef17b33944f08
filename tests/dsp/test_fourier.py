import numpy as np
import pytest
from descriptor_sounds import synthesize_noise
from numpy.lib.stride_tricks import sliding_window_view

from timbrel.dsp.fourier import PowerTransform


@pytest.mark.parametrize("size", [4, 64, 512, 2048])
def test_power_transform_matches_numpy(size):
    samples, taper = synthesize_noise(0.5).astype(np.float32), np.linspace(1, 2, size)
    frames = sliding_window_view(samples, size)[::777]
    frames = (frames - np.average(frames, 1, taper)[:, None]) * taper
    actual = PowerTransform(taper, size // 2 + 1)(samples, 777)
    np.testing.assert_allclose(actual**0.5, np.abs(np.fft.rfft(frames)), atol=1e-5 * size**0.5)
