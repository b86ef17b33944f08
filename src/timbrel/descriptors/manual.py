"""Generate the tables of docs/descriptors.md from the features.

Run ``python -m timbrel.descriptors.manual docs/descriptors.md`` after changing a feature.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from timbrel.descriptors import catalogue, mix_notes
from timbrel.descriptors.essid import catalogue as essid
from timbrel.descriptors.families import details
from timbrel.descriptors.feature import Feature, group_by_family, list_descriptors

MARKER = "<!-- The tables below are written by python -m timbrel.descriptors.manual. -->\n"


def format_tables() -> str:
    """Return the Markdown that follows `MARKER`."""
    lines = [
        *_format_pooled_set("The full set", catalogue.FEATURES),
        *_format_pooled_set("The detail set", details.FEATURES),
        *_format_pooled_set("The mix-note set", mix_notes.FEATURES),
        *_format_essid_set(),
    ]
    return "\n".join(lines) + "\n"


def _format_pooled_set(title: str, features: Sequence[Feature]) -> Iterator[str]:
    yield f"\n## {title}"
    for family, members in group_by_family(features).items():
        yield _format_header(family, len(list_descriptors(members)), "statistics")
        for feature in members:
            yield _format_row(feature, ", ".join(feature.statistics) or "frames only")


def _format_essid_set() -> Iterator[str]:
    yield "\n## Essid's set"
    for family, members in group_by_family(essid.FEATURES).items():
        names = {feature.name for feature in members}
        yield _format_header(family, sum(feature.size for feature in members), "derivatives")
        for feature in members:
            if ".delta_" not in feature.name:
                has_derivatives = feature.name.replace(".", ".delta_") in names
                yield _format_row(feature, "yes" if has_derivatives else "")


def _format_header(family: str, value_count: int, third_column: str) -> str:
    return (
        f"\n### {family.capitalize()}: {value_count} values\n\n"
        f"| name | n | {third_column} | unit | formula |\n{'| --- ' * 5}|"
    )


def _format_row(feature: Feature, third_cell: str) -> str:
    numbers = ", ".join(map(str, feature.numbers))
    if not numbers and feature.size > 1:
        numbers = f"1–{feature.size}"
    cells = f"`{feature.pattern.format('{n}')}`", numbers, third_cell, feature.unit, feature.formula
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(path.read_text("utf-8").split(MARKER)[0] + MARKER + format_tables(), "utf-8")
