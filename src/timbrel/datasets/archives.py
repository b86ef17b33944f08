"""Unpack ZIP and TAR files without trusting them."""

import errno
import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from timbrel.audio.discovery import MAX_FILES
from timbrel.errors import TimbrelError

ARCHIVE_SUFFIXES = (".zip", ".tar.gz")
MAX_UNPACKED_BYTES = 200 * 10**9
_CORRUPTION_ERRORS = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def unpack_archive(archive: Path, output_directory: Path) -> set[Path]:
    """Extract the regular files of an archive, and return their paths.

    Parameters
    ----------
    archive
        A file with one of `ARCHIVE_SUFFIXES`.
    output_directory
        Receives the files. A link, or a member whose path leads outside it, is refused.
    """
    total_bytes = 0
    output_paths = set()
    try:
        for member_index, (name, size, content) in enumerate(_iterate_members(archive)):
            path = PureWindowsPath(name)  # parses both separators, and drive letters
            if content is None or path.anchor or ".." in path.parts or not path.parts:
                raise TimbrelError(f"refusing {archive.name}: {name!r} is a link or leads outside")
            total_bytes += size
            if total_bytes > MAX_UNPACKED_BYTES or member_index >= MAX_FILES:
                raise TimbrelError(
                    f"refusing {archive.name}: it unpacks to more than "
                    f"{MAX_UNPACKED_BYTES // 10**9} GB or {MAX_FILES} files"
                )
            output_path = output_directory.joinpath(*path.parts)
            output_path.parent.mkdir(parents=True, exist_ok=True)
            with output_path.open("wb") as output_stream:
                shutil.copyfileobj(content, output_stream)
            output_paths.add(output_path)
    except TimbrelError:
        raise
    except _CORRUPTION_ERRORS as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise TimbrelError(f"{archive.name} is damaged ({error}); run again to fetch it") from error
    return output_paths


def _iterate_members(archive: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """Yield each member's name, size in bytes and stream, which is None for a special file."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zip_file:
            for entry in zip_file.infolist():
                if not entry.filename.endswith("/"):
                    with zip_file.open(entry) as content:
                        yield entry.filename, entry.file_size, content
        return
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar_file:
        for member in tar_file:
            if not member.isdir():
                yield (
                    member.name,
                    member.size,
                    tar_file.extractfile(member) if member.isfile() else None,
                )
        while stream.read(1 << 20):  # gzip checks its length and checksum only at the end
            pass
