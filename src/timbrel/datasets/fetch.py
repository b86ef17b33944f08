"""Create a downloadable database's directory atomically."""

import shutil
from pathlib import Path

from filelock import FileLock

from timbrel.datasets.catalogue import DOWNLOADS
from timbrel.datasets.directory import DatabaseDirectory
from timbrel.datasets.download import download_database
from timbrel.datasets.starter.build import build_starter
from timbrel.datasets.survey import is_vacant
from timbrel.errors import TimbrelError

_DISK_REMEDY = (
    "free some disk space, or choose another writable directory (TIMBREL_CACHE moves the starter "
    "data), and run again"
)


def fetch_database(download_name: str, directory: Path) -> None:
    """Download a database unless it is present.

    Parameters
    ----------
    download_name
        A key of `DOWNLOADS`.
    directory
        The database's directory. It is filled only if it is missing or empty.
    """
    directory = directory.resolve()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(directory.with_name(f".{directory.name}.lock")):
            if is_vacant(directory):
                _populate_directory(download_name, directory)
    except OSError as error:
        raise TimbrelError(f"cannot write {directory}: {error}; {_DISK_REMEDY}") from error


def _populate_directory(download_name: str, directory: Path) -> None:
    """Build ``download_name`` in a staging directory, and rename that to ``directory``."""
    work_directory = directory.with_name(f".{directory.name}.partial")
    staging_directory, download_directory = work_directory / "new", work_directory / "downloads"
    shutil.rmtree(staging_directory, ignore_errors=True)
    staging_directory.mkdir(parents=True)
    _check_disk_space(download_name, work_directory)
    if download_name == "starter":
        build_starter(staging_directory, download_directory)
    else:
        download_database(DOWNLOADS[download_name].files, staging_directory, download_directory)
    DatabaseDirectory(staging_directory).list_inputs(None)  # raises if there is no sound file
    for hidden_file in directory.iterdir():  # a rename replaces only an empty directory
        hidden_file.move_into(staging_directory)
    staging_directory.rename(directory)
    shutil.rmtree(work_directory)


def _check_disk_space(download_name: str, work_directory: Path) -> None:
    """Raise unless ``work_directory`` has room to finish and unpack the download."""
    stored_bytes = sum(path.stat().st_size for path in work_directory.rglob("*") if path.is_file())
    required_mb = DOWNLOADS[download_name].peak_mb - stored_bytes // 10**6
    free_mb = shutil.disk_usage(work_directory).free // 10**6
    if free_mb < required_mb:
        raise TimbrelError(
            f"downloading and unpacking {download_name} needs about {required_mb:,} MB in "
            f"{work_directory.parent}, but {free_mb:,} MB are free; {_DISK_REMEDY}"
        )
