"""Named sets of descriptors, each in the order of the full set."""

from timbrel.descriptors.catalogue import FEATURES
from timbrel.descriptors.feature import group_by_family, list_descriptors

FULL = list_descriptors(FEATURES)

# By feature, for searches that add or remove all of a feature's values together.
GROUPS = {feature.name: feature.descriptors for feature in FEATURES if feature.descriptors}

# By family. The first keys set the order of the rows of the study's tables.
FAMILIES: dict[str, tuple[str, ...]] = dict.fromkeys(
    ("temporal", "energy", "spectral", "harmonic", "perceptual"), ()
) | {family: list_descriptors(features) for family, features in group_by_family(FEATURES).items()}

# The harmonic family requires f0 and the partials, which take most of the computing time.
HARMONIC = FAMILIES["harmonic"]
NON_HARMONIC = tuple(name for name in FULL if not name.startswith("harmonic."))

# The only descriptors that depend on the gain.
LEVEL_DEPENDENT = ("energy.total_db.mean", "perceptual.loudness_db.mean")

# Livshin's papers do not list their 162 earlier descriptors. OLD has as many, of the kinds that
# they name: the mean or span value of these features, and the standard deviation of three.
_OLD_FEATURES = (
    "temporal.autocorrelation",
    "temporal.zero_crossings_oct",
    "temporal.attack_log_s",
    "temporal.increase_log_per_s",
    "temporal.decrease",
    "temporal.centroid_log_s",
    "temporal.effective_duration_log_s",
    "energy.total_db",
    "energy.modulation_db",
    "energy.tremolo_rate_hz",
    "energy.tremolo_depth_log_db",
    "spectral.centroid_hz",
    "spectral.spread_hz",
    "spectral.skewness",
    "spectral.kurtosis_db",
    "spectral.centroid_oct",
    "spectral.spread_oct",
    "spectral.slope_db_per_khz",
    "spectral.decrease",
    "spectral.rolloff_oct",
    "spectral.variation_db",
    "spectral.flatness_db",
    "spectral.crest_db",
    "spectral.mfcc",
    "perceptual.loudness_db",
    "perceptual.specific_loudness",
    "perceptual.sharpness_acum",
    "perceptual.breadth",
    "perceptual.centroid_bark",
    "perceptual.spread_bark",
    "perceptual.skewness",
    "perceptual.kurtosis_db",
    "perceptual.slope_db_per_bark",
    "perceptual.decrease",
    "perceptual.rolloff_bark",
    "perceptual.variation_db",
    "perceptual.deviation",
    "perceptual.odd_even_db",
    "perceptual.tristimulus",
    "perceptual.fluctuation_db",
    "harmonic.f0_hz",
    "harmonic.pitch_midi",
    "harmonic.periodicity",
    "harmonic.noisiness_db",
    "harmonic.inharmonicity_db",
    "harmonic.odd_even_db",
    "harmonic.tristimulus",
    "harmonic.deviation",
    "harmonic.centroid_oct",
    "harmonic.spread",
    "harmonic.skewness",
    "harmonic.kurtosis_db",
    "harmonic.slope_db_per_oct",
    "harmonic.decrease",
    "harmonic.rolloff_oct",
    "harmonic.variation_db",
    "harmonic.partial_db",
    "harmonic.modulation_db",
    "harmonic.vibrato_rate_hz",
    "harmonic.vibrato_depth_log_cents",
)
_OLD_STD_FEATURES = ("temporal.autocorrelation", "energy.total_db", "harmonic.tristimulus")
OLD = tuple(
    name
    for feature_name in _OLD_FEATURES
    for name in GROUPS[feature_name]
    if name.endswith((".mean", ".span"))
    or (name.endswith(".std") and feature_name in _OLD_STD_FEATURES)
)
