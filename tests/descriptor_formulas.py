"""Reference implementations of the formulas of docs/descriptors.md, in NumPy and librosa."""

from functools import cache

import librosa
import numpy as np
import scipy.fft
import scipy.stats
from descriptor_sounds import RATE_HZ, power_to_db, synthesize_played_note
from numpy.lib.stride_tricks import sliding_window_view

SOUND = synthesize_played_note()
INNER = slice(2, None)  # the references do not have the two frames before the first


def slice_sound(size, hop):
    return sliding_window_view(np.pad(SOUND, (size // 2, size // 2 - 1)), size)[::hop]


def compute_spectrum(size, hop, window="hann"):
    """Return P, p and f of the manual."""
    frames, taper = slice_sound(size, hop), librosa.filters.get_window(window, size)
    frames = frames - np.average(frames, 1, taper)[:, None]
    f = librosa.fft_frequencies(sr=RATE_HZ, n_fft=size)
    power = (np.abs(np.fft.rfft(frames * taper)) ** 2 * (f >= 20))[:, f < 7200]
    total, f = power.sum(axis=1), f[f < 7200]
    floor = 1e-5 * f[1] / np.maximum(f, 20)
    return 2 * total / (size * taper @ taper), power / total[:, None] + floor, f


def compute_moments(v, x):
    w = v / v.sum(axis=-1, keepdims=True)
    centroid = w @ x
    offsets = x - centroid[..., None]
    second, third, fourth = ((w * offsets**n).sum(axis=-1) for n in (2, 3, 4))
    return centroid, second**0.5, third / second**1.5, fourth / second**2


def compute_decrease(v):
    return ((v[..., 1:] - v[..., :1]) / np.arange(1, v.shape[-1])).sum(-1) / v[..., 1:].sum(-1)


def compute_variation(v):
    unit = v / np.linalg.norm(v, axis=1, keepdims=True)
    return power_to_db(1e-5 + 1 - (unit * np.roll(unit, 1, axis=0)).sum(axis=1))


def compute_rolloff(v, fraction):
    edges = np.arange(v.shape[1] + 1) - 0.5
    return np.array([np.interp(fraction * r.sum(), np.append(0, r.cumsum()), edges) for r in v])


def compute_delta(v):
    return v - np.roll(v, 1, axis=0)


def compute_dct(levels, count):
    return scipy.fft.dct(levels, norm="ortho")[..., 1 : count + 1]


def compute_mel_db(p, size, count):
    filters = librosa.filters.mel(
        sr=RATE_HZ, n_fft=size, n_mels=count, fmin=20, fmax=7200, htk=True, norm=None
    )
    return power_to_db(p @ filters[:, : p.shape[1]].T)


def hz_to_bark(hz):
    return 13 * np.arctan(0.00076 * hz) + 3.5 * np.arctan((hz / 7500) ** 2)


def sum_bark_bands(p, f, count):
    return p @ np.eye(count)[(hz_to_bark(f) / hz_to_bark(7200) * count).astype(int)]


def compute_crossings_oct(frames):
    above = frames > frames.mean(-1, keepdims=True) + 1e-3 * frames.std(-1, keepdims=True)
    crossing_rate = np.diff(above).mean(axis=-1).reshape(len(frames), -1).mean(axis=1)
    return np.log2((crossing_rate * RATE_HZ + 10) / 1000)


@cache
def compute_frame_references(
    size=1024, hop=320, edges=(125, 250, 500, 1000, 2000, 3000, 4500, 7200), lags=12
):
    """The frame features that need no pitch."""
    (power, p, f), frames = compute_spectrum(size, hop), slice_sound(size, hop)
    centred = frames - frames.mean(axis=1, keepdims=True)
    bands = np.split(p, np.searchsorted(f, edges), axis=1)[1:-1]
    mel = compute_mel_db(p, size, 40)
    mfcc = librosa.feature.mfcc(S=mel.T, n_mfcc=21)[1:].T
    loudness = (power[:, None] * sum_bark_bands(p, f, 20)) ** 0.23
    s, z = loudness / loudness.sum(axis=1, keepdims=True), np.arange(1, 21)
    odd, even = (s[:, ::2] ** 2).sum(axis=1), (s[:, 1::2] ** 2).sum(axis=1)
    by_octave = compute_moments(p**0.5, np.log2(np.maximum(f, 20) / 1000))
    flatness = [librosa.feature.spectral_flatness(S=b.T, power=1, amin=1e-30)[0] for b in bands]
    middle = centred[:, size // 2 - 160 : size // 2 + 160].reshape(-1, 4, 80)
    return {
        "temporal.autocorrelation": np.fft.irfft(np.pad(p, [(0, 0), (0, size // 2 + 1 - len(f))]))[
            :, 1 : lags + 1
        ]
        * (size / 2),
        "temporal.zero_crossings_oct": compute_crossings_oct(frames),
        "temporal.asymmetry": np.abs(scipy.stats.skew(frames, axis=1)),
        "temporal.kurtosis_db": power_to_db(scipy.stats.kurtosis(frames, axis=1, fisher=False)),
        "energy.total_db": power_to_db(power),
        "energy.rise": np.maximum(0, 1 - (np.roll(power, 2) / power) ** 0.3),
        "energy.piece": (middle**2).mean(axis=2),
        "spectral.centroid_hz": librosa.feature.spectral_centroid(S=p.T, freq=f)[0],
        "spectral.spread_hz": librosa.feature.spectral_bandwidth(S=p.T, freq=f)[0],
        "spectral.skewness": np.arcsinh(compute_moments(p, f)[2]),
        "spectral.kurtosis_db": power_to_db(compute_moments(p, f)[3]),
        "spectral.centroid_oct": by_octave[0],
        "spectral.spread_oct": by_octave[1],
        "spectral.slope_db_per_khz": np.polyfit(f / 1000, power_to_db(p).T, 1)[0],
        "spectral.decrease": compute_decrease(p**0.5),
        "spectral.rolloff_oct": np.log2(compute_rolloff(p, 0.95) * f[1] / 1000),
        "spectral.variation_db": compute_variation(p**0.5),
        "spectral.flux_db": power_to_db(
            0.01 + (compute_delta(mel) ** 2).reshape(-1, 5, 8).mean(axis=2)
        ),
        "spectral.flatness_db": power_to_db(np.transpose(flatness)),
        "spectral.crest_db": power_to_db(
            np.transpose([b.max(axis=1) / b.mean(axis=1) for b in bands])
        ),
        "spectral.mfcc": mfcc,
        "spectral.delta_mfcc": compute_delta(mfcc[:, :12]),
        "spectral.delta_delta_mfcc": compute_delta(compute_delta(mfcc[:, :12])),
        "perceptual.loudness_db": power_to_db(loudness.sum(axis=1)),
        "perceptual.specific_loudness": s,
        "perceptual.sharpness_acum": s
        @ (0.11 * z * np.where(z < 15, 1, 0.066 * np.exp(0.171 * z))),
        "perceptual.breadth": (1 - s.max(axis=1)) ** 2,
        "perceptual.centroid_bark": compute_moments(s, z)[0],
        "perceptual.spread_bark": compute_moments(s, z)[1],
        "perceptual.skewness": compute_moments(s, z)[2],
        "perceptual.kurtosis_db": power_to_db(compute_moments(s, z)[3]),
        "perceptual.slope_db_per_bark": np.polyfit(z, power_to_db(s).T, 1)[0],
        "perceptual.decrease": compute_decrease(s),
        "perceptual.rolloff_bark": 1 + compute_rolloff(s, 0.85),
        "perceptual.variation_db": compute_variation(s),
        "perceptual.deviation": np.abs(s[:, 1:-1] - sliding_window_view(s, 3, 1).mean(2)).sum(1),
        "perceptual.odd_even_db": power_to_db(
            (1.0001 * odd + 1e-4 * even) / (1.0001 * even + 1e-4 * odd)
        ),
        "perceptual.tristimulus": np.add.reduceat(s, [0, 1, 4], axis=1),
    }
