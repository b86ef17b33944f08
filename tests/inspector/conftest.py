import shutil

import pytest
from inspector.page_driver import PageDriver
from inspector.synthetic_results import write_results

from timbrel.inspector.study import StudyResults


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared_results(tmp_path_factory):
    """A results directory that tests must not modify."""
    root = tmp_path_factory.mktemp("study")
    write_results(root)
    return root / "results"


@pytest.fixture
def copied_results(shared_results, tmp_path):
    return shutil.copytree(shared_results, tmp_path / "results")


@pytest.fixture
def study(shared_results):
    return StudyResults(results_dir=shared_results)


@pytest.fixture
def driver(shared_results, tmp_path):
    return PageDriver(tmp_path, shared_results)
