"""Retrain the three shipped weight files. Each public function is a rule of ``weights.smk``.

Each trains on all ``notes``, and on those ``solos`` whose collection is in ``collections``.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from timbrel import audio
from timbrel.audio.conversion import MAX_DURATION_S
from timbrel.augment.ensembles import EnsembleSimulator
from timbrel.augment.parts import Part, label_note, label_solo
from timbrel.augment.sources import synthesize_electronic_notes
from timbrel.dsp.grid import RATE_HZ
from timbrel.errors import UnsupportedError
from timbrel.evaluate import requirements
from timbrel.features import robust
from timbrel.features.accompanied import extract_simulated_mixes
from timbrel.polyphony.detection import encode_pitch_networks
from timbrel.recognize.model import encode_model
from timbrel.recognize.pitch_training import fit_reviser, fit_scorer
from timbrel.recognize.training import fit_model
from timbrel.recognize.voices.classifier import MixNoteClassifier, encode_classifier
from timbrel.store import Examples

_LABELLER_MIX_COUNT = 400
_SYNTHESIZER_COUNT = 16
_MAX_NOTE_S = 3.0
_VOICE_STEPS_PER_MIX, _VOICE_NETWORK_WIDTH = 3, 256
_NEGATIVE_EXAMPLE_COUNT = 2000


def train_pitch_weights(
    notes: Examples, solos: list[Examples], collections: Sequence[str], mix_count: int, seed: int
) -> bytes:
    """Return ``pitches.npz``, trained on ``mix_count`` simulated mixes of the indexed sounds."""
    rng = np.random.default_rng(seed)
    parts = _label_parts(notes, solos, collections, rng)
    simulator = EnsembleSimulator([*parts, *synthesize_electronic_notes(_SYNTHESIZER_COUNT, rng)])
    scorer = fit_scorer(simulator, mix_count, rng)
    return encode_pitch_networks(scorer, fit_reviser(simulator, mix_count, scorer, rng))


def train_voice_weights(
    notes: Examples, solos: list[Examples], collections: Sequence[str], mix_count: int, seed: int
) -> bytes:
    """Return ``voices.npz``, trained on the notes of ``mix_count`` simulated mixes.

    The notes are those that the installed pitch weights detect.
    """
    parts = _label_parts(notes, solos, collections, np.random.default_rng(seed))
    examples = extract_simulated_mixes(EnsembleSimulator(parts), mix_count, seed)
    instruments = examples.rows["instrument"].str.removesuffix("_pizzicato")
    classifier = MixNoteClassifier(seed, _VOICE_STEPS_PER_MIX * mix_count, _VOICE_NETWORK_WIDTH)
    return encode_classifier(classifier.fit(examples.values, instruments))


def train_recognizer_weights(
    notes: Examples, solos: Examples, collections: Sequence[str], copies: int, seed: int
) -> bytes:
    """Return ``shipped.h5``.

    ``notes`` already has the features of `features.robust`. ``solos`` has only index rows, which
    `extract_sound` describes with ``copies`` and ``seed``.
    """
    requirements.require_notes(notes.rows)
    parts = [notes.assign(solo="")]
    is_permitted = solos.rows["collection"].isin(collections) & (solos.rows["reason"] == "")
    for row in solos.rows[is_permitted].fillna({"end_s": MAX_DURATION_S}).itertuples():
        sound = audio.read(row.file, start_s=row.start_s, end_s=row.end_s)
        labels = {name: getattr(row, name) for name in ("instrument", "source", "collection")}
        parts.append(robust.extract_sound(*sound, copies, seed).assign(**labels))
    return encode_model(fit_model(Examples.concat(parts), seed, _NEGATIVE_EXAMPLE_COUNT))


def _label_parts(
    notes: Examples, solos: list[Examples], collections: Sequence[str], rng: np.random.Generator
) -> list[tuple[str, Part]]:
    """Label the pitches of ``notes``, then those of ``solos`` by a network trained on the notes."""
    parts = []
    for row, samples in _read_sounds(notes.rows, _MAX_NOTE_S):
        if part := label_note(samples, row["instrument"], row["pitch"]):
            parts.append((row["collection"], part))
    if not parts:
        raise UnsupportedError("training needs note databases whose index gives each note's pitch")
    labeller = fit_scorer(EnsembleSimulator(parts), _LABELLER_MIX_COUNT, rng)
    for index in solos:
        for row, samples in _read_sounds(index.rows[index.rows["collection"].isin(collections)]):
            parts.append((row["collection"], label_solo(samples, row["instrument"], labeller)))
    return parts


def _read_sounds(
    rows: pd.DataFrame, max_duration_s: float = MAX_DURATION_S
) -> Iterator[tuple[pd.Series, np.ndarray]]:
    for _, row in rows[rows["reason"] == ""].sort_values(["database", "path", "key"]).iterrows():
        end_s = np.fmin(row["end_s"], row["start_s"] + max_duration_s)
        yield row, audio.read(row["file"], rate_hz=RATE_HZ, start_s=row["start_s"], end_s=end_s)[0]
