import ast
import os
import subprocess
import sys

import pytest

from timbrel.sources import PACKAGE

CONSTANTS = """
import numpy as np
from timbrel.dsp.jit import compile_kernel

GAIN = 2
OFFSET = 30
TABLE = np.array([400])

@compile_kernel
def get_bias():
    return 5000
"""
KERNEL = """
import constants
from constants import GAIN, TABLE, get_bias
from timbrel.dsp.jit import compile_kernel

@compile_kernel
def scale_value(value):
    return GAIN * value + constants.OFFSET + TABLE[0] + get_bias()

print(scale_value(1), sum(scale_value.stats.cache_hits.values()))
"""


def run_kernel(directory, setup=""):
    """Return the kernel's result and its number of cache hits, from a new process."""
    command = [sys.executable, "-B", "-c", f"{setup}\nimport kernel"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(directory / "cache")}
    output = subprocess.check_output(command, cwd=directory, env=environment, text=True)
    return tuple(map(int, output.split()))


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "constants.py").write_text(CONSTANTS)
    (tmp_path / "kernel.py").write_text(KERNEL)
    return tmp_path


def test_compile_kernel_recompiles_after_edit_in_other_file(directory):
    assert run_kernel(directory) == (5432, 0)
    assert run_kernel(directory) == (5432, 1)
    path = directory / "constants.py"
    for old, new, expected in [
        ("GAIN = 2", "GAIN = 3", 5433),
        ("OFFSET = 30", "OFFSET = 40", 5443),
        ("[400]", "[500]", 5543),
        ("5000", "6000", 6543),
    ]:
        path.write_text(path.read_text().replace(old, new))
        assert run_kernel(directory) == (expected, 0)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_compile_kernel_rebuilds_empty_cache_file(directory, pattern):
    run_kernel(directory)
    for path in directory.rglob(pattern):
        path.write_bytes(b"")
    assert run_kernel(directory) == (5432, 0)
    assert run_kernel(directory) == (5432, 1)


def test_compile_kernel_survives_failed_cache_write(directory):
    setup = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    assert run_kernel(directory, setup) == (5432, 0)
    assert not list(directory.rglob("*.nbc"))


def test_compile_kernel_survives_without_writable_directory(directory):
    setup = (
        "from numba.core.caching import CacheImpl; CacheImpl._locator_classes = []\n"
        "import timbrel.recognize.transcribe, timbrel.polyphony.resynthesis, timbrel.learn.lvq"
    )
    assert run_kernel(directory, setup) == (5432, 0)


def test_numba_is_imported_only_by_jit_module():
    importers = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom) and "numba" in ast.unparse(node)
    }
    assert importers == {"dsp/jit.py"}
