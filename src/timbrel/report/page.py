"""Decide which sections the data supports, and build the report as one self-contained HTML file."""

import base64
import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from timbrel.errors import UnsupportedError
from timbrel.escaping import escape_controls
from timbrel.report.export import format_cells
from timbrel.report.section import select_rows
from timbrel.report.sections import PARTS, SECTIONS
from timbrel.settings.data import KINDS
from timbrel.store import Examples

_MAX_ROWS = 200
_PACKAGES = ("timbrel", "snakemake", "numpy", "scipy", "scikit-learn", "numba", "pandas", "soxr")


def find_unsupported_sections(notes: Examples, solos: Examples, ensembles: Examples) -> str:
    """Check each section's requirements against the study's usable rows.

    Parameters
    ----------
    notes
        The usable notes.
    solos, ensembles
        The reviewed indexes, in which a rejected row has a ``reason``.

    Returns
    -------
    str
        A JSON object with the reason for each section that cannot be built, by its title.
    """
    rows_by_kind = {
        "notes": notes.rows,
        "solos": select_rows(solos.rows, reason=""),
        "ensembles": select_rows(ensembles.rows, reason=""),
    }
    reasons = {}
    for title, section in SECTIONS.items():
        try:
            for kind, requirements in section.requirements.items():
                for check_requirement in requirements:
                    check_requirement(rows_by_kind[kind])
        except UnsupportedError as error:
            reasons[title] = str(error)
    return json.dumps(reasons, indent=2)


def build_report(
    tables: dict[str, pd.DataFrame],
    figures: dict[str, Path],
    sounds: dict[str, Path],
    left_out: Path,
    notes: list[Examples],
    solos: list[Examples],
    ensembles: list[Examples],
    config: Mapping[str, Any],
) -> str:
    """Return the HTML of every section that was built, with the reason for each that was not.

    Parameters
    ----------
    tables, figures, sounds
        The tables, the PNG files and the directories of Ogg files, each by its stem.
    left_out
        The file that `find_unsupported_sections` wrote.
    notes, solos, ensembles
        The index of each database of that kind.
    config
        The settings, in JSON types.
    """
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_escape_value,
    )
    environment.filters |= {"format_cells": format_cells, "encode_base64": _encode_base64}
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        parts=PARTS,
        tables=tables,
        compared=tables["published"].dropna(subset="ours"),
        max_rows=_MAX_ROWS,
        figures=figures,
        sounds={name: sorted(directory.glob("*.ogg")) for name, directory in sounds.items()},
        left_out=json.loads(left_out.read_bytes()),
        databases={
            "notes": _summarize_databases(notes),
            "solos": _summarize_databases(solos),
            "ensembles": _summarize_databases(ensembles),
        },
        config=yaml.safe_dump(_shorten_paths(config), sort_keys=False, allow_unicode=True),
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
    )


def _escape_value(value: Any) -> Any:
    """Escape control characters in a template expression's text, but not in generated markup."""
    return escape_controls(value) if type(value) is str else value


def _encode_base64(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()


def _summarize_databases(indexes: list[Examples]) -> str:
    """List each database with its number of sounds, and mark those that are rendered."""
    return ", ".join(
        f"{rows['database'].iloc[0]} ({len(rows):,}{', rendered' * bool(rows['rendered'].any())})"
        for rows in (index.rows for index in indexes)
        if len(rows)
    )


def _shorten_paths(config: Mapping[str, Any]) -> dict[str, Any]:
    """Shorten absolute paths, which would disclose the author's directory layout."""

    def shorten_path(path: str | None) -> str | None:
        return f".../{Path(path).name}" if path and Path(path).is_absolute() else path

    databases = {
        key: [entry | {"path": shorten_path(entry["path"])} for entry in config[key]]
        for key in KINDS.values()
    }
    strings = {key: shorten_path(text) for key, text in config.items() if isinstance(text, str)}
    return {**config, **strings, **databases}
