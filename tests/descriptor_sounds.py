"""Synthetic sounds whose descriptors can be derived analytically."""

import numpy as np

RATE_HZ = 16_000


def build_times_s(duration_s=2.0, rate_hz=RATE_HZ):
    return np.arange(round(duration_s * rate_hz)) / rate_hz


def synthesize_harmonics(
    f0_hz, amplitudes=(1,) * 10, duration_s=2.0, rate_hz=RATE_HZ, warp=lambda t: t
):
    """Harmonics at 0.05 times the amplitudes. ``warp`` maps time, for vibrato and glides."""
    phase = 2 * np.pi * f0_hz * warp(build_times_s(duration_s, rate_hz))
    return 0.05 * sum(a * np.sin(h * phase) for h, a in enumerate(amplitudes, 1))


def synthesize_noise(duration_s=2.0, rate_hz=RATE_HZ, seed=0):
    """White noise with a mean square of one."""
    return np.random.default_rng(seed).normal(size=round(duration_s * rate_hz))


def synthesize_played_note(rate_hz=RATE_HZ):
    """A breathy, decaying note with vibrato, in which every frame feature varies."""
    t = build_times_s(1.5, rate_hz)
    note = synthesize_harmonics(
        233, 1 / np.arange(1, 16), 1.5, rate_hz, lambda t: t + 3e-4 * np.sin(35 * t)
    )
    return (note + 1e-3 * synthesize_noise(1.5, rate_hz)) * np.minimum(t / 0.05, 1) * np.exp(-t)


def power_to_db(power):
    return 10 * np.log10(power)
