"""Pitch-local LDA, the classifier ``robust``: the estimator, its scaling and its calibration."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from timbrel.learn.base import (
    Classifier,
    argsort_by_content,
    require_two_classes,
    validate_test_data,
    validate_training_data,
)
from timbrel.learn.local_lda_fitting import (
    RowMetadata,
    build_row_metadata,
    find_nuisance_directions,
    fit_discriminants,
)
from timbrel.learn.local_lda_weights import (
    LocalDiscriminants,
    LocalLdaWeights,
    LogScaler,
    ScaledInputs,
    log_compress,
)
from timbrel.learn.scaling import find_varying_columns
from timbrel.nn.activations import log_softmax

_LOG_OFFSET_FRACTION = 0.15  # of a column's mean
_INVERSE_TEMPERATURE_GRID = np.geomspace(0.1, 2, 40)
_DEFAULT_INVERSE_TEMPERATURE = 0.7  # conservative; used when no class has two players
_MIN_LOG_PROBABILITY = -8  # a soft floor, so that a few confident errors cannot dominate


class PitchLocalLDA(Classifier):
    """Linear discriminants that are local in pitch, for recordings unlike the training rows.

    Give ``X`` as a data frame: the pitch, the context (a single note, or a note in a solo) and the
    standard deviations are identified by their descriptor names. See docs/recognizer.md.

    Parameters
    ----------
    width_semitones
        The standard deviation of the Gaussian kernel that weights the rows around each pitch.
    balanced
        Whether each class, and each player within it, has the same total weight.
    project_out_collections
        Whether to ignore the directions in which the training collections differ.
    small_sample_correction
        Whether to compensate for the error in the mean of a class with few notes or players.
    calibration_folds
        The number of folds of players that are held out to fit the temperature; 0 skips this.

    Attributes
    ----------
    weights_ : LocalLdaWeights
        The fitted parameters, which predict without scikit-learn.
    """

    __metadata_request__fit: ClassVar = {"rows": True}

    def __init__(
        self,
        width_semitones: float = 8.0,
        balanced: bool = True,
        project_out_collections: bool = True,
        small_sample_correction: bool = True,
        calibration_folds: int = 6,
    ) -> None:
        self.width_semitones = width_semitones
        self.balanced = balanced
        self.project_out_collections = project_out_collections
        self.small_sample_correction = small_sample_correction
        self.calibration_folds = calibration_folds

    def fit(self, X: Any, y: Any, rows: pd.DataFrame | None = None) -> Self:
        """Fit ``weights_``.

        Parameters
        ----------
        X, y
            Descriptors, shaped (rows, descriptors), and one label for each row.
        rows
            One row for each row of ``X``, with any of the columns that `build_row_metadata` reads.
        """
        X, codes = validate_training_data(self, X, y, np.float32)
        require_two_classes(self)
        order = argsort_by_content(X, codes)
        rows = (pd.DataFrame(index=order) if rows is None else rows).iloc[order]
        X, metadata = X[order], build_row_metadata(rows, codes[order])
        if not self.balanced:
            metadata = metadata._replace(weights=np.ones(len(X)))
        names = tuple(map(str, getattr(self, "feature_names_in_", range(X.shape[1]))))
        scaler = _fit_scaler(X, names, metadata.weights)
        inputs = scaler.build_inputs(X, names)
        # Single notes are calibrated on originals only. Notes in solos also use augmentations,
        # which may be their only examples.
        is_testable = ~(np.asarray(rows.get("augmented", False)) & inputs.is_alone)
        scores = self._score_held_out_rows(inputs, metadata, is_testable)
        inverse_temperatures = [
            _fit_inverse_temperature(scores, metadata, is_in_context)
            for is_in_context in (~inputs.is_alone, inputs.is_alone)
        ]
        discriminants = self._fit_discriminants(inputs, metadata)
        self.weights_ = LocalLdaWeights(
            names, scaler, discriminants, np.array(inverse_temperatures)
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities shaped (rows, classes). No row depends on the others in ``X``."""
        X = validate_test_data(self, X, np.float32)
        return np.exp(self.weights_.predict_log_proba(X))

    def _fit_discriminants(self, inputs: ScaledInputs, metadata: RowMetadata) -> LocalDiscriminants:
        if self.project_out_collections:
            nuisance_directions = find_nuisance_directions(inputs, metadata)
        else:
            nuisance_directions = inputs.values[:0]
        return fit_discriminants(
            inputs,
            metadata,
            len(self.classes_),
            self.width_semitones,
            nuisance_directions,
            self.small_sample_correction,
        )

    def _score_held_out_rows(
        self, inputs: ScaledInputs, metadata: RowMetadata, is_testable: np.ndarray
    ) -> np.ndarray:
        """Score each row by discriminants fitted without its player; NaN if that is impossible."""
        scores = np.full((len(is_testable), len(self.classes_)), np.nan)
        folds = _assign_folds(metadata, self.calibration_folds)
        for fold in range(self.calibration_folds):
            train = folds != fold
            is_trained_class = np.isin(np.arange(len(self.classes_)), metadata.codes[train])
            # By note, not by fold, because two collections may contain the same recording.
            is_unseen = ~np.isin(metadata.notes, metadata.notes[train])
            if (test := is_testable & is_unseen & is_trained_class[metadata.codes]).any():
                discriminants = self._fit_discriminants(inputs.take(train), metadata.take(train))
                scores[test] = np.where(is_trained_class, discriminants(inputs.take(test)), -np.inf)
        return scores


