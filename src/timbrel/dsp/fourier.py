"""Power spectra of overlapping frames, by an FFT that is compiled for the host processor.

The FFTs of NumPy and SciPy are built for 128-bit vectors. This is Pease's radix-2 form, in which
every stage is the same long loop, so the compiler vectorises it fully. The even and odd samples of
a real frame are packed into one complex signal of half the length. A frame stays in the L1 cache
from windowing to output.
"""

import numpy as np

from timbrel.dsp.jit import compile_kernel

_CACHE_LINE_FLOATS = 16


class PowerTransform:
    """The squared magnitude of the DFT of each frame, after removing its weighted mean.

    Parameters
    ----------
    taper
        The window, and the weights of the mean. Its length must be a power of two.
    bin_count
        The number of bins to return, from 0 Hz: at most ``len(taper) // 2 + 1``.
    """

    def __init__(self, taper: np.ndarray, bin_count: int) -> None:
        half = len(taper) // 2
        stages = np.arange(half.bit_length() - 1)[:, None]
        self._taper = _align_array(taper)
        self._twiddles = _align_array(
            _compute_twiddles((np.arange(half // 2) >> stages << stages) / half)
        )
        reversal = np.arange(half, dtype=np.uint32).reshape([2] * len(stages)).T.ravel()
        self._unpack_twiddles = _align_array(_compute_twiddles(reversal / len(taper)))
        self._bin_indexes = np.append(reversal, np.uint32(half))[:bin_count]

    def __call__(self, samples: np.ndarray, hop: int) -> np.ndarray:
        """Return a float32 row for each whole frame. Frame ``i`` starts at sample ``i * hop``."""
        frame_count = (len(samples) - len(self._taper)) // hop + 1
        out = np.empty((frame_count, len(self._bin_indexes)), np.float32)
        tables = self._taper, self._twiddles, self._unpack_twiddles, self._bin_indexes
        _transform_frames(samples, hop, *tables, out)
        return out


def _compute_twiddles(fractions: np.ndarray) -> np.ndarray:
    """Return exp(−2πi fractions) as a real row and an imaginary one."""
    return np.stack([np.cos(2 * np.pi * fractions), -np.sin(2 * np.pi * fractions)], axis=-2)


def _align_array(values: np.ndarray) -> np.ndarray:
    """Return a float32 copy that starts on a cache line."""
    buffer = np.empty(values.size + _CACHE_LINE_FLOATS, np.float32)
    start = -buffer.ctypes.data // 4 % _CACHE_LINE_FLOATS
    copy = buffer[start : start + values.size].reshape(values.shape)
    copy[...] = values
    return copy


@compile_kernel
def _apply_stage(x: np.ndarray, y: np.ndarray, twiddles: np.ndarray) -> None:
    """Interleave butterflies of the halves of ``x`` into ``y``. One loop would not vectorise."""
    half, one = np.uint64(twiddles.shape[1]), np.uint64(1)
    for j in range(half):
        a, b, c, d = x[0, j], x[0, j + half], x[1, j], x[1, j + half]
        rotated = (a - b) * twiddles[0, j] - (c - d) * twiddles[1, j]
        y[0, j + j], y[0, j + j + one] = a + b, rotated
    for j in range(half):
        a, b, c, d = x[0, j], x[0, j + half], x[1, j], x[1, j + half]
        rotated = (a - b) * twiddles[1, j] + (c - d) * twiddles[0, j]
        y[1, j + j], y[1, j + j + one] = c + d, rotated


@compile_kernel
def _unpack_powers(x: np.ndarray, twiddles: np.ndarray, powers: np.ndarray) -> None:
    """Write the real frame's powers in the bit-reversed order of ``x``, then the Nyquist bin's.

    In that order, a bin's mirror image lies as far from the other end of the same octave.
    """
    half, one, start = np.uint64(twiddles.shape[1]), np.uint64(1), np.uint64(1)
    powers[0], powers[half] = (x[0, 0] + x[1, 0]) ** 2, (x[0, 0] - x[1, 0]) ** 2
    while start < half:
        for k in range(start, start + start):
            mirror = start + start + start - one - k
            a, b, c, d = x[0, k], x[1, k], x[0, mirror], x[1, mirror]
            real = a + c + twiddles[0, k] * (b + d) - twiddles[1, k] * (c - a)
            imaginary = b - d + twiddles[0, k] * (c - a) + twiddles[1, k] * (b + d)
            powers[k] = (real * real + imaginary * imaginary) * np.float32(0.25)
        start += start


@compile_kernel
def _transform_frames(
    samples: np.ndarray,
    hop: int,
    taper: np.ndarray,
    twiddles: np.ndarray,
    unpack_twiddles: np.ndarray,
    bin_indexes: np.ndarray,
    out: np.ndarray,
) -> None:
    half = len(taper) // 2
    x = np.empty((2, half + _CACHE_LINE_FLOATS), np.float32)
    y = np.empty((2, half + _CACHE_LINE_FLOATS), np.float32)
    powers = np.empty(half + 1, np.float32)
    area = np.float32(0)
    for j in range(len(taper)):
        area += taper[j]
    for i in range(len(out)):
        frame, row = samples[i * hop :], out[i]
        mean = np.float32(0)
        for j in range(len(taper)):
            mean += frame[j] * taper[j]
        mean /= area
        for j in range(half):
            x[0, j] = (frame[2 * j] - mean) * taper[2 * j]
            x[1, j] = (frame[2 * j + 1] - mean) * taper[2 * j + 1]
        for stage in range(len(twiddles)):
            _apply_stage(x, y, twiddles[stage])
            x, y = y, x
        _unpack_powers(x, unpack_twiddles, powers)
        for k in range(len(row)):
            row[k] = powers[bin_indexes[k]]
