import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from itertools import chain
from pathlib import Path

import pandas as pd
from tiny_study import STUDY, make_study, run_study

CHECKOUT = Path(__file__).parents[2]


def test_wheel_builds_table_outside_checkout_with_spaces_in_paths(tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site packages")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site packages"))
    (tmp_path / "Ann's env").symlink_to(sys.prefix)
    python = tmp_path / "Ann's env" / Path(sys.executable).relative_to(sys.prefix)
    monkeypatch.setattr("tiny_study.STUDY", [python, *STUDY[1:]])
    make_study(tmp_path / "my study", notes=6, taxonomies=["family"])
    output = run_study(tmp_path / "my study", "results/tables/minus1.csv")
    assert "site packages/timbrel/_study/profiles/default" in output
    assert pd.read_csv(tmp_path / "my study/results/tables/minus1.csv")["notes"].tolist() == [6, 6]


def test_lower_bounds_equal_locked_versions():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    requirements = chain(project["dependencies"], *project["optional-dependencies"].values())
    lower_bounds = dict(re.findall(r"([\w-]+)>=([\d.]+)", " ".join(requirements).replace("_", "-")))
    locked = dict(re.findall(r"([\w-]+)==(\S+)", (CHECKOUT / "requirements.lock").read_text()))
    assert len(lower_bounds) >= len(project["dependencies"])
    assert lower_bounds == {name: locked[name] for name in lower_bounds}


def test_make_names_remedy_for_missing_interpreter(tmp_path):
    for name in ("Makefile", ".python-version", "pyproject.toml", "requirements.lock"):
        shutil.copy(CHECKOUT / name, tmp_path)
    command = ["make", "install", "PYTHON=missing-python"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode != 0
    assert "uv python install 3.14" in run.stderr.splitlines()[0]
