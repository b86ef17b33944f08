"""The short-time spectra that pitch estimation reads, computed one block of frames at a time.

The shipped weights depend on the constants here, in `candidates` and in `context`. Retrain the
weights after changing one.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from timbrel.dsp.grid import HOP, RATE_HZ
from timbrel.dsp.jit import compile_kernel
from timbrel.dsp.stft import build_hann_window, slice_frames, transform_frames

LONG_WINDOW_SIZE = 2048  # 128 ms, to resolve partials
SHORT_WINDOW_SIZE = 768  # 48 ms, to locate onsets
BIN_HZ, SHORT_BIN_HZ = RATE_HZ / LONG_WINDOW_SIZE, RATE_HZ / SHORT_WINDOW_SIZE
MAX_FREQUENCY_HZ = 7_600.0  # resampling filters attenuate above this
BLOCK_FRAMES = 2000
_MARGIN_FRAMES = 100  # exceeds the networks' receptive field on either side
_MIN_LEVEL_DB = -140.0
_DC_BIN_COUNT = 3  # the bins that a DC offset leaks into
_MAX_LEVEL_RADIUS, _REFERENCE_RADIUS = 2, 25  # frames
_FLOOR_BAND_BINS = 8
_MAX_PEAK_CORRECTION_DB = 1.5  # the scalloping loss of a Hann window, rounded up


class Spectra(NamedTuple):
    """Levels in dB, relative to a sine of amplitude 1. Matrices have shape (frames, bins)."""

    long_db: np.ndarray
    short_db: np.ndarray
    floor_db: np.ndarray  # the level between the peaks of `long_db`
    peak_hz: np.ndarray  # the frequency of the peak nearest to each bin of `long_db`
    peak_db: np.ndarray  # the level of that peak
    max_db: np.ndarray  # for each frame, the highest level within two frames
    reference_db: np.ndarray  # for each frame, the highest level within half a second


class SpectraBlock(NamedTuple):
    """Consecutive frames of a recording, with a margin that overlaps the adjacent blocks."""

    spectra: Spectra
    first_frame: int  # the index in the recording of the first row of `spectra`
    core_frames: range  # the rows of `spectra` that are not in a margin


def iter_spectra_blocks(blocks: Iterable[np.ndarray]) -> Iterator[SpectraBlock]:
    """Yield the spectra of a recording, with up to `BLOCK_FRAMES` core frames in each block.

    Parameters
    ----------
    blocks
        Consecutive mono float32 samples at `RATE_HZ`, in arrays of any length. Frame ``i`` of the
        recording is centred on sample ``i * HOP``.
    """
    padding = LONG_WINDOW_SIZE // 2
    buffer, first_frame, core_start = np.zeros(padding, np.float32), 0, 0
    for samples in blocks:
        buffer = np.concatenate([buffer, samples])
        while True:
            core_stop = core_start + BLOCK_FRAMES
            sample_count = (core_stop + _MARGIN_FRAMES) * HOP + LONG_WINDOW_SIZE
            if len(buffer) < sample_count:
                break
            spectra = _compute_spectra(buffer[:sample_count])
            yield SpectraBlock(spectra, first_frame, range(core_start, core_stop))
            consumed_frames = core_stop - _MARGIN_FRAMES
            buffer = buffer[consumed_frames * HOP :]
            first_frame, core_start = first_frame + consumed_frames, _MARGIN_FRAMES
    if len(buffer) > padding:
        spectra = _compute_spectra(np.pad(buffer, (0, padding - 1)))
        yield SpectraBlock(spectra, first_frame, range(core_start, len(spectra.max_db)))


def _compute_spectra(padded_samples: np.ndarray) -> Spectra:
    frames = slice_frames(padded_samples, LONG_WINDOW_SIZE, HOP)
    short_start = (LONG_WINDOW_SIZE - SHORT_WINDOW_SIZE) // 2
    long_db = _compute_levels_db(frames)
    frame_max_db = long_db[:, _DC_BIN_COUNT:].max(axis=1)
    peak_hz, peak_db = _find_nearest_peaks(long_db)
    return Spectra(
        long_db=long_db,
        short_db=_compute_levels_db(frames[:, short_start : short_start + SHORT_WINDOW_SIZE]),
        floor_db=_estimate_noise_floor(long_db),
        peak_hz=peak_hz,
        peak_db=peak_db,
        max_db=_compute_running_max(frame_max_db, _MAX_LEVEL_RADIUS),
        reference_db=_compute_running_max(frame_max_db, _REFERENCE_RADIUS),
    )


def _compute_levels_db(frames: np.ndarray) -> np.ndarray:
    size = frames.shape[1]
    levels = np.abs(transform_frames(frames, build_hann_window(size, gain=4 / size)))
    levels += np.float32(10 ** (_MIN_LEVEL_DB / 20))
    np.log(levels, out=levels)
    levels *= np.float32(20 / np.log(10))
    return levels


def _compute_running_max(values: np.ndarray, radius: int) -> np.ndarray:
    return slice_frames(np.pad(values, radius, "edge"), 2 * radius + 1).max(axis=1)


@compile_kernel
def _estimate_noise_floor(long_db: np.ndarray) -> np.ndarray:
    """Return the minimum of each band of `_FLOOR_BAND_BINS` bins, smoothed over five bands."""
    band_count = long_db.shape[1] // _FLOOR_BAND_BINS
    floor_db = np.empty_like(long_db)
    minima = np.empty(band_count + 4, np.float32)  # padded by two at each end
    for t in range(len(long_db)):
        for b in range(band_count):
            minimum = long_db[t, b * _FLOOR_BAND_BINS]
            for k in range(1, _FLOOR_BAND_BINS):
                minimum = min(minimum, long_db[t, b * _FLOOR_BAND_BINS + k])
            minima[b + 2] = minimum
        minima[0] = minima[1] = minima[2]
        minima[-1] = minima[-2] = minima[-3]
        for b in range(band_count):
            total = minima[b] + 2 * minima[b + 1] + 2 * minima[b + 2] + 2 * minima[b + 3]
            mean = (total + minima[b + 4]) / 8
            for k in range(_FLOOR_BAND_BINS + 1):
                floor_db[t, b * _FLOOR_BAND_BINS + k] = mean
    return floor_db


@compile_kernel
def _find_nearest_peaks(long_db: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the frequency and level of each bin's nearest peak, by parabolic interpolation."""
    peak_hz, peak_db = np.empty_like(long_db), np.empty_like(long_db)
    bin_count = long_db.shape[1]
    peak_bins = np.empty(bin_count, np.int64)
    for t in range(len(long_db)):
        row, peak_count = long_db[t], 0
        for k in range(2, bin_count - 1):
            peak_bins[peak_count] = k
            peak_count += (row[k] > row[k - 1]) & (row[k] >= row[k + 1])
        if peak_count == 0:
            for j in range(bin_count):
                peak_hz[t, j], peak_db[t, j] = 0, _MIN_LEVEL_DB
        start = 0
        for i in range(peak_count):
            k = peak_bins[i]
            left, right = row[k] - row[k - 1], row[k] - row[k + 1]
            shift = 0.5 * (left - right) / (left + right)
            hz = (k + shift) * BIN_HZ
            db = row[k] + min(0.25 * (left - right) * shift, _MAX_PEAK_CORRECTION_DB)
            end = (k + peak_bins[i + 1]) // 2 + 1 if i + 1 < peak_count else bin_count
            for j in range(start, end):
                peak_hz[t, j], peak_db[t, j] = hz, db
            start = end
    return peak_hz, peak_db
