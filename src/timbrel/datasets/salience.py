"""The salience of candidate pitches in each frame of a recording, for splitting scales."""

from typing import NamedTuple

import numpy as np
import scipy.fft
import soxr

from timbrel.dsp.stft import build_hann_window, compute_stft
from timbrel.dsp.units import midi_to_hz

HOP_S = 0.01
STEPS_PER_SEMITONE = 3
_MARGIN_SEMITONES = 13  # candidates on each side of the expected range
_HARMONIC_COUNT = 10
_LOW_HARMONIC_COUNT = 6
_MIN_PEAK_POWER_RATIO = 20


class Salience(NamedTuple):
    """Frame-wise measurements of a recording. Frames are `HOP_S` apart."""

    pitches: np.ndarray  # (pitch_count,): the candidates, in MIDI
    values: np.ndarray  # (frame_count, pitch_count): proportional to the square root of amplitude
    amplitudes: np.ndarray  # (frame_count, bin_count): the spectra from which `values` come
    level_db: np.ndarray  # (frame_count,): from a shorter window, without rumble
    window_frames: int  # the length of the window of `values`

    def find_harmonics(self, frames: np.ndarray, pitch: float) -> list[int]:
        """Return the numbers of the low harmonics of ``pitch`` that stand out of the spectrum.

        ``frames`` are the indices of the spectra to average, and ``pitch`` is in MIDI.
        """
        power = (self.amplitudes[frames].astype(float) ** 2).mean(axis=0) + 1e-30
        ratios = np.arange(len(power)) / (
            self.window_frames * HOP_S * midi_to_hz(np.asarray(pitch))
        )
        harmonics = []
        for harmonic in range(1, _LOW_HARMONIC_COUNT + 1):
            offsets = ratios - harmonic
            below = power[(offsets > -0.5) & (offsets < 0)]
            above = power[(offsets > 0) & (offsets < 0.5)]
            if len(below) and len(above):  # the higher side counts, so that a slope is no peak
                peak = power[abs(offsets) <= max(0.03 * harmonic, ratios[1])].max()
                if peak > _MIN_PEAK_POWER_RATIO * max(np.median(below), np.median(above)):
                    harmonics.append(harmonic)
        return harmonics


def compute_salience(samples: np.ndarray, rate_hz: float, lowest: int, highest: int) -> Salience:
    """Correlate the square root of each amplitude spectrum with harmonic combs.

    Parameters
    ----------
    samples
        Mono audio, with shape ``(sample_count,)``.
    rate_hz
        The sample rate.
    lowest, highest
        The expected range, in MIDI. It sets the window lengths and the bandwidth.
    """
    first_step = (lowest - _MARGIN_SEMITONES) * STEPS_PER_SEMITONE
    last_step = (highest + _MARGIN_SEMITONES) * STEPS_PER_SEMITONE
    pitches = np.arange(first_step, last_step + 1) / STEPS_PER_SEMITONE
    f0_hz = midi_to_hz(pitches)
    margin_steps = _MARGIN_SEMITONES * STEPS_PER_SEMITONE
    low_hz, high_hz = f0_hz[margin_steps], f0_hz[-margin_steps]
    hop = int(np.clip(2.5 * _HARMONIC_COUNT * high_hz, 4000, 24_000) * HOP_S)
    samples = soxr.resample(samples, rate_hz, hop / HOP_S)
    period_frames = 1 / low_hz / HOP_S

    window_frames = max(8, round(12 * period_frames))
    amplitudes, frequencies_hz = _compute_spectra(samples, hop, window_frames)
    values = np.sqrt(amplitudes) @ _build_combs(f0_hz, frequencies_hz).T

    short_amplitudes, short_hz = _compute_spectra(samples, hop, max(3, round(3 * period_frames)))
    power = (short_amplitudes[:, short_hz > 0.7 * low_hz] ** 2).sum(axis=1)
    level_db = 10 * np.log10(power + 1e-10 * power.max() + 1e-30)
    return Salience(pitches, values, amplitudes, level_db, window_frames)


def _compute_spectra(
    samples: np.ndarray, hop: int, window_frames: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return amplitudes, ``(frame_count, bin_count)``, and the bins' frequencies in Hz."""
    size = window_frames * hop
    padded = np.pad(samples, (size // 2, size - size // 2), "edge")
    spectra = compute_stft(padded, build_hann_window(size, periodic=False), hop)
    return abs(spectra), scipy.fft.rfftfreq(size, HOP_S / hop)


def _build_combs(f0_hz: np.ndarray, frequencies_hz: np.ndarray) -> np.ndarray:
    """Return a row for each f0, with a maximum on each harmonic and minima a semitone away.

    Each lobe has a mean of zero, so a flat spectrum has no salience.
    """
    ratio = frequencies_hz / f0_hz[:, None]
    harmonic = ratio.round().clip(1, _HARMONIC_COUNT)
    width = np.maximum(0.06 * harmonic, 2.5 * frequencies_hz[1] / f0_hz[:, None]).clip(max=0.5)
    offset = (ratio - harmonic) / width
    lobes = np.cos(np.pi * offset) * (abs(offset) < 1)
    return (lobes / np.sqrt(harmonic)).astype(np.float32)
