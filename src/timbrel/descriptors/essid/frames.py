"""Compute the 543 descriptors of Essid et al. (2006) for each frame of a recording."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timbrel.audio.conversion import convert_to_mono
from timbrel.descriptors.essid.block import CONFIG, EssidBlock
from timbrel.descriptors.essid.catalogue import FEATURES, NAMES
from timbrel.descriptors.frames import Framer
from timbrel.descriptors.pooling import SILENCE_DBFS
from timbrel.dsp.grid import RATE_HZ

_FRAME_STEP_S = CONFIG.hop / RATE_HZ
_PAUSE_RANGE_DB = 40.0


def essid_frames(samples: ArrayLike, sample_rate_hz: float) -> pd.DataFrame:
    """Describe a 32 ms frame every 16 ms. All values are finite, and none depends on the level.

    Parameters
    ----------
    samples
        Audio, with shape ``(sample_count,)`` or ``(sample_count, channel_count)``.
    sample_rate_hz
        The sample rate of ``samples``.

    Returns
    -------
    pandas.DataFrame
        A float32 row for each frame, indexed by its centre ``time_s`` and its ``level_db`` in dBFS.
    """
    mono = convert_to_mono(samples, sample_rate_hz, RATE_HZ)
    framer = Framer(CONFIG.frame_size, CONFIG.hop, 1 + len(NAMES), _compute_features)
    values = framer.push(mono, last=True)
    index = pd.MultiIndex.from_arrays(
        [np.arange(len(values)) * _FRAME_STEP_S, values[:, 0]], names=["time_s", "level_db"]
    )
    return pd.DataFrame(values[:, 1:], index, list(NAMES), copy=False)


def sounding(frames: pd.DataFrame) -> np.ndarray:
    """Return whether each row of `essid_frames` is audible, and within 40 dB of the loudest."""
    level_db = frames.index.get_level_values("level_db").to_numpy()
    return level_db > max(level_db.max(initial=-np.inf) - _PAUSE_RANGE_DB, SILENCE_DBFS)


def _compute_features(samples: np.ndarray) -> list[np.ndarray]:
    block = EssidBlock(samples)
    return [block.level_db, *map(block.compute_feature, FEATURES)]
