"""The input of Essid's features: a block of frames with envelopes, wavelets and masking."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from timbrel.descriptors.block import FrameBlock
from timbrel.descriptors.feature import Feature
from timbrel.descriptors.shape import Shape, measure_shape
from timbrel.descriptors.spectra import LONG_WINDOW, MAX_HZ, FrameConfig, Window
from timbrel.descriptors.waveform import compute_segment_powers, measure_waveform
from timbrel.dsp import banks
from timbrel.dsp.grid import RATE_HZ
from timbrel.dsp.jit import compile_kernel
from timbrel.dsp.units import hz_to_bark, power_to_db

CONFIG = FrameConfig(Window(512), 256, 16_384, 250 * 2 ** (np.arange(20) / 4))

_SEGMENT_SIZE = 128  # samples per point of the long envelope: 8 ms
_SEGMENTS_PER_HOP = CONFIG.hop // _SEGMENT_SIZE
_LONG_POINT_COUNT = CONFIG.frame_size // _SEGMENT_SIZE
_SHORT_POINT_COUNT = 16
_ENVELOPE_TAPER = Window(_LONG_POINT_COUNT).taper / Window(_LONG_POINT_COUNT).taper.sum()
MODULATION_HZ = np.fft.rfftfreq(_LONG_POINT_COUNT, _SEGMENT_SIZE / RATE_HZ).astype(np.float32)

CONSTANT_Q_OCTAVES = 7
_OCTAVES = np.log2(np.maximum(LONG_WINDOW.frequencies_hz, 1) / 55)
_CONSTANT_Q_FILTERS = {
    steps: banks.build_triangles(
        _OCTAVES, (np.arange(CONSTANT_Q_OCTAVES * steps + 2) - 0.5) / steps
    )
    for steps in (1, 2, 3, 4)
}

_WAVELET_LEVELS = 6
WAVELET_BAND_COUNT = _WAVELET_LEVELS + 1
_WAVELET_FLOOR = 1e-6  # of the frame's power, so that an empty band's statistics are stable
_ROOT_3 = np.sqrt(3)
_TAPS = tuple(np.array([1 + _ROOT_3, 3 + _ROOT_3, 3 - _ROOT_3, 1 - _ROOT_3]) / np.sqrt(32))

MASKING_BAND_COUNT = 21
_MASKING_BANDS = banks.build_bark_bands(CONFIG.window.frequencies_hz, MASKING_BAND_COUNT, MAX_HZ)
_MASKING_BARKS = (np.arange(MASKING_BAND_COUNT) + 0.5) * hz_to_bark(MAX_HZ) / MASKING_BAND_COUNT


def _build_spreading_filters() -> banks.FilterBank:
    """Return Schroeder's spreading function, normalised for each masked band."""
    distance = _MASKING_BARKS[:, None] - _MASKING_BARKS + 0.474  # masked band minus masker
    gains = 10 ** ((15.81 + 7.5 * distance - 17.5 * np.sqrt(1 + distance**2)) / 10)
    return banks.FilterBank(np.where(gains > 1e-12, gains, 0) / gains.sum(axis=1, keepdims=True))


_SPREADING_FILTERS = _build_spreading_filters()


