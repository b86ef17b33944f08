import numpy as np
from tiny_study import RATE_HZ

from timbrel.features.notes import extract_shortened_notes


def test_extract_shortened_notes_counts_from_onset():
    time_s = np.arange(RATE_HZ) / RATE_HZ
    tone = np.sin(2 * np.pi * np.where(time_s < 0.3, 220, 880) * time_s)
    noise = 0.01 * np.random.default_rng(0).normal(size=RATE_HZ)
    excerpts = extract_shortened_notes(np.r_[noise, tone], RATE_HZ, [0.25, 1.0])
    short_hz, long_hz = excerpts.values["spectral.centroid_hz.mean"]
    assert short_hz < 400 < 600 < long_hz
