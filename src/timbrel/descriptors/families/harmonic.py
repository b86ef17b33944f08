"""Features of f0, the partials and the noise between them."""

import numpy as np

from timbrel.descriptors.block import PARTIAL_NUMBERS, FrameBlock
from timbrel.descriptors.feature import ALL_STATISTICS, MEAN_STD_ATTACK, SPAN, Feature
from timbrel.descriptors.modulation import BAND_EDGES_HZ
from timbrel.descriptors.partials import ENVELOPE_HZ, PARTIAL_COUNT
from timbrel.descriptors.shape import (
    build_tristimulus,
    compute_delta,
    compute_deviation,
    compute_odd_even_db,
    compute_rolloff,
    compute_variation_db,
    sum_rows,
)
from timbrel.dsp import banks
from timbrel.dsp.units import DB_PER_LOG, hz_to_midi, power_to_db, ratio_to_cents

_POINT_COUNT = len(ENVELOPE_HZ)
_ENVELOPE_BANDS = banks.build_bands(
    np.arange(_POINT_COUNT), range(0, _POINT_COUNT + 1, 4), mean=True
)
_CEPSTRUM = banks.build_dct(_POINT_COUNT, 12)
_SLOPE = banks.build_slope(np.log2(PARTIAL_NUMBERS))
_TRISTIMULUS = build_tristimulus(PARTIAL_COUNT)
_REQUIRES_F0 = ("harmonic.f0_hz",)


def _compute_gaps_db(block: FrameBlock) -> np.ndarray:
    gaps, powers = block.partials.gaps[:, :10], block.partials.powers[:, :10]
    return power_to_db((gaps + 1e-9) / (powers + 1e-6))


def _compute_inharmonicity_db(block: FrameBlock) -> np.ndarray:
    return power_to_db(
        2 * sum_rows(block.partial_amplitudes * np.abs(block.partials.offsets)), 1e-3
    )


def _compute_stretch(block: FrameBlock) -> np.ndarray:
    return np.arcsinh(100 * sum_rows(block.partial_amplitudes * block.partials.offsets))


