"""Livshin's backpropagation networks: tanh layers, trained to a target mean squared error (MSE)."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize

from timbrel.errors import TimbrelError
from timbrel.learn.base import (
    Classifier,
    argsort_by_content,
    validate_test_data,
    validate_training_data,
)
from timbrel.nn.activations import softmax

MAX_ATTEMPTS = 3
_RESTART_EPOCHS, _RESTART_MSE = 50, 0.1  # restart if this MSE is not reached in so many epochs
_PLATEAU_EPOCHS, _PLATEAU_FRACTION = 100, 0.01  # stop if so many epochs reduce the MSE by less
_TEMPERATURE = 0.125  # of the softmax over the outputs

# The scale of the initial weights. That of the first layer is divided by the input's deviation.
_INPUT_GAIN, _OUTPUT_GAIN = 0.5, 0.1
_MIN_INPUT_DEVIATION = 0.05

_RPROP_INITIAL_STEP, _RPROP_MIN_STEP, _RPROP_MAX_STEP = 1e-3, 1e-7, 1

type LossFunction = Callable[[np.ndarray], tuple[float, np.ndarray]]  # weights -> MSE, gradient
type EpochCallback = Callable[[np.ndarray, float], None]  # raises StopIteration to end training


class BackpropNetwork(Classifier):
    """A multilayer perceptron with one tanh output for each class, and one-hot targets.

    Training is full-batch, and stops at ``mse_goal``, at ``max_epochs`` or on a plateau. If the MSE
    is not below 0.1 after 50 epochs, it restarts from new weights, at most twice.

    Parameters
    ----------
    hidden_sizes
        The number of units in each hidden layer.
    mse_goal
        The training MSE at which to stop.
    max_epochs
        The maximum number of epochs in each attempt.
    stage_goals
        Values of the MSE above ``mse_goal`` at which to save the weights, for
        `predict_staged_outputs`.
    solver
        ``rprop`` (resilient backpropagation) or ``cg`` (SciPy's conjugate gradient).
    random_state
        The seed of the initial weights.

    Attributes
    ----------
    weights_ : ndarray
        All weights and biases, as one vector.
    attempts_ : int
        The number of initialisations.
    epochs_, mse_, mse_curve_
        For the last attempt: the number of epochs, the final MSE and the MSE after each epoch.
    """

    def __init__(
        self,
        hidden_sizes: Sequence[int] = (80,),
        mse_goal: float = 0.004,
        max_epochs: int = 4000,
        stage_goals: Sequence[float] = (),
        solver: str = "rprop",
        random_state: int = 0,
    ) -> None:
        self.hidden_sizes = hidden_sizes
        self.mse_goal = mse_goal
        self.max_epochs = max_epochs
        self.stage_goals = stage_goals
        self.solver = solver
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train the network on ``X``, shaped (rows, columns), and the labels ``y``."""
        if self.solver not in SOLVERS:
            raise TimbrelError(f"unknown solver {self.solver!r}; choose from {', '.join(SOLVERS)}")
        X, codes = validate_training_data(self, X, y, np.float32)
        order = argsort_by_content(X, codes)
        X, targets = X[order], np.eye(len(self.classes_), dtype=np.float32)[codes[order]]
        # Centring only shifts the biases, but the solver then needs far fewer epochs.
        self.centre_ = X.mean(axis=0)
        X -= self.centre_
        self.layer_sizes_ = sizes = (X.shape[1], *self.hidden_sizes, len(self.classes_))
        rng = np.random.default_rng(self.random_state)
        for self.attempts_ in range(1, MAX_ATTEMPTS + 1):
            self.weights_ = _initialise_weights(sizes, float(X.std()), rng)
            self._run_solver(lambda weights: compute_mse_and_gradient(weights, sizes, X, targets))
            if not self._needs_restart():
                break
        return self

    def predict_outputs(self, X: Any) -> np.ndarray:
        """Return the activations of the output layer, shaped (rows, classes)."""
        X = validate_test_data(self, X, np.float64) - self.centre_
        return _compute_activations(_split_layers(self.weights_, self.layer_sizes_), X)[-1]

    def predict_staged_outputs(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the outputs at each of ``stage_goals``; the final ones for a goal not reached."""
        X = validate_test_data(self, X, np.float64) - self.centre_
        for weights in self.stage_weights_:
            yield _compute_activations(_split_layers(weights, self.layer_sizes_), X)[-1]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a softmax of the outputs, shaped (rows, classes)."""
        return softmax(self.predict_outputs(X) / _TEMPERATURE)

    def _run_solver(self, compute_loss: LossFunction) -> None:
        self.mse_curve_: list[float] = []
        self.mse_ = compute_loss(self.weights_)[0]
        weights_by_goal: dict[float, np.ndarray] = {}

        def record_epoch(weights: np.ndarray, mse: float) -> None:
            self.weights_, self.mse_ = weights.astype(np.float32), float(mse)
            self.mse_curve_.append(self.mse_)
            for goal in self.stage_goals:
                if mse <= goal:
                    weights_by_goal.setdefault(goal, self.weights_)
            if mse <= self.mse_goal or self._needs_restart() or self._has_plateaued():
                raise StopIteration

        SOLVERS[self.solver](compute_loss, self.weights_, self.max_epochs, record_epoch)
        self.epochs_ = len(self.mse_curve_)
        self.stage_weights_ = [
            weights_by_goal.get(goal, self.weights_) for goal in self.stage_goals
        ]

    def _needs_restart(self) -> bool:
        return (
            self.attempts_ < MAX_ATTEMPTS
            and len(self.mse_curve_) >= _RESTART_EPOCHS
            and min(self.mse_curve_[:_RESTART_EPOCHS]) >= _RESTART_MSE
        )

    def _has_plateaued(self) -> bool:
        curve = self.mse_curve_
        return (
            len(curve) > _PLATEAU_EPOCHS
            and curve[-1] > (1 - _PLATEAU_FRACTION) * curve[-1 - _PLATEAU_EPOCHS]
        )


def _split_layers(weights: np.ndarray, layer_sizes: Sequence[int]) -> list[np.ndarray]:
    """Return views of the vector ``weights``: a matrix for each layer, with the biases last."""
    shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(layer_sizes)]
    parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _initialise_weights(
    layer_sizes: Sequence[int], input_deviation: float, rng: np.random.Generator
) -> np.ndarray:
    weight_count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(layer_sizes))
    weights = rng.standard_normal(weight_count, np.float32)
    layers = _split_layers(weights, layer_sizes)
    for layer in layers:
        layer /= np.sqrt(len(layer))
    layers[0][:-1] *= _INPUT_GAIN / max(input_deviation, _MIN_INPUT_DEVIATION)
    layers[-1] *= _OUTPUT_GAIN
    return weights


