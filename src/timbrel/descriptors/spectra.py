"""The analysis windows, their normalised power spectra, and the filter banks that fit them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from timbrel.dsp import banks
from timbrel.dsp.fourier import PowerTransform
from timbrel.dsp.grid import HOP, RATE_HZ
from timbrel.dsp.jit import compile_kernel

MIN_HZ = 20.0
MAX_HZ = 7_200.0  # within every resampler's passband, so the original rate has no effect
MEL_BAND_COUNT, MFCC_COUNT, BARK_BAND_COUNT = 40, 20, 20
_SILENT_POWER = 1e-24
# Pink noise of _NOISE_FLOOR / f times the frame's power per hertz is added to every spectrum. It
# masks properties of the recording: hiss, rumble, dither and a codec's spectral holes.
_NOISE_FLOOR = 1e-5


@dataclass(frozen=True)
class Spectrum:
    """The power spectra of consecutive frames."""

    power: np.ndarray  # (frame_count,): the mean square
    normalized: np.ndarray  # (frame_count, bin_count): fractions of `power`, plus the noise floor


@dataclass(frozen=True)
class Window:
    """A periodic cosine-sum window of ``size`` samples, with bins from 0 Hz to `MAX_HZ`."""

    size: int
    coefficients: tuple[float, ...] = (0.5, -0.5)

    @cached_property
    def taper(self) -> np.ndarray:
        """The window, scaled so that the bins of the one-sided spectrum sum to the mean square."""
        phase = 2 * np.pi * np.arange(self.size) / self.size
        taper = np.cos(np.outer(phase, range(len(self.coefficients)))) @ self.coefficients
        return (taper * np.sqrt(2 / (self.size * taper @ taper))).astype(np.float32)

    @property
    def bin_hz(self) -> float:
        return RATE_HZ / self.size

    @cached_property
    def frequencies_hz(self) -> np.ndarray:
        return np.arange(0, MAX_HZ, self.bin_hz, dtype=np.float32)

    @cached_property
    def _noise_floor(self) -> np.ndarray:
        return _NOISE_FLOOR * self.bin_hz / np.maximum(self.frequencies_hz, MIN_HZ)

    @cached_property
    def _transform(self) -> PowerTransform:
        return PowerTransform(self.taper, len(self.frequencies_hz))

    def compute_spectrum(self, samples: np.ndarray, hop: int) -> Spectrum:
        """Analyse every whole frame of ``samples``. Frame ``i`` starts at sample ``i * hop``."""
        spectra = self._transform(samples, hop)
        power = np.empty(len(spectra), np.float32)
        _normalize_spectra(spectra, math.ceil(MIN_HZ / self.bin_hz), self._noise_floor, power)
        return Spectrum(power, spectra)


class FrameConfig:
    """The framing of a descriptor set, and the filter banks for its spectrum.

    Parameters
    ----------
    window
        The window of the short spectrum.
    hop
        The number of samples between consecutive frames.
    frame_size
        The number of samples about a frame's centre that any of its features reads.
    flatness_edges_hz
        The edges of the bands of spectral flatness and crest.
    """

    def __init__(
        self, window: Window, hop: int, frame_size: int, flatness_edges_hz: ArrayLike
    ) -> None:
        self.window, self.hop, self.frame_size = window, hop, frame_size
        self.flatness_edges_hz = np.asarray(flatness_edges_hz)
        frequencies_hz = window.frequencies_hz
        self.octaves = np.log2(np.maximum(frequencies_hz, MIN_HZ) / 1000)
        self.slope_per_khz = banks.build_slope(frequencies_hz / 1000)
        self.flatness_bands = banks.build_bands(frequencies_hz, flatness_edges_hz, mean=True)
        self.mel_filters = banks.build_mel_filters(frequencies_hz, MEL_BAND_COUNT, MIN_HZ, MAX_HZ)
        self.dct = banks.build_dct(MEL_BAND_COUNT, MFCC_COUNT)
        self.bark_bands = banks.build_bark_bands(frequencies_hz, BARK_BAND_COUNT, MAX_HZ)


SHORT_WINDOW = Window(1024)  # Hann, 64 ms
LONG_WINDOW = Window(2048, (0.42, -0.5, 0.08))  # Blackman, 128 ms: resolves low partials
DEFAULT_CONFIG = FrameConfig(
    SHORT_WINDOW, HOP, LONG_WINDOW.size, (125, 250, 500, 1000, 2000, 3000, 4500, MAX_HZ)
)


@compile_kernel
def _normalize_spectra(
    spectra: np.ndarray, first_bin: int, noise_floor: np.ndarray, power: np.ndarray
) -> None:
    """Divide each row of ``spectra`` in place by its sum, and write the sums to ``power``."""
    for i in range(len(spectra)):
        row = spectra[i]
        for k in range(first_bin):
            row[k] = 0
        total = np.float32(0)
        for k in range(len(row)):
            total += row[k]
        power[i] = max(total, _SILENT_POWER)
        scale = np.float32(1 / total if total > _SILENT_POWER else 0)
        for k in range(len(row)):
            row[k] = row[k] * scale + noise_floor[k]
