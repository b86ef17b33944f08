import numpy as np
import pytest

from timbrel.inspector.plots import measure_levels


def test_measure_levels_gives_frequency_and_level_of_sine():
    samples = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(32_000) / 16_000)
    levels = measure_levels(samples, 16_000, 0.5, 2)
    assert levels.frequencies_hz[levels.spectrum_db.argmax()] == 1000
    assert levels.spectrum_db.max() == pytest.approx(-20, abs=0.1)
    np.testing.assert_allclose(levels.energy_db, -20, atol=0.1)
