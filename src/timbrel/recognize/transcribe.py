"""`timbrel.transcribe`: the notes of a recording, each with its instrument."""

from collections.abc import Iterable, Sequence
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timbrel.audio.conversion import convert_array
from timbrel.descriptors.mix_notes import CONFIDENCE_PCT, describe_notes
from timbrel.dsp.grid import RATE_HZ
from timbrel.dsp.units import estimate_tuning
from timbrel.polyphony.notes import Note, stream_notes
from timbrel.polyphony.resynthesis import resynthesize_note
from timbrel.recognize.class_names import resolve_instruments
from timbrel.recognize.voices.assignment import assign_voices
from timbrel.recognize.voices.classifier import load_shipped_classifier

if TYPE_CHECKING:
    from timbrel.recognize.recognizer import Recognizer

_BATCH_SIZE = 256  # notes
_TUNING_PRIOR_NOTES = 1


def transcribe(
    samples: ArrayLike,
    sample_rate_hz: float,
    instruments: Sequence[str] | None = None,
    model: Recognizer | None = None,
) -> pd.DataFrame:
    """Detect the notes of a solo or a mix, and predict the instrument of each.

    Parameters
    ----------
    samples
        Shape (sample_count,) or (sample_count, channel_count).
    sample_rate_hz
        The rate of ``samples``.
    instruments
        The instruments that play, with a name repeated for each player. By default any
        instrument of the model may play.
    model
        A recogniser to use instead of the shipped classifier of notes in mixes. It classifies
        each note after resynthesis from the note's partials.

    Returns
    -------
    pandas.DataFrame
        A row for each note, sorted by start and then by pitch. The columns are ``start_s``,
        ``end_s``, ``midi`` (an integer, at the recording's own tuning), ``instrument`` and
        ``confidence`` (from 0 to 1, for the note and its instrument together).

    Raises
    ------
    TimbrelError
        If ``samples`` or ``sample_rate_hz`` is invalid, or the model lacks one of ``instruments``.

    Examples
    --------
    >>> from timbrel import audio, transcribe
    >>> samples, rate_hz = audio.read("duet.wav")  # doctest: +SKIP
    >>> transcribe(samples, rate_hz, instruments=["violin", "cello"])  # doctest: +SKIP
    """
    return transcribe_stream(convert_array(samples, sample_rate_hz, RATE_HZ), instruments, model)


def transcribe_stream(
    parts: Iterable[np.ndarray],
    instruments: Sequence[str] | None = None,
    model: Recognizer | None = None,
) -> pd.DataFrame:
    """Return the table of `transcribe`, without holding the whole recording in memory.

    ``parts`` are consecutive mono blocks at `RATE_HZ`, such as `audio.blocks` yields.
    ``instruments`` and ``model`` are as in `transcribe`.
    """
    classes = get_transcription_classes(model)
    ensemble = None if instruments is None else resolve_instruments(instruments, classes.tolist())
    feature_batches, probability_batches = [describe_notes([])], [np.zeros((0, len(classes)))]
    for notes in map(list, batched(stream_notes(parts), _BATCH_SIZE, strict=False)):
        feature_batches.append(describe_notes(notes))
        probability_batches.append(_classify_notes(notes, feature_batches[-1], model))
    features = pd.concat(feature_batches, ignore_index=True)
    probabilities = np.concatenate(probability_batches)
    posteriors = assign_voices(features, probabilities, classes, ensemble)
    midi = features["midi"].to_numpy()
    confidence = features[CONFIDENCE_PCT] / 100 * _compute_confidence(probabilities, posteriors)
    table = pd.DataFrame(
        {
            "start_s": features["start_s"].round(3),
            "end_s": features["end_s"].round(3),
            # At the recording's own tuning, so that rounding keeps the intervals.
            "midi": np.rint(midi - estimate_tuning(midi, _TUNING_PRIOR_NOTES)).astype(int),
            "instrument": pd.array(classes[posteriors.argmax(axis=1)], dtype="str"),
            "confidence": confidence.round(3),
        }
    )
    return table.sort_values(["start_s", "midi"], ignore_index=True)


def get_transcription_classes(model: Recognizer | None) -> np.ndarray:
    """Return the instruments that `transcribe` can predict with ``model``."""
    return load_shipped_classifier().classes_ if model is None else model.classes_[:-1]


def _classify_notes(
    notes: list[Note], features: pd.DataFrame, model: Recognizer | None
) -> np.ndarray:
    if model is None:
        return load_shipped_classifier().predict_proba(features)
    sounds = [(resynthesize_note(note), RATE_HZ) for note in notes]
    return model.predict_proba(sounds)[:, :-1]  # the last column is `unknown`


def _compute_confidence(probabilities: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
    """Return the geometric mean of both arrays at the prediction; posteriors are overconfident."""
    candidates = probabilities * (posteriors > 0) + 1e-9
    predicted = np.arange(len(probabilities)), posteriors.argmax(axis=1)
    return np.sqrt(posteriors[predicted] * candidates[predicted] / candidates.sum(axis=1))
