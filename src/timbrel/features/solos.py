"""The extractor for solos: one analysis into frames, pooled over several kinds of span."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.signal import butter, sosfilt

from timbrel.descriptors.describe import check_length, trim_samples
from timbrel.descriptors.frames import Frames, analyse
from timbrel.descriptors.pooling import pool
from timbrel.descriptors.segmentation import find_note_spans
from timbrel.features.windows import pool_windows
from timbrel.store import Examples

LOW_PASS_HZ = 8000
_SHORT_WINDOW_S = 0.5  # Livshin also tested the real-time set on windows of this length
_MIN_PEAK = 0.01  # a fainter solo is amplified, so that it is not rejected as silent


def extract_solo(
    samples: np.ndarray,
    sample_rate_hz: int,
    window_s: float,
    hop_s: float,
    max_windows: int,
    other_windows_s: Sequence[float],
    realtime_step: int,
    down_up_window_s: float,
) -> Examples:
    """Return the features of a solo's first windows, and of other spans of the same clip.

    Parameters
    ----------
    samples, sample_rate_hz
        The solo.
    window_s, hop_s, max_windows
        The length, spacing and greatest number of windows. The clip is the part that they cover.
    other_windows_s
        Further window lengths.
    realtime_step
        The real-time set analyses one frame in this many.
    down_up_window_s
        The window length of `compute_down_up_ratio`.

    Returns
    -------
    Examples
        ``cut`` gives each row's kind: ``windows``, ``sized`` (of the other lengths), ``sparse``
        (from the real-time set's frames), ``notes`` or ``low_passed``. ``down_up`` and ``clip_s``
        describe the whole clip.
    """
    check_length(len(samples), sample_rate_hz)
    samples = samples * max(1.0, _MIN_PEAK / float(np.ptp(trim_samples(samples))))
    frames = analyse(samples, sample_rate_hz)
    sizes = {
        size_s: _pool_first_windows(frames, size_s, hop_s, max_windows)
        for size_s in (window_s, *other_windows_s)
    }
    windows = sizes[window_s]
    start_s, end_s = windows.rows["start_s"].min(), windows.rows["end_s"].max()
    samples = samples[: round(end_s * sample_rate_hz)]
    filtered = analyse(apply_low_pass(samples, sample_rate_hz), sample_rate_hz)
    sparse = analyse(samples, sample_rate_hz, step=realtime_step)
    notes = pd.DataFrame(find_note_spans(frames), columns=["start_s", "end_s"])
    notes = notes[notes["start_s"] < end_s].reset_index(names="window").assign(window_s=0.0)
    cuts = [
        windows.assign(cut="windows"),
        *(sizes[size_s].assign(cut="sized") for size_s in other_windows_s),
        *(
            _pool_spans(sparse, sized.rows, "sparse")
            for size_s, sized in sizes.items()
            if size_s in (window_s, _SHORT_WINDOW_S)
        ),
        _pool_spans(frames, notes, "notes"),
        _pool_spans(filtered, windows.rows, "low_passed"),
    ]
    ratio = compute_down_up_ratio(samples, round(down_up_window_s * sample_rate_hz))
    return rename_span_columns(Examples.concat(cuts)).assign(down_up=ratio, clip_s=end_s - start_s)


def rename_span_columns(windows: Examples) -> Examples:
    """Rename the windows' spans, which would hide those of the index; gathering restores them."""
    names = {"start_s": "from_s", "end_s": "to_s"}
    return Examples(windows.rows.rename(columns=names), windows.values)


def apply_low_pass(samples: np.ndarray, sample_rate_hz: int) -> np.ndarray:
    """Apply an eighth-order Butterworth filter at the recording's own rate."""
    if sample_rate_hz <= 2 * LOW_PASS_HZ:
        return samples
    return sosfilt(butter(8, LOW_PASS_HZ, fs=sample_rate_hz, output="sos"), samples)


def compute_down_up_ratio(samples: np.ndarray, size: int) -> float:
    """Return the falls over the rises among the maxima of consecutive windows of ``size``."""
    maxima = np.abs(samples[: len(samples) // size * size]).reshape(-1, size).max(axis=1)
    steps = np.diff(maxima)
    return float((steps < 0).sum() / max(int((steps > 0).sum()), 1))


def _pool_spans(frames: Frames, rows: pd.DataFrame, cut: str) -> Examples:
    return Examples(rows.assign(cut=cut), pool(frames, rows[["start_s", "end_s"]]))


def _pool_first_windows(
    frames: Frames, window_s: float, hop_s: float, max_windows: int
) -> Examples:
    windows = pool_windows(frames, window_s, hop_s).assign(window_s=window_s)
    return windows.take(range(min(max_windows, len(windows))))
