"""Conversions between units of frequency and of level, elementwise on scalars or arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

A4_HZ = 440
A4_MIDI = 69
DB_PER_LOG = 10 / math.log(10)  # dB for each unit of a power's natural logarithm


def hz_to_midi(frequency_hz: Any) -> Any:
    """Return the fractional MIDI number of ``frequency_hz``. A float array keeps its dtype."""
    return A4_MIDI + 12 * np.log2(frequency_hz / A4_HZ)


def midi_to_hz(midi: Any) -> Any:
    """Return the equal-tempered frequency of ``midi``. A float array keeps its dtype."""
    return A4_HZ * 2 ** ((midi - A4_MIDI) / 12)


def ratio_to_cents(ratio: Any) -> Any:
    """Return the frequency ratio ``ratio`` in cents."""
    return 1200 * np.log2(ratio)


def hz_to_mel(frequency_hz: ArrayLike) -> np.ndarray:
    """Return ``2595 log10(1 + frequency_hz / 700)``, as float64."""
    return 2595 * np.log10(1 + np.asarray(frequency_hz, float) / 700)


def mel_to_hz(mel: ArrayLike) -> np.ndarray:
    """Return the inverse of `hz_to_mel`, as float64."""
    return 700 * (10 ** (np.asarray(mel, float) / 2595) - 1)


def hz_to_bark(frequency_hz: ArrayLike) -> np.ndarray:
    """Return Zwicker and Terhardt's critical-band rate of ``frequency_hz``, as float64."""
    hz = np.asarray(frequency_hz, float)
    return 13 * np.arctan(0.00076 * hz) + 3.5 * np.arctan((hz / 7500) ** 2)


def power_to_db(power: np.ndarray, floor: float = 0.0) -> np.ndarray:
    """Return ``10 log10(power + floor)``. A float array keeps its dtype."""
    levels_db = np.log(power + floor if floor else power)
    levels_db *= DB_PER_LOG
    return levels_db


def estimate_tuning(midi: np.ndarray, prior_note_count: float) -> float:
    """Return the circular mean of the offsets of ``midi`` from whole numbers, in semitones.

    A prior at A4 = 440 Hz has the weight of ``prior_note_count`` notes.
    """
    return np.angle(np.exp(2j * np.pi * midi).sum() + prior_note_count) / (2 * np.pi)
