import numpy as np
import pytest

from timbrel.recognize.audit import compute_clipped_fraction


@pytest.mark.parametrize("frequency_hz", [30, 440, 3000])
def test_compute_clipped_fraction_separates_full_scale_from_clipped_sine(frequency_hz):
    sine = np.sin(2 * np.pi * frequency_hz * np.arange(96000) / 96000)
    assert compute_clipped_fraction(sine) == 0
    assert compute_clipped_fraction(0.1 * sine.clip(-0.5, 0.5)) == pytest.approx(2 / 3, abs=0.05)
