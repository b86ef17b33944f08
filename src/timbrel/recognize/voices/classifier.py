"""The classifier of single notes in mixes, and its weight file."""

from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timbrel.descriptors.mix_notes import NAMES, PITCH
from timbrel.errors import TimbrelError
from timbrel.nn.activations import softmax
from timbrel.nn.mlp import Network
from timbrel.nn.training import train_network
from timbrel.weights import Weights, encode_weights, read_weights, report_damage

WEIGHTS_PATH = Path(__file__).with_name("voices.npz")
_WEIGHTS_KIND = "timbrel mix note classifier"
_TRAINING_COMMAND = "timbrel study voice_weights"
_BATCH_SIZE, _WEIGHT_DECAY = 256, 0.2
_DROPOUT, _LABEL_SMOOTHING = 0.15, 0.1
_SEMITONES_PER_LOGIT = 2  # the penalty for a pitch outside a class's range


class MixNoteClassifier:
    """A multilayer perceptron over the descriptors of `describe_notes`, with balanced classes.

    Parameters
    ----------
    seed
        The seed of the training.
    steps
        The number of training batches.
    width
        The number of units in the first hidden layer. The second has half as many.

    Attributes
    ----------
    classes_ : numpy.ndarray of str
    descriptor_names_ : list of str
        The inputs of ``network_``, in order.
    network_ : Network
    midi_ranges_ : numpy.ndarray, shape (2, class_count)
        The lowest and highest training pitch of each class.
    """

    def __init__(self, seed: int = 0, steps: int = 2500, width: int = 128) -> None:
        self.seed, self.steps, self.width = seed, steps, width

    def fit(self, X: pd.DataFrame, y: ArrayLike, sources: ArrayLike | None = None) -> Self:
        """Train on the notes ``X``, whose instruments are ``y``.

        Within a class, each of ``sources`` is weighted by the square root of its number of notes.
        """
        self.classes_, class_indices = np.unique(np.asarray(y, str), return_inverse=True)
        self.descriptor_names_ = list(NAMES)
        self.midi_ranges_ = (
            X[PITCH].groupby(class_indices).agg(["min", "max"]).to_numpy(np.float32).T
        )
        weights = _compute_row_weights(class_indices, sources)[:, None]
        class_count = len(self.classes_)
        targets = (1 - _LABEL_SMOOTHING) * np.eye(class_count) + _LABEL_SMOOTHING / class_count
        self.network_ = train_network(
            X[self.descriptor_names_].to_numpy(np.float32),
            lambda logits, rows: (softmax(logits) - targets[class_indices[rows]]) * weights[rows],
            [self.width, self.width // 2, class_count],
            step_count=self.steps,
            seed=self.seed,
            batch_size=_BATCH_SIZE,
            weight_decay=_WEIGHT_DECAY,
            dropout=_DROPOUT,
        )
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Return shape (note_count, class_count). Each note of ``X`` is classified on its own."""
        midi = X[[PITCH]].to_numpy(np.float32)
        semitones_outside = np.abs(midi - np.clip(midi, *self.midi_ranges_))
        logits = self.network_(X[self.descriptor_names_].to_numpy(np.float32))
        return softmax(logits - semitones_outside / _SEMITONES_PER_LOGIT)


def _compute_row_weights(class_indices: np.ndarray, sources: ArrayLike | None) -> np.ndarray:
    """Return weights that have a mean of 1, and the same sum in each class."""
    groups = pd.DataFrame({"label": class_indices, "source": np.asarray(sources)})
    weights = groups.groupby(["label", "source"], dropna=False)["label"].transform("size") ** -0.5
    balanced = (weights / weights.groupby(class_indices).transform("sum")).to_numpy()
    return balanced / balanced.mean()


def encode_classifier(classifier: MixNoteClassifier) -> bytes:
    """Return the NPZ weight file of the fitted ``classifier``."""
    arrays = {"midi_ranges": classifier.midi_ranges_} | classifier.network_.to_arrays("layer")
    metadata = {
        "instruments": classifier.classes_.tolist(),
        "descriptors": classifier.descriptor_names_,
    }
    return encode_weights(Weights(_WEIGHTS_KIND, arrays, metadata), ".npz")


def read_classifier(path: Path) -> MixNoteClassifier:
    """Read the weight file at ``path``.

    Raises
    ------
    TimbrelError
        If the file is missing or damaged, or needs a descriptor that `describe_notes` lacks.
    """
    weights = read_weights(path, _WEIGHTS_KIND, _TRAINING_COMMAND)
    classifier = MixNoteClassifier()
    with report_damage(path, _TRAINING_COMMAND):
        classifier.classes_ = np.array(weights.metadata["instruments"])
        classifier.descriptor_names_ = weights.metadata["descriptors"]
        classifier.network_ = Network.from_arrays(weights.arrays, "layer")
        classifier.midi_ranges_ = weights.arrays["midi_ranges"]
    if missing_names := set(classifier.descriptor_names_) - set(NAMES):
        raise TimbrelError(
            f"{path} needs the descriptor {min(missing_names)!r}, which this timbrel lacks; "
            f"run `{_TRAINING_COMMAND}`"
        )
    return classifier


@cache
def load_shipped_classifier() -> MixNoteClassifier:
    """Return the classifier that `timbrel.transcribe` uses. It is read once in a process."""
    return read_classifier(WEIGHTS_PATH)
