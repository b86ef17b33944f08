"""The size and content digest of a config's database, which the workflow needs before any job."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from timbrel.datasets.catalogue import DOWNLOADS
from timbrel.datasets.directory import DIGESTS_FILE_NAME, DatabaseDirectory
from timbrel.datasets.readers import check_format
from timbrel.digests import DigestCache, compute_json_digest
from timbrel.errors import TimbrelError
from timbrel.progress import track_progress
from timbrel.settings.data import KINDS, DatabaseSettings, DataSettings, get_starter_directory


class DatabaseSurvey:
    """The files that indexing a database reads, listed on first use.

    Parameters
    ----------
    entry
        The database's entry in the config.
    cache_directory
        The ``cache`` of its `build_index`, with which the digests of files are shared.
    """

    def __init__(self, entry: DatabaseSettings, cache_directory: Path) -> None:
        self.entry = entry
        self._cache_directory = cache_directory

    def __reduce__(self) -> tuple[type, tuple[DatabaseSettings, Path]]:
        """Leave the file list out of the params that Snakemake pickles for a job."""
        return type(self), (self.entry, self._cache_directory)

    @property
    def download_directory(self) -> Path:
        """The directory that the entry's download fills."""
        return get_starter_directory() if self.entry.download == "starter" else self.entry.directory

    @property
    def needs_download(self) -> bool:
        """Whether the entry names a download whose directory is still empty."""
        return self.entry.download is not None and is_vacant(self.download_directory)

    def count_sounds(self) -> int:
        """Return the number of sounds; for a download, always the catalogue's estimate.

        Raises
        ------
        TimbrelError
            If the directory is missing or holds no sounds, and is not about to be downloaded.
        """
        sound_count = 0 if self.needs_download else len(self._input_paths[0])
        return DOWNLOADS[self.entry.download].sound_count if self.entry.download else sound_count

    @cached_property
    def size_mb(self) -> float:
        """The total size of the sound files."""
        if self.entry.download and self.needs_download:
            return DOWNLOADS[self.entry.download].size_mb
        size_bytes = 0
        for path in set(self._input_paths[0]):
            with suppress(OSError):  # indexing rejects the file
                size_bytes += os.stat(self._directory.get_absolute_path(path)).st_size  # noqa: PTH116
        return size_bytes / 1e6

    def compute_digest(self, *, save_cache: bool) -> str:
        """Return a digest of the paths and contents of the files; "" until they are downloaded.

        ``save_cache`` stores the digests of new and changed files, for later calls.
        """
        if self.needs_download:
            return ""
        cache, digests = DigestCache(self._cache_directory / DIGESTS_FILE_NAME), {}
        sound_paths, metadata_paths = self._input_paths
        for path in track_progress([*sound_paths, *metadata_paths], f"Checking {self.entry.name}"):
            try:
                digests[path] = cache.get_file_digest(self._directory.get_absolute_path(path))
            except OSError as error:
                digests[path] = f"error {error.errno}"
        if save_cache:
            cache.save()
        return compute_json_digest(digests)

    @cached_property
    def _directory(self) -> DatabaseDirectory:
        return DatabaseDirectory(self.entry.directory)

    @cached_property
    def _input_paths(self) -> tuple[list[str], list[str]]:
        return self._directory.list_inputs(self.entry.format)


def check_registered_names(settings: DataSettings) -> None:
    """Raise `TimbrelError` if a ``format`` or a ``download`` in ``settings`` is not registered.

    The message names each wrong key and its valid values.
    """
    problems = []
    for kind, key in KINDS.items():
        for entry_index, entry in enumerate(settings.get_databases(kind).values()):
            try:
                check_format(entry.format, kind)
            except TimbrelError as error:
                problems.append(f"  {key}.{entry_index}.format: {error}")
            if entry.download is not None and entry.download not in DOWNLOADS:
                problems.append(
                    f"  {key}.{entry_index}.download: there is no download {entry.download!r}; "
                    f"choose one of {', '.join(DOWNLOADS)}"
                )
    if problems:
        raise TimbrelError("\n".join(["the config is not valid:", *problems]))


def is_vacant(directory: Path) -> bool:
    """Return whether ``directory`` is missing, or holds only hidden files."""
    return not directory.exists() or (
        directory.is_dir()
        and all(path.name.startswith(".") and path.is_file() for path in directory.iterdir())
    )
