"""Statistics of the samples of each frame. Frame ``i`` starts at sample ``i * hop``."""

from typing import NamedTuple

import numpy as np

from timbrel.dsp.jit import compile_kernel

DIFFERENCE_ORDERS = (1, 2, 4)  # a higher order emphasises higher frequencies
_CROSSING_THRESHOLD = 1e-3  # of a frame's RMS, so that rounding noise about zero is not counted


class Waveform(NamedTuple):
    """One value for each frame, about the frame's mean."""

    crossing_rate: np.ndarray  # zero crossings per sample
    skewness: np.ndarray
    kurtosis: np.ndarray


class DifferenceMoments(NamedTuple):
    """Standardised moments about zero, with shape ``(frame_count, len(DIFFERENCE_ORDERS))``."""

    skewness: np.ndarray
    kurtosis: np.ndarray


def measure_waveform(samples: np.ndarray, size: int, hop: int) -> Waveform:
    """Measure every whole frame of ``size`` samples."""
    waveform = Waveform(*np.empty((3, _count_frames(samples, size, hop)), np.float32))
    _measure_frames(samples, size, hop, *waveform)
    return waveform


def measure_differences(samples: np.ndarray, size: int, hop: int) -> DifferenceMoments:
    """Measure the finite differences of every whole frame of ``size`` samples."""
    shape = 2, _count_frames(samples, size, hop), len(DIFFERENCE_ORDERS)
    moments = DifferenceMoments(*np.empty(shape, np.float32))
    _measure_differences(samples, size, hop, *moments)
    return moments


def compute_segment_powers(
    samples: np.ndarray, size: int, hop: int, segment_count: int, segment_size: int
) -> np.ndarray:
    """Return the mean squares of consecutive segments at the centre of each frame.

    The mean of the whole frame is subtracted first. The shape is ``(frame_count, segment_count)``.
    """
    out = np.empty((_count_frames(samples, size, hop), segment_count), np.float32)
    _compute_segment_powers(samples, size, hop, segment_size, out)
    return out


def _count_frames(samples: np.ndarray, size: int, hop: int) -> int:
    return (len(samples) - size) // hop + 1


@compile_kernel
def _compute_mean(frame: np.ndarray) -> np.float32:
    total = np.float32(0)
    for j in range(len(frame)):
        total += frame[j]
    return total / np.float32(len(frame))


@compile_kernel
def _sum_powers(values: np.ndarray, origin: np.float32) -> tuple[float, float, float]:
    """Return the sums of the second, third and fourth powers of ``values - origin``."""
    second = third = fourth = 0.0
    for j in range(len(values)):
        value = np.float64(values[j] - origin)
        second += value * value
        third += value * value * value
        fourth += value * value * value * value
    return second, third, fourth


@compile_kernel
def _measure_frames(
    samples: np.ndarray,
    size: int,
    hop: int,
    crossing_rate: np.ndarray,
    skewness: np.ndarray,
    kurtosis: np.ndarray,
) -> None:
    for i in range(len(crossing_rate)):
        frame = samples[i * hop : i * hop + size]
        mean = _compute_mean(frame)
        second, third, fourth = _sum_powers(frame, mean)
        variance = max(second / size, 1e-24)
        threshold = np.float32(mean + _CROSSING_THRESHOLD * np.sqrt(variance))
        count = np.float32(0)
        for j in range(size - 1):
            count += np.float32((frame[j] > threshold) != (frame[j + 1] > threshold))
        crossing_rate[i] = count / (size - 1)
        skewness[i] = third / size / (variance * np.sqrt(variance))
        kurtosis[i] = max(fourth / size / (variance * variance), 1.0)


@compile_kernel
def _measure_differences(
    samples: np.ndarray, size: int, hop: int, skewness: np.ndarray, kurtosis: np.ndarray
) -> None:
    differences, scratch = np.empty(size, np.float32), np.empty(size, np.float32)
    for i in range(len(skewness)):
        frame, count = samples[i * hop :], size
        for j in range(count):
            differences[j] = frame[j]
        for column, order in enumerate(DIFFERENCE_ORDERS):
            while count > size - order:
                count -= 1
                for j in range(count):
                    scratch[j] = differences[j + 1] - differences[j]
                differences, scratch = scratch, differences
            second, third, fourth = _sum_powers(differences[:count], np.float32(0))
            rms = np.sqrt(second / count) + 1e-12
            kurtosis[i, column] = fourth / count / rms**4
            skewness[i, column] = third / count / rms**3


@compile_kernel
def _compute_segment_powers(
    samples: np.ndarray, size: int, hop: int, segment_size: int, out: np.ndarray
) -> None:
    for i in range(len(out)):
        frame = samples[i * hop : i * hop + size]
        mean = _compute_mean(frame)
        for column in range(out.shape[1]):
            segment = frame[(size - out.shape[1] * segment_size) // 2 + column * segment_size :]
            total = np.float32(0)
            for j in range(segment_size):
                total += (segment[j] - mean) * (segment[j] - mean)
            out[i, column] = total / segment_size
