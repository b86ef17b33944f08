"""The linear algebra of pitch-local LDA: row weights, nuisance directions and discriminants.

The training rows hold only a few recordings of each class, so a model that merely separates the
classes also learns their rooms and players. LDA gives little weight to every direction in which a
class varies, however well that direction separates the training rows.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from timbrel.learn.local_lda_weights import (
    CENTRES_MIDI,
    MIDDLE_C_MIDI,
    LocalDiscriminants,
    ScaledInputs,
)

# Row weights.
_ORIGINAL_WEIGHT = 2.0  # of an unaltered row, relative to an augmentation
_SOLO_WEIGHT = 0.6  # of a source of solos, relative to a collection of notes

# Nuisance directions.
_PITCH_SCALE_SEMITONES = 20
_COLLECTION_PENALTY, _OTHER_PENALTY = 1e-3, 1e-6  # ridge penalties on the regression's terms
_MIN_SHIFT = 0.02  # in standard deviations, as the root mean square over the descriptors
_MAX_NUISANCE_FRACTION = 0.05  # of the number of descriptors

# Discriminants.
_SHRINKAGE = 0.35  # of the covariance, towards its diagonal
_RIDGE = 0.01
_TEMPERATURE = 8.0  # divides the scores, which redundant descriptors make overconfident
_PRIOR_WEIGHT = 0.5  # of the logarithm of a class's weight near the centre's pitch
_BIN_SEMITONES = 4.5
_KERNEL_FLOOR = 0.02  # the weight of a row at any distance in pitch
# Indexed by the context (in a solo, alone) of the discriminant, then of the training row.
_CONTEXT_WEIGHTS = np.array([[1, 0.5], [0.12, 1]])
# The variance of a class's mean from one note, or one player, relative to that of the class.
_NOTE_VARIANCE, _PLAYER_VARIANCE = 0.11, 0.03


class RowMetadata(NamedTuple):
    """Integer identifiers and a weight for each training row; every field is shaped (rows,).

    A collection of notes counts as one player, and so does each source of solos. A note and its
    augmentations share an identifier in ``notes``; each row of a solo has its own.
    """

    codes: np.ndarray
    collections: np.ndarray
    players: np.ndarray
    notes: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> RowMetadata:
        """Return the subset ``rows``, a mask or indexes."""
        return RowMetadata(*(field[rows] for field in self))


def build_row_metadata(rows: pd.DataFrame, codes: np.ndarray) -> RowMetadata:
    """Identify each row's player and note, and balance the weights.

    Parameters
    ----------
    rows
        The optional columns are ``collection``, ``source``, ``solo`` (empty for a single note),
        ``augmented`` and ``weight`` (relative to the other rows of the same player and class).
    codes
        The class index of each row.

    Returns
    -------
    RowMetadata
        The weights of each class sum to 1, and are divided equally among its players, except that
        a source of solos counts as 0.6 of a collection of notes.
    """
    row_count = len(rows)
    defaults = {"collection": np.zeros(row_count, int), "source": np.arange(row_count)}
    collections, sources = (
        pd.factorize(rows[column], sort=True)[0] if column in rows else default
        for column, default in defaults.items()
    )
    is_solo = np.asarray(rows["solo"].fillna("") != "" if "solo" in rows else False)
    players = np.where(is_solo, collections.max() + 1 + sources, collections)
    notes = np.where(is_solo, row_count + np.arange(row_count), sources)
    weights = np.where(rows.get("augmented", False), 1, _ORIGINAL_WEIGHT) * np.ones(row_count)
    weights = weights * np.asarray(rows.get("weight", 1))
    weights = _normalise_by_group(weights, _factorise_pairs(players, codes))
    weights = _normalise_by_group(weights * np.where(is_solo, _SOLO_WEIGHT, 1), codes)
    return RowMetadata(codes, collections, players, notes, weights)


def _factorise_pairs(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return, for each row, the index of its combination of group and class."""
    return np.unique(groups * (codes.max() + 1) + codes, return_inverse=True)[1]


