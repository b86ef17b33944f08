"""The input of a frame feature: a block of frames, with lazily computed intermediate results."""

from functools import cached_property

import numpy as np

from timbrel.descriptors.partials import PARTIAL_COUNT, PartialBands, measure_partials
from timbrel.descriptors.shape import Shape, compute_delta, measure_shape, normalize_rows
from timbrel.descriptors.spectra import BARK_BAND_COUNT, LONG_WINDOW, FrameConfig, Spectrum
from timbrel.descriptors.waveform import (
    DifferenceMoments,
    Waveform,
    measure_differences,
    measure_waveform,
)
from timbrel.dsp.grid import HOP
from timbrel.dsp.units import power_to_db

DELTA_MFCC_COUNT = 12
BARK_NUMBERS = np.arange(1, BARK_BAND_COUNT + 1, dtype=np.float32)
PARTIAL_NUMBERS = np.arange(1, PARTIAL_COUNT + 1, dtype=np.float32)
LOUDNESS_EXPONENT = 0.23


class FrameBlock:
    """``samples`` that hold whole frames of ``config``. Each property has a row for each frame.

    The docstrings use the symbols of docs/descriptors.md.
    """

    def __init__(self, samples: np.ndarray, config: FrameConfig) -> None:
        self.samples, self.config = samples, config

    def crop_samples(self, size: int) -> np.ndarray:
        """Return the samples that hold frames of ``size`` samples with the same centres."""
        margin = (self.config.frame_size - size) // 2
        return self.samples[margin : len(self.samples) - margin]

    @cached_property
    def waveform(self) -> Waveform:
        """Statistics of the samples under the short window."""
        size = self.config.window.size
        return measure_waveform(self.crop_samples(size), size, self.config.hop)

    @cached_property
    def difference_moments(self) -> DifferenceMoments:
        """Moments of the finite differences of the central 20 ms of samples."""
        return measure_differences(self.crop_samples(HOP), HOP, self.config.hop)

    @cached_property
    def spectrum(self) -> Spectrum:
        """P and p, from the short window."""
        window = self.config.window
        return window.compute_spectrum(self.crop_samples(window.size), self.config.hop)

    @cached_property
    def long_spectrum(self) -> Spectrum:
        """P and p, from the long window."""
        return LONG_WINDOW.compute_spectrum(self.crop_samples(LONG_WINDOW.size), self.config.hop)

    @cached_property
    def level_db(self) -> np.ndarray:
        """dB(P)."""
        return power_to_db(self.spectrum.power)

    @cached_property
    def amplitudes(self) -> np.ndarray:
        """√p."""
        return np.sqrt(self.spectrum.normalized)

    @cached_property
    def power_shape(self) -> Shape:
        """The shape of p over frequency in Hz."""
        return measure_shape(self.spectrum.normalized, self.config.window.frequencies_hz)

    @cached_property
    def octave_shape(self) -> Shape:
        """The shape of √p over frequency in octaves from 1 kHz."""
        return measure_shape(self.amplitudes, self.config.octaves)

    @cached_property
    def bins_db(self) -> np.ndarray:
        """dB(p)."""
        return power_to_db(self.spectrum.normalized)

    @cached_property
    def band_means_db(self) -> np.ndarray:
        """dB of the mean of p in each flatness band."""
        return power_to_db(self.config.flatness_bands(self.spectrum.normalized))

    @cached_property
    def mel_db(self) -> np.ndarray:
        """The mel levels."""
        return power_to_db(self.config.mel_filters(self.spectrum.normalized))

    @cached_property
    def mfcc(self) -> np.ndarray:
        """The mel-frequency cepstral coefficients, from coefficient 1."""
        return self.config.dct(self.mel_db)

    @cached_property
    def delta_mfcc(self) -> np.ndarray:
        """The change in the first `DELTA_MFCC_COUNT` coefficients since the previous frame."""
        return compute_delta(self.mfcc[:, :DELTA_MFCC_COUNT])

    @cached_property
    def specific_loudness(self) -> np.ndarray:
        """S, for P = 1."""
        return np.exp(LOUDNESS_EXPONENT * np.log(self.config.bark_bands(self.spectrum.normalized)))

    @cached_property
    def relative_loudness(self) -> np.ndarray:
        """s, which sums to 1."""
        return normalize_rows(self.specific_loudness)

    @cached_property
    def loudness_shape(self) -> Shape:
        """The shape of s over band number."""
        return measure_shape(self.relative_loudness, BARK_NUMBERS)

    @cached_property
    def partials(self) -> PartialBands:
        """f0, the partials, and the noise between them."""
        return measure_partials(self.long_spectrum.normalized, LONG_WINDOW.bin_hz)

    @cached_property
    def partials_db(self) -> np.ndarray:
        """dB(A² + 1e-6)."""
        return power_to_db(self.partials.powers, 1e-6)

    @cached_property
    def partial_amplitudes(self) -> np.ndarray:
        """a, which sums to 1."""
        return normalize_rows(np.sqrt(self.partials.powers))

    @cached_property
    def partial_shape(self) -> Shape:
        """The shape of a over harmonic number."""
        return measure_shape(self.partial_amplitudes, PARTIAL_NUMBERS)
