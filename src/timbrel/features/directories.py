"""Extract features from users' directories outside the workflow, by the workflow's own steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import pandas as pd

from timbrel.datasets.corrections import apply_corrections, read_corrections
from timbrel.datasets.index import build_index
from timbrel.datasets.labels import normalize_name
from timbrel.errors import TimbrelError, UnknownInstrumentError, find_cause
from timbrel.escaping import escape_unencodable
from timbrel.features.cache import extract_features
from timbrel.features.extractor import Extractor
from timbrel.features.gather import SOUND_COLUMNS, apply_review
from timbrel.features.review import review_index_rows
from timbrel.settings.data import KINDS, DataSettings
from timbrel.settings.loading import DEFAULT_CONFIG_PATH, read_config
from timbrel.settings.study import load_settings
from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy, fold_name


def extract_directories(
    directories: Sequence[Path],
    kind: str,
    study: LocalStudy,
    extractor: Extractor,
    *,
    keep_unlabelled: bool = False,
) -> tuple[Examples, pd.DataFrame]:
    """Index, correct and deduplicate some databases, and run an extractor on their sounds.

    Parameters
    ----------
    directories
        A directory for each database.
    kind
        ``notes`` or ``solos``.
    study
        The source of the taxonomy, the database names and the corrections.
    extractor
        The function to run, and its options.
    keep_unlabelled
        Whether a sound without a label is kept, with an empty ``instrument``, or rejected.

    Returns
    -------
    examples : Examples
        The extractor's rows for the usable sounds. Copies of one recording share a source.
    rejected : pandas.DataFrame
        The index rows of the other sounds, each with a ``reason``.
    """
    names = study.name_databases(directories)
    indexes = [
        _index_directory(directory, name, kind, study.taxonomy, keep_unlabelled)
        for directory, name in names.items()
    ]
    # Corrections to the config's other databases are not expected to match.
    other_databases = set(map(normalize_name, study.database_directories))
    other_databases -= set(map(normalize_name, names.values()))
    corrections = [
        correction
        for correction in read_corrections(study.corrections_path, study.taxonomy)
        if normalize_name(correction.database) not in other_databases
    ]
    rows, _ = apply_corrections(pd.concat(indexes, ignore_index=True), corrections)
    with TemporaryDirectory() as cache_directory:
        review = review_index_rows(rows, Path(cache_directory))
        extraction = extract_features(rows, extractor, Path(cache_directory, "sounds"))
    # The extractor's reason comes first: an empty file is unreadable rather than a duplicate.
    rejected = pd.concat([extraction.rejected.rows, review.rows[review.rows["reason"] != ""]])
    examples = apply_review(extraction.examples, review, ["source", "recording"])
    return examples, rejected.drop_duplicates(SOUND_COLUMNS)


def _index_directory(
    directory: Path, name: str, kind: str, taxonomy: Taxonomy, keep_unlabelled: bool
) -> pd.DataFrame:
    index_directory = partial(build_index, directory, name=name, kind=kind, taxonomy=taxonomy)
    if not keep_unlabelled:
        return index_directory()
    try:
        rows = index_directory()
    except TimbrelError as error:
        # Beside subdirectories that are named for instruments, an unknown name is a misspelling.
        if not find_cause(error, UnknownInstrumentError) or any(
            taxonomy.find_instrument(path.name) and path.is_dir() for path in directory.iterdir()
        ):
            raise
        rows = index_directory(format="paths")
    is_unlabelled = (rows["instrument"] == "") & (rows["key"] != "")
    return rows.assign(reason=rows["reason"].mask(is_unlabelled, ""))


@dataclass(frozen=True)
class LocalStudy:
    """The taxonomy, database names and corrections file of the working directory."""

    taxonomy: Taxonomy
    database_directories: dict[str, Path]  # resolved, by the name in the config
    corrections_path: Path

    @classmethod
    def load(cls, new_instruments: Sequence[str] = ()) -> Self:
        """Read the data settings of ``config/config.yaml``, or the defaults if it does not exist.

        Each of ``new_instruments`` becomes a class, unless it is an existing class's own name.
        """
        config = read_config(DEFAULT_CONFIG_PATH) if DEFAULT_CONFIG_PATH.is_file() else {}
        settings = load_settings(
            {key: config[key] for key in config.keys() & DataSettings.model_fields}
        )
        instruments = [instrument.model_dump() for instrument in settings.instruments]
        class_names = set(map(fold_name, Taxonomy(instruments).instruments))
        instruments += [
            {"name": name} for name in new_instruments if fold_name(name) not in class_names
        ]
        directories = {
            name: database.directory.resolve()
            for kind in KINDS
            for name, database in settings.get_databases(kind).items()
        }
        return cls(Taxonomy(instruments), directories, settings.get_corrections_path())

    @property
    def input_paths(self) -> list[Path]:
        """The config and the corrections file, which need not exist."""
        return [DEFAULT_CONFIG_PATH, self.corrections_path]

    def name_databases(self, directories: Sequence[Path]) -> dict[Path, str]:
        """Return a database name for each distinct one of ``directories``, by resolved path.

        It is the name in the config, or else the directory's own. Directories that would share a
        name, in any case, are named by their paths, except one that the config names.
        """
        configured = {path: name for name, path in reversed(self.database_directories.items())}
        names = {path: configured.get(path, path.name) for path in map(Path.resolve, directories)}
        folded_names = [name.casefold() for name in names.values()]
        return {
            path: escape_unencodable(
                name
                if path in configured or folded_names.count(name.casefold()) == 1
                else str(path)
            )
            for path, name in names.items()
        }
