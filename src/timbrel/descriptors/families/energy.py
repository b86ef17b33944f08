"""Features of the level and its modulation."""

import numpy as np

from timbrel.descriptors.block import FrameBlock
from timbrel.descriptors.envelope import POINTS_PER_FRAME
from timbrel.descriptors.feature import SPAN, Feature
from timbrel.descriptors.modulation import BAND_EDGES_HZ
from timbrel.descriptors.shape import compute_delta
from timbrel.descriptors.spectra import SHORT_WINDOW
from timbrel.descriptors.waveform import compute_segment_powers
from timbrel.dsp.grid import HOP
from timbrel.dsp.units import power_to_db


def _compute_rise(block: FrameBlock) -> np.ndarray:
    steps_db = compute_delta(block.level_db)
    steps_db[1:] += steps_db[:-1].copy()
    return 1 - 10 ** (-0.03 * np.maximum(steps_db, 0))


FEATURES = (
    Feature(
        "energy.total_db",
        "dB re full scale",
        "dB(P); a full-scale sine gives −3",
        lambda block: block.level_db,
    ),
    Feature(
        "energy.rise",
        "ratio",
        "max(0, 1 − (P two frames earlier / P)^0.3): the fraction of the loudness that is new",
        _compute_rise,
    ),
    Feature(
        "energy.piece_{}",
        "mean square",
        "the power of each 5 ms of the frame's central 20 ms; not pooled, but the source of e",
        lambda block: compute_segment_powers(
            block.crop_samples(SHORT_WINDOW.size),
            SHORT_WINDOW.size,
            block.config.hop,
            POINTS_PER_FRAME,
            HOP // POINTS_PER_FRAME,
        ),
        POINTS_PER_FRAME,
        (),
    ),
    Feature(
        "energy.modulation_{}_db",
        "dB re 1 dB²",
        "dB(M of dB(P) in each band + 0.0001), with L = 3 dB",
        lambda spans: power_to_db(spans.level_modulation.bands, 1e-4),
        len(BAND_EDGES_HZ) - 1,
        SPAN,
    ),
    Feature(
        "energy.tremolo_rate_hz",
        "Hz",
        "the rate of that modulation",
        lambda spans: spans.level_modulation.rate_hz,
        statistics=SPAN,
    ),
    Feature(
        "energy.tremolo_depth_log_db",
        "log10 dB",
        "log10(the depth of that modulation + 0.02)",
        lambda spans: np.log10(spans.level_modulation.depth + 0.02),
        statistics=SPAN,
    ),
)
