"""Features of the shape of the short spectrum."""

import numpy as np

from timbrel.descriptors.block import DELTA_MFCC_COUNT
from timbrel.descriptors.feature import ALL_STATISTICS, MEAN_STD_ATTACK, SPAN, Feature
from timbrel.descriptors.modulation import BAND_EDGES_HZ
from timbrel.descriptors.shape import compute_delta, compute_rolloff, compute_variation_db
from timbrel.descriptors.spectra import DEFAULT_CONFIG, MEL_BAND_COUNT, MFCC_COUNT
from timbrel.dsp import banks
from timbrel.dsp.units import power_to_db

_FLATNESS_BAND_COUNT = len(DEFAULT_CONFIG.flatness_edges_hz) - 1
_MEL_GROUPS = banks.build_bands(
    np.arange(MEL_BAND_COUNT), range(0, MEL_BAND_COUNT + 1, 8), mean=True
)
_FLATNESS_EDGES = ", ".join(f"{edge:.0f}" for edge in DEFAULT_CONFIG.flatness_edges_hz)

FEATURES = (
    Feature(
        "spectral.centroid_hz", "Hz", "centroid(p, f)", lambda block: block.power_shape.centroid
    ),
    Feature("spectral.spread_hz", "Hz", "spread(p, f)", lambda block: block.power_shape.spread),
    Feature(
        "spectral.skewness",
        "asinh ratio",
        "asinh(skewness(p, f))",
        lambda block: np.arcsinh(block.power_shape.skewness),
    ),
    Feature(
        "spectral.kurtosis_db",
        "dB",
        "dB(kurtosis(p, f))",
        lambda block: power_to_db(block.power_shape.kurtosis),
    ),
    Feature(
        "spectral.centroid_oct",
        "octaves from 1 kHz",
        "centroid(√p, log2(f / 1000))",
        lambda block: block.octave_shape.centroid,
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "spectral.spread_oct",
        "octaves",
        "spread(√p, log2(f / 1000))",
        lambda block: block.octave_shape.spread,
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "spectral.slope_db_per_khz",
        "dB/kHz",
        "the least-squares slope of dB(p) against f",
        lambda block: block.config.slope_per_khz(block.bins_db),
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "spectral.decrease", "ratio", "decrease(√p)", lambda block: block.octave_shape.decrease
    ),
    Feature(
        "spectral.rolloff_oct",
        "octaves from 1 kHz",
        "log2(r / 1000); 95% of the power lies below r Hz",
        lambda block: np.log2(
            compute_rolloff(block.spectrum.normalized, 0.95) * (block.config.window.bin_hz / 1000)
        ),
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "spectral.variation_db",
        "dB",
        "variation(√p)",
        lambda block: compute_variation_db(block.amplitudes),
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "spectral.flux_{}_db",
        "dB re 1 dB²",
        "dB(0.01 + the mean square change of the mel levels since the previous frame), in five"
        " groups of eight bands",
        lambda block: power_to_db(_MEL_GROUPS(compute_delta(block.mel_db) ** 2), 0.01),
        5,
        MEAN_STD_ATTACK,
    ),
    Feature(
        "spectral.flatness_{}_db",
        "dB",
        f"dB(geometric mean of p / mean of p) between {_FLATNESS_EDGES} Hz",
        lambda block: block.config.flatness_bands(block.bins_db) - block.band_means_db,
        _FLATNESS_BAND_COUNT,
        MEAN_STD_ATTACK,
    ),
    Feature(
        "spectral.crest_{}_db",
        "dB",
        "dB(largest p / mean of p) in the same bands",
        lambda block: (
            power_to_db(block.config.flatness_bands.find_maxima(block.spectrum.normalized))
            - block.band_means_db
        ),
        _FLATNESS_BAND_COUNT,
        MEAN_STD_ATTACK,
    ),
    Feature(
        "spectral.mfcc_{}",
        "dB",
        "coefficient n of the orthonormal DCT-II of the mel levels",
        lambda block: block.mfcc,
        MFCC_COUNT,
        MEAN_STD_ATTACK,
    ),
    Feature(
        "spectral.delta_mfcc_{}",
        "dB/frame",
        "that coefficient minus its value in the previous frame",
        lambda block: block.delta_mfcc,
        DELTA_MFCC_COUNT,
    ),
    Feature(
        "spectral.delta_delta_mfcc_{}",
        "dB/frame²",
        "that change minus its value in the previous frame",
        lambda block: compute_delta(block.delta_mfcc),
        DELTA_MFCC_COUNT,
    ),
    Feature(
        "spectral.modulation_{}_db",
        "dB re 1 cent²",
        "dB(M of `spectral.centroid_oct` in each band + 0.1), in cents, with L = 200 cents",
        lambda spans: power_to_db(spans.brightness_modulation.bands, 0.1),
        len(BAND_EDGES_HZ) - 1,
        SPAN,
        ("spectral.centroid_oct",),
    ),
)
