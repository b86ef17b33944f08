"""The probabilities that each candidate pitch is sounding, and that a note starts there.

The scorer network rates each candidate from the spectra. The reviser network rates the probable
candidates again from their context in time and pitch, and detects onsets.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from timbrel.dsp.grid import HOP, RATE_HZ
from timbrel.errors import TimbrelError
from timbrel.nn.activations import sigmoid
from timbrel.nn.mlp import Network
from timbrel.polyphony.candidates import (
    CANDIDATE_FEATURE_COUNT,
    compute_candidate_features,
    find_candidates,
)
from timbrel.polyphony.context import compute_context_features
from timbrel.polyphony.spectra import (
    LONG_WINDOW_SIZE,
    MAX_FREQUENCY_HZ,
    SHORT_WINDOW_SIZE,
    Spectra,
    SpectraBlock,
    iter_spectra_blocks,
)
from timbrel.weights import Weights, encode_weights, read_weights, report_damage

WEIGHTS_PATH = Path(__file__).with_name("pitches.npz")
_WEIGHTS_KIND = "timbrel pitch estimator"
_TRAINING_COMMAND = "snakemake pitch_weights"
_ANALYSIS_SETTINGS = {
    "rate_hz": RATE_HZ,
    "hop": HOP,
    "window_sizes": [LONG_WINDOW_SIZE, SHORT_WINDOW_SIZE],
    "max_frequency_hz": MAX_FREQUENCY_HZ,
    "scorer_input_count": CANDIDATE_FEATURE_COUNT,
}
_MIN_SCORER_PROBABILITY, _MIN_REVISER_PROBABILITY = 0.03, 0.25
_BATCH_SIZE = 2048  # the features of this many candidates fit in the CPU cache


class Detections(NamedTuple):
    """Probable pitches, sorted by frame index. Each array has one item for each detection."""

    frames: np.ndarray
    f0_hz: np.ndarray
    pitch_probability: np.ndarray
    onset_probability: np.ndarray


def detect_pitches(blocks: Iterable[np.ndarray]) -> Iterator[tuple[SpectraBlock, Detections]]:
    """Yield each block of spectra with the detections in its core frames.

    ``blocks`` is as in `iter_spectra_blocks`. `Detections.frames` indexes the block's spectra.
    """
    scorer, reviser = read_pitch_networks()
    for block in iter_spectra_blocks(blocks):
        frames, f0_hz, features = select_candidates(block.spectra, scorer)
        detections = Detections(frames, f0_hz, *sigmoid(reviser(features)).T)
        is_kept = (frames >= block.core_frames.start) & (frames < block.core_frames.stop)
        is_kept &= detections.pitch_probability > _MIN_REVISER_PROBABILITY
        yield block, Detections(*(column[is_kept] for column in detections))


def select_candidates(
    spectra: Spectra, scorer: Network
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the candidates in ``spectra`` that ``scorer`` does not reject.

    Returns
    -------
    frames, f0_hz : numpy.ndarray
        The frame index, in ascending order, and the frequency of each candidate.
    features : numpy.ndarray
        The reviser's input, with a row for each candidate.
    """
    frames, f0_hz, salience = find_candidates(spectra)
    batch_starts = np.searchsorted(frames, frames[_BATCH_SIZE::_BATCH_SIZE])  # at frame boundaries
    selected = []
    for rows in np.split(np.arange(len(frames)), batch_starts):
        *_, hidden, logits = scorer.compute_activations(
            compute_candidate_features(spectra, frames[rows], f0_hz[rows], salience[rows])
        )
        is_probable = sigmoid(logits[:, 0]) > _MIN_SCORER_PROBABILITY
        selected.append((rows[is_probable], hidden[is_probable], logits[is_probable]))
    rows, hidden, logits = map(np.concatenate, zip(*selected, strict=True))
    frames, f0_hz, probabilities = frames[rows], f0_hz[rows], sigmoid(logits[:, 0])
    embeddings = np.hstack([hidden, logits])
    features = compute_context_features(spectra, frames, f0_hz, probabilities, embeddings)
    return frames, f0_hz, features


def encode_pitch_networks(scorer: Network, reviser: Network) -> bytes:
    """Return the contents of ``pitches.npz``: both networks, and the analysis that they expect."""
    arrays = scorer.to_arrays("scorer") | reviser.to_arrays("reviser")
    return encode_weights(Weights(_WEIGHTS_KIND, arrays, _ANALYSIS_SETTINGS), ".npz")


@cache
def read_pitch_networks(path: Path = WEIGHTS_PATH) -> tuple[Network, Network]:
    """Return the scorer and the reviser in ``path``. Each path is read once in a process.

    Raises
    ------
    TimbrelError
        If the file is damaged, or its networks were trained with other analysis settings.
    """
    weights = read_weights(path, _WEIGHTS_KIND, _TRAINING_COMMAND)
    if weights.metadata != _ANALYSIS_SETTINGS:
        raise TimbrelError(
            f"{path} was trained with {weights.metadata}, but the analysis uses "
            f"{_ANALYSIS_SETTINGS}; run `{_TRAINING_COMMAND}`"
        )
    with report_damage(path, _TRAINING_COMMAND):
        arrays = weights.arrays
        return Network.from_arrays(arrays, "scorer"), Network.from_arrays(arrays, "reviser")
