"""The f0 of each frame, its partials, and the noise in the gaps between them.

f0 is estimated by a vote of the spectral peaks, with the template of SWIPE' (Camacho and Harris,
2008). A peak supports the candidates of which it is the first or a prime harmonic, so subharmonics
gain little, and opposes those for which it falls between harmonics. On a logarithmic frequency
axis, every peak adds the same template, shifted.

Each partial and gap is an integral of the spectrum over a band that follows f0. No peak is picked,
so the values are continuous functions of the spectrum, and vibrato does not lose a partial.
"""

from dataclasses import dataclass

import numpy as np

from timbrel.dsp.banks import compute_mel_frequencies
from timbrel.dsp.jit import compile_kernel

PARTIAL_COUNT = 20
ENVELOPE_HZ = compute_mel_frequencies(100, 6800, 32)
_HALF_BAND = 0.3  # of f0, either side of a partial
_HALF_GAP = 0.15  # of f0, either side of the point midway between two partials
_REFINING_PARTIAL_COUNT = 8
_MIN_FOLLOWED_SNR = 30  # at this ratio of partial to gap, half of an offset is followed
_NOISE_ROOT = 0.675  # Γ(5/4)⁴: the fourth power of the mean fourth root of unit noise power

_MIN_F0_HZ, _MAX_F0_HZ = 25.0, 4500.0
_STEPS_PER_OCTAVE = 96
_CANDIDATE_COUNT = int(np.log2(_MAX_F0_HZ / _MIN_F0_HZ) * _STEPS_PER_OCTAVE) + 1
_HARMONICS = (1, 2, 3, 5, 7, 11, 13, 17, 19, 23)
_PADDED_COUNT = 768  # the number of candidates, rounded up to whole SIMD vectors
_MAX_PEAK_STEP = 800  # in steps above the lowest candidate: 8 kHz
_TEMPLATE_STEPS = 448  # a peak casts no vote this many steps below itself
_PEAK_FLOOR = 0.07  # of the highest peak's fourth root of power: -46 dB
_RUMBLE_HZ = 60.0  # peaks below this have less weight


@dataclass(frozen=True)
class PartialBands:
    """A row for each frame. Powers are fractions of the frame's power."""

    f0_hz: np.ndarray
    powers: np.ndarray  # of partials 1 to PARTIAL_COUNT; 0 above the highest bin
    offsets: np.ndarray  # each partial's distance from its multiple of f0, in units of f0
    gaps: np.ndarray  # noise just below each partial, in a band as wide as the partial's
    noise: np.ndarray  # the fraction of the whole frame that is noise, 0 to 1
    envelope: np.ndarray  # natural log of the partials' power, interpolated at ENVELOPE_HZ
    noise_envelope: np.ndarray  # the same for the gaps


def measure_partials(spectra: np.ndarray, bin_hz: float) -> PartialBands:
    """Measure each row of ``spectra``: normalised power, in bins ``bin_hz`` apart."""
    roots = np.empty_like(spectra)
    _compute_fourth_roots(spectra, roots)
    f0_bins = estimate_f0_hz(roots, bin_hz) / bin_hz
    by_number = np.zeros((3, len(spectra), PARTIAL_COUNT), np.float32)
    by_frequency = np.empty((2, len(spectra), len(ENVELOPE_HZ)), np.float32)
    noise = np.empty(len(spectra), np.float32)
    _measure_frames(spectra, roots, f0_bins, ENVELOPE_HZ / bin_hz, by_number, by_frequency, noise)
    powers, offsets, gaps = by_number
    f0_hz = (f0_bins * bin_hz).astype(np.float32)
    return PartialBands(f0_hz, powers, offsets, gaps, noise, by_frequency[0], by_frequency[1])


@compile_kernel
def _compute_fourth_roots(spectra: np.ndarray, roots: np.ndarray) -> None:
    for i in range(len(spectra)):
        for k in range(spectra.shape[1]):
            roots[i, k] = np.sqrt(np.sqrt(spectra[i, k]))


