from dataclasses import replace

import numpy as np
import pytest
from note_examples import (
    SEPARABLE_NOTES,
)

from timbrel.evaluate.predict import fit_estimator
from timbrel.studies.notes import (
    contamination,
    outliers,
)

REMOVERS = outliers.make_removers(3, 0)


def run_detection(notes, method):
    return contamination.Detection(notes, {method: fit_estimator(notes, REMOVERS[method])})


@pytest.mark.parametrize("method", REMOVERS)
def test_compute_blind_mask_ignores_which_rows_are_faults(method):
    rng = np.random.default_rng(0)
    notes, other = (contamination.contaminate_notes(SEPARABLE_NOTES, 0.05, rng) for _ in range(2))
    calibration, detection = run_detection(other, method), run_detection(notes, method)
    shuffled = replace(detection, notes=notes.assign(kind=rng.permutation(notes.rows["kind"])))
    np.testing.assert_array_equal(
        detection.compute_blind_mask(method, 1, calibration),
        shuffled.compute_blind_mask(method, 1, calibration),
    )


def test_plant_faults_adds_equal_numbers_of_each_kind_within_bounds():
    rng = np.random.default_rng(0)
    codes = np.arange(200) % 4
    X = 2 * rng.normal(size=(4, 80))[codes] + rng.normal(size=(200, 80))
    y = np.array(["cello", "flute", "horn", "oboe"])[codes]
    planted = contamination.plant_faults(X, y, 0.05, rng)
    kinds = (contamination.GOOD, *contamination.FAULT_KINDS)
    assert [(planted.kinds == kind).sum() for kind in kinds] == [190, 10, 10, 10, 10]
    np.testing.assert_array_equal(planted.y[:200] != y, planted.kinds[:200] == "class_noise")
    np.testing.assert_array_equal(planted.X[:200], X)
    bounded = planted.X[planted.kinds == "random_bound"]
    assert ((X.min(axis=0) <= bounded) & (bounded <= X.max(axis=0))).all()
    for row in np.flatnonzero(planted.kinds == "random_class_bound"):
        class_rows, values = X[y == planted.y[row]], planted.X[row]
        assert ((class_rows.min(axis=0) <= values) & (values <= class_rows.max(axis=0))).all()
