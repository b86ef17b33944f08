"""Train the scorer and reviser networks of `timbrel.pitches` on simulated mixes."""

from collections.abc import Iterator

import numpy as np

from timbrel.augment.ensembles import EnsembleSimulator
from timbrel.augment.parts import LabeledNote
from timbrel.dsp.units import hz_to_midi
from timbrel.nn.activations import sigmoid
from timbrel.nn.mlp import Network
from timbrel.nn.training import train_network
from timbrel.polyphony.candidates import compute_candidate_features, find_candidates
from timbrel.polyphony.detection import select_candidates
from timbrel.polyphony.spectra import Spectra, iter_spectra_blocks

_SCORER_LAYER_SIZES, _REVISER_LAYER_SIZES = [160, 48, 1], [224, 96, 2]
_SCORER_FRAME_STRIDE = 10
_REVISER_ROW_FRACTION = 1 / 4
_EPOCH_COUNT, _BATCH_SIZE = 7, 512
_TOLERANCE_SEMITONES = 0.5
_ONSET_TARGETS = np.array([1, 0.9, 0.35, 0])  # by distance in frames from a note's start
_ATTACK_FRAMES = 3  # after which a note's pitch is stable


def fit_scorer(simulator: EnsembleSimulator, mix_count: int, rng: np.random.Generator) -> Network:
    """Train the scorer on the candidates of every tenth frame of ``mix_count`` mixes."""
    examples = []
    for spectra, notes in _iter_mixes(simulator, mix_count, rng):
        frames, f0_hz, salience = find_candidates(spectra)
        is_sampled = frames % _SCORER_FRAME_STRIDE == rng.integers(_SCORER_FRAME_STRIDE)
        frames, f0_hz, salience = frames[is_sampled], f0_hz[is_sampled], salience[is_sampled]
        features = compute_candidate_features(spectra, frames, f0_hz, salience).astype(np.float16)
        examples.append((features, build_targets(notes, frames, f0_hz)[:, :1]))
    return _fit_network(examples, _SCORER_LAYER_SIZES)


def fit_reviser(
    simulator: EnsembleSimulator, mix_count: int, scorer: Network, rng: np.random.Generator
) -> Network:
    """Train the reviser on a quarter of what ``scorer`` selects in ``mix_count`` mixes."""
    examples = []
    for spectra, notes in _iter_mixes(simulator, mix_count, rng):
        frames, f0_hz, features = select_candidates(spectra, scorer)
        is_sampled = rng.random(len(frames)) < _REVISER_ROW_FRACTION
        targets = build_targets(notes, frames, f0_hz)
        examples.append((features[is_sampled].astype(np.float16), targets[is_sampled]))
    return _fit_network(examples, _REVISER_LAYER_SIZES)


def build_targets(notes: list[LabeledNote], frames: np.ndarray, f0_hz: np.ndarray) -> np.ndarray:
    """Return the target probabilities of candidate pitches.

    Parameters
    ----------
    notes
        The reference notes of the mix.
    frames, f0_hz
        The frame index, in ascending order, and the frequency of each candidate.

    Returns
    -------
    numpy.ndarray
        Shape (len(frames), 2): 1 if the pitch is sounding, and its proximity to an onset in [0, 1].
    """
    midi, targets = hz_to_midi(f0_hz), np.zeros((len(frames), 2), np.float32)
    max_lag = len(_ONSET_TARGETS) - 1
    for note in notes:
        rows = np.arange(*np.searchsorted(frames, [note.start - max_lag + 1, note.end]))
        lags = frames[rows] - note.start
        is_match = np.abs(midi[rows] - note.midi[np.maximum(lags, 0)]) < _TOLERANCE_SEMITONES
        targets[rows[is_match & (lags >= 0)], 0] = 1
        stable_midi = note.midi[min(_ATTACK_FRAMES, len(note.midi) - 1)]
        is_match |= np.abs(midi[rows] - stable_midi) < _TOLERANCE_SEMITONES
        onset_targets = is_match * _ONSET_TARGETS[np.minimum(abs(lags), max_lag)]
        targets[rows, 1] = np.maximum(targets[rows, 1], onset_targets)
    return targets


def _iter_mixes(
    simulator: EnsembleSimulator, mix_count: int, rng: np.random.Generator
) -> Iterator[tuple[Spectra, list[LabeledNote]]]:
    for _ in range(mix_count):
        mix = simulator.simulate_mix(rng)
        yield next(iter_spectra_blocks([mix.samples])).spectra, mix.notes


def _fit_network(examples: list[tuple[np.ndarray, np.ndarray]], layer_sizes: list[int]) -> Network:
    """Minimise the binary cross-entropy. Clears ``examples``, to release their memory."""
    features, targets = map(np.concatenate, zip(*examples, strict=True))
    examples.clear()
    return train_network(
        features,
        lambda logits, rows: sigmoid(logits) - targets[rows],
        layer_sizes,
        step_count=_EPOCH_COUNT * len(features) // _BATCH_SIZE,
        batch_size=_BATCH_SIZE,
    )
