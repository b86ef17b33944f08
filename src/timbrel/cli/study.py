"""``timbrel study`` and ``timbrel inspect``: run the study, and browse its results."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from timbrel.errors import TimbrelError


def study(context: typer.Context) -> None:
    """Run the study in this directory. Arguments go to Snakemake: targets, --configfile, -n."""
    from timbrel.workflow.arguments import (
        WORKFLOW_DIRECTORY,
        check_config_files,
        resolve_workflow_profile,
    )

    check_config_files(context.args)
    profile = resolve_workflow_profile(context.args)
    snakefile = str(WORKFLOW_DIRECTORY / "Snakefile")
    command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile]
    os.execv(sys.executable, [*command, *context.args, "--workflow-profile", profile])


def inspect(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes any free one.")
    ] = 5006,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    configfile: Annotated[
        Path | None, typer.Option(help="The config that was given to `timbrel study`.")
    ] = None,
    results_dir: Annotated[
        Path | None, typer.Option(help="Read these results, not the config's `results_dir`.")
    ] = None,
) -> None:
    """Browse and play the misclassified sounds of this directory's study, and correct labels."""
    if find_spec("bokeh") is None:
        raise TimbrelError(
            "the inspector needs the `inspect` extra; install it with "
            "`pip install '.[inspect]'` in a checkout of timbrel"
        )
    from timbrel.inspector.server import serve_inspector
    from timbrel.inspector.study import StudyResults

    serve_inspector(StudyResults(configfile, results_dir), port, browser=browser)
