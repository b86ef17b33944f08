"""Livshin's source reduction: isolate a note by removing the peaks without a partial of it."""

from functools import cached_property

import numpy as np
from scipy.fft import next_fast_len

from timbrel.dsp.grid import HOP, RATE_HZ, seconds_to_samples
from timbrel.dsp.stft import build_hann_window, compute_stft, invert_stft
from timbrel.polyphony.chunks import Chunk
from timbrel.polyphony.partials import interpolate_across_harmonics
from timbrel.polyphony.peaks import Picker, compute_peak_heights, label_peaks

ATTACK_FRAMES = 2


class SourceReducer:
    """The STFT of a mix, segmented into peaks, from which chunks are filtered.

    Parameters
    ----------
    samples
        The mix: mono float32 at `RATE_HZ`.
    window_s
        The duration of the STFT's Hann window. The hop is `HOP`, as for the mix's notes.
    picker
        The method of `label_peaks`. Bins outside every peak are never removed.
    threshold_db
        The threshold of `label_peaks`, relative to the highest magnitude in the mix.
    """

    def __init__(
        self,
        samples: np.ndarray,
        *,
        window_s: float = 0.092,
        picker: Picker = "hybrid",
        threshold_db: float = -50.0,
    ) -> None:
        size = next_fast_len(seconds_to_samples(window_s), real=True)
        self._window = build_hann_window(size)
        self._spectra = compute_stft(np.pad(samples, (size // 2, size)), self._window, HOP)
        self._magnitudes = np.abs(self._spectra)
        threshold = self._magnitudes.max() * 10 ** (threshold_db / 20)
        self._labels = label_peaks(self._magnitudes, picker, threshold)
        self._label_count = self._labels.max() + 1

    def reduce_chunk(self, chunk: Chunk, anti_chunk: Chunk | None = None) -> np.ndarray:
        """Remove the peaks that contain no partial of ``chunk``.

        Parameters
        ----------
        chunk
            The frames to filter, and the partials to keep in each.
        anti_chunk
            The partials of the other voices. If given, a peak with a partial of both chunks is
            attenuated to the mean height of the adjacent unshared partials.

        Returns
        -------
        numpy.ndarray
            Samples at `RATE_HZ`: up to `ATTACK_FRAMES` unfiltered frames, which contain the note's
            attack, and then the frames of ``chunk``.
        """
        gains = np.zeros(self._label_count, np.float32)
        kept_labels = self._gather_at_partials(self._labels, chunk)
        gains[kept_labels] = (
            1 if anti_chunk is None else self._compute_gains(chunk, kept_labels, anti_chunk)
        )
        gains[0] = 1
        first_frame = max(chunk.first_frame - ATTACK_FRAMES, 0)
        spectra = self._spectra[first_frame : chunk.end_frame].copy()
        labels = self._labels[chunk.first_frame : chunk.end_frame]
        spectra[chunk.first_frame - first_frame :] *= gains[labels]
        return invert_stft(spectra, self._window, HOP)

    @cached_property
    def _peak_heights(self) -> np.ndarray:
        return compute_peak_heights(self._magnitudes, self._labels)

    def _gather_at_partials(self, matrix: np.ndarray, chunk: Chunk) -> np.ndarray:
        """Index ``matrix``, of shape (frames, bins), at each partial; 0 for an absent partial."""
        bins = np.rint(chunk.partials_hz * (len(self._window) / RATE_HZ)).astype(int)
        rows = matrix[chunk.first_frame : chunk.end_frame]
        return np.take_along_axis(rows, bins, axis=1) * (bins > 0)

    def _compute_gains(self, chunk: Chunk, labels: np.ndarray, anti_chunk: Chunk) -> np.ndarray:
        """Return the gain of each partial of ``chunk``, whose peaks have ``labels``."""
        shared = np.isin(labels, self._gather_at_partials(self._labels, anti_chunk)) & (labels > 0)
        magnitudes = self._gather_at_partials(self._magnitudes, chunk)
        heights = np.where(labels > 0, self._peak_heights[labels], magnitudes)
        estimates = interpolate_across_harmonics(heights, shared)
        return np.divide(estimates, heights, np.ones(labels.shape), where=heights > 0)
