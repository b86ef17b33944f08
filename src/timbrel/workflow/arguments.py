"""Check the arguments of Snakemake that it would misread or report without a cause."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from timbrel.errors import TimbrelError
from timbrel.settings.loading import read_config
from timbrel.sources import PACKAGE

# A wheel holds the workflow inside the package, and a checkout at its root.
WORKFLOW_DIRECTORY = PACKAGE / "_study" if (PACKAGE / "_study").is_dir() else PACKAGE.parents[1]


def check_config_files(arguments: Sequence[str]) -> None:
    """Raise `TimbrelError` if a ``--configfile`` in Snakemake's ``arguments`` cannot be read."""
    for path in _parse_arguments(arguments).configfile:
        read_config(path)


def resolve_workflow_profile(arguments: Sequence[str]) -> str:
    """Return the absolute path of the ``--workflow-profile`` in ``arguments``, or ``none``.

    Snakemake itself takes any directory of that name for the profile, and ignores a name that
    it cannot find. Here a name is looked up in ``profiles/``, then among the packaged profiles,
    and only then as a path.

    Raises
    ------
    TimbrelError
        If there is no such profile.
    """
    name = _parse_arguments(arguments).workflow_profile
    if name == "none":
        return name
    packaged_directory = WORKFLOW_DIRECTORY / "profiles"
    candidates = [] if "/" in name else [Path("profiles", name), packaged_directory / name]
    for path in [*candidates, Path(name)]:
        if path.is_file() or any(path.glob("config*.yaml")) or any(path.glob("profile*.yaml")):
            return str(path.absolute())
    names = ", ".join(sorted(path.name for path in packaged_directory.iterdir()))
    raise TimbrelError(
        f"--workflow-profile {name}: there is no such profile; choose from {names}, or give a "
        "directory that holds a config.yaml"
    )


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("timbrel study", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    parser.add_argument("--workflow-profile", default="default")
    return parser.parse_known_args(arguments)[0]
