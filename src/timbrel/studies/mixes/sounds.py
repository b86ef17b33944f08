"""Rebuild the audio of a mix, or of one of its notes, from the rows of its parts."""

from typing import Any

import numpy as np
import pandas as pd

from timbrel import audio
from timbrel.dsp.grid import RATE_HZ, seconds_to_samples
from timbrel.errors import TimbrelError
from timbrel.features.mixes import Mixture


def read_part(part: Any) -> np.ndarray:
    """Return the samples of a row with ``file, offset_s, duration_s, gain``, at `RATE_HZ`."""
    end_s = part.offset_s + part.duration_s
    samples, _ = audio.read(part.file, rate_hz=RATE_HZ, start_s=part.offset_s, end_s=end_s)
    return np.float32(part.gain) * samples


def read_parts(parts: pd.DataFrame) -> np.ndarray:
    """Return `read_part` of each row of ``parts``, zero-padded to (part_count, sample_count)."""
    samples = np.zeros((len(parts), seconds_to_samples(parts["duration_s"].max())), np.float32)
    for row, part in zip(samples, parts.itertuples(), strict=True):
        part_samples = read_part(part)[: len(row)]
        row[: len(part_samples)] = part_samples
    return samples


def mix_samples(parts: pd.DataFrame) -> np.ndarray:
    """Return the audio of one mix.

    Parameters
    ----------
    parts
        The mix's rows of ``predictions/mixes/parts.h5``.

    Returns
    -------
    numpy.ndarray, shape (sample_count,)
        The sum of the parts, at `RATE_HZ`.
    """
    return read_parts(parts).sum(axis=0)


def note_samples(parts: pd.DataFrame, start_s: float, midi: float, method: str) -> np.ndarray:
    """Return the audio of one note of a mix, as ``method`` separates it.

    Parameters
    ----------
    parts
        The mix's rows of ``predictions/mixes/parts.h5``.
    start_s, midi
        The detected note that is nearest to this start and pitch is returned.
    method
        ``unfiltered``, ``source_reduction`` or ``resynthesis``. ``robust`` describes a note's
        partials without making a signal, so it gives the same as ``resynthesis``.

    Returns
    -------
    numpy.ndarray, shape (sample_count,)
        Samples at `RATE_HZ`.

    Raises
    ------
    TimbrelError
        If no note is detected in the mix.
    """
    mixture = Mixture(mix_samples(parts))
    if not mixture.notes:
        raise TimbrelError(
            "the mix holds no notes; its audio files have changed, so run the study again"
        )
    distances = (mixture.note_table[["start_s", "midi"]] - [start_s, midi]).abs().sum(axis=1)
    view = "resynthesis" if method == "robust" else method
    return mixture.extract_note(int(distances.argmin()), view)
