"""Features of the waveform and its amplitude envelope."""

import numpy as np

from timbrel.descriptors.envelope import DELAYS_S, THRESHOLDS
from timbrel.descriptors.feature import SPAN, Compute, Feature
from timbrel.descriptors.spectra import SHORT_WINDOW
from timbrel.dsp import banks
from timbrel.dsp.grid import RATE_HZ
from timbrel.dsp.units import power_to_db

_AUTOCORRELATION = banks.build_autocorrelation(
    SHORT_WINDOW.frequencies_hz, np.arange(1, 13) / RATE_HZ
)


def crossing_rate_to_octaves(crossing_rate: np.ndarray) -> np.ndarray:
    """Convert ``crossing_rate``, in crossings per sample, to octaves from 1000/s."""
    return np.log2((crossing_rate * RATE_HZ + 10) / 1000)


def _define_envelope_feature(
    pattern: str, unit: str, formula: str, compute: Compute, size: int = 1
) -> Feature:
    return Feature(pattern, unit, formula, compute, size, SPAN, ("energy.piece",))


FEATURES = (
    Feature(
        "temporal.autocorrelation_{}",
        "ratio",
        "Σ p(k) cos(2π f(k) n / 16000): the autocorrelation at a lag of n samples",
        lambda block: _AUTOCORRELATION(block.spectrum.normalized),
        12,
    ),
    Feature(
        "temporal.zero_crossings_oct",
        "octaves from 1000/s",
        "log2((z + 10) / 1000), for z sign changes per second",
        lambda block: crossing_rate_to_octaves(block.waveform.crossing_rate),
    ),
    Feature(
        "temporal.asymmetry",
        "ratio",
        "abs(the samples' skewness)",
        lambda block: np.abs(block.waveform.skewness),
    ),
    Feature(
        "temporal.kurtosis_db",
        "dB",
        "dB(the samples' kurtosis): 1.76 for a sine, more for a train of pulses",
        lambda block: power_to_db(block.waveform.kurtosis),
    ),
    _define_envelope_feature(
        "temporal.attack_log_s",
        "log10 s",
        "log10(t(0.9) − t(0.1) + 0.005): the log attack time",
        lambda spans: np.log10(
            spans.envelope.crossing_times_s[:, -1] - spans.envelope.crossing_times_s[:, 1] + 0.005
        ),
    ),
    _define_envelope_feature(
        "temporal.attack_step_{}_log_s",
        "log10 s",
        f"log10(t(b) − t(a) + 0.002), for neighbours a, b among {THRESHOLDS}",
        lambda spans: np.log10(np.diff(spans.envelope.crossing_times_s) + 0.002),
        len(THRESHOLDS) - 1,
    ),
    _define_envelope_feature(
        "temporal.increase_log_per_s",
        "log10 of 1/s",
        "log10(1 + the steepest rise of e per second)",
        lambda spans: np.log10(1 + spans.envelope.steepest_rise_per_s),
    ),
    _define_envelope_feature(
        "temporal.decrease",
        "asinh of 5 dB/s",
        "asinh(−s / 5); s is the slope of dB(e²) after t(0.9) in dB/s, with weights e − 0.03",
        lambda spans: np.arcsinh(-spans.envelope.decay_db_per_s / 5),
    ),
    _define_envelope_feature(
        "temporal.sustain_{}",
        "ratio",
        f"e at {DELAYS_S} s after t(0.9), or at the span's end",
        lambda spans: spans.envelope.sustain,
        len(DELAYS_S),
    ),
    _define_envelope_feature(
        "temporal.centroid_log_s",
        "log10 s",
        "log10(c − t(0.03) + 0.01); c is the mean time, with weights e − 0.03",
        lambda spans: np.log10(spans.envelope.centroid_s + 0.01),
    ),
    _define_envelope_feature(
        "temporal.effective_duration_log_s",
        "log10 s",
        "log10(0.01 + the time that e spends above 0.4), counted gradually from 0.35 to 0.45",
        lambda spans: np.log10(spans.envelope.effective_duration_s + 0.01),
    ),
    _define_envelope_feature(
        "temporal.fullness",
        "ratio",
        "the mean of (e − 0.03) / 0.97 while e is above 0.03: 1 for an organ, little for a pluck",
        lambda spans: spans.envelope.fullness,
    ),
    _define_envelope_feature(
        "temporal.down_up_log",
        "log2 ratio",
        "log2((falls + 1) / (rises + 1)) among the maxima of e in consecutive 50 ms windows",
        lambda spans: np.log2(spans.envelope.down_up_ratio),
    ),
)
