"""Every feature of the full set, against librosa, SciPy or an analytic value.

The tests run for each registered feature, so a new feature fails until it has a reference.
test_pooling.py checks the statistics that pool frame values into descriptors.
"""

from functools import cache

import librosa
import numpy as np
import pytest
from descriptor_formulas import (
    INNER,
    SOUND,
    compute_dct,
    compute_decrease,
    compute_delta,
    compute_frame_references,
    compute_moments,
    compute_rolloff,
    compute_variation,
)
from descriptor_sounds import (
    RATE_HZ,
    build_times_s,
    power_to_db,
    synthesize_harmonics,
    synthesize_noise,
    synthesize_played_note,
)

from timbrel import TimbrelError, describe
from timbrel.descriptors import catalogue
from timbrel.descriptors.feature import SPAN
from timbrel.descriptors.frames import analyse
from timbrel.descriptors.pooling import pool


@cache
def analyse_reference_sound():
    return analyse(SOUND, RATE_HZ)


def list_frame_features(*, harmonic):
    features = [f for f in catalogue.FEATURES if f.name.startswith("harmonic.") == harmonic]
    return [feature.name for feature in features if feature.statistics != SPAN]


def select_columns(frames, feature):
    return np.column_stack([frames[column] for column in feature.columns]).squeeze()


@pytest.mark.parametrize("name", list_frame_features(harmonic=False))
def test_frame_feature_follows_formula(name):
    actual, expected = (
        select_columns(analyse_reference_sound(), catalogue.FEATURE_BY_NAME[name]),
        compute_frame_references()[name],
    )
    np.testing.assert_allclose(actual[INNER], expected[INNER], 1e-3, 1e-3 * np.abs(expected).mean())


# A sawtooth of 35 harmonics of 200 Hz, in white noise 30 dB under it.
HARMONICS = np.arange(1, 21)
SAW = 1 / np.arange(1, 36)
POWERS = SAW**2 / (SAW @ SAW)
AMPLITUDES = SAW[:20] / SAW[:20].sum()
POINTS_HZ = librosa.mel_frequencies(32, fmin=100, fmax=6800, htk=True)
ENVELOPE_DB = np.interp(POINTS_HZ / 200, np.arange(1, 36), power_to_db(POWERS))
GAP = 1e-3 * 120 / 8000  # the noise in 0.6 f0


def compute_gap_db(hz):
    return power_to_db(GAP + 1e-5 * 120 / hz)


def synthesize_sawtooth():
    clean = synthesize_harmonics(200, SAW, 8)
    return clean + 10**-1.5 * clean.std() * synthesize_noise(8)


def synthesize_stiff_string():
    """Partial h lies at h + 0.001 h (h − 1) times 200 Hz."""
    return sum(synthesize_harmonics(200 * (h + 0.001 * h * (h - 1)), [1 / h]) for h in HARMONICS)


STIFF_F0 = (
    1 + 0.001 * ((HARMONICS - 1) / HARMONICS)[:8].sum() / (1 / HARMONICS[:8]).sum()
)  # weights: power × h
STIFF_OFFSETS = (HARMONICS + 0.001 * HARMONICS * (HARMONICS - 1)) / STIFF_F0 - HARMONICS


def synthesize_fading_partial():
    """The second of two equal partials fades by 0.2 dB per frame."""
    return synthesize_harmonics(200, [1]) + synthesize_harmonics(400, [1]) * 10 ** (
        0.5 * (1 - build_times_s())
    )


def synthesize_accelerating_glide():
    """The pitch's second difference is 0.4 cents per frame²."""
    f0_hz = 200 * 2 ** (0.2 * (build_times_s(1) / 0.02) ** 2 / 1200)
    return synthesize_harmonics(1, SAW[:8], 1, warp=lambda t: np.cumsum(f0_hz) / RATE_HZ)


def compute_fading_references():
    second = 10 ** (0.5 * (1 - np.arange(100) * 0.02))
    a = np.column_stack([np.ones(100), second])
    steps_db = np.abs(compute_delta(power_to_db(a**2 / (a**2).sum(axis=1, keepdims=True))))
    return power_to_db(0.02 + steps_db[10:-10]).mean(axis=0), compute_variation(a)[10:-10].mean()