class EssidBlock(FrameBlock):
    """A `FrameBlock` of ``samples`` that hold whole frames of `CONFIG`."""

    def __init__(self, samples: np.ndarray) -> None:
        super().__init__(samples, CONFIG)
        self._values: dict[Feature, np.ndarray] = {}

    def compute_feature(self, feature: Feature) -> np.ndarray:
        """Return the values of ``feature``, which are cached for its derivatives."""
        if feature not in self._values:
            self._values[feature] = feature.compute(self)
        return self._values[feature]

    def compute_constant_q_db(self, steps_per_octave: int) -> np.ndarray:
        """Return the constant-Q levels, with ``steps_per_octave`` from 1 to 4."""
        return power_to_db(_CONSTANT_Q_FILTERS[steps_per_octave](self.long_spectrum.normalized))

    @cached_property
    def long_envelope(self) -> np.ndarray:
        """The RMS of each 8 ms, in the 1.024 s about each frame."""
        hop = CONFIG.hop
        powers = compute_segment_powers(self.samples, hop, hop, _SEGMENTS_PER_HOP, _SEGMENT_SIZE)
        return sliding_window_view(np.sqrt(powers).ravel(), _LONG_POINT_COUNT)[::_SEGMENTS_PER_HOP]

    @cached_property
    def long_crossing_rate(self) -> np.ndarray:
        """Zero crossings per sample, in the 1.024 s about each frame."""
        rates = measure_waveform(self.samples, CONFIG.hop, CONFIG.hop).crossing_rate
        return sliding_window_view(rates, CONFIG.frame_size // CONFIG.hop).mean(axis=1)

    @cached_property
    def time_shapes(self) -> Shape:
        """The shape of the envelope over 32 ms, 128 ms and 1.024 s: ``(frame_count, 3)``."""
        envelopes = map(self._compute_short_envelope, (CONFIG.window.size, LONG_WINDOW.size))
        shapes = [_measure_time_shape(envelope) for envelope in (*envelopes, self.long_envelope)]
        return Shape(*np.stack(shapes, axis=-1))

    @cached_property
    def modulation_depths(self) -> np.ndarray:
        """The spectrum of `long_envelope`: 0.5 for a modulation by half of its mean."""
        tapered = self.long_envelope * _ENVELOPE_TAPER
        return 2 * np.abs(np.fft.rfft(tapered)) / (tapered.sum(axis=1, keepdims=True) + 1e-12)

    @cached_property
    def flatness_db(self) -> np.ndarray:
        """The flatness of the whole spectrum."""
        return self.bins_db.mean(axis=1) - power_to_db(self.spectrum.normalized.mean(axis=1))

    @cached_property
    def signal_to_mask_db(self) -> np.ndarray:
        """Each band's power over its masking threshold, in the model of Johnston (1988)."""
        powers = _MASKING_BANDS(self.spectrum.normalized)
        tonality = np.minimum(self.flatness_db / -60, 1)[:, None]
        offset_db = tonality * (14.5 + _MASKING_BARKS).astype(np.float32) + (1 - tonality) * 5.5
        return power_to_db(powers / _SPREADING_FILTERS(powers)) + offset_db

    @cached_property
    def wavelet_statistics(self) -> np.ndarray:
        """Five statistics of each wavelet band, finest first: ``(5, frame_count, band_count)``.

        They are the band's fraction of the energy, then the mean magnitude, absolute skewness,
        kurtosis and maximum magnitude of its coefficients, in units of their RMS. The transform
        is periodic, with Daubechies's four taps, on the frame minus its mean.
        """
        size = CONFIG.window.size
        samples = self.crop_samples(size)
        out = np.empty((5, (len(samples) - size) // CONFIG.hop + 1, WAVELET_BAND_COUNT), np.float32)
        _measure_wavelets(samples, size, CONFIG.hop, out)
        return out

    def _compute_short_envelope(self, size: int) -> np.ndarray:
        """Return the RMS of equal segments of the central ``size`` samples of each frame."""
        samples, count = self.crop_samples(size), _SHORT_POINT_COUNT
        return np.sqrt(compute_segment_powers(samples, size, CONFIG.hop, count, size // count))


def _measure_time_shape(amplitudes: np.ndarray) -> Shape:
    """Measure each row as a distribution over time, from 0 at its start to 1 at its end."""
    times = (np.arange(amplitudes.shape[1], dtype=np.float32) + 0.5) / amplitudes.shape[1]
    return measure_shape(amplitudes + 1e-12, times)


@compile_kernel
def _measure_band(band: np.ndarray, power: float, size: int, out: np.ndarray) -> None:
    first = second = third = fourth = max_square = 0.0
    for j in range(len(band)):
        square = band[j] * band[j]
        first += abs(band[j])
        second += square
        third += square * band[j]
        fourth += square * square
        max_square = max(max_square, square)
    variance = second / len(band) + _WAVELET_FLOOR * power
    out[0] = variance * len(band) / (power * size)
    out[1] = first / len(band) / np.sqrt(variance)
    out[2] = abs(third) / len(band) / (variance * np.sqrt(variance))
    out[3] = max(fourth / len(band) / (variance * variance), 1.0)
    out[4] = np.sqrt(max_square / variance)


@compile_kernel
def _measure_wavelets(samples: np.ndarray, size: int, hop: int, out: np.ndarray) -> None:
    smooth, coarser, detail = np.zeros(size + 2), np.zeros(size + 2), np.zeros(size // 2)
    for i in range(out.shape[1]):
        frame, mean, power = samples[i * hop :], 0.0, 1e-24
        for j in range(size):
            mean += frame[j] / size
        for j in range(size):
            smooth[j] = frame[j] - mean
            power += smooth[j] * smooth[j] / size
        length = size
        for level in range(_WAVELET_LEVELS):
            smooth[length], smooth[length + 1] = smooth[0], smooth[1]
            length //= 2
            for j in range(length):
                a, b, c, d = smooth[2 * j], smooth[2 * j + 1], smooth[2 * j + 2], smooth[2 * j + 3]
                coarser[j] = _TAPS[0] * a + _TAPS[1] * b + _TAPS[2] * c + _TAPS[3] * d
                detail[j] = _TAPS[3] * a - _TAPS[2] * b + _TAPS[1] * c - _TAPS[0] * d
            _measure_band(detail[:length], power, size, out[:, i, level])
            smooth, coarser = coarser, smooth
        _measure_band(smooth[:length], power, size, out[:, i, _WAVELET_LEVELS])
