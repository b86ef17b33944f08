import numpy as np
import pytest
from descriptor_sounds import RATE_HZ, synthesize_harmonics, synthesize_noise

from timbrel import describe
from timbrel.descriptors.partials import estimate_f0_hz

F0 = "harmonic.f0_hz.mean"


@pytest.mark.parametrize("f0_hz", [27.5, 41.2, 65.4, 196, 880, 2093, 4186])
@pytest.mark.parametrize("amplitudes", [[1] * 10, 1 / np.arange(1, 11), [1, 0, 0.5, 0, 0.3], [1]])
def test_f0_is_accurate_over_piano_range(f0_hz, amplitudes):
    actual = describe(synthesize_harmonics(f0_hz, amplitudes, 1, 96_000), 96_000, [F0])[F0]
    assert abs(1200 * np.log2(actual / f0_hz)) < 15


def test_f0_survives_missing_fundamental_noise_and_rumble():
    sound = (
        synthesize_harmonics(110, [0, 1, 1, 1, 1, 1])
        + 0.03 * synthesize_noise()
        + synthesize_harmonics(23, [3])
    )
    assert describe(sound, RATE_HZ)[F0] == pytest.approx(110, rel=0.01)


def test_estimate_f0_hz_handles_peaks_of_one_ulp():
    heights = np.linspace(0.1, 1, 50, dtype=np.float32)[:, None]
    roots = np.where(np.arange(922) % 3, heights, np.nextafter(heights, np.float32(0)))
    f0_hz = estimate_f0_hz(roots, 7.8125)
    assert ((f0_hz >= 25) & (f0_hz <= 4500)).all()


def test_tristimulus_of_equal_harmonics_matches_definition():
    actual = describe(synthesize_harmonics(440), RATE_HZ)[
        [f"harmonic.tristimulus_{n}.mean" for n in (1, 2, 3)]
    ]
    assert actual.tolist() == pytest.approx([0.1, 0.3, 0.6], abs=0.003)


def test_odd_even_ratio_of_odd_harmonics_reaches_limit():
    actual = describe(synthesize_harmonics(220, [1, 0] * 5), RATE_HZ)["harmonic.odd_even_db.mean"]
    assert actual == pytest.approx(39.5, abs=0.5)  # the floor takes a little from the limit of 40
