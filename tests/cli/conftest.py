import pytest
from robust_sounds import write_database


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIMBREL_CACHE", str(tmp_path / ".cache"))


@pytest.fixture
def database(tmp_path):
    """Two notes each of clarinet, guitar and trumpet."""
    return write_database(tmp_path / "db", 2).relative_to(tmp_path)
