"""The gradient, stopping criteria and restarts of the backpropagation networks."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import make_blobs

from timbrel.learn.network import MAX_ATTEMPTS, BackpropNetwork, compute_mse_and_gradient


def test_compute_mse_and_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    arguments = ((3, 4, 4, 2), rng.normal(size=(9, 3)), np.eye(2)[np.arange(9) % 2])
    weights = rng.normal(size=16 + 20 + 10)
    expected = approx_fprime(weights, lambda w: compute_mse_and_gradient(w, *arguments)[0])
    actual = compute_mse_and_gradient(weights, *arguments)[1]
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize("solver", ["cg", "rprop"])
def test_fit_stops_at_goal_and_stages_match_earlier_goals(solver):
    X, y = make_blobs(90, 6, random_state=0)
    network = BackpropNetwork((10,), mse_goal=0.004, stage_goals=(0.05, 0.01), solver=solver)
    network.fit(X, y)
    assert network.mse_ <= 0.004 < min(network.mse_curve_[:-1])
    mse = np.mean((network.predict_outputs(X) - np.eye(3)[y]) ** 2)
    assert mse == pytest.approx(network.mse_, rel=1e-3)
    for goal, outputs in zip(network.stage_goals, network.predict_staged_outputs(X), strict=True):
        stopped = BackpropNetwork((10,), mse_goal=goal, solver=solver).fit(X, y)
        assert stopped.epochs_ < network.epochs_
        np.testing.assert_array_equal(outputs, stopped.predict_outputs(X))


def test_fit_on_noise_stops_at_max_attempts_and_max_epochs():
    X, y = np.random.default_rng(0).normal(size=(300, 2)), np.arange(300) % 2
    network = BackpropNetwork((2,), max_epochs=60).fit(X, y)
    assert (network.attempts_, network.epochs_) == (MAX_ATTEMPTS, 60)