def _compute_activations(layers: list[np.ndarray], X: np.ndarray) -> list[np.ndarray]:
    activations = [X]
    for layer in layers:
        sums = activations[-1] @ layer[:-1]
        sums += layer[-1]
        activations.append(np.tanh(sums, out=sums))
    return activations


def compute_mse_and_gradient(
    weights: np.ndarray, layer_sizes: Sequence[int], X: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the MSE over all rows and outputs, and its gradient with respect to ``weights``.

    ``layer_sizes`` includes the columns of ``X`` first and those of ``targets`` last.
    """
    layers = _split_layers(weights.astype(X.dtype, copy=False), layer_sizes)
    activations = _compute_activations(layers, X)
    delta = activations[-1] - targets
    mse = float(np.square(delta).mean(dtype=np.float64))
    delta *= 2 / delta.size
    gradient = np.empty_like(weights)
    for depth, layer_gradient in reversed(list(enumerate(_split_layers(gradient, layer_sizes)))):
        delta *= 1 - np.square(activations[depth + 1])
        layer_gradient[:-1], layer_gradient[-1] = activations[depth].T @ delta, delta.sum(axis=0)
        if depth:
            delta = delta @ layers[depth][:-1].T
    return mse, gradient


def _run_conjugate_gradient(
    compute_loss: LossFunction, weights: np.ndarray, max_epochs: int, callback: EpochCallback
) -> None:
    minimize(
        compute_loss,
        weights.astype(np.float64),
        jac=True,
        method="CG",
        callback=lambda intermediate_result: callback(
            intermediate_result.x, intermediate_result.fun
        ),
        options={"maxiter": max_epochs, "gtol": 0},
    )


def _run_rprop(
    compute_loss: LossFunction, weights: np.ndarray, max_epochs: int, callback: EpochCallback
) -> None:
    """Minimise by iRprop⁻ (Igel and Hüsken, 2000)."""
    steps, previous_signs = np.full_like(weights, _RPROP_INITIAL_STEP), np.zeros_like(weights)
    gradient = compute_loss(weights)[1]
    try:
        for _ in range(max_epochs):
            signs = np.sign(gradient)
            agreement = signs * previous_signs
            # Without branching: 1.2 if the sign is unchanged, 0.5 if it is reversed, otherwise 1.
            factors = 1 + 0.35 * agreement - 0.15 * agreement**2
            steps = np.clip(steps * factors, _RPROP_MIN_STEP, _RPROP_MAX_STEP)
            previous_signs = signs * (agreement >= 0)
            weights = weights - steps * previous_signs
            mse, gradient = compute_loss(weights)
            callback(weights, mse)
    except StopIteration:
        return


SOLVERS = {"cg": _run_conjugate_gradient, "rprop": _run_rprop}
