"""Inference with a multilayer perceptron, in NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Network:
    """A multilayer perceptron with ReLU hidden layers and a linear output layer.

    Attributes
    ----------
    layers
        A matrix of shape (input_count + 1, output_count) for each layer. Its last row is the bias.
    """

    layers: list[np.ndarray]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Map ``features`` of shape (row_count, input_count) to (row_count, output_count)."""
        return self.compute_activations(features)[-1]

    def compute_activations(self, features: np.ndarray) -> list[np.ndarray]:
        """Return ``features``, followed by the output of each layer."""
        activations = [features]
        for layer in self.layers:
            output = activations[-1] @ layer[:-1]
            output += layer[-1]
            if layer is not self.layers[-1]:
                np.maximum(output, 0, out=output)
            activations.append(output)
        return activations

    def to_arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """Return the layers as float16 arrays named ``PREFIX_0``, ``PREFIX_1`` and so on."""
        return {f"{prefix}_{i}": layer.astype(np.float16) for i, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> Self:
        """Return the float32 network whose layers `to_arrays` named with ``prefix``."""
        layer_count = sum(name.startswith(f"{prefix}_") for name in arrays)
        if not layer_count:
            raise KeyError(f"{prefix}_0")
        return cls([arrays[f"{prefix}_{i}"].astype(np.float32) for i in range(layer_count)])
