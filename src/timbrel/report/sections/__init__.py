"""The report's table of contents. Each module of this package has a list `SECTIONS`."""

from timbrel.report.sections import data, mixes, notes, outliers, robust, selection, solos

PARTS = {
    "The data": data.SECTIONS,
    "Single notes": notes.SECTIONS,
    "Descriptors and controls": selection.SECTIONS,
    "Bad samples": outliers.SECTIONS,
    "Solos": solos.SECTIONS,
    "Duets and mixes": mixes.SECTIONS,
    "The robust recogniser": robust.SECTIONS,
}
SECTIONS = {section.title: section for part in PARTS.values() for section in part}
FIGURES = {figure.name: figure for section in SECTIONS.values() for figure in section.figures}
