import pytest

from timbrel import sources
from timbrel.sources import compute_code_digest, list_source_files


def list_source_names(module):
    return {path.relative_to(sources.PACKAGE).as_posix() for path in list_source_files(module)}


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    def write_module(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        sources._scan_file.cache_clear()

    monkeypatch.setattr(sources, "PACKAGE", tmp_path)
    return write_module


def test_list_source_files_includes_indirect_imports_and_data():
    assert {"taxonomy.py", "errors.py", "instruments.csv"} <= list_source_names("datasets.index")


def test_list_source_files_keeps_describing_apart_from_learning():
    packages = {name.split("/")[0] for name in list_source_names("features.notes")}
    assert "descriptors" in packages
    assert not packages & {"learn", "evaluate", "report"}


@pytest.mark.parametrize(
    "statement",
    [
        "import timbrel.inner.used",
        "from timbrel.inner import used",
        "from timbrel.inner.used import (\n    VALUE,\n)",
        "from . import used",
        "def load():\n    from .used import VALUE",
    ],
)
def test_list_source_files_follows_each_form_of_import(write_module, statement):
    for name in ("__init__", "used", "unused"):
        write_module(f"inner/{name}.py", "")
    write_module("inner/main.py", f"{statement}\nif TYPE_CHECKING:\n    from . import unused")
    assert list_source_names("inner.main") == {
        "inner/__init__.py",
        "inner/main.py",
        "inner/used.py",
    }


def test_compute_code_digest_ignores_comments_and_docstrings(write_module):
    write_module("main.py", "def get_value():\n    return 1")
    expected = compute_code_digest("main")
    write_module("main.py", '"""Doc."""\ndef get_value():\n    """Doc."""\n    return (1)  # note')
    assert compute_code_digest("main") == expected
    write_module("main.py", "def get_value():\n    return 2")
    assert compute_code_digest("main") != expected


def test_compute_code_digest_covers_library_version(write_module, monkeypatch):
    write_module("main.py", "from sklearn.svm import SVC")
    assert sources._get_library_version("sklearn").startswith("scikit-learn 1.")
    digest = compute_code_digest("main")
    monkeypatch.setattr(sources, "_get_library_version", lambda _: "scikit-learn 99")
    assert compute_code_digest("main") != digest
