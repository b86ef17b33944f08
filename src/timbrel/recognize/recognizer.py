"""`timbrel.Recognizer`: train and apply a classifier of notes and solos."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from timbrel import audio
from timbrel.audio.conversion import MAX_CHANNELS, convert_array
from timbrel.audio.inputs import spool_input
from timbrel.descriptors.describe import BlockSource, read_leading_sound
from timbrel.descriptors.note_analysis import NAMES
from timbrel.dsp.grid import RATE_HZ
from timbrel.errors import TimbrelError
from timbrel.features.streaming import iter_note_features
from timbrel.nn.activations import log_softmax
from timbrel.recognize.class_names import UNKNOWN, check_training_labels, resolve_instruments
from timbrel.recognize.model import SHIPPED_MODEL_PATH, Model, read_model, write_model
from timbrel.recognize.votes import NoteScores
from timbrel.store import Examples

if TYPE_CHECKING:
    from sklearn.utils import Tags

DEFAULT_COPY_COUNT = 8
_COLUMN_INDICES = {name: index for index, name in enumerate(NAMES)}
_PARAMETER_NAMES = ("copies", "seed")

type Sound = str | os.PathLike[str] | np.ndarray | Sequence[Any] | tuple[Any, float]


class NotFittedError(TimbrelError, AttributeError):
    """A `Recognizer` has no model yet. As an `AttributeError`, it makes `hasattr` false."""


class Recognizer:
    """Predict the instrument of a note or a solo, or ``unknown``.

    A sound is a path, a pair ``(samples, sample_rate_hz)``, or samples alone if the argument
    ``sample_rate_hz`` is given. Samples are an array or a list, of shape (sample_count,) or
    (sample_count, channel_count). Methods take one sound or a list of them, and classify each
    independently.

    This is a scikit-learn classifier, so ``clone``, ``cross_val_score`` and ``GridSearchCV`` accept
    it. It has no scikit-learn base class, because prediction does not import scikit-learn.

    Parameters
    ----------
    copies
        The number of augmentations of each note that `fit` trains on.
    seed
        The random seed of augmentation and training.

    Attributes
    ----------
    classes_ : numpy.ndarray of str
        The instruments in sorted order, then ``unknown``.
    model_ : timbrel.recognize.model.Model
        The parameters from `fit` or `load`.

    Examples
    --------
    >>> Recognizer.load().predict(["note.wav", "solo.flac"])  # doctest: +SKIP
    >>> Recognizer().fit(paths, instruments).save("mine.h5")  # doctest: +SKIP
    """

    model_: Model

    def __init__(self, copies: int = DEFAULT_COPY_COUNT, seed: int = 0) -> None:
        self.copies, self.seed = copies, seed

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """Return the fitted recogniser in a model file.

        Parameters
        ----------
        path
            A file from `save` or ``timbrel train``; by default the shipped model.

        Raises
        ------
        TimbrelError
            If the file is missing, damaged, or from a newer timbrel.
        """
        recognizer = cls()
        recognizer.model_ = read_model(SHIPPED_MODEL_PATH if path is None else Path(path))
        return recognizer

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the weights to ``path`` as HDF5. The file holds no audio and no code.

        Raises
        ------
        TimbrelError
            If ``path`` is a sound, an index or read-only, or if the write fails.
        """
        write_model(self._get_model(), Path(path))

    @property
    def classes_(self) -> np.ndarray:
        """The instruments, then ``unknown``: the columns of `predict_proba`."""
        return np.array([*self._get_model().instruments, UNKNOWN])

    def fit(
        self,
        sounds: Iterable[Sound],
        instruments: Iterable[str],
        sample_rate_hz: float | None = None,
        *,
        collections: Iterable[str] | None = None,
    ) -> Self:
        """Train a model on labelled notes or solos, and return this recogniser.

        Parameters
        ----------
        sounds
            The training sounds. At most two minutes of each are used, after its leading silence.
        instruments
            The label of each sound. There must be at least two classes, and no ``unknown``.
        sample_rate_hz
            The rate of any sound that is given as samples alone.
        collections
            The collection or player of each sound. Each then gets the same weight, and confidence
            is calibrated by holding them out in turn.

        Raises
        ------
        TimbrelError
            If the labels are invalid, or a sound is unreadable, silent or too short.
        """
        from timbrel.features import robust  # these import scikit-learn
        from timbrel.recognize.training import train_model

        sound_list, labels = _list_sounds(sounds), list(map(str, instruments))
        groups = [""] * len(sound_list) if collections is None else list(map(str, collections))
        _check_item_count("instruments", labels, len(sound_list))
        _check_item_count("collections", groups, len(sound_list))
        check_training_labels(labels)
        parts = []
        for index, (sound, label, group) in enumerate(zip(sound_list, labels, groups, strict=True)):
            with _add_error_context(sound, index), _open_sound(sound, sample_rate_hz) as source:
                mono = read_leading_sound(source, robust.MAX_DURATION_S)
                part = robust.extract_sound(mono, RATE_HZ, self.copies, self.seed)
            parts.append(part.assign(instrument=label, collection=group, source=str(index)))
        self.model_ = train_model(Examples.concat(parts), self.seed)
        return self

    def predict_proba(
        self,
        sounds: Sound | Iterable[Sound],
        sample_rate_hz: float | None = None,
        *,
        instruments: Sequence[str] | None = None,
    ) -> np.ndarray:
        """Return the probability of each class for each sound.

        Parameters
        ----------
        sounds
            One sound, or several.
        sample_rate_hz
            The rate of any sound that is given as samples alone.
        instruments
            The candidates, in any usual spelling. Other instruments get a probability of zero;
            ``unknown`` remains possible.

        Returns
        -------
        numpy.ndarray, shape (sound_count, len(classes_))

        Raises
        ------
        TimbrelError
            If a sound is unreadable, silent or too short, or the model lacks one of
            ``instruments``.
        """
        is_candidate, rows = self._build_candidate_mask(instruments), []
        for index, sound in enumerate(_list_sounds(sounds)):
            with _add_error_context(sound, index):
                note_scores = self._score_sound(sound, sample_rate_hz, is_candidate)
            rows.append(note_scores.compute_probabilities())
        return np.reshape(rows, (len(rows), len(self.classes_)))

    def predict(
        self,
        sounds: Sound | Iterable[Sound],
        sample_rate_hz: float | None = None,
        *,
        instruments: Sequence[str] | None = None,
    ) -> np.ndarray:
        """Return the most probable of `classes_` for each sound, in an array of strings.

        The parameters and errors are those of `predict_proba`.
        """
        probabilities = self.predict_proba(sounds, sample_rate_hz, instruments=instruments)
        return self.classes_[probabilities.argmax(axis=1)]

    def timeline(
        self,
        sound: Sound,
        sample_rate_hz: float | None = None,
        *,
        instruments: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """Divide one ``sound`` into intervals that each have one predicted instrument.

        ``sample_rate_hz`` and ``instruments`` are as in `predict_proba`.

        Returns
        -------
        pandas.DataFrame
            A row for each interval: ``start_s``, ``end_s``, ``instrument`` and ``confidence``,
            which is the instrument's mean probability over the interval's notes.
        """
        note_scores = self.score_notes(sound, sample_rate_hz, instruments=instruments)
        columns = ["start_s", "end_s", "instrument", "confidence"]
        table = pd.DataFrame(note_scores.compute_timeline(), columns=columns)
        return table.assign(instrument=self.classes_[table["instrument"]])

    def score_notes(
        self,
        sound: Sound,
        sample_rate_hz: float | None = None,
        *,
        instruments: Sequence[str] | None = None,
    ) -> NoteScores:
        """Return the scores of each note in one ``sound``, which the other methods combine.

        ``sample_rate_hz`` and ``instruments`` are as in `predict_proba`.
        """
        return self._score_sound(sound, sample_rate_hz, self._build_candidate_mask(instruments))

    def score(
        self,
        sounds: Iterable[Sound],
        instruments: Iterable[str],
        sample_rate_hz: float | None = None,
    ) -> float:
        """Return the fraction of ``sounds`` whose prediction is their label in ``instruments``."""
        predictions, labels = self.predict(sounds, sample_rate_hz), list(map(str, instruments))
        _check_item_count("instruments", labels, len(predictions))
        return float(np.mean(predictions == labels))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name. ``deep`` has no effect."""
        return {name: getattr(self, name) for name in _PARAMETER_NAMES}

    def set_params(self, **params: Any) -> Self:
        """Set the constructor's arguments that ``params`` names, and return this recogniser."""
        if invalid_names := params.keys() - _PARAMETER_NAMES:
            raise TimbrelError(
                f"Recognizer has no parameter {min(invalid_names)!r}; "
                f"choose from {', '.join(_PARAMETER_NAMES)}"
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}(copies={self.copies!r}, seed={self.seed!r})"

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(one_d_array=True, string=True),
        )

    def _get_model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("the recogniser is not fitted; call fit, or use Recognizer.load()")
        return self.model_

    def _build_candidate_mask(self, instruments: Sequence[str] | None) -> np.ndarray:
        """Mark ``instruments`` among the model's instruments; None marks all."""
        classes = self._get_model().instruments
        candidates = classes if instruments is None else resolve_instruments(instruments, classes)
        return np.isin(classes, candidates)

    def _score_sound(
        self, sound: Sound, sample_rate_hz: float | None, is_candidate: np.ndarray
    ) -> NoteScores:
        model, parts = self._get_model(), []
        columns = [_COLUMN_INDICES[name] for name in model.classifier.descriptor_names]
        with _open_sound(sound, sample_rate_hz) as source:
            for notes in iter_note_features(source()):
                values = notes.values[:, columns]
                outputs = model.classifier.predict_log_proba(values), model.score_unknown(values)
                parts.append((notes.spans_s, notes.loudness, *outputs))
        spans_s, loudness, scores, unknown_logits = map(np.concatenate, zip(*parts, strict=True))
        log_probabilities = log_softmax(np.where(is_candidate, scores, -np.inf))
        return NoteScores(spans_s, loudness, log_probabilities, unknown_logits)


