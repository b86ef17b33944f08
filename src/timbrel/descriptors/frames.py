"""Compute the frame features of a whole recording, or of blocks of samples as they arrive."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from timbrel.audio.conversion import Converter
from timbrel.descriptors.block import FrameBlock
from timbrel.descriptors.catalogue import Plan, get_plan
from timbrel.descriptors.spectra import DEFAULT_CONFIG
from timbrel.dsp.grid import HOP, HOP_S, RATE_HZ
from timbrel.errors import TimbrelError

MAX_STEP = 7  # a larger step would emit frames before their samples had arrived
_FRAMES_PER_BLOCK = 256  # a block's spectra fit in the processor's cache
_CONTEXT_FRAMES = 2  # recomputed at the start of each block, for second differences


@dataclass(frozen=True, eq=False)
class Frames:
    """Consecutive frames of a recording, whose frame ``i`` is centred at ``i * HOP_S`` seconds."""

    values: np.ndarray  # float32, (frame_count, len(names))
    names: tuple[str, ...]
    first_index: int = 0  # the index in the recording of the first row

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> np.ndarray:
        """Return the column ``name``, such as ``harmonic.f0_hz``."""
        return self.values[:, self.names.index(name)]

    @property
    def times_s(self) -> np.ndarray:
        """The centre of each frame."""
        return (self.first_index + np.arange(len(self))) * HOP_S

    @property
    def end_s(self) -> float:
        """The centre of the frame after the last."""
        return (self.first_index + len(self)) * HOP_S

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Concatenate consecutive ``parts``."""
        values = np.concatenate([part.values for part in parts])
        return cls(values, parts[0].names, parts[0].first_index)

    def drop_before(self, start_s: float) -> Self:
        """Return the frames that are centred at or after ``start_s``."""
        count = int(np.clip(seconds_to_frames(start_s) - self.first_index, 0, len(self)))
        return type(self)(self.values[count:], self.names, self.first_index + count)


def seconds_to_frames(times_s: ArrayLike) -> np.ndarray:
    """Return the index, as a float, of the first frame centred at or after each of ``times_s``."""
    return np.ceil(np.asarray(times_s, float) / HOP_S - 1e-6)


def analyse(
    samples: ArrayLike, sample_rate_hz: float, names: Iterable[str] | None = None, step: int = 1
) -> Frames:
    """Compute a frame every 20 ms.

    Parameters
    ----------
    samples
        Audio, with shape ``(sample_count,)`` or ``(sample_count, channel_count)``.
    sample_rate_hz, names, step
        As for `FrameStream`.

    Returns
    -------
    Frames
        The columns from which the descriptors ``names`` are pooled.
    """
    return FrameStream(sample_rate_hz, names, step).push(samples, last=True)


class FrameStream:
    """Compute the frames of `analyse` from blocks of any size, in constant memory.

    A frame is emitted once the 64 ms after its centre have passed through the resampler.

    Parameters
    ----------
    sample_rate_hz
        The sample rate of the blocks.
    names
        The descriptors that will be pooled from the frames. The default is `sets.FULL`.
    step
        Analyse one frame in ``step``, and repeat it for its neighbours. Differences between
        frames then span ``step`` frames, so a model must be used with the step of its training.
    """

    def __init__(
        self, sample_rate_hz: float, names: Iterable[str] | None = None, step: int = 1
    ) -> None:
        if step not in range(1, MAX_STEP + 1):
            raise TimbrelError(f"step must be a whole number of frames from 1 to {MAX_STEP}")
        plan = get_plan(names)
        self._columns, self._step = plan.columns, step
        self._converter = Converter(sample_rate_hz, RATE_HZ)
        self._framer = build_framer(plan, step)
        self._sample_count = 0

    def push(self, samples: ArrayLike, *, last: bool = False) -> Frames:
        """Return the frames that the next ``samples`` complete, or all that remain if ``last``."""
        mono, lead_count = self._converter.push(samples, last=last), self._step // 2
        self._sample_count += len(mono)
        if last and lead_count:  # the last frames may repeat one that is centred after the end
            mono = np.pad(mono, (0, lead_count * HOP))
        start = self._framer.frame_count * self._step - lead_count
        values = self._framer.push(mono, last=last)
        if lead_count:
            stop = -(-self._sample_count // HOP)
            values = values.repeat(self._step, axis=0)[max(-start, 0) : stop - start]
        return Frames(values, self._columns, max(start, 0))

    def finish(self) -> Frames:
        """Return the remaining frames, as if silence followed."""
        return self.push(np.zeros(0, np.float32), last=True)


class Framer:
    """Apply ``compute`` to a signal in blocks, with results independent of the block boundaries.

    Frame ``i`` is centred on sample ``i * hop``. The signal is padded with zeros at both ends.

    Parameters
    ----------
    size, hop
        The length of a frame and the distance between frames, in samples.
    column_count
        The total number of columns that ``compute`` returns.
    compute
        A function of samples that hold whole frames. It returns arrays with a row for each frame.
    """

    def __init__(
        self,
        size: int,
        hop: int,
        column_count: int,
        compute: Callable[[np.ndarray], list[np.ndarray]],
    ) -> None:
        self.frame_count = 0  # emitted so far
        self._size, self._hop, self._column_count, self._compute = size, hop, column_count, compute
        self._buffer = np.zeros(size // 2 + _CONTEXT_FRAMES * hop, np.float32)

    def push(self, samples: np.ndarray, *, last: bool) -> np.ndarray:
        """Return a float32 row for each frame that ``samples`` complete, or all if ``last``."""
        block_size = _FRAMES_PER_BLOCK * self._hop
        padding = np.zeros(self._size // 2 - 1 if last else 0, np.float32)
        row_count = self._count_frames(len(self._buffer) + len(samples) + len(padding))
        out = np.empty((row_count, self._column_count), np.float32)
        row = 0
        for start in range(0, max(len(samples), 1), block_size):
            tail = padding if start + block_size >= len(samples) else padding[:0]
            self._buffer = np.concatenate([self._buffer, samples[start : start + block_size], tail])
            if count := self._count_frames(len(self._buffer)):
                block = self._buffer[: (count + _CONTEXT_FRAMES - 1) * self._hop + self._size]
                parts = [part.reshape(len(part), -1) for part in self._compute(block)]
                out[row : row + count] = np.concatenate(parts, axis=1)[_CONTEXT_FRAMES:]
                self._buffer = self._buffer[count * self._hop :]
                row += count
        self.frame_count += row
        return out

    def _count_frames(self, sample_count: int) -> int:
        return max((sample_count - self._size) // self._hop + 1 - _CONTEXT_FRAMES, 0)


def build_framer(plan: Plan, step: int = 1) -> Framer:
    """Return a `Framer` that computes ``plan.columns`` for every ``step``-th frame at `RATE_HZ`."""
    config = copy(DEFAULT_CONFIG)
    config.hop *= step

    def compute_features(samples: np.ndarray) -> list[np.ndarray]:
        block = FrameBlock(samples, config)
        return [feature.compute(block) for feature in plan.frame_features]

    return Framer(config.frame_size, config.hop, len(plan.columns), compute_features)
