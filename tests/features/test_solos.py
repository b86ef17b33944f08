import numpy as np
from tiny_solos import RATE_HZ, extract_small_solo, synthesize_notes

from timbrel.features.solos import apply_low_pass, compute_down_up_ratio


def test_extract_solo_ignores_tone_above_8_khz():
    samples = synthesize_notes("violin", 4, np.random.default_rng(0))
    tone = 0.05 * np.sin(2 * np.pi * 9500 * np.arange(len(samples)) / RATE_HZ)
    assert apply_low_pass(tone, RATE_HZ)[500:].std() < tone.std() / 100
    centroids_hz = [
        extract_small_solo(signal, RATE_HZ).values["spectral.centroid_hz.mean"][:5]
        for signal in (samples, samples + tone)
    ]
    np.testing.assert_allclose(*centroids_hz, rtol=1e-3)


def test_extract_solo_describes_quiet_solo():
    samples = 1e-5 * synthesize_notes("flute", 3, np.random.default_rng(0))
    assert (extract_small_solo(samples, RATE_HZ).rows["cut"] == "windows").sum() == 3


def test_compute_down_up_ratio_matches_livshin_example():
    samples = np.array([0.2, 0, 0.1, -0.5, 0.3, 0.2, 0.1, 0.1, 0.9])
    assert compute_down_up_ratio(samples, 2) == 2
