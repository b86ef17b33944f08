"""Livshin's harmonic resynthesis: isolate a note as the sum of its estimated partials."""

import numpy as np

from timbrel.dsp.grid import HOP, RATE_HZ
from timbrel.dsp.jit import compile_kernel
from timbrel.polyphony.notes import Note
from timbrel.polyphony.partials import interpolate_across_frames

_FADE_IN = np.sin(np.linspace(0, np.pi / 2, HOP // 2, dtype=np.float32)) ** 2


def resynthesize_note(note: Note) -> np.ndarray:
    """Synthesise ``note`` from its partials, with shared ones as `interpolate_across_frames` gives.

    Returns
    -------
    numpy.ndarray
        `HOP` float32 samples at `RATE_HZ` for each frame, from half a hop before the first.
    """
    padding = [(1, 1), (0, 0)]
    phase_steps = np.pad(note.partials_hz * (2 * np.pi / RATE_HZ), padding, "edge")
    amplitudes = np.pad(interpolate_across_frames(note.amplitudes, note.shared), padding, "edge")
    samples = _sum_sinusoids(phase_steps.astype(float), amplitudes.astype(np.float32))
    samples = samples[HOP // 2 : -HOP // 2]
    samples[: len(_FADE_IN)] *= _FADE_IN
    samples[-len(_FADE_IN) :] *= _FADE_IN[::-1]
    return samples


@compile_kernel
def _sum_sinusoids(phase_steps: np.ndarray, amplitudes: np.ndarray) -> np.ndarray:
    """Sum sines, interpolating ``phase_steps`` (radians a sample) and ``amplitudes`` between rows.

    Each sine is a phasor, multiplied at each sample by a step phasor that a chirp phasor rotates.
    All three are recomputed at each row, so rounding errors do not accumulate.
    """
    row_count, partial_count = phase_steps.shape
    samples = np.zeros((row_count - 1) * HOP, np.float32)
    # Schroeder's phases, for a low crest factor.
    phases = np.pi * np.arange(partial_count) ** 2 / partial_count
    for row in range(row_count - 1):
        chirp = (phase_steps[row + 1] - phase_steps[row]) / HOP
        x, y = _build_phasors(phases)
        step_x, step_y = _build_phasors(phase_steps[row])
        chirp_x, chirp_y = _build_phasors(chirp)
        amplitude = amplitudes[row].copy()
        slope = (amplitudes[row + 1] - amplitude) / np.float32(HOP)
        for n in range(row * HOP, (row + 1) * HOP):
            total = np.float32(0)
            for h in range(partial_count):
                total += amplitude[h] * y[h]
                amplitude[h] += slope[h]
                x[h], y[h] = _rotate_phasor(x[h], y[h], step_x[h], step_y[h])
                step_x[h], step_y[h] = _rotate_phasor(step_x[h], step_y[h], chirp_x[h], chirp_y[h])
            samples[n] = total
        phases = (phases + HOP * (phase_steps[row] + chirp * (HOP - 1) / 2)) % (2 * np.pi)
    return samples


@compile_kernel
def _build_phasors(radians: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.cos(radians), np.sin(radians)


@compile_kernel(inline="always")
def _rotate_phasor(x: float, y: float, cosine: float, sine: float) -> tuple[float, float]:
    return x * cosine - y * sine, x * sine + y * cosine
