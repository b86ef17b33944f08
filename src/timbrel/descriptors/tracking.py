"""Track the f0 and partials of one voice, frame by frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from timbrel.audio.conversion import convert_to_mono
from timbrel.descriptors.frames import Framer
from timbrel.descriptors.partials import PARTIAL_COUNT, measure_partials
from timbrel.descriptors.pooling import DYNAMIC_RANGE_DB
from timbrel.descriptors.spectra import LONG_WINDOW
from timbrel.dsp.grid import HOP, HOP_S, RATE_HZ
from timbrel.dsp.units import power_to_db

_MIN_VOICED_PERIODICITY = 0.6


@dataclass(frozen=True)
class PitchTrack:
    """A row for each frame, 20 ms apart. Unvoiced frames also have an f0: check `voiced`."""

    f0_hz: np.ndarray
    periodicity: np.ndarray  # the harmonic fraction of the frame's energy, 0 to 1
    level_db: np.ndarray
    partial_hz: np.ndarray  # (frame_count, 20)
    amplitudes: np.ndarray  # (frame_count, 20): as sinusoids; 0 above 7200 Hz

    @property
    def times_s(self) -> np.ndarray:
        """The centre of each frame."""
        return np.arange(len(self.f0_hz)) * HOP_S

    @property
    def voiced(self) -> np.ndarray:
        """Whether each frame is mostly harmonic, and within 50 dB of the loudest."""
        is_loud = self.level_db > self.level_db.max(initial=-np.inf) - DYNAMIC_RANGE_DB
        return is_loud & (self.periodicity > _MIN_VOICED_PERIODICITY)

    @property
    def median_f0_hz(self) -> float:
        """The median over the voiced frames, weighted by amplitude; NaN if there are none."""
        voiced = self.voiced
        if not voiced.any():
            return np.nan
        weights = 10 ** (self.level_db[voiced] / 20)
        return float(np.quantile(self.f0_hz[voiced], 0.5, weights=weights, method="inverted_cdf"))


def track_f0(samples: ArrayLike, sample_rate_hz: float) -> PitchTrack:
    """Track a single voice with an f0 from 25 to 4500 Hz.

    Parameters
    ----------
    samples
        Audio, with shape ``(sample_count,)`` or ``(sample_count, channel_count)``.
    sample_rate_hz
        The sample rate of ``samples``.
    """
    mono = convert_to_mono(samples, sample_rate_hz, RATE_HZ)
    framer = Framer(LONG_WINDOW.size, HOP, 3 + 2 * PARTIAL_COUNT, _compute_columns)
    scalars, partial_hz, amplitudes = np.hsplit(framer.push(mono, last=True), [3, -PARTIAL_COUNT])
    f0_hz, periodicity, level_db = scalars.T
    return PitchTrack(f0_hz, periodicity, level_db, partial_hz, amplitudes)


def _compute_columns(samples: np.ndarray) -> list[np.ndarray]:
    spectrum = LONG_WINDOW.compute_spectrum(samples, HOP)
    partials = measure_partials(spectrum.normalized, LONG_WINDOW.bin_hz)
    partial_hz = (np.arange(1, PARTIAL_COUNT + 1) + partials.offsets) * partials.f0_hz[:, None]
    amplitudes = np.sqrt(2 * partials.powers * spectrum.power[:, None])
    return [partials.f0_hz, 1 - partials.noise, power_to_db(spectrum.power), partial_hz, amplitudes]
