"""The five families of Essid et al. (2006), who give their kinds and sizes but no formulas."""

from dataclasses import replace

import numpy as np

from timbrel.descriptors.catalogue import FEATURE_BY_NAME
from timbrel.descriptors.essid.block import (
    CONFIG,
    CONSTANT_Q_OCTAVES,
    MASKING_BAND_COUNT,
    MODULATION_HZ,
    WAVELET_BAND_COUNT,
    EssidBlock,
)
from timbrel.descriptors.families.temporal import crossing_rate_to_octaves
from timbrel.descriptors.feature import Feature
from timbrel.descriptors.shape import compute_delta
from timbrel.descriptors.spectra import MAX_HZ, MIN_HZ
from timbrel.dsp import banks
from timbrel.dsp.grid import RATE_HZ
from timbrel.dsp.units import power_to_db

_FREQUENCIES_HZ = CONFIG.window.frequencies_hz
_AUTOCORRELATION = banks.build_autocorrelation(_FREQUENCIES_HZ, np.arange(1, 50) / RATE_HZ)
_COARSE_MEL = banks.build_mel_filters(_FREQUENCIES_HZ, 11, MIN_HZ, MAX_HZ)
_COARSE_CEPSTRUM = banks.build_dct(11, 10)
_OCTAVE_BANDS = banks.build_triangles(_FREQUENCIES_HZ, 27.5 * 2.0 ** np.arange(10))
_SCALES = "over 32 ms, 128 ms and 1.024 s"


def _add_derivatives(*features: Feature) -> list[Feature]:
    def define_delta(feature: Feature) -> Feature:
        return replace(
            feature,
            pattern=feature.pattern.replace(".", ".delta_"),
            formula="",
            compute=lambda block: compute_delta(block.compute_feature(feature)),
        )

    deltas = [define_delta(feature) for feature in features]
    return [*features, *deltas, *map(define_delta, deltas)]


def _define_constant_q(steps: int, count: int) -> Feature:
    cepstrum = banks.build_dct(CONSTANT_Q_OCTAVES * steps, count)
    return Feature(
        f"cepstral.constant_q{steps}_{{}}",
        "dB",
        f"coefficient n of the orthonormal DCT-II of the constant-Q levels, {steps} per octave",
        lambda block: cepstrum(block.compute_constant_q_db(steps)),
        count,
    )


def _define_modulation(name: str, low_hz: int, high_hz: int) -> Feature:
    is_in_band = (low_hz - 0.5 < MODULATION_HZ) & (high_hz + 0.5 > MODULATION_HZ)

    def measure_strongest(block: EssidBlock) -> np.ndarray:
        depths = block.modulation_depths[:, is_in_band] + 1e-3
        peaks = depths**8
        rate_hz = (peaks * MODULATION_HZ[is_in_band]).sum(axis=1) / peaks.sum(axis=1)
        depth = depths.max(axis=1)
        logs = np.log10([depth, depth / depths.mean(axis=1), depth * rate_hz])
        return np.column_stack([rate_hz, *logs])

    return Feature(
        f"temporal.{name}_{{}}",
        "Hz; log10",
        f"the envelope's strongest modulation from {low_hz} to {high_hz} Hz in 1.024 s: its rate;"
        " then log10 of its depth + 0.001, of that over the band's mean, and of depth × rate",
        measure_strongest,
        4,
    )


def _compute_octave_bands_db(block: EssidBlock) -> np.ndarray:
    return power_to_db(_OCTAVE_BANDS(block.spectrum.normalized))


def _define_wavelet(name: str, unit: str, formula: str, index: int) -> Feature:
    scale = power_to_db if unit == "dB" else np.asarray
    return Feature(
        f"wavelet.{name}",
        unit,
        formula,
        lambda block: scale(block.wavelet_statistics[index]),
        WAVELET_BAND_COUNT,
    )


_FLATNESS_BAND_COUNT = len(CONFIG.flatness_edges_hz) - 1

