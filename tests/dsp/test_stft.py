import librosa
import numpy as np
import pytest

from timbrel.dsp.stft import build_hann_window, compute_stft, invert_stft

SAMPLES = np.random.default_rng(0).standard_normal(4000, np.float32)


@pytest.mark.parametrize("periodic", [True, False])
def test_compute_stft_matches_librosa(periodic):
    window = librosa.filters.get_window("hann", 300, fftbins=periodic)
    expected = librosa.stft(SAMPLES, n_fft=300, hop_length=70, window=window, center=False)
    actual = compute_stft(SAMPLES, build_hann_window(300, periodic=periodic), 70)
    assert actual.dtype == np.complex64
    np.testing.assert_allclose(actual, expected.T, atol=1e-4)


def test_build_hann_window_scales_sine_to_unit_magnitude():
    sine = np.sin(2 * np.pi * 16 * np.arange(256) / 256)
    spectrum = compute_stft(sine, build_hann_window(256, gain=4 / 256), 256)[0]
    assert abs(spectrum[16]) == pytest.approx(1)


def test_invert_stft_restores_samples_about_frame_centres():
    window = build_hann_window(300)
    spectra = compute_stft(SAMPLES, window, 70)
    expected = SAMPLES[(300 - 70) // 2 :][: 70 * len(spectra)]
    np.testing.assert_allclose(invert_stft(spectra, window, 70), expected, atol=1e-5)
