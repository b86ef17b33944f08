"""Functions that convert logits to probabilities. Each keeps the shape and dtype of its input."""

import numpy as np


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Return the probability for each of the log odds in ``logits``, without overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def softmax(logits: np.ndarray) -> np.ndarray:
    """Return probabilities that sum to 1 along the last axis of ``logits``."""
    scores = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return scores / scores.sum(axis=-1, keepdims=True)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Return the natural logarithm of `softmax`, without underflow."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