FEATURES = (
    replace(
        FEATURE_BY_NAME["temporal.autocorrelation"],
        compute=lambda block: _AUTOCORRELATION(block.spectrum.normalized),
        size=49,
    ),
    FEATURE_BY_NAME["temporal.zero_crossings_oct"],
    Feature(
        "temporal.long_zero_crossings_oct",
        "octaves from 1000/s",
        "the same over 1.024 s",
        lambda block: crossing_rate_to_octaves(block.long_crossing_rate),
    ),
    *_add_derivatives(
        Feature(
            "temporal.centroid_{}",
            "ratio",
            f"centroid(the envelope, time from 0 to 1) {_SCALES}",
            lambda block: block.time_shapes.centroid,
            3,
        ),
        Feature(
            "temporal.spread_{}", "ratio", "its spread", lambda block: block.time_shapes.spread, 3
        ),
        Feature(
            "temporal.skewness_{}",
            "asinh ratio",
            "asinh(its skewness)",
            lambda block: np.arcsinh(block.time_shapes.skewness),
            3,
        ),
        Feature(
            "temporal.kurtosis_{}_db",
            "dB",
            "dB(its kurtosis)",
            lambda block: power_to_db(block.time_shapes.kurtosis),
            3,
        ),
    ),
    _define_modulation("tremolo", 4, 8),
    _define_modulation("grain", 10, 40),
    *_add_derivatives(
        replace(FEATURE_BY_NAME["spectral.mfcc"], pattern="cepstral.mfcc_{}"),
        Feature(
            "cepstral.coarse_mfcc_{}",
            "dB",
            "the same from 11 mel bands",
            lambda block: _COARSE_CEPSTRUM(power_to_db(_COARSE_MEL(block.spectrum.normalized))),
            10,
        ),
        _define_constant_q(1, 6),
        _define_constant_q(2, 7),
        _define_constant_q(3, 9),
        _define_constant_q(4, 9),
    ),
    *_add_derivatives(
        FEATURE_BY_NAME["spectral.centroid_oct"],
        FEATURE_BY_NAME["spectral.spread_oct"],
        FEATURE_BY_NAME["spectral.skewness"],
        FEATURE_BY_NAME["spectral.kurtosis_db"],
        FEATURE_BY_NAME["spectral.slope_db_per_khz"],
        FEATURE_BY_NAME["spectral.decrease"],
        FEATURE_BY_NAME["spectral.rolloff_oct"],
        Feature(
            "spectral.whole_flatness_db",
            "dB",
            "dB(geometric mean of p / mean of p)",
            lambda block: block.flatness_db,
        ),
        Feature(
            "spectral.whole_crest_db",
            "dB",
            "dB(largest p / mean of p)",
            lambda block: power_to_db(
                block.spectrum.normalized.max(axis=1) / block.spectrum.normalized.mean(axis=1)
            ),
        ),
    ),
    FEATURE_BY_NAME["spectral.variation_db"],
    replace(
        FEATURE_BY_NAME["spectral.flatness_db"],
        formula="dB(geometric mean of p / mean of p) in quarter octaves from 250 Hz, as in MPEG-7",
        size=_FLATNESS_BAND_COUNT,
    ),
    replace(FEATURE_BY_NAME["spectral.crest_db"], size=_FLATNESS_BAND_COUNT),
    Feature(
        "spectral.irregularity_{}_db",
        "dB",
        "each third-octave constant-Q level minus the one below it",
        lambda block: np.diff(block.compute_constant_q_db(3)),
        20,
    ),
    Feature(
        "spectral.octave_intensity_{}_db",
        "dB",
        "dB(p summed under a triangle that peaks at 27.5 × 2ⁿ Hz and spans an octave each way)",
        _compute_octave_bands_db,
        8,
    ),
    Feature(
        "spectral.octave_ratio_{}_db",
        "dB",
        "intensity n + 1 minus intensity n",
        lambda block: np.diff(_compute_octave_bands_db(block)),
        7,
    ),
    _define_wavelet("energy_{}_db", "dB", "dB(the band's fraction of the frame's energy)", 0),
    _define_wavelet(
        "mean_size_{}", "ratio", "the mean magnitude of its coefficients / their RMS", 1
    ),
    _define_wavelet("asymmetry_{}", "ratio", "abs(their mean cube) / RMS³", 2),
    _define_wavelet("kurtosis_{}_db", "dB", "dB(their mean fourth power / RMS⁴)", 3),
    _define_wavelet("crest_{}", "ratio", "their maximum magnitude / RMS", 4),
    *_add_derivatives(
        FEATURE_BY_NAME["perceptual.specific_loudness"],
        FEATURE_BY_NAME["perceptual.sharpness_acum"],
        FEATURE_BY_NAME["perceptual.breadth"],
        Feature(
            "perceptual.signal_to_mask_{}_db",
            "dB",
            "dB(B / B spread by Schroeder's function) + α (14.5 + z) + 5.5 (1 − α), for the power B"
            " of 21 bands at z barks; α = min(1, whole flatness / −60 dB)",
            lambda block: block.signal_to_mask_db,
            MASKING_BAND_COUNT,
        ),
    ),
)
NAMES = tuple(column for feature in FEATURES for column in feature.columns)