# The sound, the mean over its steady frames (of the first values, if fewer), and the tolerance.
HARMONIC_CASES = {
    "f0_hz": (synthesize_sawtooth, 200, 0.05),
    "periodicity": (synthesize_sawtooth, 1 - 0.9e-3 - 6e-5, 1.5e-4),
    "noisiness_db": (synthesize_sawtooth, power_to_db(0.9e-3 + 6e-5), 0.6),
    "inharmonicity_db": (
        synthesize_stiff_string,
        power_to_db(0.001 + 2 * AMPLITUDES @ np.abs(STIFF_OFFSETS)),
        0.1,
    ),
    "stretch": (synthesize_stiff_string, np.arcsinh(100 * AMPLITUDES @ STIFF_OFFSETS), 0.03),
    "odd_even_db": (
        synthesize_sawtooth,
        power_to_db(POWERS[:20:2].sum() / POWERS[1:20:2].sum()),
        0.02,
    ),
    "tristimulus": (
        synthesize_sawtooth,
        [AMPLITUDES[0], AMPLITUDES[1:4].sum(), AMPLITUDES[4:].sum()],
        0.002,
    ),
    "deviation": (
        synthesize_sawtooth,
        (AMPLITUDES[0] - AMPLITUDES[1] - AMPLITUDES[18] + AMPLITUDES[19]) / 3,
        0.01,
    ),
    "centroid_oct": (synthesize_sawtooth, np.log2(20 / SAW[:20].sum()), 0.01),
    "spread": (synthesize_sawtooth, compute_moments(AMPLITUDES, HARMONICS)[1], 0.01),
    "skewness": (synthesize_sawtooth, np.arcsinh(compute_moments(AMPLITUDES, HARMONICS)[2]), 0.01),
    "kurtosis_db": (
        synthesize_sawtooth,
        power_to_db(compute_moments(AMPLITUDES, HARMONICS)[3]),
        0.03,
    ),
    "slope_db_per_oct": (synthesize_sawtooth, -6.02, 0.03),
    "decrease": (synthesize_sawtooth, np.arcsinh(compute_decrease(AMPLITUDES)), 0.005),
    "rolloff_oct": (
        synthesize_sawtooth,
        np.log2(1 + compute_rolloff(POWERS[None, :20], 0.95)[0]),
        0.02,
    ),
    "variation_db": (synthesize_fading_partial, compute_fading_references()[1], 0.1),
    "partial_db": (synthesize_sawtooth, power_to_db(POWERS[:12]), 0.1),
    "shimmer_db": (synthesize_fading_partial, compute_fading_references()[0], 0.1),
    "jitter_db": (synthesize_accelerating_glide, power_to_db(0.1 + 0.4), 0.2),
    "gap_db": (
        synthesize_sawtooth,
        compute_gap_db(200 * HARMONICS[:10] - 100) - power_to_db(POWERS[:10]),
        1.2,
    ),
    "noise_db": (synthesize_sawtooth, compute_gap_db(POINTS_HZ).reshape(8, 4).mean(axis=1), 1.2),
    "clarity_db": (
        synthesize_sawtooth,
        (ENVELOPE_DB - compute_gap_db(POINTS_HZ)).reshape(8, 4).mean(axis=1),
        1.2,
    ),
    "cepstrum": (synthesize_sawtooth, compute_dct(ENVELOPE_DB, 12), 0.3),
}


@cache
def analyse_synthesized(synthesize):
    return analyse(synthesize(), RATE_HZ)


@pytest.mark.parametrize("name", list_frame_features(harmonic=True))
def test_harmonic_feature_matches_analytic_value(name):
    synthesize, expected, tolerance = HARMONIC_CASES[name.removeprefix("harmonic.")]
    actual = select_columns(analyse_synthesized(synthesize), catalogue.FEATURE_BY_NAME[name])[
        10:-10
    ].mean(axis=0)
    np.testing.assert_allclose(np.ravel(actual)[: np.size(expected)], expected, atol=tolerance)


def synthesize_swell():
    """The amplitude rises evenly for 1 s, then falls evenly for 2 s."""
    return synthesize_harmonics(1000, [1], 3) * np.interp(build_times_s(3), [0, 1, 3], [0, 1, 0])


def synthesize_pluck():
    return synthesize_harmonics(1000, [1], 3) * 10 ** (-build_times_s(3))  # −20 dB a second


MODULATOR = np.sin(2 * np.pi * 5.5 * build_times_s(8))


def synthesize_tremolo():
    return synthesize_harmonics(440, duration_s=8) * 10 ** (MODULATOR / 20)  # ±1 dB at 5.5 Hz


def synthesize_vibrato():
    f0_hz = 440 * 2 ** (20 * MODULATOR / 1200)  # ±20 cents
    return synthesize_harmonics(1, SAW[:5], 8, warp=lambda t: np.cumsum(f0_hz) / RATE_HZ)


def synthesize_centroid_modulation():
    """Two sines two octaves apart exchange 1% of their amplitude: the centroid moves ±24 cents."""
    return synthesize_harmonics(500, [1], 8) * (0.5 - MODULATOR / 100) + synthesize_harmonics(
        2000, [1], 8
    ) * (0.5 + MODULATOR / 100)


