"""The settings and stored results of a study. A file is read again only once it has changed."""

import shlex
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from timbrel.datasets.corrections import Correction, SoundLookup
from timbrel.datasets.labels import normalize_name
from timbrel.errors import TimbrelError
from timbrel.settings.loading import DEFAULT_CONFIG_PATH, read_config
from timbrel.settings.study import Settings, load_settings
from timbrel.store import Examples, read_examples, read_table

ID_COLUMNS = ["database", "path", "start_s"]
NOTES_PATH = "examples/notes.h5"


class StudyResults:
    """The study in the working directory, configured as ``timbrel study`` would configure it.

    Parameters
    ----------
    configfile
        A config that overrides the default one.
    results_dir
        Overrides the config's ``results_dir``.
    """

    def __init__(self, configfile: Path | None = None, results_dir: Path | None = None) -> None:
        config: dict[str, object] = {}
        self._options: list[str] = []
        if DEFAULT_CONFIG_PATH.exists():
            config = read_config(DEFAULT_CONFIG_PATH)
        if configfile:
            from snakemake.utils import update_config  # slow to import

            update_config(config, read_config(configfile))
            self._options += ["--configfile", str(configfile)]
        if results_dir:
            config["results_dir"] = str(results_dir)
            self._options += ["--config", f"results_dir={results_dir}"]
        self.settings: Settings = load_settings(config)
        self.results_directory = Path(self.settings.results_dir).expanduser()

    def format_command(self, target: str | None = None) -> str:
        """Return the command that builds ``target``, a path within the results, or all of them."""
        targets = [(self.results_directory / target).as_posix()] if target else []
        return shlex.join(["timbrel", "study", *targets, *self._options])

    def has_results(self) -> bool:
        """Return whether any predictions are stored."""
        return any(self.results_directory.glob("predictions/*/*.h5"))

    def list_classifiers(self, protocol: str) -> list[str]:
        """Return the classifiers with stored predictions under ``protocol``, the config's first."""
        stored = sorted(
            path.stem for path in self.results_directory.glob(f"predictions/{protocol}/*.h5")
        )
        configured = [name for name in self.settings.classifiers if name in stored]
        return list(dict.fromkeys([*configured, *stored]))

    def stat_result(self, name: str) -> tuple[Path, int]:
        """Return the path and mtime in ns of result ``name``, or raise its build command."""
        path = self.results_directory / name
        if not path.is_file():
            raise TimbrelError(f"There is no {path} yet. Run `{self.format_command(name)}`.")
        return path, path.stat().st_mtime_ns

    def is_stale(self, name: str) -> bool:
        """Return whether result ``name`` is older than the reviewed index of the notes."""
        index_path = self.results_directory / "index/notes.h5"
        return index_path.is_file() and index_path.stat().st_mtime_ns > self.stat_result(name)[1]

    def load_examples(self, name: str, columns: Sequence[str] | None = None) -> Examples:
        """Return the examples in result ``name``. They are cached, so do not modify them."""
        return _read_cached_examples(*self.stat_result(name), columns and tuple(columns))

    def load_table(self, name: str) -> pd.DataFrame:
        """Return the table ``tables/NAME.csv``."""
        return read_table(self.stat_result(f"tables/{name}.csv")[0])

    def match_corrections(self, corrections: list[Correction]) -> list[Correction]:
        """Return ``corrections`` spelt as in the stored indexes, as the study matches them."""
        databases = {normalize_name(correction.database) for correction in corrections}
        for path in self.results_directory.glob("index/notes/*.h5"):
            if normalize_name(path.stem) in databases:
                lookup = _build_cached_lookup(path, path.stat().st_mtime_ns)
                corrections = [lookup.match_spelling(correction) for correction in corrections]
        return corrections


@lru_cache(maxsize=32)
def _build_cached_lookup(path: Path, mtime_ns: int) -> SoundLookup:
    return SoundLookup(read_examples(path, values=False, columns=ID_COLUMNS).rows)


@lru_cache(maxsize=4)
def _read_cached_examples(path: Path, mtime_ns: int, columns: tuple[str, ...] | None) -> Examples:
    return read_examples(path, columns=columns)
