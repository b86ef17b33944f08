"""Measures of rows of non-negative values, such as spectra, partials or loudness patterns."""

from typing import NamedTuple

import numpy as np

from timbrel.dsp.banks import FilterBank
from timbrel.dsp.jit import compile_kernel
from timbrel.dsp.units import power_to_db

_TINY = 1e-30


class Shape(NamedTuple):
    """One value for each row. docs/descriptors.md gives the formulas."""

    centroid: np.ndarray
    spread: np.ndarray
    skewness: np.ndarray
    kurtosis: np.ndarray
    decrease: np.ndarray


def measure_shape(values: np.ndarray, positions: np.ndarray) -> Shape:
    """Measure each row of ``values`` as a distribution over ``positions``."""
    out = np.empty((len(Shape._fields), len(values)), np.float32)
    _compute_moments(values, positions, out)
    return Shape(*out)


def compute_rolloff(values: np.ndarray, fraction: float) -> np.ndarray:
    """Return the index below which ``fraction`` of each row lies; value k spans k ± ½."""
    out = np.empty(len(values), np.float32)
    _compute_rolloff(values, fraction, out)
    return out


def compute_variation_db(values: np.ndarray) -> np.ndarray:
    """Return the cosine distance between each row and the previous row, in dB."""
    out = np.zeros(len(values), np.float32)
    _compute_variation(values, out)
    return power_to_db(out, 1e-5)


def compute_delta(values: np.ndarray) -> np.ndarray:
    """Return each row minus the previous row; zero for the first."""
    out = np.zeros(values.shape, values.dtype)
    np.subtract(values[1:], values[:-1], out=out[1:])
    return out


def compute_deviation(values: np.ndarray) -> np.ndarray:
    """Return the summed distance of the inner values from their three-point means."""
    out = np.empty(len(values), np.float32)
    _compute_deviation(values, out)
    return out


def compute_odd_even_db(powers: np.ndarray) -> np.ndarray:
    """Return the ratio of the odd-numbered columns to the even, in dB, limited to ±40 dB."""
    out = np.empty(len(powers), np.float32)
    _compute_odd_even(powers, out)
    return power_to_db(out)


def normalize_rows(values: np.ndarray) -> np.ndarray:
    """Return each row divided by its sum."""
    return values / sum_rows(values)[:, None]


def sum_rows(values: np.ndarray) -> np.ndarray:
    """Sum each row; for short rows this is several times faster than `numpy.sum`."""
    return np.einsum("ij->i", values)


def build_tristimulus(size: int) -> FilterBank:
    """Return a bank that sums the first of ``size`` values, the next three, and the rest."""
    return FilterBank(np.digitize(np.arange(size), [1, 4]) == np.arange(3)[:, None])


@compile_kernel
def _compute_moments(values: np.ndarray, positions: np.ndarray, out: np.ndarray) -> None:
    inverse_ranks = np.zeros(len(positions), np.float32)
    for k in range(1, len(positions)):
        inverse_ranks[k] = 1 / k
    for i in range(len(values)):
        row = values[i]
        total = first = decrease = second = third = fourth = np.float32(0)
        for k in range(len(row)):
            total += row[k]
            first += row[k] * positions[k]
            decrease += (row[k] - row[0]) * inverse_ranks[k]
        area = np.float64(total) + _TINY
        centroid = np.float32(first / area)
        for k in range(len(row)):
            offset = positions[k] - centroid
            weighted = row[k] * offset * offset
            second += weighted
            third += weighted * offset
            fourth += weighted * offset * offset
        variance = second / area + 1e-12
        out[0, i] = centroid
        out[1, i] = np.sqrt(variance)
        out[2, i] = third / area / (variance * np.sqrt(variance))
        out[3, i] = max(fourth / area / (variance * variance), 1.0)
        out[4, i] = decrease / max(area - row[0], 1e-3 * area)


@compile_kernel
def _compute_rolloff(values: np.ndarray, fraction: float, out: np.ndarray) -> None:
    for i in range(len(values)):
        row = values[i]
        total = np.float32(0)
        for k in range(len(row)):
            total += row[k]
        remainder, k = fraction * total, 0
        while k < len(row) - 1 and row[k] < remainder:
            remainder -= row[k]
            k += 1
        out[i] = k - 0.5 + min(remainder / max(row[k], _TINY), 1.0)


@compile_kernel
def _compute_variation(values: np.ndarray, out: np.ndarray) -> None:
    for i in range(1, len(values)):
        previous, row = values[i - 1], values[i]
        product = previous_energy = energy = 0.0
        for k in range(len(row)):
            a, b = np.float64(previous[k]), np.float64(row[k])
            product += a * b
            previous_energy += a * a
            energy += b * b
        out[i] = max(1 - product / max(np.sqrt(previous_energy * energy), _TINY), 0.0)


@compile_kernel
def _compute_deviation(values: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(values)):
        row, total = values[i], 0.0
        for k in range(len(row) - 2):
            total += abs(row[k] - 2 * row[k + 1] + row[k + 2])
        out[i] = total / 3


@compile_kernel
def _compute_odd_even(powers: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(powers)):
        odd = even = 0.0
        for k in range(powers.shape[1] // 2):
            odd += powers[i, 2 * k]
            even += powers[i, 2 * k + 1]
        floor = 1e-4 * (odd + even) + _TINY
        out[i] = (odd + floor) / (even + floor)
