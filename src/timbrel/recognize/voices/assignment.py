"""Assign instruments to all the notes of a recording jointly, by mean-field inference.

One note in a mix is weak evidence of its instrument, so its probabilities are combined with four
priors. A piece has few instruments. Each keeps to a register. Most play one note at a time. A note
tends to have the instrument of its melodic neighbours, and of the notes with a similar timbre.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from timbrel.descriptors.mix_notes import NAMES, NOTE_COLUMNS
from timbrel.nn.activations import softmax
from timbrel.taxonomy import get_instrument_traits

MAX_SECTION_NOTES = 800  # assigned jointly: a few minutes of chamber music
_ITERATION_COUNT = 20
# The weights of the terms were tuned on duets and synthetic quartets of held-out players.
_CLASSIFIER_WEIGHT = 0.8
_ADJACENCY_WEIGHT = 2.0
_SIMILARITY_WEIGHT = 2.5
_REGISTER_WEIGHT = 0.6
_SPARSITY_WEIGHT = 1.0
# The strength of the prior that a monophonic instrument plays no two notes at once. An ensemble
# that is not given may have two players of one instrument.
_EXCLUSION_WITH_ENSEMBLE, _EXCLUSION_WITHOUT_ENSEMBLE = 0.95, 0.7
_OVERLAP_TOLERANCE_S = 0.08  # legato notes overlap by about this much
_FULL_WEIGHT_DURATION_S = 0.6  # a shorter note has proportionally less weight
_ADJACENCY_SCALE_S, _ADJACENCY_SCALE_SEMITONES = 0.25, 4
_SIMILARITY_SCALE_SEMITONES = 30  # the interval that counts as a cosine distance of 1
_NEIGHBOR_COUNT = 6
_PRIOR_REGISTER_SEMITONES, _MIN_REGISTER_SEMITONES = 8, 2  # standard deviations


def assign_voices(
    notes: pd.DataFrame,
    probabilities: np.ndarray,
    classes: Sequence[str] | np.ndarray,
    ensemble: Sequence[str] | None = None,
) -> np.ndarray:
    """Return the posterior probability of each class for each note of one recording.

    Parameters
    ----------
    notes
        The output of `describe_notes`.
    probabilities
        A classifier's output for each note on its own, shape (note_count, class_count).
    classes
        The instrument of each column of ``probabilities``.
    ensemble
        The classes that play, with a name repeated for each player. By default any may play.

    Returns
    -------
    numpy.ndarray, shape (note_count, class_count)
        Each row sums to 1. A class outside ``ensemble`` has zeros.
    """
    player_counts = Counter(classes if ensemble is None else ensemble)
    columns = np.flatnonzero([name in player_counts for name in classes])
    is_single_voice = np.array(
        [
            player_counts[name] == 1 and not get_instrument_traits(name).polyphonic
            for name in classes
        ]
    )
    strength = _EXCLUSION_WITHOUT_ENSEMBLE if ensemble is None else _EXCLUSION_WITH_ENSEMBLE
    exclusion = is_single_voice[columns] * strength
    posteriors = np.zeros(probabilities.shape)
    order = np.argsort(notes["start_s"].to_numpy(), kind="stable")
    for rows in np.array_split(order, 1 + len(order) // MAX_SECTION_NOTES) if len(order) else []:
        cells = np.ix_(rows, columns)
        posteriors[cells] = _infer_posteriors(
            notes.iloc[rows], probabilities[cells], exclusion, prefer_sparse=ensemble is None
        )
    return posteriors


def _infer_posteriors(
    notes: pd.DataFrame, probabilities: np.ndarray, exclusion: np.ndarray, *, prefer_sparse: bool
) -> np.ndarray:
    """Run damped mean-field updates, which phase in the priors over the first half."""
    start_s, end_s, midi = notes[NOTE_COLUMNS].to_numpy(float).T
    duration_s = end_s - start_s
    overlap_s = np.minimum.outer(end_s, end_s) - np.maximum.outer(start_s, start_s)
    half_shorter_s = 0.5 * np.minimum.outer(duration_s, duration_s)
    simultaneity = np.clip((overlap_s - _OVERLAP_TOLERANCE_S) / half_shorter_s, 0, 1)
    separation = 1 - simultaneity
    np.fill_diagonal(simultaneity, 0)
    np.fill_diagonal(separation, 0)
    intervals = np.abs(np.subtract.outer(midi, midi))
    adjacency = _compute_adjacency(start_s, end_s, intervals) * separation
    similarity = _compute_similarity(notes[NAMES].to_numpy(float), intervals) * separation
    weights = np.minimum(duration_s, _FULL_WEIGHT_DURATION_S)[:, None] / _FULL_WEIGHT_DURATION_S
    normalized = probabilities / (probabilities.sum(axis=1, keepdims=True) + 1e-30)
    unary_scores = _CLASSIFIER_WEIGHT * np.log(normalized + 1e-4) * np.sqrt(weights)

    posteriors = softmax(unary_scores)
    for iteration in range(_ITERATION_COUNT):
        counts = posteriors * weights
        prior_scores = simultaneity @ (np.log1p(-exclusion * posteriors) * weights)
        prior_scores += _ADJACENCY_WEIGHT * adjacency @ counts
        prior_scores += _SIMILARITY_WEIGHT * similarity @ counts
        prior_scores += _REGISTER_WEIGHT * _score_registers(midi, counts)
        if prefer_sparse:
            prior_scores += _SPARSITY_WEIGHT * np.log(counts.sum(axis=0) + 1)
        prior_gain = min(2 * (iteration + 1) / _ITERATION_COUNT, 1)
        posteriors = (posteriors + softmax(unary_scores + prior_scores * prior_gain)) / 2
    return posteriors


def _compute_adjacency(start_s: np.ndarray, end_s: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Return symmetric weights, high where one note is the only near successor of another."""
    gaps_s = np.abs(np.subtract.outer(end_s, start_s))
    links = np.exp(-gaps_s / _ADJACENCY_SCALE_S - intervals / _ADJACENCY_SCALE_SEMITONES)
    links *= np.less.outer(start_s, start_s)
    links /= np.maximum.outer(links.sum(axis=1), links.sum(axis=0)) + 0.1
    return links + links.T


def _compute_similarity(descriptors: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Return weights on each note's neighbours in timbre and pitch. A row sums to about 1."""
    scaled = (descriptors - descriptors.mean(axis=0)) / (descriptors.std(axis=0) + 1e-3)
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True) + 1e-9
    distances = intervals / _SIMILARITY_SCALE_SEMITONES - scaled @ scaled.T
    ranks = distances.argsort(axis=1).argsort(axis=1)
    return np.exp(-ranks / _NEIGHBOR_COUNT) / _NEIGHBOR_COUNT


def _score_registers(midi: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return each pitch's log density under each class's Student's t, of 5 degrees of freedom."""
    totals = counts.sum(axis=0)
    deviations = midi[:, None] - (midi @ counts + 0.1 * midi.mean()) / (totals + 0.1)
    # The prior of the variance has the weight of two notes.
    squares = (counts * deviations**2).sum(axis=0) + 2 * _PRIOR_REGISTER_SEMITONES**2
    variances = squares / (totals + 2) + _MIN_REGISTER_SEMITONES**2
    return -0.5 * np.log(variances) - 3 * np.log1p(deviations**2 / variances / 5)
