import numpy as np
import pytest
import scipy.special

from timbrel.nn.activations import log_softmax, sigmoid, softmax


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (sigmoid, scipy.special.expit),
        (softmax, lambda logits: scipy.special.softmax(logits, axis=-1)),
        (log_softmax, lambda logits: scipy.special.log_softmax(logits, axis=-1)),
    ],
)
def test_activation_matches_scipy_without_overflow(function, reference):
    logits = np.array([[-1, 0.5, 2], [1000, -1000, 999], [0, -np.inf, 1]], np.float32)
    with np.errstate(over="raise", invalid="raise"):
        actual = function(logits)
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, reference(logits), atol=1e-6)
