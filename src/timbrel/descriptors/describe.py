"""Compute one row of descriptors for a sound, after trimming its silence."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import batched, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timbrel import audio
from timbrel.audio.conversion import (
    concatenate_blocks,
    convert_array,
    convert_to_mono,
    validate_samples,
)
from timbrel.audio.inputs import spool_input
from timbrel.descriptors.catalogue import get_plan
from timbrel.descriptors.frames import Frames, FrameStream, analyse
from timbrel.descriptors.pooling import DYNAMIC_RANGE_DB, pool_values
from timbrel.descriptors.spectra import SHORT_WINDOW
from timbrel.dsp.grid import RATE_HZ
from timbrel.dsp.jit import compile_kernel
from timbrel.errors import TimbrelError

# Each call yields the same sound from its start, as mono float32 blocks at RATE_HZ.
type BlockSource = Callable[[], Iterable[np.ndarray]]

MIN_DURATION_S = SHORT_WINDOW.size / RATE_HZ
MAX_IN_MEMORY_S = 300
_SILENT_PEAK = 1e-7  # under one step of 24-bit audio
_TRIM_BELOW_PEAK = 10 ** (-DYNAMIC_RANGE_DB / 20)
_DESCRIPTORS_PER_PASS = 48
_ROWS_PER_READ = 4096


def describe(
    samples: ArrayLike, sample_rate_hz: float, names: Iterable[str] | None = None
) -> pd.Series:
    """Compute the descriptors of a sound, without its leading and trailing silence.

    Parameters
    ----------
    samples
        An array or list of shape ``(sample_count,)`` or ``(sample_count, channel_count)``.
    sample_rate_hz
        The sample rate of ``samples``.
    names
        The descriptors to compute. The default is the full set of docs/descriptors.md.

    Returns
    -------
    pandas.Series
        float32 values, indexed by ``family.name_unit.statistic``.

    Raises
    ------
    TimbrelError
        If the sound is silent, too short, too long or not finite, or a name is not a descriptor.

    Examples
    --------
    >>> samples, rate_hz = timbrel.audio.read("note.wav")  # doctest: +SKIP
    >>> timbrel.describe(samples, rate_hz)["spectral.centroid_hz.mean"]  # doctest: +SKIP
    """
    names = None if names is None else tuple(names)
    array = validate_samples(samples, sample_rate_hz)
    if len(array) > MAX_IN_MEMORY_S * sample_rate_hz:
        source = partial(convert_array, array, sample_rate_hz, RATE_HZ)
        return _pool_blocks(trim_blocks(source), names)
    mono = convert_to_mono(array, sample_rate_hz, RATE_HZ)
    check_length(len(array), sample_rate_hz)
    frames = analyse(trim_samples(mono), RATE_HZ, names)
    values, index = pool_values(frames, [(0, frames.end_s)], names)
    return pd.Series(values[0], index, copy=False)


def describe_file(path: Path | str, names: Iterable[str] | None = None) -> pd.Series:
    """Return `describe` of the audio at ``path``, in memory that is bounded for any duration.

    ``path`` is anything that `timbrel.audio.read` accepts.
    """
    with spool_input(Path(path)) as regular_path:
        source = partial(audio.blocks, regular_path, RATE_HZ)
        if (mono := _read_short_sound(source)) is None:
            return _pool_blocks(trim_blocks(source), None if names is None else tuple(names))
        if len(mono) <= SHORT_WINDOW.size:  # the length check counts samples at the file's own rate
            return describe(*audio.read(regular_path), names)
        return describe(mono, RATE_HZ, names)


def _pool_blocks(mono_blocks: Iterable[np.ndarray], names: tuple[str, ...] | None) -> pd.Series:
    """Return the descriptors ``names``, or all, of consecutive ``mono_blocks`` at `RATE_HZ`.

    The values equal those of pooling all frames at once. Pooling weights depend on the whole
    sound, so the frames go to a temporary file and are pooled a few columns at a time.
    """
    full_plan, stream = get_plan(names), FrameStream(RATE_HZ, names)
    values: list[float] = []
    try:
        with tempfile.TemporaryFile() as file:
            for block in mono_blocks:
                file.write(stream.push(block).values.tobytes())
            file.write(stream.finish().values.tobytes())
            for batch in batched(full_plan.names, _DESCRIPTORS_PER_PASS, strict=False):
                frames = _read_columns(file, full_plan.columns, get_plan(batch).columns)
                values.extend(pool_values(frames, [(0, frames.end_s)], batch)[0][0])
    except OSError as error:
        raise TimbrelError(
            f"cannot write a temporary file: {error.strerror}; set TMPDIR to another directory"
        ) from error
    return pd.Series(values, pd.Index(full_plan.names), np.float32)


def _read_columns(
    file: BinaryIO, stored_columns: tuple[str, ...], columns: tuple[str, ...]
) -> Frames:
    """Read ``columns`` from ``file``, which holds float32 rows of ``stored_columns``."""
    row_bytes = np.dtype(np.float32).itemsize * len(stored_columns)
    indexes = [stored_columns.index(column) for column in columns]
    values = np.empty((file.seek(0, 2) // row_bytes, len(columns)), np.float32)
    file.seek(0)
    for start in range(0, len(values), _ROWS_PER_READ):
        rows = np.frombuffer(file.read(_ROWS_PER_READ * row_bytes), np.float32)
        values[start : start + _ROWS_PER_READ] = rows.reshape(-1, len(stored_columns))[:, indexes]
    return Frames(values, columns)


def read_leading_sound(source: BlockSource, duration_s: float) -> np.ndarray:
    """Return samples of ``source`` that include ``duration_s`` after its leading silence.

    A sound of up to `MAX_IN_MEMORY_S` is returned whole. Of a longer one, only that part is held.
    """
    if (mono := _read_short_sound(source)) is not None:
        return mono
    return concatenate_blocks(trim_blocks(source), round(duration_s * RATE_HZ))


def _read_short_sound(source: BlockSource) -> np.ndarray | None:
    """Return all samples of ``source``, or None if it is longer than `MAX_IN_MEMORY_S`."""
    max_count = MAX_IN_MEMORY_S * RATE_HZ
    mono = concatenate_blocks(source(), max_count + 1)
    return mono if len(mono) <= max_count else None


def check_length(sample_count: int, sample_rate_hz: float) -> None:
    """Raise `TimbrelError` if ``sample_count`` samples do not fill one frame."""
    min_count = int(np.ceil(MIN_DURATION_S * sample_rate_hz))
    if sample_count < min_count:
        raise TimbrelError(
            f"too short: {sample_count} samples ({1000 * sample_count / sample_rate_hz:.0f} ms),"
            f" but {min_count} ({1000 * MIN_DURATION_S:.0f} ms) are needed"
        )


def trim_samples(mono: np.ndarray) -> np.ndarray:
    """Return a view of ``mono`` without the ends that stay 50 dB below its peak.

    Raises `TimbrelError` if ``mono`` is silent.
    """
    return mono[slice(*find_trim_span(mono))]


def find_trim_span(mono: np.ndarray) -> tuple[int, int]:
    """Return the start and stop indexes of what `trim_samples` keeps of ``mono``."""
    mean = mono.mean()
    return _find_loud_span(mono, mean, _compute_threshold(mono, mean))


def trim_blocks(source: BlockSource) -> Iterator[np.ndarray]:
    """Yield what `trim_samples` keeps of ``source``, reading it twice in constant memory."""
    extremes, total, sample_count = [], 0.0, 0
    first_blocks: list[np.ndarray] = []
    last_blocks: deque[np.ndarray] = deque(maxlen=2)
    for block in filter(len, source()):
        extremes.append((block.min(), block.max()))
        total, sample_count = total + block.sum(dtype=float), sample_count + len(block)
        (last_blocks if first_blocks else first_blocks).append(block)
    # The threshold depends only on the mean, the extremes and the samples near both ends.
    summary = np.concatenate([*first_blocks, np.ravel(extremes[1:-2]), *last_blocks], dtype="f4")
    mean = np.float32(total / sample_count)
    threshold = _compute_threshold(summary, mean)
    first, last = np.flatnonzero((abs(np.array(extremes) - mean) > threshold).any(axis=1))[[0, -1]]
    for index, block in islice(enumerate(filter(len, source())), first, last + 1):
        start, stop = _find_loud_span(block, mean, threshold)
        yield block[start if index == first else 0 : stop if index == last else None]


def _compute_threshold(mono: np.ndarray, mean: np.floating) -> np.floating:
    """Return the distance from ``mean`` that counts as sound; raise if ``mono`` is silent."""
    low, high = mono.min(), mono.max()
    if high - low < 2 * _SILENT_PEAK or (high - low < abs(mean) and _is_constant(mono)):
        raise TimbrelError("silent: there is no sound to describe")
    return _TRIM_BELOW_PEAK * max(high - mean, mean - low)


def _is_constant(mono: np.ndarray) -> bool:
    """Return whether ``mono`` is constant except at its ends, where resampling causes ringing."""
    edge_count = min(len(mono) // 3, 512)
    interior = mono[edge_count : len(mono) - edge_count]
    return np.ptp(interior) < 1e-5 * abs(interior[0])


@compile_kernel
def _find_loud_span(mono: np.ndarray, mean: np.floating, threshold: np.floating) -> tuple[int, int]:
    start, stop = 0, len(mono)
    while start < stop - 1 and abs(mono[start] - mean) <= threshold:
        start += 1
    while start < stop - 1 and abs(mono[stop - 1] - mean) <= threshold:
        stop -= 1
    return start, stop
