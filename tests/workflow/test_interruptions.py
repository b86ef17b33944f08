"""The tables do not depend on how the study was run: on how many cores, killed, or on Slurm."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from tiny_study import STUDY, make_study, run_study

pytestmark = pytest.mark.slow

TARGETS = ["results/tables/minus1.csv", "results/figures/self_and_minus1.png"]
SLURM = Path(__file__).parents[2] / "scripts" / "slurm.sh"


def read_tables(root):
    return {path.name: path.read_text() for path in root.glob("results/tables/*.csv")}


def create_study(root):
    make_study(root, classifiers=["lda_knn", "bp80"])
    return root


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """The tables of an undisturbed run on two cores, and how long it took."""
    root = create_study(tmp_path_factory.mktemp("reference"))
    start_s = time.monotonic()
    run_study(root, *TARGETS, "--cores", "2")
    assert "minus1.csv" in read_tables(root)
    return read_tables(root), time.monotonic() - start_s


def test_study_gives_same_tables_on_one_core(tmp_path, reference):
    run_study(create_study(tmp_path), *TARGETS, "--cores", "1")
    assert read_tables(tmp_path) == reference[0]


@pytest.mark.parametrize("seed", range(20))
def test_study_resumes_after_kill(tmp_path, reference, seed):
    expected, duration_s = reference
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    run = subprocess.Popen([*STUDY, *TARGETS], cwd=create_study(tmp_path), process_group=0, **quiet)
    time.sleep(random.Random(seed).uniform(0, 0.9 * duration_s))
    (os.killpg if seed % 2 else os.kill)(run.pid, signal.SIGKILL)  # with its jobs, or alone
    run.wait()
    run_study(tmp_path, *TARGETS)
    assert read_tables(tmp_path) == expected


@pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs Debian's Slurm, and root"
)
def test_study_gives_same_tables_on_slurm_after_cancelled_job(tmp_path, reference):
    study = [*STUDY, *TARGETS, "--workflow-profile", "slurm", "--slurm-status-command", "squeue"]
    study += ["--slurm-no-account", "--seconds-between-status-checks", "2"]
    script = f"""
        {shlex.join(study)} &
        for _ in $(seq 600); do
            job=$(squeue --noheader --states RUNNING --format %A | head -n 1)
            [ -n "$job" ] && scancel "$job" && echo "cancelled $job" && break
            sleep 0.2
        done
        wait $!
    """
    run = subprocess.run(
        [SLURM, "bash", "-c", script], cwd=create_study(tmp_path), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "cancelled" in run.stdout
    assert "Trying to restart job" in run.stderr
    assert read_tables(tmp_path) == reference[0]
