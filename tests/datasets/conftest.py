from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _temporary_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TIMBREL_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def shared():
    """The parent of the reference corpus. The test is skipped if that is absent."""
    directory = Path(__file__).parents[3] / "shared"
    if not (directory / "corpus").is_dir():
        pytest.skip("needs the reference corpus")
    return directory
