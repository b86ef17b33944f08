"""Each of Essid's features, against a reference implementation."""

from functools import cache

import numpy as np
import pytest
import scipy.fft
import scipy.stats
from descriptor_formulas import (
    INNER,
    SOUND,
    compute_crossings_oct,
    compute_dct,
    compute_delta,
    compute_frame_references,
    compute_mel_db,
    compute_moments,
    compute_spectrum,
    hz_to_bark,
    slice_sound,
    sum_bark_bands,
)
from descriptor_sounds import RATE_HZ, power_to_db
from numpy.lib.stride_tricks import sliding_window_view

from timbrel.descriptors.essid.catalogue import FEATURES
from timbrel.descriptors.essid.frames import essid_frames, sounding


def iter_wavelet_bands(frames):
    low = np.array([0.482962913145, 0.836516303738, 0.224143868042, -0.129409522551])
    smooth = frames - frames.mean(axis=1, keepdims=True)
    for _ in range(6):
        taps = np.stack([np.roll(smooth, -n, axis=1)[:, ::2] for n in range(4)], axis=-1)
        yield taps @ (low[::-1] * [1, -1, 1, -1])
        smooth = taps @ low
    yield smooth


def compute_triangles_db(p, x, corners):
    rows = [np.interp(x, three, [0, 1, 0]) for three in sliding_window_view(corners, 3)]
    return power_to_db(p @ np.transpose(rows))


def compute_envelope(size, segment_count, mean_size):
    """The RMS of each segment, about the mean of each ``mean_size`` samples."""
    runs = slice_sound(size, 256).reshape(-1, size // mean_size, mean_size)
    centred = runs - runs.mean(axis=2, keepdims=True)
    return np.sqrt((centred.reshape(len(runs), segment_count, -1) ** 2).mean(axis=2))


def find_strongest_modulation(low_bin, high_bin):
    lobes = np.abs(np.fft.rfft(compute_envelope(16_384, 128, 256) * np.hanning(129)[:-1]))
    depths = 2 * lobes[:, low_bin : high_bin + 1] / lobes[:, :1] + 1e-3
    rate_hz, depth = (
        compute_moments(depths**8, np.arange(low_bin, high_bin + 1) / 1.024)[0],
        depths.max(1),
    )
    return np.column_stack([rate_hz, *np.log10([depth, depth / depths.mean(1), depth * rate_hz])])


@cache
def compute_essid_references():
    shared = compute_frame_references(512, 256, tuple(250 * 2 ** (np.arange(20) / 4)), 49)
    (_, p, f), (_, long_p, long_f) = (
        compute_spectrum(512, 256),
        compute_spectrum(2048, 256, "blackman"),
    )
    octaves = np.log2(np.maximum(long_f, 1) / 55)
    q = {
        n: compute_triangles_db(long_p, octaves, (np.arange(7 * n + 2) - 0.5) / n)
        for n in (1, 2, 3, 4)
    }
    intensities = compute_triangles_db(p, f, 27.5 * 2.0 ** np.arange(10))
    envelopes = (
        compute_envelope(512, 16, 512),
        compute_envelope(2048, 16, 2048),
        compute_envelope(16_384, 128, 256),
    )
    shapes = np.dstack(
        [compute_moments(e, (np.arange(e.shape[1]) + 0.5) / e.shape[1]) for e in envelopes]
    )
    flatness_db = power_to_db(scipy.stats.gmean(p, axis=1) / p.mean(axis=1))
    powers, z = sum_bark_bands(p, f, 21), (np.arange(21) + 0.5) * hz_to_bark(7200) / 21
    above = z - z[:, None] + 0.474
    spread = 10 ** (1.581 + 0.75 * above - 1.75 * np.hypot(1, above))
    tonality = np.minimum(flatness_db / -60, 1)[:, None]
    mask_db = power_to_db(powers @ spread / spread.sum(axis=0)) - tonality * (9 + z) - 5.5
    bands, power = (
        list(iter_wavelet_bands(slice_sound(512, 256))),
        slice_sound(512, 256).var(axis=1),
    )
    units = [band / np.sqrt((band**2).mean(axis=1) + 1e-6 * power)[:, None] for band in bands]
    energies = [(band**2 / power[:, None] + 1e-6).sum(axis=1) / 512 for band in bands]
    return shared | {
        "temporal.long_zero_crossings_oct": compute_crossings_oct(
            slice_sound(16_384, 256).reshape(-1, 64, 256)
        ),
        "temporal.centroid": shapes[0],
        "temporal.spread": shapes[1],
        "temporal.skewness": np.arcsinh(shapes[2]),
        "temporal.kurtosis_db": power_to_db(shapes[3]),
        "temporal.tremolo": find_strongest_modulation(4, 8),
        "temporal.grain": find_strongest_modulation(10, 41),
        "cepstral.mfcc": shared["spectral.mfcc"],
        "cepstral.coarse_mfcc": compute_dct(compute_mel_db(p, 512, 11), 10),
        **{
            f"cepstral.constant_q{n}": compute_dct(q[n], k)
            for n, k in {1: 6, 2: 7, 3: 9, 4: 9}.items()
        },
        "spectral.whole_flatness_db": flatness_db,
        "spectral.whole_crest_db": power_to_db(p.max(axis=1) / p.mean(axis=1)),
        "spectral.irregularity_db": np.diff(q[3]),
        "spectral.octave_intensity_db": intensities,
        "spectral.octave_ratio_db": np.diff(intensities),
        "wavelet.energy_db": power_to_db(np.transpose(energies)),
        "wavelet.mean_size": np.transpose([np.abs(unit).mean(axis=1) for unit in units]),
        "wavelet.asymmetry": np.abs(np.transpose([(unit**3).mean(axis=1) for unit in units])),
        "wavelet.kurtosis_db": power_to_db(
            np.transpose([(unit**4).mean(axis=1) for unit in units])
        ),
        "wavelet.crest": np.transpose([np.abs(unit).max(axis=1) for unit in units]),
        "perceptual.signal_to_mask_db": power_to_db(powers) - mask_db,
    }


@cache
def analyse_essid_sound():
    return essid_frames(SOUND, RATE_HZ)


@pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: feature.name)
def test_essid_frames_follow_formula(feature):
    expected = compute_essid_references()[feature.name.replace("delta_", "")]
    for _ in range(feature.name.count("delta_")):
        expected = compute_delta(expected)
    actual = analyse_essid_sound()[list(feature.columns)].to_numpy().squeeze()
    np.testing.assert_allclose(actual[INNER], expected[INNER], 1e-3, 1e-2 * np.abs(expected).mean())


def test_essid_frames_have_published_family_sizes():
    sizes = analyse_essid_sound().columns.str.split(".").str[0].value_counts().to_dict()
    assert sizes == dict(temporal=95, cepstral=183, spectral=101, wavelet=35, perceptual=129)  # noqa: C408
    assert analyse_essid_sound().columns.is_unique


def test_essid_frames_mark_pauses_and_ignore_gain():
    frames = essid_frames(np.concatenate([SOUND, np.zeros(RATE_HZ)]), RATE_HZ)
    centres_s = frames.index.get_level_values("time_s")
    assert centres_s[:3].tolist() == [0, 0.016, 0.032]
    assert sounding(frames)[(centres_s > 0.01) & (centres_s < 1.5)].all()
    assert not sounding(frames)[centres_s > 1.52].any()
    quiet = essid_frames(SOUND / 50, RATE_HZ)
    np.testing.assert_allclose(quiet[INNER], analyse_essid_sound()[INNER], 1e-3, 1e-3)
