from dataclasses import replace

import numpy as np
import pytest
from made_tones import STEADY_AMPLITUDES, build_note, measure_amplitude

from timbrel.dsp.grid import HOP, RATE_HZ
from timbrel.polyphony.resynthesis import resynthesize_note


def test_resynthesize_note_reproduces_amplitude_of_each_partial():
    samples = resynthesize_note(build_note(330))
    assert len(samples) == 40 * HOP
    amplitudes = [measure_amplitude(samples, 330 * h) for h in range(1, 9)]
    assert amplitudes == pytest.approx(STEADY_AMPLITUDES, rel=0.01)


@pytest.mark.parametrize(
    ("first_shared_frame", "expected"),
    [(0, 0.2), (5, 0.05)],
    ids=["across harmonics", "across frames"],
)
def test_resynthesize_note_interpolates_shared_partial(first_shared_frame, expected):
    note = build_note(330, amplitudes=[0.3, 0.05, 0.1])
    shared = np.zeros((40, 3), bool)
    shared[first_shared_frame:, 1] = True
    samples = resynthesize_note(replace(note, amplitudes=note.amplitudes + shared, shared=shared))
    assert measure_amplitude(samples, 660) == pytest.approx(expected, rel=0.01)


def test_resynthesize_note_follows_glissando():
    f0_hz = np.linspace(400, 800, 40)
    samples = resynthesize_note(build_note(f0_hz, amplitudes=[1.0]))
    hz = np.interp(np.arange(41 * HOP), HOP * np.arange(1, 41), f0_hz)
    expected = np.sin(2 * np.pi * (np.cumsum(hz) - hz) / RATE_HZ)[HOP // 2 : -HOP // 2]
    np.testing.assert_allclose(samples[HOP:-HOP], expected[HOP:-HOP], atol=0.01)
