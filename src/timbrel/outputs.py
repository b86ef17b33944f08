"""Check and write an output path that a user gives: a file, a link, a pipe, a device or ``-``."""

import errno
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from timbrel.audio.discovery import is_sound
from timbrel.errors import TimbrelError

STANDARD_STREAM = Path("-")
_HEADER_BYTES = 1 << 16
_MAX_TITLE_LINES = 50
# Signatures are matched, and no decoder is tried, so that a damaged sound is protected too.
_AUDIO_SIGNATURE = re.compile(
    rb"RIF[FX]|RF64|BW64|riff|FORM|fLaC|OggS|ID3|caff|\.snd|dns\.|wvpk|MAC |TTA1|DSD |#!AMR|NIST_1A"
    rb"|Creative Voice|....(ftyp|moov|mdat)"
    rb"|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|\x0b\x77"  # Matroska, ASF, AC-3
    rb"|\x00*\xff[\xe0-\xfd]",  # an MPEG audio frame
    re.DOTALL,
)
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")  # ZIP (XLSX), XLS, gzip
_INDEX_NAME = re.compile(r"index(\.(csv|tsv|xlsx))+", re.IGNORECASE)


def check_output(
    path: Path,
    inputs: Iterable[Path] = (),
    is_unedited_draft: Callable[[Path], bool] | None = None,
) -> None:
    """Check that ``path`` can be written without destroying a user's data. Nothing is changed.

    Parameters
    ----------
    path
        The output: a file, a link, a pipe, a device, or ``-`` for standard output.
    inputs
        The files that the command reads. They are iterated only if ``path`` exists.
    is_unedited_draft
        Called with ``path`` if its content is an index; a true result allows replacing it.

    Raises
    ------
    TimbrelError
        If ``path`` is one of ``inputs`` under any name, a sound, an index, a corrections file, a
        spreadsheet, a directory or a read-only file, or if its directory cannot be written.
    """
    if path == STANDARD_STREAM:
        return
    try:
        status = _get_status(path)
        if status and stat.S_ISDIR(status.st_mode):
            raise TimbrelError(f"{path} is a directory; give the path of a file")
        if status and not stat.S_ISREG(status.st_mode):
            return
        if _is_sound_or_index(path, status, is_unedited_draft):
            raise TimbrelError(f"refusing to write over a sound or an index: {path}")
        if status:
            _check_existing_file(path, status, inputs)
        if not is_stream(path):
            _check_directory(path.resolve().parent)
    except OSError as error:
        raise build_write_error(path, error) from error


def _get_status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _is_sound_or_index(
    path: Path, status: os.stat_result | None, is_unedited_draft: Callable[[Path], bool] | None
) -> bool:
    names = path.name, path.resolve().name
    if any(map(is_sound, names)):
        return True
    if status is None:
        return False
    if "index.csv" in map(str.lower, names):
        return True
    header = _read_header(path)
    if _has_columns(header, b"instrument") and not _has_columns(header, b"action"):
        return not (is_unedited_draft and is_unedited_draft(path))
    return bool(_AUDIO_SIGNATURE.match(header)) or any(map(_INDEX_NAME.fullmatch, names))


def _check_existing_file(path: Path, status: os.stat_result, inputs: Iterable[Path]) -> None:
    header = _read_header(path)
    if path.resolve().name == "corrections.csv" or _has_columns(header, b"action"):
        raise TimbrelError(f"refusing to write over a file of corrections: {path}")
    if header.startswith(_WORKBOOK_SIGNATURES):
        raise TimbrelError(f"refusing to write over a spreadsheet or an archive: {path}")
    for input_path in inputs:
        with suppress(OSError):  # the command reports an input that it cannot read
            if os.path.samestat(status, input_path.stat()):
                raise TimbrelError(f"refusing to write over the input {input_path}: {path}")
    # The mode is tested too, because `os.access` grants root everything.
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise TimbrelError(f"cannot write {path}: it is read-only; choose another path")


def _check_directory(directory: Path) -> None:
    """Raise `OSError` unless a file can be created in ``directory`` or its nearest ancestor."""
    TemporaryFile(
        dir=next(path for path in (directory, *directory.parents) if path.exists())
    ).close()


def _read_header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES)


def _has_columns(header: bytes, column: bytes) -> bool:
    """Return whether a line of ``header`` has the cells ``path`` and ``column``.

    Only ASCII letters are compared, so a sheet matches in any encoding and with any syntax error.
    """
    for line in header.replace(b"\0", b"").lower().splitlines()[:_MAX_TITLE_LINES]:
        if {b"path", column} <= set(re.split(rb"[,;\t|]", re.sub(rb"[^a-z,;\t|]", b"", line))):
            return True
    return False


def is_standard_output(path: Path) -> bool:
    """Return whether ``path`` is ``-`` or another name of standard output, such as a link."""
    if path == STANDARD_STREAM:
        return True
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    except OSError, AttributeError:  # no such path, or standard output has no descriptor
        return False


def is_file_descriptor(path: Path) -> bool:
    """Return whether ``path`` names a descriptor of this process, as ``/dev/fd/3`` does."""
    return path.parent == Path("/dev/fd") or path.parent == Path("/proc/self/fd")


def is_stream(path: Path) -> bool:
    """Return whether ``path`` is ``-``, a file descriptor, a pipe or a device."""
    if is_standard_output(path) or is_file_descriptor(path):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def write_output(path: Path, content: bytes) -> None:
    """Write ``content`` to ``path``, and keep what kind of file ``path`` is.

    A regular file is replaced atomically and keeps its permissions, so a failed write leaves its
    earlier content. A symbolic link is followed. A stream is appended to, and a file with several
    hard links is rewritten in place.

    Raises
    ------
    TimbrelError
        If the write fails.
    BrokenPipeError
        If ``path`` is standard output and its reader has exited.
    """
    from timbrel.store import replace_atomically

    if is_standard_output(path):
        write_standard_output(content)
        return
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
        elif path.exists() and path.stat().st_nlink > 1:
            path.write_bytes(content)
        else:
            target = path.resolve() if path.is_symlink() else path
            with replace_atomically(target) as temporary_path:
                temporary_path.write_bytes(content)
                if target.exists():
                    shutil.copymode(target, temporary_path)
    except OSError as error:
        raise build_write_error(path, error) from error


def write_standard_output(content: bytes) -> None:
    """Write and flush ``content``. A failure other than `BrokenPipeError` is a `TimbrelError`."""
    if sys.stdout is None:
        raise TimbrelError("cannot write standard output: it is closed")
    try:
        sys.stdout.flush()
        remaining = memoryview(content)
        while remaining:  # an unbuffered stream may accept only a part
            remaining = remaining[sys.stdout.buffer.write(remaining) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise build_write_error("standard output", error) from error


def build_write_error(destination: Path | str, error: OSError) -> TimbrelError:
    """Return the error to show when writing to ``destination`` raised ``error``."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = "free some disk space" if is_full else "choose a path that can be written"
    return TimbrelError(f"cannot write {destination}: {error.strerror}; {remedy} and run again")
