"""Train a recogniser's model, and estimate its accuracy on unseen recordings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from timbrel.augment.sources import synthesize_negative_example
from timbrel.datasets.directory import DatabaseDirectory
from timbrel.datasets.links import infer_players, merge_names, normalize_names
from timbrel.datasets.readers import SoundRecord
from timbrel.datasets.sharing import check_shared_sources, log_shared_sources
from timbrel.descriptors.describe import trim_samples
from timbrel.descriptors.note_analysis import NoteAnalysis
from timbrel.evaluate import protocols, scores
from timbrel.evaluate.players import is_solo, select_multiclass_splits
from timbrel.evaluate.predict import predict_splits
from timbrel.evaluate.votes import vote_recordings
from timbrel.learn.local_lda import PitchLocalLDA
from timbrel.learn.local_lda_fitting import build_row_metadata
from timbrel.learn.local_lda_weights import LogScaler
from timbrel.nn.activations import sigmoid
from timbrel.nn.mlp import Network
from timbrel.nn.training import Batch, train_on_batches
from timbrel.recognize.class_names import check_training_labels
from timbrel.recognize.model import SHIPPED_MODEL_PATH, Model, read_model
from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy, fold_name

_SOURCE_FOLD_COUNT, _MAX_COLLECTION_FOLD_COUNT = 5, 10
# Collections are held out if at least this fraction of the instruments occur in several of them.
_MIN_SHARED_INSTRUMENT_FRACTION = 0.5

_NEGATIVE_EXAMPLE_COUNT = 300
_NEGATIVE_WEIGHT = 0.3  # of the total: rejecting an instrument is worse than accepting a noise
_HIDDEN_UNIT_COUNT, _BATCH_SIZE = 64, 256
_LEARNING_RATE, _WEIGHT_DECAY = 4e-3, 1.0
_DROPOUT, _LABEL_SMOOTHING = 0.4, 0.05


def train_model(examples: Examples, seed: int) -> Model:
    """Return the result of `fit_model`, with a copy of the shipped model's rejector.

    A rejector that is trained on a few instruments would, on its own, reject the others as noise.
    """
    model = fit_model(examples, seed, _NEGATIVE_EXAMPLE_COUNT)
    shipped_model = read_model(SHIPPED_MODEL_PATH)
    shipped_rejector = reindex_rejector(shipped_model, model.classifier.descriptor_names)
    return replace(model, shipped_rejector=shipped_rejector)


def fit_model(examples: Examples, seed: int, negative_example_count: int) -> Model:
    """Fit a `PitchLocalLDA` and a rejector, without any shipped weights.

    Parameters
    ----------
    examples
        The output of `features.robust.extract_sound`, with ``instrument``, ``source`` and
        ``collection``.
    seed
        The seed of the negative examples and of the rejector's training.
    negative_example_count
        The number of sounds to synthesise as examples of ``unknown``. It is also the number of
        the rejector's training steps.

    Raises
    ------
    TimbrelError
        If `check_training_labels` refuses the instruments.
    """
    labels = examples.rows["instrument"].to_numpy(str)
    check_training_labels(labels)
    classifier = PitchLocalLDA().fit(examples.values, labels, examples.rows)
    class_indices = np.searchsorted(classifier.classes_, labels)
    rejector = _fit_rejector(
        classifier.weights_.scaler,
        examples.values.to_numpy(),
        build_row_metadata(examples.rows, class_indices).weights,
        negative_example_count,
        np.random.default_rng(seed),
    )
    return Model(tuple(classifier.classes_.tolist()), classifier.weights_, rejector)


def reindex_rejector(model: Model, descriptor_names: Sequence[str]) -> tuple[LogScaler, Network]:
    """Return the scaler and rejector of ``model``, adapted to the columns ``descriptor_names``.

    ``descriptor_names`` must include all the descriptors of ``model``. The others get zero weights,
    so the outputs are unchanged.
    """
    columns = [descriptor_names.index(name) for name in model.classifier.descriptor_names]

    def scatter_rows(array: np.ndarray) -> np.ndarray:
        scattered = np.zeros((len(descriptor_names), *array.shape[1:]), array.dtype)
        scattered[columns] = array
        return scattered

    scaler = model.classifier.scaler
    hidden_layer, output_layer = model.rejector.layers
    hidden_layer = np.vstack(
        [scatter_rows(hidden_layer[:-1]), hidden_layer[-1]]
    )  # the bias is last
    return (
        LogScaler(**{name: scatter_rows(array) for name, array in vars(scaler).items()}),
        Network([hidden_layer, output_layer]),
    )


def _fit_rejector(
    scaler: LogScaler,
    values: np.ndarray,
    weights: np.ndarray,
    negative_example_count: int,
    rng: np.random.Generator,
) -> Network:
    """Train a network to separate the rows of ``values`` from those of synthetic sounds."""
    negative_parts = []
    for _ in range(negative_example_count):
        analysis = NoteAnalysis(trim_samples(synthesize_negative_example(rng)))
        negative_parts.append(analysis.describe_spans(analysis.single_note_span, alone=True))
        negative_parts.append(analysis.describe_spans(analysis.note_spans, alone=False))
    row_counts = np.array([len(part) for part in negative_parts])
    negative_weights = np.repeat(_NEGATIVE_WEIGHT / len(row_counts) / row_counts, row_counts)
    positive_weights = (1 - _NEGATIVE_WEIGHT) * weights / weights.sum()
    features = scaler(np.concatenate([values, *negative_parts]))
    targets = np.repeat(
        [_LABEL_SMOOTHING, 1 - _LABEL_SMOOTHING], [len(values), len(negative_weights)]
    )[:, None]
    batch_indices = rng.choice(
        len(features),
        (negative_example_count, _BATCH_SIZE),
        p=np.concatenate([positive_weights, negative_weights]),
    )
    return train_on_batches(
        _iter_mixup_batches(features, targets, batch_indices, rng),
        lambda logits, batch_targets: sigmoid(logits) - batch_targets,
        [features.shape[1], _HIDDEN_UNIT_COUNT, 1],
        step_count=len(batch_indices),
        learning_rate=_LEARNING_RATE,
        weight_decay=_WEIGHT_DECAY,
        dropout=_DROPOUT,
        rng=rng,
    )


def _iter_mixup_batches(
    features: np.ndarray, targets: np.ndarray, batch_indices: np.ndarray, rng: np.random.Generator
) -> Iterator[Batch]:
    """Apply mixup (Zhang et al., 2018), which helps to generalise from synthetic to real noise."""
    for indices in batch_indices:
        ratios = rng.random((len(indices), 1), np.float32)
        mixed_features, mixed_targets = (
            array + ratios * (array[::-1] - array)
            for array in (features[indices], targets[indices])
        )
        yield mixed_features, mixed_targets


def merge_player_sources(
    examples: Examples, directories: Mapping[str, Path], taxonomy: Taxonomy
) -> Examples:
    """Give one source to the solos of each player, in databases that were indexed as notes.

    Parameters
    ----------
    examples
        Index rows, with the column ``solo`` of `features.robust.extract_sound`. A solo whose index
        gives neither a source nor a player gets its player from `infer_players`.
    directories
        The directory of each database, by name.
    taxonomy
        Recognises the subdirectories that name instruments.

    Returns
    -------
    Examples
        ``examples`` with a new ``source``. Rows that shared a source still do.
    """
    rows = examples.rows
    sounds = rows[is_solo(rows)].drop_duplicates(["database", "path", "key"])
    sounds = sounds[(sounds["player"] == "") & (sounds["source_name"] == "")]
    players = rows["player"].copy()
    for database, solos in sounds.groupby("database"):
        records = list(map(SoundRecord, solos["path"], solos["instrument"], strict=True))
        has_index = DatabaseDirectory(directories[str(database)]).uses_index(None)
        players[solos.index] = infer_players(records, taxonomy, has_index=has_index)
    players = normalize_names(players).dropna()
    sources = rows["source"][players.index]
    links = set(zip(sources, sources.groupby(players).transform("first"), strict=True))
    return examples.assign(source=merge_names(rows["source"], links))


class AccuracyEstimate(NamedTuple):
    """Accuracy on held-out sounds.

    Attributes
    ----------
    held_out_unit
        The unit that the folds hold out.
    sound_count
        The number of sounds that were tested.
    accuracy_pct, class_mean_pct
        The accuracy over those sounds, and its mean over the tested classes.
    untested_classes
        The classes that no fold could test, such as a class of one file, in sorted order.
        Neither accuracy covers them.
    """

    held_out_unit: Literal["collection", "source"]
    sound_count: int
    accuracy_pct: float
    class_mean_pct: float
    untested_classes: tuple[str, ...]


def estimate_accuracy(examples: Examples, seed: int) -> AccuracyEstimate | None:
    """Estimate accuracy by cross-validation over collections or, failing that, over sources.

    Parameters
    ----------
    examples
        The training examples. Rows need ``sound``, an integer that identifies each sound. A solo
        is classified by the votes of its rows.
    seed
        The seed of the assignment of sources to folds.

    Returns
    -------
    AccuracyEstimate or None
        None if no fold has two classes in training and a test sound of one of them.

    Raises
    ------
    UnsupportedError
        If sources that collections share leave one of them without training rows.
    """
    rows = examples.rows
    held_out_unit: Literal["collection", "source"] = "collection"
    splits = _split_collections(rows)
    if splits is None:
        held_out_unit = "source"
        splits = list(protocols.split_grouped_folds(rows, _SOURCE_FOLD_COUNT, seed))
        # This estimate holds out sources only, and is reported as such. With all rows of one kind,
        # the leak check lets a collection's notes train a model that is tested on its solos.
        examples = examples.assign(from_notes=True)
    # A model of one class would be right on every sound that it can be tested on.
    splits = [
        split
        for split in select_multiclass_splits(rows, splits)
        if rows["instrument"].iloc[split.test].isin(rows["instrument"].iloc[split.train]).any()
    ]
    if not splits:
        return None
    predictions = predict_splits(examples, splits, PitchLocalLDA(calibration_folds=0))
    predictions = predictions.take(predictions.rows["testable"])
    sounds = predictions.rows.drop_duplicates("sound").set_index("sound")
    sounds["predicted"] = vote_recordings(predictions.values, predictions.rows["sound"])
    return AccuracyEstimate(
        held_out_unit,
        len(sounds),
        scores.compute_accuracy_pct(sounds),
        scores.compute_class_mean_pct(sounds),
        tuple(sorted(set(rows["instrument"]) - set(sounds["truth"]))),
    )


def _split_collections(rows: pd.DataFrame) -> list[protocols.Split] | None:
    """Return folds of whole collections, or None if they share too few instruments."""
    collections = rows["collection"].map(
        {name: fold_name(name) for name in rows["collection"].unique()}
    )
    is_shared = collections.groupby(rows["instrument"]).nunique() > 1
    if is_shared.mean() < _MIN_SHARED_INSTRUMENT_FRACTION:
        return None
    fold_indices = pd.factorize(collections, sort=True)[0] % _MAX_COLLECTION_FOLD_COUNT
    folds = rows["collection"].groupby(fold_indices).transform("min")
    check_shared_sources(rows.assign(fold=folds), "fold")
    log_shared_sources(rows.assign(fold=folds), "fold")
    return [protocols.hold_out_sources(rows, name, folds == name) for name in folds.unique()]
