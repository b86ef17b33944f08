"""Extractors for single notes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from timbrel.audio.conversion import convert_to_mono
from timbrel.descriptors.describe import describe, trim_samples
from timbrel.dsp.grid import RATE_HZ
from timbrel.store import Examples


def extract_note(samples: np.ndarray, sample_rate_hz: int) -> Examples:
    """Return one row of the full descriptor set."""
    values = describe(samples, sample_rate_hz)
    return Examples.from_values(pd.DataFrame(values.to_numpy()[None], columns=values.index))


_ONSET_BELOW_PEAK = 0.1


def extract_shortened_notes(
    samples: np.ndarray, sample_rate_hz: int, lengths_s: Sequence[float]
) -> Examples:
    """Describe the first ``length_s`` of a note, for each length.

    Length counts from where the note first comes within 20 dB of its peak, so that the noise
    before a soft note is not taken for it; what precedes that, up to 20 ms, is kept too.
    """
    mono = trim_samples(convert_to_mono(samples, sample_rate_hz, RATE_HZ))
    level = np.abs(mono - mono.mean())
    onset = int((level >= _ONSET_BELOW_PEAK * level.max()).argmax())
    start = max(0, onset - round(0.02 * RATE_HZ))
    values = [describe(mono[start : onset + round(s * RATE_HZ)], RATE_HZ) for s in lengths_s]
    return Examples(
        pd.DataFrame({"length_s": lengths_s}),
        pd.DataFrame(np.array(values), columns=values[0].index),
    )
