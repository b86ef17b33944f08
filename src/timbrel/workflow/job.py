"""Run one Snakemake job: load its inputs, call its function, and store the result."""

import logging
import resource
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import pandas as pd

from timbrel.dsp.allocator import tune_allocator
from timbrel.errors import TimbrelError
from timbrel.escaping import escape_controls
from timbrel.sources import import_function
from timbrel.store import (
    Examples,
    read_examples,
    read_table,
    replace_atomically,
    write_examples,
    write_table,
)

RESERVED_PARAMS = ("function", "depends_on")  # recorded with the outputs, but not passed
_READERS: dict[Any, Callable[[Path], Any]] = {
    Examples: read_examples,
    pd.DataFrame: read_table,
    Path: Path,
}


def run_job(job: Any) -> None:
    """Call the `JobFunction` in the param ``function`` of ``job``, a script's ``snakemake``.

    Every named input and every param, except `RESERVED_PARAMS`, is a keyword argument. Wildcards
    and named output paths are passed only if the signature has them. An input is loaded as its
    annotation says: `Examples`, a table or a path; or a list of these, or a dict of them by file
    stem. The function returns its one output, a dict of exactly its named outputs, or None if it
    wrote them itself.
    """
    tune_allocator()
    logger = _configure_logging(Path(job.log[0]))
    function = import_function(job.params.function.name)
    try:
        _save_outputs(function(**_build_arguments(job, get_type_hints(function))), job.output)
    except TimbrelError as error:
        logger.error("%s: %s", job.rule, error)
        sys.exit(1)
    peak_rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak_rss >> (20 if sys.platform == "darwin" else 10)
    logger.debug("%.1f s of CPU, %d MB at most", time.process_time(), peak_mb)


class _EscapingFormatter(logging.Formatter):
    """Keep a terminal from obeying the control characters in a file's name."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(escape_controls, super().format(record).split("\n")))


def _configure_logging(log_path: Path) -> logging.Logger:
    console = logging.StreamHandler()
    console.setLevel(logging.INFO)
    console.setFormatter(_EscapingFormatter())
    logging.basicConfig(filename=log_path, filemode="w", encoding="utf-8", format="%(message)s")
    logging.captureWarnings(True)
    logger = logging.getLogger("timbrel")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(console)
    return logger


def _build_arguments(job: Any, type_hints: Mapping[str, Any]) -> dict[str, Any]:
    optional = {name: Path(path) for name, path in job.output.items()} | dict(job.wildcards.items())
    return (
        {name: value for name, value in optional.items() if name in type_hints}
        | {name: value for name, value in job.params.items() if name not in RESERVED_PARAMS}
        | {name: _load_input(paths, type_hints[name]) for name, paths in job.input.items()}
    )


def _load_input(paths: Any, type_hint: Any) -> Any:
    paths = [Path(path) for path in ([paths] if isinstance(paths, str) else paths)]
    if type_hint in _READERS:
        return _READERS[type_hint](*paths)
    read_file = _READERS[get_args(type_hint)[-1]]
    if get_origin(type_hint) is dict:
        return {path.stem: read_file(path) for path in paths}
    return [read_file(path) for path in paths]


def _save_outputs(result: Any, outputs: Any) -> None:
    if result is None:
        return
    if not (path_by_name := dict(outputs.items())):
        (path,) = outputs
        _save_value(result, Path(path))
        return
    if result.keys() != path_by_name.keys():
        raise ValueError(
            f"the function returned {sorted(result)}, but the outputs are {sorted(path_by_name)}"
        )
    for name, path in path_by_name.items():
        _save_value(result[name], Path(path))


def _save_value(value: Any, path: Path) -> None:
    if isinstance(value, Examples):
        write_examples(value, path)
    elif isinstance(value, pd.DataFrame):
        write_table(value, path)
    elif isinstance(value, Mapping):  # a directory's contents, by file name
        path.mkdir(parents=True, exist_ok=True)
        for name, content in value.items():
            _save_value(content, path / name)
    else:
        with replace_atomically(path) as temporary_path:
            temporary_path.write_bytes(value.encode() if isinstance(value, str) else value)