FEATURES = (
    Feature(
        "harmonic.f0_hz",
        "Hz",
        "f0; pooled over the frames within 0.6 octave of the median, to exclude octave errors",
        lambda block: block.partials.f0_hz,
    ),
    Feature(
        "harmonic.pitch_midi",
        "semitones",
        "69 + 12 log2(the weighted median of f0 / 440)",
        lambda spans: hz_to_midi(spans.median_f0_hz),
        statistics=SPAN,
        requires=_REQUIRES_F0,
    ),
    Feature(
        "harmonic.periodicity",
        "ratio",
        "1 − N: the harmonic fraction of the energy",
        lambda block: 1 - block.partials.noise,
    ),
    Feature(
        "harmonic.noisiness_db",
        "dB",
        "dB(N + 1e-6): the noise's fraction of the energy",
        lambda block: power_to_db(block.partials.noise, 1e-6),
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "harmonic.inharmonicity_db",
        "dB",
        "dB(0.001 + 2 Σ a(h) abs(f(h) / f0 − h))",
        _compute_inharmonicity_db,
    ),
    Feature(
        "harmonic.stretch",
        "asinh %",
        "asinh(100 Σ a(h) (f(h) / f0 − h)): positive for a stiff string",
        _compute_stretch,
    ),
    Feature(
        "harmonic.odd_even_db",
        "dB",
        "odd_even(A²); 39 to 40 dB for odd harmonics only",
        lambda block: compute_odd_even_db(block.partials.powers),
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "harmonic.tristimulus_{}",
        "ratio",
        "a(1); a(2) + a(3) + a(4); the sum of the rest",
        lambda block: _TRISTIMULUS(block.partial_amplitudes),
        3,
        MEAN_STD_ATTACK,
    ),
    Feature(
        "harmonic.deviation",
        "ratio",
        "deviation(a)",
        lambda block: compute_deviation(block.partial_amplitudes),
    ),
    Feature(
        "harmonic.centroid_oct",
        "octaves above f0",
        "log2(centroid(a, h))",
        lambda block: np.log2(block.partial_shape.centroid),
        statistics=ALL_STATISTICS,
    ),
    Feature(
        "harmonic.spread", "harmonics", "spread(a, h)", lambda block: block.partial_shape.spread
    ),
    Feature(
        "harmonic.skewness",
        "asinh ratio",
        "asinh(skewness(a, h))",
        lambda block: np.arcsinh(block.partial_shape.skewness),
    ),
    Feature(
        "harmonic.kurtosis_db",
        "dB",
        "dB(kurtosis(a, h))",
        lambda block: power_to_db(block.partial_shape.kurtosis),
    ),
    Feature(
        "harmonic.slope_db_per_oct",
        "dB/octave",
        "the least-squares slope of dB(A² + 1e-6) against log2 h",
        lambda block: _SLOPE(block.partials_db),
    ),
    Feature(
        "harmonic.decrease",
        "asinh ratio",
        "asinh(decrease(a))",
        lambda block: np.arcsinh(block.partial_shape.decrease),
    ),
    Feature(
        "harmonic.rolloff_oct",
        "octaves above f0",
        "log2(r); 95% of A² lies below harmonic r, each harmonic spanning h ± ½",
        lambda block: np.log2(1 + compute_rolloff(block.partials.powers, 0.95)),
    ),
    Feature(
        "harmonic.variation_db",
        "dB",
        "variation(a)",
        lambda block: compute_variation_db(block.partial_amplitudes),
    ),
    Feature(
        "harmonic.partial_{}_db",
        "dB",
        "dB(A(n)² + 1e-6)",
        lambda block: block.partials_db[:, :12],
        12,
    ),
    Feature(
        "harmonic.shimmer_{}_db",
        "dB re 1 dB",
        "dB(0.02 + the absolute change in that level since the previous frame)",
        lambda block: power_to_db(np.abs(compute_delta(block.partials_db[:, :6])), 0.02),
        6,
    ),
    Feature(
        "harmonic.jitter_db",
        "dB re 1 cent",
        "dB(0.1 + the absolute second difference of f0, in cents, up to 50)",
        lambda block: power_to_db(
            np.minimum(
                np.abs(compute_delta(compute_delta(ratio_to_cents(block.partials.f0_hz)))), 50
            ),
            0.1,
        ),
    ),
    Feature(
        "harmonic.gap_{}_db",
        "dB",
        "dB((G(n) + 1e-9) / (A(n)² + 1e-6)): the noise just below a partial, relative to it",
        _compute_gaps_db,
        10,
    ),
    Feature(
        "harmonic.noise_{}_db",
        "dB",
        "the noise envelope, averaged over groups of four points",
        lambda block: DB_PER_LOG * _ENVELOPE_BANDS(block.partials.noise_envelope),
        _POINT_COUNT // 4,
        MEAN_STD_ATTACK,
    ),
    Feature(
        "harmonic.clarity_{}_db",
        "dB",
        "the partials' envelope minus the noise envelope, averaged likewise",
        lambda block: (
            DB_PER_LOG * _ENVELOPE_BANDS(block.partials.envelope - block.partials.noise_envelope)
        ),
        _POINT_COUNT // 4,
        MEAN_STD_ATTACK,
    ),
    Feature(
        "harmonic.cepstrum_{}",
        "dB",
        "coefficient n of the orthonormal DCT-II of the partials' envelope",
        lambda block: DB_PER_LOG * _CEPSTRUM(block.partials.envelope),
        12,
    ),
    Feature(
        "harmonic.modulation_{}_db",
        "dB re 1 cent²",
        "dB(M of f0 in each band + 0.001), in cents, with L = 50 cents",
        lambda spans: power_to_db(spans.pitch_modulation.bands, 1e-3),
        len(BAND_EDGES_HZ) - 1,
        SPAN,
        _REQUIRES_F0,
    ),
    Feature(
        "harmonic.vibrato_rate_hz",
        "Hz",
        "the rate of that modulation",
        lambda spans: spans.pitch_modulation.rate_hz,
        statistics=SPAN,
        requires=_REQUIRES_F0,
    ),
    Feature(
        "harmonic.vibrato_depth_log_cents",
        "log10 cents",
        "log10(the depth of that modulation + 0.2)",
        lambda spans: np.log10(spans.pitch_modulation.depth + 0.2),
        statistics=SPAN,
        requires=_REQUIRES_F0,
    ),
)
