"""Train a multilayer perceptron by backpropagation and AdamW (Loshchilov and Hutter)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from timbrel.nn.mlp import Network

# Maps a batch's outputs and targets to the gradient of each row's loss with respect to the outputs.
type LossGradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
type Batch = tuple[np.ndarray, np.ndarray]  # inputs and targets

_WARMUP_FRACTION = 0.05
_FIRST_MOMENT_RATE, _SECOND_MOMENT_RATE = 0.1, 0.005  # 1 - beta1 and 1 - beta2
_EPSILON = 1e-8
_GRADIENT_OFFSET = 1e-12  # keeps the moments of inactive units clear of slow subnormal numbers
_MAX_STATISTICS_ROWS = 50_000
_STD_OFFSET = np.float32(0.05)  # limits the gain of a nearly constant feature


class AdamW:
    """An optimiser that updates ``layers`` in place.

    The learning rate rises linearly towards ``learning_rate``, then falls linearly to zero at
    ``step_count`` steps.
    """

    def __init__(
        self, layers: list[np.ndarray], step_count: int, learning_rate: float, weight_decay: float
    ) -> None:
        self._layers, self._step_index, self._step_count = layers, 0, step_count
        self._learning_rate, self._weight_decay = learning_rate, weight_decay
        self._moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]

    def apply_gradients(self, gradients: list[np.ndarray]) -> None:
        """Take one step, given the gradient of the loss for each layer."""
        step, step_count = self._step_index, self._step_count
        schedule = min((step + 1) / (_WARMUP_FRACTION * step_count), 1 - step / step_count)
        rate = self._learning_rate * schedule
        for layer, (first, second), gradient in zip(
            self._layers, self._moments, gradients, strict=True
        ):
            gradient += _GRADIENT_OFFSET
            first += _FIRST_MOMENT_RATE * (gradient - first)
            second += max(_SECOND_MOMENT_RATE, 1 / (step + 1)) * (gradient**2 - second)
            layer -= rate * (first / (np.sqrt(second) + _EPSILON) + self._weight_decay * layer)
        self._step_index += 1


def train_on_batches(
    batches: Iterable[Batch],
    loss_gradient: LossGradient,
    layer_sizes: Sequence[int],
    *,
    step_count: int,
    learning_rate: float,
    weight_decay: float,
    dropout: float,
    rng: np.random.Generator,
) -> Network:
    """Initialise a network, and take one step of `AdamW` for each batch.

    Parameters
    ----------
    batches
        ``step_count`` pairs of inputs and targets. Dropout modifies the inputs in place. Each pair
        is requested just before its step, so a generator may share ``rng``.
    loss_gradient
        Maps a batch's outputs and targets to the gradient of the loss, in the outputs' shape.
    layer_sizes
        The number of inputs, followed by the number of units in each layer.
    step_count, learning_rate, weight_decay
        The parameters of `AdamW`.
    dropout
        The probability that an input is set to zero.
    rng
        The generator of the initial weights and of the dropout masks.
    """
    network = Network(
        [
            rng.normal(0, input_count**-0.5, (input_count + 1, output_count)).astype(np.float32)
            for input_count, output_count in pairwise(layer_sizes)
        ]
    )
    optimizer = AdamW(network.layers, step_count, learning_rate, weight_decay)
    for inputs, targets in batches:
        if dropout:
            inputs *= (rng.random(inputs.shape, np.float32) > dropout) / np.float32(1 - dropout)
        *layer_inputs, outputs = network.compute_activations(inputs)
        output_gradient = loss_gradient(outputs, targets)
        optimizer.apply_gradients(_compute_gradients(network, layer_inputs, output_gradient))
    return network


def train_network(
    features: np.ndarray,
    loss_gradient: LossGradient,
    layer_sizes: Sequence[int],
    *,
    step_count: int,
    seed: int = 0,
    batch_size: int = 512,
    learning_rate: float = 3e-3,
    weight_decay: float = 0.02,
    dropout: float = 0.0,
) -> Network:
    """Train a network on batches that are sampled uniformly from ``features``, and standardised.

    Parameters
    ----------
    features
        Shape (row_count, input_count), in any units.
    loss_gradient
        Maps a batch's outputs and its row indices in ``features`` to the gradient of the loss.
    layer_sizes
        The number of units in each hidden layer, and then in the output layer.
    seed
        The seed of the initial weights, the batches and the dropout masks.
    batch_size
        The number of rows in a batch.
    step_count, learning_rate, weight_decay, dropout
        As in `train_on_batches`.

    Returns
    -------
    Network
        Takes unscaled features: the standardisation is folded into its first layer.
    """
    rng = np.random.default_rng(seed)
    sample = features[:: 1 + len(features) // _MAX_STATISTICS_ROWS].astype(np.float32)
    mean, scale = sample.mean(axis=0), 1 / (sample.std(axis=0) + _STD_OFFSET)

    def sample_batches() -> Iterator[Batch]:
        for _ in range(step_count):
            rows = rng.integers(len(features), size=batch_size)
            yield (features[rows] - mean) * scale, rows

    network = train_on_batches(
        sample_batches(),
        loss_gradient,
        [features.shape[1], *layer_sizes],
        step_count=step_count,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        dropout=dropout,
        rng=rng,
    )
    first_layer = network.layers[0]
    first_layer[:-1] *= scale[:, None]
    first_layer[-1] -= mean @ first_layer[:-1]
    return network


def _compute_gradients(
    network: Network, layer_inputs: list[np.ndarray], output_gradient: np.ndarray
) -> list[np.ndarray]:
    """Backpropagate ``output_gradient``; return the gradient of the mean loss for each layer."""
    error, gradients = (output_gradient / len(output_gradient)).astype(np.float32), []
    for layer, inputs in zip(network.layers[::-1], layer_inputs[::-1], strict=True):
        gradients.append(np.vstack([inputs.T @ error, error.sum(axis=0)]))
        if inputs is not layer_inputs[0]:
            error = (error @ layer[:-1].T) * (inputs > 0)
    return gradients[::-1]
