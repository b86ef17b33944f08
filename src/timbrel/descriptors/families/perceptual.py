"""Features of loudness and its pattern over the critical bands."""

import numpy as np

from timbrel.descriptors.block import BARK_NUMBERS, LOUDNESS_EXPONENT
from timbrel.descriptors.feature import ALL_STATISTICS, SPAN, Feature
from timbrel.descriptors.shape import (
    build_tristimulus,
    compute_deviation,
    compute_odd_even_db,
    compute_rolloff,
    compute_variation_db,
    sum_rows,
)
from timbrel.descriptors.spectra import BARK_BAND_COUNT
from timbrel.dsp import banks
from timbrel.dsp.units import power_to_db

_SHARPNESS = banks.FilterBank(
    [0.11 * BARK_NUMBERS * np.where(BARK_NUMBERS < 15, 1, 0.066 * np.exp(0.171 * BARK_NUMBERS))]
)
_SLOPE = banks.build_slope(BARK_NUMBERS)
_TRISTIMULUS = build_tristimulus(BARK_BAND_COUNT)

FEATURES = (
    Feature(
        "perceptual.loudness_db",
        "dB",
        "dB(Σ S(z)): the total loudness",
        lambda block: (
            power_to_db(sum_rows(block.specific_loudness)) + LOUDNESS_EXPONENT * block.level_db
        ),
    ),
    Feature(
        "perceptual.specific_loudness_{}",
        "ratio",
        "s(n): the relative specific loudness",
        lambda block: block.relative_loudness,
        BARK_BAND_COUNT,
    ),
    Feature(
        "perceptual.sharpness_acum",
        "acum",
        "0.11 Σ z g(z) s(z); g is 1 below band 15, then 0.066 exp(0.171 z)",
        lambda block: _SHARPNESS(block.relative_loudness),
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "perceptual.breadth",
        "ratio",
        "(1 − the largest s)²: Peeters's perceptual spread",
        lambda block: (1 - block.relative_loudness.max(axis=1)) ** 2,
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "perceptual.centroid_bark",
        "bands",
        "centroid(s, z)",
        lambda block: block.loudness_shape.centroid,
    ),
    Feature(
        "perceptual.spread_bark", "bands", "spread(s, z)", lambda block: block.loudness_shape.spread
    ),
    Feature(
        "perceptual.skewness",
        "ratio",
        "skewness(s, z)",
        lambda block: block.loudness_shape.skewness,
    ),
    Feature(
        "perceptual.kurtosis_db",
        "dB",
        "dB(kurtosis(s, z))",
        lambda block: power_to_db(block.loudness_shape.kurtosis),
    ),
    Feature(
        "perceptual.slope_db_per_bark",
        "dB/band",
        "the least-squares slope of dB(s) against z",
        lambda block: _SLOPE(power_to_db(block.relative_loudness)),
    ),
    Feature(
        "perceptual.decrease", "ratio", "decrease(s)", lambda block: block.loudness_shape.decrease
    ),
    Feature(
        "perceptual.rolloff_bark",
        "bands",
        "the z below which 85% of s lies, each band spanning z ± ½",
        lambda block: 1 + compute_rolloff(block.relative_loudness, 0.85),
    ),
    Feature(
        "perceptual.variation_db",
        "dB",
        "variation(s)",
        lambda block: compute_variation_db(block.relative_loudness),
    ),
    Feature(
        "perceptual.deviation",
        "ratio",
        "deviation(s)",
        lambda block: compute_deviation(block.relative_loudness),
    ),
    Feature(
        "perceptual.odd_even_db",
        "dB",
        "odd_even(s²)",
        lambda block: compute_odd_even_db(block.relative_loudness**2),
    ),
    Feature(
        "perceptual.tristimulus_{}",
        "ratio",
        "s(1); s(2) + s(3) + s(4); the sum of the rest",
        lambda block: _TRISTIMULUS(block.relative_loudness),
        3,
    ),
    Feature(
        "perceptual.fluctuation_db",
        "dB re 1 dB²",
        "dB(0.0001 + M of dB(P) weighted by 2 / (m / 4 + 4 / m) at m Hz): the fluctuation strength",
        lambda spans: power_to_db(spans.level_modulation.fluctuation, 1e-4),
        statistics=SPAN,
    ),
)
