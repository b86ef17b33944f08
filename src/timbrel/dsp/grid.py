"""The sample rate and frame grid of all analysis: frame ``i`` is centred on sample ``i * HOP``."""

RATE_HZ = 16_000
HOP = 320  # samples between consecutive frames
HOP_S = HOP / RATE_HZ


def seconds_to_samples(duration_s: float) -> int:
    """Return the number of samples at `RATE_HZ` that is nearest to ``duration_s``."""
    return round(duration_s * RATE_HZ)
