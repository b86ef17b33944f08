"""Changes to Snakemake that every process of a study needs, on a cluster's nodes too."""

import os
import re
import shlex
import sys
from pathlib import Path

import snakemake.api  # breaks an import cycle inside snakemake.dag
import snakemake.dag
import snakemake.pathvars


def apply_workarounds() -> None:
    """Patch Snakemake, before any rule is read."""
    _remove_executable_path()
    _disable_path_variables()
    _disable_clock_check()


def _remove_executable_path() -> None:
    """Make `sys.executable` a bare name on PATH, since Snakemake does not quote it for a shell."""
    if shlex.quote(sys.executable) != sys.executable:
        python_path = Path(sys.executable)
        os.environ["PATH"] = os.pathsep.join([str(python_path.parent), *os.get_exec_path()])
        sys.executable = python_path.name


def _disable_path_variables() -> None:
    """Keep ``<name>`` in a database's name or in ``results_dir`` as text. No rule uses pathvars."""
    snakemake.pathvars.PATHVAR_REGEX = re.compile("(?!)")


def _disable_clock_check() -> None:
    """Accept an input dated in the future, as in copied results. Times decide nothing here."""

    async def skip_check(*_: object) -> None:
        pass

    snakemake.dag.DAG.check_output_mtime = skip_check