def _check_item_count(name: str, items: Sequence[str], sound_count: int) -> None:
    if len(items) != sound_count:
        raise TimbrelError(f"`{name}` has {len(items)} items, but `sounds` has {sound_count}")


def _is_pair(sound: Any) -> bool:
    """Return whether ``sound`` is ``(samples, sample_rate_hz)``."""
    return (
        isinstance(sound, tuple | list)
        and len(sound) == 2
        and isinstance(sound[1], Real)
        and not isinstance(sound[0], Real)
    )


def _is_frame(item: Any) -> bool:
    """Return whether ``item`` is one sample, or one for each channel: too short for a sound."""
    if isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim == 1):
        return 0 < len(item) <= MAX_CHANNELS and all(isinstance(value, Real) for value in item)
    return isinstance(item, Real)


def _list_sounds(sounds: Any) -> list[Sound]:
    """Return ``sounds`` as a list. An array or list of samples, mono or not, is one sound."""
    is_array = isinstance(sounds, np.ndarray) and sounds.dtype.kind in "fiu" and sounds.ndim < 3
    if isinstance(sounds, str | os.PathLike) or is_array or _is_pair(sounds):
        return [sounds]
    if not isinstance(sounds, Iterable):
        raise TimbrelError(
            "`sounds` must be a path, a pair (samples, sample_rate_hz), or a list of them"
        )
    items = list(sounds)
    return [items] if items and all(map(_is_frame, items[:MAX_CHANNELS])) else items


@contextmanager
def _open_sound(sound: Any, sample_rate_hz: float | None) -> Iterator[BlockSource]:
    """Yield a function that reads ``sound`` from its start, as mono blocks at `RATE_HZ`."""
    if isinstance(sound, str | os.PathLike):
        with spool_input(Path(sound)) as regular_path:
            yield partial(audio.blocks, regular_path, RATE_HZ)
        return
    samples, rate_hz = sound if _is_pair(sound) else (sound, sample_rate_hz)
    if rate_hz is None:
        raise TimbrelError("samples need a rate: give `sample_rate_hz`, or pairs (samples, rate)")
    yield partial(convert_array, samples, rate_hz, RATE_HZ)


@contextmanager
def _add_error_context(sound: Sound, index: int) -> Iterator[None]:
    """Prefix a `TimbrelError` with the path of ``sound``, or else with its ``index``."""
    try:
        yield
    except TimbrelError as error:
        name = sound if isinstance(sound, str | os.PathLike) else f"sound {index}"
        raise TimbrelError(f"{name}: {error}") from error