@compile_kernel
def _accumulate_sums(spectrum: np.ndarray, roots: np.ndarray, sums: np.ndarray) -> None:
    """Write to ``sums`` the cumulative sums of the power, the power times its bin, and the root."""
    power = moment = root = position = 0.0
    for k in range(len(spectrum)):
        power += spectrum[k]
        moment += spectrum[k] * position
        root += roots[k]
        position += 1
        sums[0, k + 1], sums[1, k + 1], sums[2, k + 1] = power, moment, root


@compile_kernel
def _integrate_band(sums: np.ndarray, kind: int, low: float, high: float) -> float:
    """Integrate between fractional bins, given cumulative ``sums``; bin k spans k ± ½."""
    top = sums.shape[1] - 1.001
    low, high = min(max(low + 0.5, 0.0), top), min(high + 0.5, top)
    a, b, one = np.uint64(np.int32(low)), np.uint64(np.int32(high)), np.uint64(1)
    below = sums[kind, a] + (low - np.floor(low)) * (sums[kind, a + one] - sums[kind, a])
    above = sums[kind, b] + (high - np.floor(high)) * (sums[kind, b + one] - sums[kind, b])
    return max(above - below, 1e-14)


@compile_kernel
def _measure_frames(
    spectra: np.ndarray,
    roots: np.ndarray,
    f0_bins: np.ndarray,
    points: np.ndarray,
    by_number: np.ndarray,
    by_frequency: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Refine ``f0_bins`` in place, then measure the partials in ascending order."""
    bin_count = spectra.shape[1]
    sums = np.zeros((3, bin_count + 1))
    bands = np.zeros((bin_count, 2))  # the power of each partial and of its gap
    POWER, MOMENT, ROOT = np.int64(0), np.int64(1), np.int64(2)  # a literal compiles once per value
    for i in range(len(spectra)):
        _accumulate_sums(spectra[i], roots[i], sums)

        f0 = f0_bins[i]
        band = _HALF_BAND * f0
        power = moment = 0.0
        for h in range(1, min(_REFINING_PARTIAL_COUNT, int(bin_count / f0 - _HALF_BAND)) + 1):
            power += h * _integrate_band(sums, POWER, h * f0 - band, h * f0 + band)
            moment += _integrate_band(sums, MOMENT, h * f0 - band, h * f0 + band)
        f0 = f0_bins[i] = min(max(moment / power, 0.94 * f0), 1.06 * f0)

        band, half_gap = _HALF_BAND * f0, _HALF_GAP * f0
        centre, count, total_noise = 0.0, 0, 0.0
        while count == 0 or centre + f0 + band < bin_count:
            middle = centre + f0 / 2
            root_sum = _integrate_band(sums, ROOT, middle - half_gap, middle + half_gap)
            root = root_sum / (2 * half_gap)
            gap = (root * root) * (root * root) / _NOISE_ROOT * 2 * band
            centre += f0
            power = _integrate_band(sums, POWER, centre - band, centre + band)
            if count < PARTIAL_COUNT:  # follow stretched partials that exceed the noise
                shift = _integrate_band(sums, MOMENT, centre - band, centre + band) / power - centre
                shift = min(max(shift, -band), band)
                centre += shift * power / (power + _MIN_FOLLOWED_SNR * gap)
                by_number[0, i, count] = power
                by_number[1, i, count] = centre / f0 - (count + 1)
                by_number[2, i, count] = gap
            bands[count, 0], bands[count, 1] = power, gap
            total_noise += gap / (2 * _HALF_BAND)
            count += 1
        noise[i] = min(total_noise / min(sums[POWER, bin_count], 1.0), 1.0)

        for kind in range(2):
            cached_index, below, above = -2, 0.0, 0.0
            for j in range(len(points)):
                position = min(max(points[j] / f0 - 1 + 0.5 * kind, 0.0), count - 1.0)
                if int(position) != cached_index:
                    cached_index, is_adjacent = int(position), int(position) == cached_index + 1
                    below = above if is_adjacent else np.log(np.float32(bands[cached_index, kind]))
                    above = np.log(np.float32(bands[min(cached_index + 1, count - 1), kind]))
                by_frequency[kind, i, j] = below + (position - cached_index) * (above - below)


def _build_template() -> np.ndarray:
    """Return votes whose slice from index i is that of a peak at step ``_MAX_PEAK_STEP - i``."""
    steps = _MAX_PEAK_STEP - np.arange(_MAX_PEAK_STEP + _STEPS_PER_OCTAVE + _PADDED_COUNT)
    ratios = 2 ** (steps / _STEPS_PER_OCTAVE)
    distances = np.abs(ratios - np.array(_HARMONICS)[:, None])
    lobes = np.select([distances < 0.25, distances < 0.75], [1, 0.5]).sum(axis=0)
    return (lobes * np.cos(2 * np.pi * ratios) / np.sqrt(np.maximum(ratios, 1))).astype(np.float32)


_TEMPLATE = _build_template()


def estimate_f0_hz(roots: np.ndarray, bin_hz: float) -> np.ndarray:
    """Return the f0 of each row of ``roots``: fourth roots of power, in bins ``bin_hz`` apart."""
    best = np.empty(len(roots))
    maxima = roots.view(np.int32).max(axis=1).view(np.float32)
    _select_candidates(roots, maxima, bin_hz, _TEMPLATE, best)
    return _MIN_F0_HZ * np.exp2(best / _STEPS_PER_OCTAVE)


@compile_kernel
def _select_candidates(
    roots: np.ndarray, maxima: np.ndarray, bin_hz: float, template: np.ndarray, best: np.ndarray
) -> None:
    votes = np.zeros(_PADDED_COUNT, np.float32)
    bits = votes.view(np.int32)  # positive floats sort as their bits do, which is faster
    bin_count = roots.shape[1]
    is_peak, peaks = np.zeros(bin_count, np.uint8), np.zeros(bin_count, np.int64)
    weights, shifts = np.zeros(bin_count, np.float32), np.zeros(bin_count, np.uint32)
    for i in range(len(roots)):
        row, floor = roots[i], np.float32(_PEAK_FLOOR * maxima[i])
        for k in range(len(row) - 2):
            is_peak[k] = (row[k + 1] > floor) & (row[k + 1] > row[k]) & (row[k + 1] >= row[k + 2])
        count = 0
        for k in range(len(row) - 2):  # without a branch, which noise would make unpredictable
            peaks[np.uint64(count)] = k + 1
            count += int(is_peak[k] > 0)
        for j in range(count):
            k = peaks[j]
            left, top, right = np.float64(row[k - 1]), np.float64(row[k]), np.float64(row[k + 1])
            # In float32 a peak one rounding step high could have no curvature to divide by.
            peak_hz = (k + 0.5 * (right - left) / (2 * top - left - right)) * bin_hz
            weights[j] = (row[k] - floor) * peak_hz / (peak_hz + _RUMBLE_HZ)
            steps = np.log2(np.float32(peak_hz / _MIN_F0_HZ)) * _STEPS_PER_OCTAVE
            shifts[j] = min(
                max(int(_MAX_PEAK_STEP - steps + 0.5), 0), len(template) - _PADDED_COUNT
            )
        for j in range(count, count + 3):
            weights[j] = 0

        for step in range(_PADDED_COUNT):
            votes[step] = 0
        for j in range(0, count, 4):  # four peaks per pass, since stores dominate the cost
            a, b, c, d = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
            p, q, r, s = shifts[j], shifts[j + 1], shifts[j + 2], shifts[j + 3]
            lowest = max(_MAX_PEAK_STEP - _TEMPLATE_STEPS - p, 0) // 64 * 64
            for index in range(np.uint64(lowest), np.uint64(_PADDED_COUNT)):
                pair = a * template[p + index] + b * template[q + index]
                votes[index] += pair + c * template[r + index] + d * template[s + index]
        max_bits, winner = np.int32(0), _CANDIDATE_COUNT - 1
        for step in range(_CANDIDATE_COUNT):
            max_bits = max(max_bits, bits[step])
        for step in range(_CANDIDATE_COUNT):
            winner = min(winner, step if max(bits[step], 0) == max_bits else _CANDIDATE_COUNT)
        best[i] = winner