def make_pitch_local_lda(seed: int = 0) -> PitchLocalLDA:
    """Return the classifier ``robust``. It is deterministic; ``seed`` is for `ClassifierSpec`."""
    return PitchLocalLDA()


def _fit_scaler(X: np.ndarray, names: tuple[str, ...], weights: np.ndarray) -> LogScaler:
    """Fit the scaler. Only the ``.std`` descriptors are log-compressed, since they are skewed."""
    weights = (weights / weights.sum()).astype(np.float32)
    log_offsets = _LOG_OFFSET_FRACTION * np.abs(weights @ X) * np.char.endswith(names, ".std")
    values = log_compress(X, log_offsets)
    means = weights @ values
    values -= means
    deviations = np.sqrt(weights @ np.square(values, out=values))
    return LogScaler(log_offsets, means, find_varying_columns(X) / (deviations + np.float32(1e-20)))


def _assign_folds(metadata: RowMetadata, fold_count: int) -> np.ndarray:
    """Return a fold index in ``range(fold_count)`` for each row, constant within a player.

    Players are assigned round-robin, in descending order of class count and then of lowest class.
    """
    summary = pd.Series(metadata.codes).groupby(metadata.players).agg(["nunique", "min"])
    players = summary.sort_values(["nunique", "min"], ascending=False, kind="stable").index
    return players.get_indexer(metadata.players) % max(fold_count, 1)


def _fit_inverse_temperature(
    scores: np.ndarray, metadata: RowMetadata, is_in_context: np.ndarray
) -> float:
    """Return the factor on the held-out ``scores`` that maximises the likelihood of the labels."""
    is_scored = is_in_context & ~np.isnan(scores[:, 0])
    if not is_scored.any():
        return _DEFAULT_INVERSE_TEMPERATURE
    scores, metadata = scores[is_scored], metadata.take(is_scored)
    label_cells = np.arange(len(scores)), metadata.codes
    log_likelihoods = [
        metadata.weights
        @ np.logaddexp(log_softmax(factor * scores)[label_cells], _MIN_LOG_PROBABILITY)
        for factor in _INVERSE_TEMPERATURE_GRID
    ]
    return float(_INVERSE_TEMPERATURE_GRID[np.argmax(log_likelihoods)])
