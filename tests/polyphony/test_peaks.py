import numpy as np
import pytest

from timbrel.polyphony.peaks import compute_peak_heights, label_peaks

SPECTRUM = np.array([[0, 9, 4, 8, 1, 0.5, 7, 6, 8, 0]])


@pytest.mark.parametrize(
    ("picker", "expected"),
    [
        ("threshold", [0, 1, 1, 1, 0, 0, 2, 2, 2, 0]),
        ("extrema", [1, 1, 2, 2, 2, 3, 3, 3, 3, 3]),
        ("hybrid", [0, 1, 2, 2, 0, 0, 3, 3, 3, 0]),
    ],
)
def test_label_peaks_splits_peaks_as_each_picker_defines(picker, expected):
    assert label_peaks(SPECTRUM, picker, 2).tolist() == [expected]


def test_compute_peak_heights_returns_maximum_for_each_label():
    labels = label_peaks(SPECTRUM, "hybrid", 2)
    assert compute_peak_heights(SPECTRUM, labels)[1:].tolist() == [9, 8, 8]
