"""Run the command line, in this process or in another."""

import ctypes
import io
import os
import subprocess
import sys

import pandas as pd
from typer.testing import CliRunner

from timbrel.cli import app

TIMBREL = [sys.executable, "-c", "from timbrel.cli import main; main()"]
_PR_CAPBSET_DROP = 24
_CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 1, 2


def run_command(*arguments, charset="utf-8"):
    runner = CliRunner(charset=charset)
    return runner.invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run_process(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300} | options
    return subprocess.run([*TIMBREL, *map(str, arguments)], **options)


def read_printed_csv(result):
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)


def enforce_permissions():
    """As ``preexec_fn``, make file modes bind the child process even if it runs as root."""
    if os.geteuid() == 0:
        for capability in (_CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH):
            assert ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0) == 0
