"""Multiple-pitch estimation: the fundamental frequencies in each frame. See docs/pitches.md."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from timbrel.audio.conversion import convert_array
from timbrel.dsp.grid import HOP_S, RATE_HZ
from timbrel.polyphony.detection import detect_pitches
from timbrel.polyphony.tracks import NoteTracker


def pitches(samples: ArrayLike, sample_rate_hz: float) -> tuple[np.ndarray, list[np.ndarray]]:
    """Estimate the pitches in each frame of a recording of any number of voices.

    Pitches range from A0 to C8, in any tuning. A unison is one pitch, and a pitch shorter than
    80 ms is not reported. The result has the form that `mir_eval.multipitch` takes.

    Parameters
    ----------
    samples
        Audio, with shape (sample_count,) or (sample_count, channel_count). Channels are averaged.
    sample_rate_hz
        The sample rate of ``samples``, from 4,000 to 768,000.

    Returns
    -------
    times_s : numpy.ndarray
        Shape (frame_count,): the centre of each frame. Frames are 20 ms apart, from 0.
    f0_hz : list of numpy.ndarray
        For each frame, its fundamental frequencies in ascending order. The array is empty for
        silence, noise and unpitched drums.

    Raises
    ------
    TimbrelError
        If ``samples`` is not a finite numeric array of such a shape, or the rate is out of range.

    Examples
    --------
    >>> import numpy as np
    >>> import timbrel
    >>> phase = 2 * np.pi * np.arange(16_000) / 16_000
    >>> samples = sum(0.1 / h * np.sin(h * hz * phase) for hz in (262, 370) for h in range(1, 9))
    >>> times_s, f0_hz = timbrel.pitches(samples, 16_000)
    >>> float(times_s[25]), f0_hz[25].round().tolist()
    (0.5, [262.0, 370.0])
    """
    return stream_pitches(convert_array(samples, sample_rate_hz, RATE_HZ))


def stream_pitches(blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the result of `pitches`, without holding the recording in memory.

    Parameters
    ----------
    blocks
        Consecutive mono float32 samples at 16,000 Hz, such as ``audio.blocks(path, 16000)``.
    """
    tracker, frame_count, tracks = NoteTracker(), 0, [np.zeros((2, 0))]
    for block, detections in detect_pitches(blocks):
        frame_count += len(block.core_frames)
        for track in tracker.push_block(block, detections):
            tracks.append(np.array([track.frames, track.f0_hz]))
    frames, f0_hz = np.hstack(tracks)
    order = np.lexsort((f0_hz, frames))
    frame_ends = np.searchsorted(frames[order], np.arange(frame_count), side="right")
    return np.arange(frame_count) * HOP_S, np.split(f0_hz[order], frame_ends)[:-1]
