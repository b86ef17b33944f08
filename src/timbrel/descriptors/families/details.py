"""Features that `robust` adds to the full set: the noise under a note, and its fine structure.

Bow and breath noise excite the body and the bore at every frequency, so they show resonances that
lie between the partials, or below the first.
"""

import numpy as np

from timbrel.descriptors.block import FrameBlock
from timbrel.descriptors.feature import ALL_STATISTICS, Feature, list_descriptors
from timbrel.descriptors.partials import ENVELOPE_HZ, PARTIAL_COUNT
from timbrel.descriptors.spectra import LONG_WINDOW
from timbrel.descriptors.waveform import DIFFERENCE_ORDERS
from timbrel.dsp import banks
from timbrel.dsp.units import DB_PER_LOG, power_to_db

_MEAN = ("mean",)
_LOW_BANDS = banks.build_bands(LONG_WINDOW.frequencies_hz, np.geomspace(60, 960, 17), mean=True)
_F0_RATIOS = np.array([n / 12 for n in range(2, 47) if 2 <= n % 12 <= 10], np.float32)
_DETUNING_COUNT = 12


def _compute_clearance_db(block: FrameBlock) -> np.ndarray:
    partials = block.partials
    clearance_db = power_to_db(partials.powers, 1e-7) - power_to_db(partials.gaps, 1e-8)
    return clearance_db.clip(0, 70) * (partials.powers > 0)


def _compute_bore_db(block: FrameBlock) -> np.ndarray:
    spectra = block.long_spectrum.normalized
    frame_count, bin_count = spectra.shape
    positions = block.partials.f0_hz[:, None] * _F0_RATIOS / LONG_WINDOW.bin_hz
    positions = positions.clip(0, bin_count - 2)
    flat_indexes = positions.astype(int) + bin_count * np.arange(frame_count)[:, None]
    below_db, above_db = power_to_db(spectra.take([flat_indexes, flat_indexes + 1]))
    return below_db + (positions - np.floor(positions)) * (above_db - below_db)


FEATURES = (
    Feature(
        "detail.clearance_db_{}",
        "dB",
        "dB(A(n)² + 1e-7) − dB(G(n) + 1e-8), clipped to 0 to 70; 0 above 7200 Hz",
        _compute_clearance_db,
        PARTIAL_COUNT,
        _MEAN,
    ),
    Feature(
        "detail.between_db_{}",
        "dB",
        "point n of the noise envelope",
        lambda block: block.partials.noise_envelope * np.float32(DB_PER_LOG),
        len(ENVELOPE_HZ),
        _MEAN,
    ),
    Feature(
        "detail.bore_db_{}",
        "dB",
        "dB(p) at each multiple of f0 / 12 below 4 f0, except those within f0 / 12 of a multiple of"
        " f0. The lower modes of an overblown wind instrument lie there",
        _compute_bore_db,
        len(_F0_RATIOS),
        _MEAN,
    ),
    Feature(
        "detail.low_db_{}",
        "dB",
        "dB(mean of p) in quarter-octave bands from 60 to 960 Hz, where a body's resonances lie",
        lambda block: power_to_db(_LOW_BANDS(block.long_spectrum.normalized)),
        len(_LOW_BANDS.weights),
        ALL_STATISTICS,
    ),
    Feature(
        "detail.detuning_log_{}",
        "ln ratio",
        "ln(0.003 + abs(f(n) / f0 − n))",
        lambda block: np.log(np.abs(block.partials.offsets[:, :_DETUNING_COUNT]) + 0.003),
        _DETUNING_COUNT,
        _MEAN,
    ),
    Feature(
        "detail.peakiness_log_{}",
        "ln ratio",
        "ln(0.5 + kurtosis) of the first, second and fourth differences of the central 20 ms of"
        " samples. It is high for the pulses with which lips, reeds and bows drive an instrument",
        lambda block: np.log(block.difference_moments.kurtosis + 0.5),
        len(DIFFERENCE_ORDERS),
        _MEAN,
    ),
    Feature(
        "detail.lopsidedness_{}",
        "ratio",
        "abs(skewness) of the same differences",
        lambda block: np.abs(block.difference_moments.skewness),
        len(DIFFERENCE_ORDERS),
        _MEAN,
    ),
)
NAMES = tuple(
    name
    for statistic in ALL_STATISTICS
    for name in list_descriptors(FEATURES)
    if name.endswith(f".{statistic}")
)