def compute_window_gain(window, size):
    """Return the gain at 5.5 Hz of averaging under a frame's squared window."""
    weights = librosa.filters.get_window(window, size) ** 2
    return np.average(np.cos(2 * np.pi * 5.5 * (np.arange(size) - size / 2) / RATE_HZ), 0, weights)


STEP_GAIN = 2 * np.sin(np.pi * 5.5 * 0.02)  # how far a unit sinusoid moves in a frame, at most
SHORT_GAIN, LONG_GAIN = compute_window_gain("hann", 1024), compute_window_gain("blackman", 2048)
PARZEN = np.sinc(np.arange(0.005, 25, 0.01) * 0.64 / 2) ** 4  # the response to lags of 0.64 s
IN_BAND = PARZEN[:150].sum() / PARZEN.sum()  # within 1.5 Hz
DELAYS_S = np.array([0.05, 0.1, 0.2, 0.4])

SPAN_CASES = {
    "temporal.attack_log_s": (synthesize_swell, np.log10(0.805), 0.005),
    "temporal.attack_step_log_s": (
        synthesize_swell,
        np.log10([0.072, 0.202, 0.202, 0.202, 0.202]),
        0.01,
    ),
    "temporal.increase_log_per_s": (synthesize_swell, np.log10(1 + 1), 0.005),
    "temporal.decrease": (synthesize_pluck, np.arcsinh(20 / 5), 0.01),
    "temporal.sustain": (synthesize_swell, np.interp(0.9 + DELAYS_S, [0, 1, 3], [0, 1, 0]), 0.01),
    "temporal.centroid_log_s": (
        synthesize_swell,
        np.log10((0.03 + 1 + 2.94) / 3 - 0.03 + 0.01),
        0.005,
    ),
    "temporal.effective_duration_log_s": (synthesize_swell, np.log10(0.6 * 3 + 0.01), 0.005),
    "temporal.fullness": (synthesize_swell, 0.5, 0.015),
    "temporal.down_up_log": (synthesize_swell, np.log2((38 + 1) / (20 + 1)), 0.07),
    "energy.modulation_db": (
        synthesize_tremolo,
        power_to_db(IN_BAND * (SHORT_GAIN * STEP_GAIN) ** 2 / 2),
        0.3,
    ),
    "energy.tremolo_rate_hz": (synthesize_tremolo, 5.5, 0.05),
    "energy.tremolo_depth_log_db": (synthesize_tremolo, np.log10(SHORT_GAIN + 0.02), 0.04),
    "spectral.modulation_db": (
        synthesize_centroid_modulation,
        power_to_db(IN_BAND * (24 * SHORT_GAIN * STEP_GAIN) ** 2 / 2),
        1,
    ),
    "perceptual.fluctuation_db": (
        synthesize_tremolo,
        power_to_db((SHORT_GAIN * STEP_GAIN) ** 2 / (5.5 / 4 + 4 / 5.5)),
        0.3,
    ),
    "harmonic.pitch_midi": (synthesize_tremolo, 69, 0.01),
    "harmonic.modulation_db": (
        synthesize_vibrato,
        power_to_db(IN_BAND * (20 * LONG_GAIN * STEP_GAIN) ** 2 / 2),
        0.3,
    ),
    "harmonic.vibrato_rate_hz": (synthesize_vibrato, 5.5, 0.05),
    "harmonic.vibrato_depth_log_cents": (synthesize_vibrato, np.log10(20 * LONG_GAIN + 0.2), 0.04),
}


@pytest.mark.parametrize("name", [f.name for f in catalogue.FEATURES if f.statistics == SPAN])
def test_span_feature_matches_analytic_value(name):
    synthesize, expected, tolerance = SPAN_CASES[name]
    spans_s = [
        (0.2, 7.8)
        if synthesize in (synthesize_tremolo, synthesize_vibrato, synthesize_centroid_modulation)
        else (0, 3)
    ]
    actual = pool(
        analyse_synthesized(synthesize), spans_s, catalogue.FEATURE_BY_NAME[name].descriptors
    ).to_numpy()[0]
    if "modulation" in name:
        assert actual.argmax() == 2  # the band from 4 to 7 Hz
        actual = actual[2]
    np.testing.assert_allclose(actual, expected, atol=tolerance)


def test_get_plan_suggests_nearest_name():
    with pytest.raises(TimbrelError, match=r"nearest is 'spectral\.centroid_hz\.mean'"):
        describe(synthesize_played_note(), RATE_HZ, ["spectral.centroid.mean"])
