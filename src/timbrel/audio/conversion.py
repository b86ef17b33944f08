"""Validate, downmix and resample blocks of samples."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from numbers import Real
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import ArrayLike

from timbrel.errors import TimbrelError

BLOCK_FRAMES = 1 << 18
MAX_CHANNELS = 64
MAX_DURATION_S = 4 * 3600
MAX_SAMPLE = 1e10  # above 32-bit integers saved as floats, below what overflows a power spectrum
MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 768_000
# Spaced microphones often have a mildly negative correlation, and must not be inverted.
_INVERTED_CORRELATION = -0.9


class DecodedBlock(NamedTuple):
    """Consecutive samples of shape (frame_count, channel_count), as a decoder returns them."""

    samples: np.ndarray
    rate_hz: int


def create_zero_block(frame_count: int, channel_count: int, rate_hz: int) -> DecodedBlock:
    """Return ``frame_count`` frames of zeros, without allocating them."""
    return DecodedBlock(np.broadcast_to(np.float32(0), (frame_count, channel_count)), rate_hz)


class Converter:
    """Validate, downmix and resample a signal that arrives in blocks of any size."""

    def __init__(self, from_hz: float, to_hz: float) -> None:
        check_rate(from_hz)
        check_rate(to_hz)
        self._from_hz = from_hz
        self._resampler = None if from_hz == to_hz else soxr.ResampleStream(from_hz, to_hz, 1)
        self._gram_matrix: np.ndarray | None = None
        self._has_ended = False

    def push(self, samples: ArrayLike, *, last: bool = False) -> np.ndarray:
        """Convert the next ``samples``, mono or frames by channels, to mono float32.

        The resampler delays some output until a later call; ``last`` flushes it.
        """
        if self._has_ended:
            raise TimbrelError("the stream has ended; start a new one for more samples")
        array = validate_samples(samples, self._from_hz)
        self._has_ended = last
        starts = range(0, max(len(array), 1), BLOCK_FRAMES)
        blocks = (_convert_to_float(array[start : start + BLOCK_FRAMES]) for start in starts)
        if array.ndim == 1 and array.dtype == np.float32 and not self._resampler:
            deque(blocks, maxlen=0)  # only the validation is needed
            return np.ascontiguousarray(array)
        return concatenate_blocks(
            self._resample_block(self._downmix_block(block), last and start == starts[-1])
            for start, block in zip(starts, blocks, strict=True)
        )

    def _downmix_block(self, block: np.ndarray) -> np.ndarray:
        """Average the channels of ``block``, inverting any that would cancel the loudest one."""
        if block.ndim == 1 or block.shape[1] == 1:
            return block.ravel()
        gram_matrix = block.T @ block
        if self._gram_matrix is not None:
            if self._gram_matrix.shape != gram_matrix.shape:
                raise TimbrelError("the number of channels changed in the middle of the sound")
            gram_matrix += self._gram_matrix
        self._gram_matrix = gram_matrix
        norms = np.sqrt(gram_matrix.diagonal())
        is_inverted = gram_matrix[norms.argmax()] < _INVERTED_CORRELATION * norms.max() * norms
        signs = np.where(is_inverted == is_inverted[0], 1, -1)
        return block @ (signs / len(norms)).astype(np.float32)

    def _resample_block(self, mono: np.ndarray, last: bool) -> np.ndarray:
        return self._resampler.resample_chunk(mono, last) if self._resampler else mono


def convert_to_mono(
    samples: ArrayLike, sample_rate_hz: float, to_hz: float | None = None
) -> np.ndarray:
    """Validate, downmix and resample an array.

    Parameters
    ----------
    samples
        Floats or integer PCM, of shape (frame_count,) or (frame_count, channel_count).
    sample_rate_hz
        The sample rate of ``samples``.
    to_hz
        The sample rate of the result. The default is ``sample_rate_hz``.

    Returns
    -------
    numpy.ndarray
        Mono float32. An array that needs no conversion is not copied.
    """
    return Converter(sample_rate_hz, to_hz or sample_rate_hz).push(samples, last=True)


def convert_blocks(blocks: Iterable[DecodedBlock], to_hz: float) -> Iterator[np.ndarray]:
    """Yield ``blocks`` as mono float32 at ``to_hz``. Their rate and channel count may vary."""
    for (from_hz, _), group in groupby(blocks, lambda b: (b.rate_hz, b.samples.shape[1])):
        converter = Converter(from_hz, to_hz)
        yield from (converter.push(block.samples) for block in group)
        yield converter.push(np.zeros(0, np.float32), last=True)


def convert_array(samples: ArrayLike, from_hz: float, to_hz: float) -> Iterator[np.ndarray]:
    """Yield ``samples``, mono or frames by channels, as mono float32 blocks at ``to_hz``."""
    converter, array = Converter(from_hz, to_hz), validate_samples(samples, from_hz)
    starts = range(0, max(len(array), 1), BLOCK_FRAMES)
    for start in starts:
        yield converter.push(array[start : start + BLOCK_FRAMES], last=start == starts[-1])


def concatenate_blocks(blocks: Iterable[np.ndarray], max_count: int | None = None) -> np.ndarray:
    """Concatenate contiguous mono float32 ``blocks`` without holding two copies of them.

    With ``max_count``, return at most that many samples, and consume no further block.
    """
    buffer = bytearray()
    for block in blocks:
        buffer += block.data
        if max_count is not None and len(buffer) >= max_count * block.itemsize:
            break
    return np.frombuffer(buffer, np.float32)[:max_count]


def validate_samples(samples: ArrayLike, rate_hz: float) -> np.ndarray:
    """Return ``samples`` as an array, after checking its type, shape, rate and duration."""
    message = "samples must be real numbers, either mono or frames by channels"
    try:
        array = np.asarray(samples)
    except ValueError as error:  # nested lists of unequal lengths
        raise TimbrelError(message) from error
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        raise TimbrelError(message)
    check_rate(rate_hz)
    channel_count = 1 if array.ndim == 1 else array.shape[1]
    if not 1 <= channel_count <= MAX_CHANNELS:
        raise TimbrelError(
            f"{channel_count} channels, but the limit is {MAX_CHANNELS};"
            " arrays are frames by channels"
        )
    check_duration(len(array) / rate_hz)
    return array


def check_rate(rate_hz: float) -> None:
    """Raise `TimbrelError` unless ``rate_hz`` is a supported sample rate."""
    if not isinstance(rate_hz, Real) or not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise TimbrelError(f"sample rate {rate_hz!r} Hz is outside {MIN_RATE_HZ}-{MAX_RATE_HZ} Hz")


def check_duration(duration_s: float) -> None:
    """Raise `TimbrelError` if ``duration_s`` exceeds the limit by more than encoder padding."""
    if duration_s >= MAX_DURATION_S + 1:
        raise TimbrelError(f"too long: {duration_s:.0f} s; the limit is {MAX_DURATION_S} s")


def _convert_to_float(block: np.ndarray) -> np.ndarray:
    if block.dtype.kind != "f" and block.itemsize <= 4:  # PCM; wider integers are not scaled
        scaled = block.astype(np.float32)
        scaled *= 2.0 ** (1 - 8 * block.itemsize)
        return scaled - 1 if block.dtype.kind == "u" else scaled
    peak = max(float(block.max(initial=0)), -float(block.min(initial=0)))
    if not np.isfinite(peak):
        raise TimbrelError("not finite: the sound holds NaN or infinity")
    if peak > MAX_SAMPLE:
        raise TimbrelError(f"too loud: a sample is {peak:.3g}, but full scale is 1; scale it down")
    return block.astype(np.float32, copy=False)
