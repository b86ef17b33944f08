"""Bach10: ``01-AchGottundHerr-violin.wav`` and three more parts, with MATLAB annotations."""

import itertools
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from timbrel.datasets.annotations import attach_annotation
from timbrel.datasets.readers import ReaderContext, SoundRecord, match_file_names
from timbrel.dsp.units import midi_to_hz
from timbrel.errors import TimbrelError

_PARTS = ("violin", "clarinet", "saxphone", "bassoon")  # so spelt, and in the annotations' order
_NAME = re.compile(rf"(?P<piece>[0-9]{{2}}-[A-Z][A-Za-z]+)(?:-(?P<part>{'|'.join(_PARTS)}))?")
_FIRST_FRAME_S, _HOP_S = 0.023, 0.01
_MIN_NOTE_FRAMES = 6

type _Note = tuple[float, float, float]  # start_s, end_s, midi


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each part in ``paths``, with its annotations if it is in an ensemble."""
    names = list(match_file_names(_NAME, paths))
    pieces = {name["piece"] for _, name in names if name["part"] == "saxphone"}
    for path, name in names:
        if name["piece"] not in pieces and context.format is None:
            continue
        if not name["part"]:
            yield SoundRecord(path, reason="skipped: a mix, not a part")
            continue
        instrument = context.taxonomy.resolve_name(name["part"])
        sound = SoundRecord(path, instrument, source=f"bach10-{instrument}", piece=name["piece"])
        if context.kind == "ensembles":
            _attach_annotations(sound, context, name["part"])
        yield sound


def _attach_annotations(sound: SoundRecord, context: ReaderContext, part: str) -> None:
    """Attach the f0 track and notes of ``part``. Without ``GTNotes``, derive notes from f0."""
    directory = (context.directory.root / sound.path).parent
    f0_path = directory / f"{sound.piece}-GTF0s.mat"
    notes_path = directory / f"{sound.piece}-GTNotes.mat"
    if f0_path.is_file():
        attach_annotation(sound, "f0_file", context, partial(_read_f0_track, f0_path, part))
    if notes_path.is_file():
        attach_annotation(sound, "notes_file", context, partial(_read_notes, notes_path, part))
    elif f0_path.is_file():
        attach_annotation(sound, "notes_file", context, partial(_derive_notes, f0_path, part))


def _load_part(path: Path, variable: str, part: str) -> np.ndarray:
    """Return the entries of ``variable`` in the MATLAB file ``path`` that belong to ``part``."""
    from scipy.io import loadmat

    try:
        values = loadmat(path)[variable]
        rows = values.reshape(len(_PARTS)) if values.dtype == object else values
        return np.ravel(rows[_PARTS.index(part)])
    except Exception as error:  # loadmat raises a dozen exception types
        raise TimbrelError(
            f"{path.name} is not a MATLAB file with four rows of {variable}"
        ) from error


def _read_f0_track(path: Path, part: str) -> np.ndarray:
    """Return ``time_s, f0_hz`` for each frame of ``part``, with 0 for a rest."""
    midi = _load_part(path, "GTF0s", part).astype(float)
    f0_hz = np.where(midi == 0, 0, midi_to_hz(midi))
    return np.column_stack([_FIRST_FRAME_S + _HOP_S * np.arange(len(midi)), f0_hz])


def _read_notes(path: Path, part: str) -> list[_Note]:
    """Return the notes of ``part``, each from the centre of its first frame to that of its last.

    ``GTNotes`` holds a matrix for each note: frame numbers from 1, above their MIDI pitches.
    """
    notes = []
    for matrix in _load_part(path, "GTNotes", part):
        if np.ndim(matrix) != 2 or len(matrix) != 2 or not matrix.size or matrix.dtype == object:
            raise TimbrelError(f"{path.name} has a note that is not a matrix of two rows")
        frame_numbers, midi = matrix.astype(float)
        start_s, end_s = _FIRST_FRAME_S + _HOP_S * (frame_numbers[[0, -1]] - 1)
        notes.append((start_s, end_s, np.median(midi).round()))
    return notes


def _derive_notes(path: Path, part: str) -> list[_Note]:
    """Return a note for each run of frames of ``part`` on one semitone in ``GTF0s``."""
    notes, start = [], 0
    for midi, run in itertools.groupby(_load_part(path, "GTF0s", part).astype(float).round()):
        end = start + len(list(run))
        if midi and end - start >= _MIN_NOTE_FRAMES:
            notes.append((_FIRST_FRAME_S + _HOP_S * start, _FIRST_FRAME_S + _HOP_S * end, midi))
        start = end
    return notes
