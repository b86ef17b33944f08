"""The fitted parameters of pitch-local LDA, and inference with them, without scikit-learn.

Version 1 model files depend on `CENTRES_MIDI` and `_MAX_Z_SCORE`, but do not store them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from timbrel.descriptors.note_analysis import ALONE, PITCH
from timbrel.nn.activations import log_softmax

CENTRES_MIDI = np.arange(30, 100, 9, dtype=np.float32)  # the pitch of each local discriminant
MIDDLE_C_MIDI = 60
_MAX_Z_SCORE = 5


def log_compress(values: np.ndarray, log_offsets: np.ndarray) -> np.ndarray:
    """Return ``values`` as float32, with log(|value| + offset) in columns of positive offset."""
    values, is_compressed = values.astype(np.float32), log_offsets > 0
    values[:, is_compressed] = np.log(np.abs(values[:, is_compressed]) + log_offsets[is_compressed])
    return values


@dataclass(frozen=True)
class ScaledInputs:
    """Scaled features, with the pitch and context that select each row's discriminants."""

    values: np.ndarray  # (rows, descriptors)
    midi: np.ndarray  # (rows,)
    is_alone: np.ndarray  # (rows,): true for a single note, false for a note in a solo

    def take(self, rows: np.ndarray) -> ScaledInputs:
        """Return the subset ``rows``, a mask or indexes."""
        return ScaledInputs(self.values[rows], self.midi[rows], self.is_alone[rows])


@dataclass(frozen=True)
class LogScaler:
    """Applies `log_compress`, then computes clipped z-scores. Each field has one value a column."""

    log_offsets: np.ndarray  # 0 for a column that is not compressed
    means: np.ndarray
    gains: np.ndarray  # 1 / standard deviation; 0 for a constant column

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return a scaled float32 copy of ``values``, shaped (rows, descriptors)."""
        values = log_compress(values, self.log_offsets)
        values -= self.means
        values *= self.gains
        return values.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE, out=values)

    def build_inputs(self, values: np.ndarray, descriptor_names: Sequence[str]) -> ScaledInputs:
        """Scale ``values``, whose columns are ``descriptor_names``, and extract pitch and context.

        Without a pitch column every row is a middle C; without a context column, a single note.
        """
        midi, context = (
            values[:, descriptor_names.index(name)]
            if name in descriptor_names
            else np.full(len(values), default)
            for name, default in ((PITCH, MIDDLE_C_MIDI), (ALONE, 1))
        )
        return ScaledInputs(self(values), midi.astype(np.float32), context > 0.5)


@dataclass(frozen=True)
class LocalDiscriminants:
    """A linear score for each context (in a solo, alone), each of `CENTRES_MIDI` and each class."""

    slopes: np.ndarray  # (descriptors, 2, centres, classes)
    offsets: np.ndarray  # (2, centres, classes)

    def __call__(self, inputs: ScaledInputs) -> np.ndarray:
        """Return scores shaped (rows, classes), interpolated between the two nearest centres."""
        scores = np.tensordot(inputs.values, self.slopes, 1) + self.offsets
        scores = scores[np.arange(len(scores)), inputs.is_alone.astype(int)]
        midi = inputs.midi.clip(CENTRES_MIDI[0], CENTRES_MIDI[-1])[:, None]
        centre_weights = (1 - np.abs(midi - CENTRES_MIDI) / np.diff(CENTRES_MIDI)[0]).clip(0)
        return np.einsum("rc,rck->rk", centre_weights, scores)


@dataclass(frozen=True)
class LocalLdaWeights:
    """All fitted parameters of `timbrel.learn.local_lda.PitchLocalLDA`."""

    descriptor_names: tuple[str, ...]
    scaler: LogScaler
    discriminants: LocalDiscriminants
    inverse_temperatures: np.ndarray  # (2,): factors on the scores of notes in solos, and alone

    def predict_log_proba(self, values: np.ndarray) -> np.ndarray:
        """Return calibrated log probabilities.

        Parameters
        ----------
        values
            Unscaled descriptors, shaped (rows, descriptors), in the order of ``descriptor_names``.

        Returns
        -------
        ndarray of shape (rows, classes)
        """
        inputs = self.scaler.build_inputs(values, self.descriptor_names)
        scores = self.discriminants(inputs).astype(float)
        return log_softmax(scores * self.inverse_temperatures[inputs.is_alone.astype(int), None])
