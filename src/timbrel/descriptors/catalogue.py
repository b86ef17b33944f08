"""The registry of features, and the plan that computes a subset of their descriptors."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from timbrel.descriptors.families import details, energy, harmonic, perceptual, spectral, temporal
from timbrel.descriptors.feature import SPAN, Feature, list_descriptors
from timbrel.errors import TimbrelError

# The full set. To register a module of features, append its FEATURES.
FEATURES: tuple[Feature, ...] = (
    *temporal.FEATURES,
    *energy.FEATURES,
    *spectral.FEATURES,
    *perceptual.FEATURES,
    *harmonic.FEATURES,
)
_ALL_FEATURES = (*FEATURES, *details.FEATURES)  # the details are computed only on request
FEATURE_BY_NAME = {feature.name: feature for feature in _ALL_FEATURES}
_FEATURE_BY_DESCRIPTOR = {
    name: feature for feature in _ALL_FEATURES for name in feature.descriptors
}


@dataclass(frozen=True, eq=False)
class Plan:
    """Descriptor ``names``, the features that they require, and the frame ``columns`` of those."""

    names: tuple[str, ...]
    frame_features: tuple[Feature, ...]
    span_features: tuple[Feature, ...]
    columns: tuple[str, ...]


def get_plan(names: Iterable[str] | None) -> Plan:
    """Return the cached plan for the descriptors ``names``, or for the full set if None.

    Raises `TimbrelError` if a name is not a descriptor.
    """
    return _build_plan(None if names is None else tuple(names))


def is_pitch_weighted(name: str) -> bool:
    """Return whether pooling weights the frames of the column ``name`` by their periodicity."""
    return name.startswith(("harmonic.", "detail."))


@lru_cache(maxsize=64)
def _build_plan(names: tuple[str, ...] | None) -> Plan:
    names = list_descriptors(FEATURES) if names is None else names
    required = {"energy.total_db", "energy.rise"}  # for the pooling weights
    for name in names:
        if (feature := _FEATURE_BY_DESCRIPTOR.get(name)) is None:
            nearest = get_close_matches(str(name), _FEATURE_BY_DESCRIPTOR, 1, 0)[0]
            raise TimbrelError(f"there is no descriptor {name!r}; the nearest is {nearest!r}")
        required.update((feature.name, *feature.requires))
    if any(map(is_pitch_weighted, required)):
        required.add("harmonic.periodicity")
    features = [feature for feature in _ALL_FEATURES if feature.name in required]
    frame_features = tuple(feature for feature in features if feature.statistics != SPAN)
    span_features = tuple(feature for feature in features if feature.statistics == SPAN)
    columns = tuple(column for feature in frame_features for column in feature.columns)
    return Plan(names, frame_features, span_features, columns)
