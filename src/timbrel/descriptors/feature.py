"""The definition of a feature: its name, unit, formula and code."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

type Compute = Callable[[Any], np.ndarray]

ALL_STATISTICS = ("mean", "std", "attack", "trend")
MEAN_STD = ("mean", "std")
MEAN_STD_ATTACK = ("mean", "std", "attack")
SPAN = ("span",)


@dataclass(frozen=True, eq=False)
class Feature:
    """One definition that gives one or more descriptors, each ``family.name_unit.statistic``.

    Parameters
    ----------
    pattern
        ``family.name_unit``. If ``size`` exceeds 1, ``{}`` stands for the number of each value.
    unit, formula
        The feature's entry in docs/descriptors.md.
    compute
        For a frame feature, a function of a `FrameBlock` that returns ``(frame_count,)`` or
        ``(frame_count, size)`` values. Only the two previous frames may affect a frame's value.
        For a span feature, a function of `Spans` that returns a row for each span.
    size
        The number of values.
    statistics
        For a frame feature, those of `ALL_STATISTICS` that pool it. For a span feature, `SPAN`.
    requires
        The names of the frame features that a span feature reads.
    numbers
        The numbers that replace ``{}``. The default is 1 to ``size``.
    """

    pattern: str
    unit: str
    formula: str
    compute: Compute
    size: int = 1
    statistics: tuple[str, ...] = MEAN_STD
    requires: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()

    @cached_property
    def name(self) -> str:
        """The pattern without its number."""
        return self.pattern.replace("_{}", "")

    @cached_property
    def family(self) -> str:
        """The first component of the name."""
        return self.pattern.partition(".")[0]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The name of each value, before pooling."""
        return tuple(map(self.pattern.format, self.numbers or range(1, self.size + 1)))

    @cached_property
    def descriptors(self) -> tuple[str, ...]:
        """The name of each statistic of each column."""
        return tuple(f"{column}.{name}" for name in self.statistics for column in self.columns)


def list_descriptors(features: Iterable[Feature]) -> tuple[str, ...]:
    """Return the descriptor names of ``features``, in order."""
    return tuple(name for feature in features for name in feature.descriptors)


def group_by_family(features: Iterable[Feature]) -> dict[str, list[Feature]]:
    """Return ``features`` by family, in order of first appearance."""
    families: dict[str, list[Feature]] = {}
    for feature in features:
        families.setdefault(feature.family, []).append(feature)
    return families
