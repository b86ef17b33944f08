"""The complex short-time Fourier transform, for any window length. Callers pad the signal."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view


def build_hann_window(size: int, *, periodic: bool = True, gain: float = 1.0) -> np.ndarray:
    """Return a float32 Hann window of ``size`` samples.

    Parameters
    ----------
    size
        The length, in samples.
    periodic
        Whether to omit the final zero. If false, the window is symmetric.
    gain
        The peak value. With ``4 / size``, a sine of amplitude 1 has a magnitude of 1.
    """
    window = np.hanning(size + 1)[:-1] if periodic else np.hanning(size)
    return (window * gain).astype(np.float32)


def slice_frames(samples: np.ndarray, size: int, hop: int = 1) -> np.ndarray:
    """Return a read-only ``(frame_count, size)`` view. Frame ``i`` starts at sample ``i * hop``."""
    return sliding_window_view(samples, size)[::hop]


def transform_frames(frames: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Return the one-sided spectrum of each row of ``frames`` times ``window``."""
    return scipy.fft.rfft(frames * window)


def compute_stft(samples: np.ndarray, window: np.ndarray, hop: int) -> np.ndarray:
    """Return the spectrum of every whole frame. Frame ``i`` starts at sample ``i * hop``.

    Parameters
    ----------
    samples
        Mono audio, with shape ``(sample_count,)``, at least as long as ``window``.
    window
        The analysis window, whose length is that of a frame.
    hop
        The number of samples between consecutive frames.

    Returns
    -------
    numpy.ndarray
        Shape ``(frame_count, len(window) // 2 + 1)``; complex64 for float32 input.
    """
    return transform_frames(slice_frames(samples, len(window), hop), window)


def invert_stft(spectra: np.ndarray, window: np.ndarray, hop: int) -> np.ndarray:
    """Invert `compute_stft` by weighted overlap-add.

    Returns
    -------
    numpy.ndarray
        ``len(spectra) * hop`` float32 samples, from half a hop before the centre of the first
        frame to half a hop after the centre of the last.
    """
    size, squared_window = len(window), window**2
    samples, weights = np.zeros((2, len(spectra) * hop + size), np.float32)
    for index, frame in enumerate(scipy.fft.irfft(spectra, size) * window):
        samples[index * hop : index * hop + size] += frame
        weights[index * hop : index * hop + size] += squared_window
    covered = slice((size - hop) // 2, (size - hop) // 2 + len(spectra) * hop)
    return samples[covered] / weights[covered]
