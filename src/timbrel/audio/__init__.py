"""Read audio files as validated mono float32 samples.

The decoders are imported on first use, so that importing `timbrel.audio.discovery` stays fast.
"""

import math
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def read(
    path: Path | str,
    *,
    rate_hz: int | None = None,
    start_s: float = 0.0,
    end_s: float = math.nan,
) -> tuple[np.ndarray, int]:
    """Decode an audio file, or a span of it, to mono.

    Parameters
    ----------
    path
        A file, a named pipe, or ``-`` for standard input. The content determines the format.
    rate_hz
        The sample rate of the result. The default is the rate of the file's first stream.
    start_s, end_s
        The span in seconds. An ``end_s`` of NaN, as in an index, means the end of the file.

    Returns
    -------
    samples : numpy.ndarray
        float32, of shape (sample_count,), with a full scale of 1.
    rate_hz : int
        The sample rate of ``samples``.

    Raises
    ------
    TimbrelError
        If the file is missing, unreadable, truncated, not finite or beyond a size limit.
    """
    from timbrel.audio.conversion import concatenate_blocks, convert_blocks
    from timbrel.audio.decoding import decode_span

    with closing(decode_span(Path(path), start_s, end_s)) as decoded_blocks:
        first_block = next(decoded_blocks)
        rate_hz = rate_hz or first_block.rate_hz
        mono_blocks = convert_blocks(chain([first_block], decoded_blocks), rate_hz)
        return concatenate_blocks(mono_blocks), rate_hz


def blocks(
    path: Path | str, rate_hz: int, *, start_s: float = 0.0, end_s: float = math.nan
) -> Iterator[np.ndarray]:
    """Yield the samples that `read` returns for the same arguments, in constant memory.

    Each block is a mono float32 array of at most a few seconds, and may be empty.
    """
    from timbrel.audio.conversion import convert_blocks
    from timbrel.audio.decoding import decode_span

    with closing(decode_span(Path(path), start_s, end_s)) as decoded_blocks:
        yield from convert_blocks(decoded_blocks, rate_hz)
