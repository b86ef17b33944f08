"""The code that a module's behaviour depends on, found from syntax trees without importing it."""

import ast
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parent
_DATA_FILE = re.compile(r"[\w./-]+\.(?:csv|css|h5|html|json|npz|txt|yaml)")
_DISTRIBUTION_BY_IMPORT = {"sklearn": "scikit-learn", "yaml": "pyyaml"}


class _SourceFile(NamedTuple):
    digest: str
    dependencies: frozenset[Path] = frozenset()
    libraries: frozenset[str] = frozenset()


def list_source_files(*modules: str) -> list[Path]:
    """Return the files of modules and of all that they use, directly or indirectly, sorted.

    Parameters
    ----------
    *modules
        Names relative to the package, such as ``"studies.accuracy"``, or references as in
        `import_function`. A data file counts as used when a module holds its path, relative to
        the module's directory, as a string constant. An import by name is not detected; give that
        module too.
    """
    paths = [_get_module_path(f"timbrel.{module.partition(':')[0]}") for module in modules]
    for path in paths:
        paths += _scan_file(path).dependencies.difference(paths)
    return sorted(set(paths))


def compute_code_digest(*modules: str) -> str:
    """Return a digest of the `list_source_files` of ``modules`` and of their libraries' versions.

    Comments, docstrings and formatting do not affect it.
    """
    files = [_scan_file(path) for path in list_source_files(*modules)]
    libraries = sorted({library for file in files for library in file.libraries})
    lines = [file.digest for file in files] + [_get_library_version(name) for name in libraries]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def import_function(reference: str) -> Callable[..., Any]:
    """Return the function that ``reference`` names as ``module:function``, within the package."""
    module, name = reference.split(":")
    return getattr(import_module(f"timbrel.{module}"), name)


def _get_module_path(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _get_library_version(import_name: str) -> str:
    from importlib.metadata import distributions  # slow to import

    name = _DISTRIBUTION_BY_IMPORT.get(import_name, import_name)
    return " ".join([name, *(installed.version for installed in distributions(name=name))])


@cache
def _scan_file(path: Path) -> _SourceFile:
    if path.suffix != ".py":
        return _SourceFile(hashlib.sha256(path.read_bytes()).hexdigest())
    tree = ast.parse(path.read_bytes(), optimize=2)
    package = ".".join(["timbrel", *path.parent.relative_to(PACKAGE).parts])
    imports, data_files = {package}, set()
    for node in _walk_runtime_nodes(tree):
        match node:
            case ast.Import(names):
                imports.update(alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                parent = resolve_name("." * level + (module or ""), package)
                imports.update([parent, *(f"{parent}.{alias.name}" for alias in names)])
            case ast.Constant(str(text)) if _DATA_FILE.fullmatch(text):
                data_files.add(path.parent / text)
    modules = {_get_module_path(name) for name in imports if name.split(".")[0] == "timbrel"}
    return _SourceFile(
        hashlib.sha256(ast.dump(tree).encode()).hexdigest(),
        frozenset(filter(Path.is_file, modules | data_files)),
        frozenset({name.split(".")[0] for name in imports} - {"timbrel"} - sys.stdlib_module_names),
    )


def _walk_runtime_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of ``tree`` that lie outside ``if TYPE_CHECKING`` blocks."""
    pending = [tree]
    while pending:
        match node := pending.pop():
            case ast.If(ast.Name("TYPE_CHECKING"), _, orelse):
                pending += orelse
            case _:
                yield node
                pending += ast.iter_child_nodes(node)
