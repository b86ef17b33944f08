import platform
import subprocess
import sys

import pytest

# Prints the page faults of allocating 8 MiB a second time. Nothing larger is freed beforehand.
SCRIPT = """
import resource, sys
from timbrel.dsp.allocator import tune_allocator

if sys.argv[1] == "tuned":
    tune_allocator()
for _ in range(2):
    start = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    buffers = [bytearray(1 << 19) for _ in range(16)]
    del buffers
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - start)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_tune_allocator_avoids_page_faults():
    default_count, tuned_count = (
        int(subprocess.check_output([sys.executable, "-c", SCRIPT, mode]))
        for mode in ("default", "tuned")
    )
    assert 10 * tuned_count < default_count
