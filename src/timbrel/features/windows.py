"""Blind windows: spans of one length, cut regardless of notes, and pooled from shared frames."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from timbrel.descriptors.frames import Frames
from timbrel.descriptors.pooling import SILENCE_DBFS, compute_peak_db, pool
from timbrel.dsp.grid import HOP_S as FRAME_HOP_S
from timbrel.errors import TimbrelError
from timbrel.store import Examples

WINDOW_S, HOP_S = 1.0, 0.25
PAUSE_DB = 50.0  # a window this far under the loudest one before it is a pause


def compute_window_spans(
    duration_s: float, window_s: float = WINDOW_S, hop_s: float = HOP_S, first_index: int = 0
) -> np.ndarray:
    """Return the (start, end) of each whole window, from the one numbered ``first_index``."""
    window_count = int(np.floor((duration_s - window_s) / hop_s + 1e-6)) + 1
    starts_s = np.arange(first_index, window_count) * hop_s
    return np.column_stack([starts_s, starts_s + window_s])


class Windower:
    """Turn frames into described windows as they arrive, holding only a window's worth.

    Windows in pauses are left out. A pause is detected from earlier windows only, so that a
    stream and a whole file agree. A sound shorter than one window gives one window.

    Parameters
    ----------
    window_s, hop_s
        The length and the spacing of the windows.
    names
        The descriptors to compute; by default the full set.
    """

    def __init__(
        self, window_s: float = WINDOW_S, hop_s: float = HOP_S, names: Iterable[str] | None = None
    ) -> None:
        if not all(FRAME_HOP_S <= length_s < np.inf for length_s in (window_s, hop_s)):
            raise TimbrelError(f"window_s and hop_s must be at least one frame, {FRAME_HOP_S} s")
        self.window_s, self.hop_s = window_s, hop_s
        self.names = None if names is None else tuple(names)
        self.window_count = 0  # windows so far, those in pauses too
        self._buffer: list[Frames] = []
        self._loudest_db = -np.inf

    def push(self, frames: Frames, *, last: bool = False) -> Examples | None:
        """Return any windows that these frames complete: ``window``, ``start_s`` and ``end_s``."""
        frames = Frames.concat([*self._buffer, frames])
        spans_s = compute_window_spans(frames.end_s, self.window_s, self.hop_s, self.window_count)
        if last and len(frames) and not self.window_count and not len(spans_s):
            spans_s = np.array([[0, frames.end_s]])
        window_indexes = self.window_count + np.arange(len(spans_s))
        self.window_count += len(spans_s)
        self._buffer = [frames.drop_before(self.window_count * self.hop_s)]
        if not len(spans_s):
            return None

        levels_db = compute_peak_db(frames, spans_s)
        loudest_db = np.maximum.accumulate([self._loudest_db, *levels_db])
        self._loudest_db = loudest_db[-1]
        is_playing = levels_db >= np.maximum(loudest_db[1:] - PAUSE_DB, SILENCE_DBFS)
        start_s, end_s = spans_s[is_playing].T
        rows = pd.DataFrame(
            {"window": window_indexes[is_playing], "start_s": start_s, "end_s": end_s}
        )
        return Examples(rows, pool(frames, spans_s[is_playing], self.names)) if len(rows) else None


def pool_windows(
    frames: Frames,
    window_s: float = WINDOW_S,
    hop_s: float = HOP_S,
    names: Iterable[str] | None = None,
) -> Examples:
    """Return the windows of a whole recording, as `Windower` does; raise if it is all silence."""
    windows = Windower(window_s, hop_s, names).push(frames, last=True)
    if windows is None:
        raise TimbrelError(f"silent: no window is as loud as {SILENCE_DBFS:.0f} dB")
    return windows