def _normalise_by_group(weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return weights / np.bincount(groups, weights)[groups]


def find_nuisance_directions(inputs: ScaledInputs, metadata: RowMetadata) -> np.ndarray:
    """Return the directions in which collections differ, whatever the class.

    The features are regressed on class, pitch, context and collection. The collection terms have
    by far the largest penalty, so variation that a class can explain is attributed to the class.

    Returns
    -------
    ndarray of shape (directions, descriptors)
        Orthonormal rows that span the shifts of the collections with at least two classes.
    """
    codes, collections = metadata.codes, metadata.collections
    first_rows = np.unique(_factorise_pairs(collections, codes), return_index=True)[1]
    multiclass_collections = np.flatnonzero(np.bincount(collections[first_rows]) > 1)
    collection_count, descriptor_count = len(multiclass_collections), inputs.values.shape[1]
    pitch = (inputs.midi - MIDDLE_C_MIDI) / _PITCH_SCALE_SEMITONES
    terms = np.vstack(
        [
            collections == multiclass_collections[:, None],
            codes == np.unique(codes)[:, None],
            [pitch, pitch**2, inputs.is_alone],
        ],
        dtype=np.float32,
    )
    weighted = terms * (metadata.weights / metadata.weights.sum()).astype(np.float32)
    is_collection_term = np.arange(len(terms)) < collection_count
    penalties = np.where(is_collection_term, _COLLECTION_PENALTY, _OTHER_PENALTY)
    shifts = np.linalg.solve(weighted @ terms.T + np.diag(penalties), weighted @ inputs.values)
    _, singular_values, directions = np.linalg.svd(shifts[:collection_count], full_matrices=False)
    directions = directions[singular_values > _MIN_SHIFT * np.sqrt(descriptor_count)]
    return directions[: int(_MAX_NUISANCE_FRACTION * descriptor_count)].astype(np.float32)


def fit_discriminants(
    inputs: ScaledInputs,
    metadata: RowMetadata,
    class_count: int,
    width_semitones: float,
    nuisance_directions: np.ndarray,
    small_sample_correction: bool,
) -> LocalDiscriminants:
    """Fit one LDA for each context and each of `CENTRES_MIDI`.

    Parameters
    ----------
    inputs, metadata
        The training rows.
    class_count
        The number of classes, including any that have no row in ``metadata``.
    width_semitones
        The standard deviation of the Gaussian kernel that weights the rows around each centre.
    nuisance_directions
        Orthonormal rows, shaped (directions, descriptors), along which the scores are constant.
    small_sample_correction
        Whether to compensate the scores of single notes for the sampling error of class means.
    """
    # A bin is a pitch range in one context; the lowest bit of its key is the context.
    keys = 2 * np.rint(inputs.midi / _BIN_SEMITONES).astype(int) + inputs.is_alone
    bin_keys, bin_indexes = np.unique(keys, return_inverse=True)
    descriptor_count = inputs.values.shape[1]
    outer_sums = np.empty((len(bin_keys), descriptor_count, descriptor_count), np.float32)
    class_sums = np.empty((len(bin_keys), class_count, descriptor_count), np.float32)
    class_weights = np.empty((len(bin_keys), class_count), np.float32)
    weights = (metadata.weights / metadata.weights.sum()).astype(np.float32)
    for index in range(len(bin_keys)):  # each row is multiplied once, however many centres use it
        is_in_bin = bin_indexes == index
        values = _project_out(inputs.values[is_in_bin], nuisance_directions)
        is_in_class = metadata.codes[is_in_bin] == np.arange(class_count)[:, None]
        memberships = is_in_class * weights[is_in_bin]
        class_sums[index], class_weights[index] = memberships @ values, memberships.sum(axis=1)
        values *= np.sqrt(weights[is_in_bin])[:, None]
        outer_sums[index] = values.T @ values

    distances = (bin_keys // 2 * _BIN_SEMITONES - CENTRES_MIDI[:, None]) / width_semitones
    kernel = (np.exp(-0.5 * distances**2) + _KERNEL_FLOOR) * _CONTEXT_WEIGHTS[:, None, bin_keys % 2]
    kernel = kernel.reshape(-1, len(bin_keys)).astype(np.float32)
    moments = (np.tensordot(kernel, sums, 1) for sums in (outer_sums, class_sums, class_weights))
    slopes, offsets = map(np.array, zip(*map(_solve_lda, *moments, strict=True), strict=True))
    if small_sample_correction:
        # Only for single notes: summed over the notes of a solo, a constant bias would dominate.
        alone = slice(len(CENTRES_MIDI), None)
        local_weights = kernel[alone, bin_indexes] * weights
        offsets[alone] += descriptor_count * _estimate_bias(metadata, local_weights, class_count)
    shape = (2, len(CENTRES_MIDI), class_count)
    slopes = _project_out(slopes.reshape(-1, descriptor_count), nuisance_directions)
    slopes = slopes.T.copy()  # the memory layout of a loaded model, so that both round alike
    return LocalDiscriminants(slopes.reshape(descriptor_count, *shape), offsets.reshape(shape))


def _project_out(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return rows - rows @ directions.T @ directions


def _estimate_bias(
    metadata: RowMetadata, local_weights: np.ndarray, class_count: int
) -> np.ndarray:
    """Return the expected loss of score per descriptor, shaped (centres, classes).

    Sampling error in a class's mean increases its distance from every test row, in inverse
    proportion to the effective number of notes and of players. Without this correction, a class
    with few rows near a pitch is never predicted there.
    """
    variances = np.zeros((len(local_weights), class_count))
    for groups, variance in (metadata.notes, _NOTE_VARIANCE), (metadata.players, _PLAYER_VARIANCE):
        pairs = _factorise_pairs(groups, metadata.codes)
        pair_codes = metadata.codes[np.unique(pairs, return_index=True)[1]]
        for centre, weights in enumerate(local_weights):
            pair_weights = np.bincount(pairs, weights)
            sums = np.bincount(pair_codes, pair_weights, class_count)
            square_sums = np.bincount(pair_codes, pair_weights**2, class_count)
            variances[centre] += variance * square_sums / (sums**2 + 1e-30)
    return variances / (2 * _TEMPERATURE)


def _solve_lda(
    outer_sum: np.ndarray, class_sums: np.ndarray, class_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the slopes and offsets of Gaussian classes that share a covariance."""
    class_weights = class_weights + 1e-12
    means = class_sums / class_weights[:, None]
    within = (outer_sum - class_sums.T @ means) / class_weights.sum()
    variances = within.diagonal() + _RIDGE
    within *= 1 - _SHRINKAGE
    np.fill_diagonal(within, variances)
    factor = cho_factor(within.T, overwrite_a=True, check_finite=False)
    slopes = cho_solve(factor, means.T, check_finite=False) / _TEMPERATURE
    return slopes.T, _PRIOR_WEIGHT * np.log(class_weights) - 0.5 * (slopes * means.T).sum(axis=0)
