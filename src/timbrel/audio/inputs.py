"""Give decoders seekable bytes: a file, a byte range of it, or a temporary copy of a pipe."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Buffer, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from timbrel.errors import TimbrelError

MAX_PIPE_BYTES = 16 << 30
_READ_BYTES = 1 << 20
_BUFFER_BYTES = 1 << 15


@contextmanager
def spool_input(path: Path) -> Iterator[Path]:
    """Yield the path of a regular file with the content of ``path``.

    That is ``path`` itself, unless it is a pipe or ``-``, which stands for standard input.
    Those are copied to a temporary file, because decoders and truncation checks seek.
    """
    is_stdin = str(path) in ("-", "/dev/stdin")
    with ExitStack() as stack:
        try:
            if is_stdin or path.is_fifo():
                pipe = _get_stdin() if is_stdin else stack.enter_context(path.open("rb"))
                directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="timbrel-"))
                path = Path(directory, "input")
                _copy_pipe(pipe, path)
            elif not path.is_file():
                raise TimbrelError("missing: there is no such file")
        except OSError as error:
            raise TimbrelError(f"unreadable: {error.strerror}") from error
        yield path


def _get_stdin() -> BinaryIO:
    if sys.stdin is None or sys.stdin.isatty():
        raise TimbrelError("missing: nothing is piped or redirected to standard input")
    return sys.stdin.buffer


def _copy_pipe(pipe: BinaryIO, output_path: Path) -> None:
    with output_path.open("wb") as output_file:
        while content := pipe.read(_READ_BYTES):
            output_file.write(content)
            if output_file.tell() > MAX_PIPE_BYTES:
                raise TimbrelError(f"too long: the pipe holds more than {MAX_PIPE_BYTES} bytes")


class _ByteRange(io.RawIOBase):
    """A read-only view of a byte range of a file, with its own position and no file name."""

    def __init__(self, file: BinaryIO, start: int, stop: int) -> None:
        self._file, self._start, self.size, self._position = file, start, max(stop - start, 0), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def fileno(self) -> int:
        if self._start or self.size != get_size(self._file):
            raise io.UnsupportedOperation("a part of a file has no file descriptor")
        return self._file.fileno()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self.size)[whence], 0)
        return self._position

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)[: max(self.size - self._position, 0)]
        content = read_bytes(self._file, self._start + self._position, len(view)) if view else b""
        view[: len(content)] = content
        self._position += len(content)
        return len(content)


def slice_file(file: BinaryIO, start: int, stop: int | None = None) -> BinaryIO:
    """Return bytes ``start`` to ``stop`` of ``file`` as a file; by default, up to its end."""
    size = get_size(file)
    stop = size if stop is None else min(stop, size)
    return io.BufferedReader(_ByteRange(file, start, stop), _BUFFER_BYTES)


@contextmanager
def open_native_file(file: BinaryIO, max_memory_bytes: int = 0) -> Iterator[BinaryIO]:
    """Yield the content of ``file`` as a file object that runs no Python code when it is read.

    C libraries discard a KeyboardInterrupt that a Python callback raises, and see the end of the
    file instead. A part of a file is therefore copied: to memory if it has at most
    ``max_memory_bytes``, and otherwise to a temporary file. The position is at the start.
    """
    with ExitStack() as stack:
        native_file: BinaryIO
        try:
            native_file = stack.enter_context(io.FileIO(file.fileno(), closefd=False))
        except io.UnsupportedOperation:
            if get_size(file) <= max_memory_bytes:
                native_file = io.BytesIO()
            else:
                native_file = stack.enter_context(tempfile.TemporaryFile())
            file.seek(0)
            shutil.copyfileobj(file, native_file)
            native_file.flush()
        native_file.seek(0)
        yield native_file


def get_size(file: BinaryIO) -> int:
    """Return the size of ``file`` in bytes. This may move its position."""
    if isinstance(raw_file := getattr(file, "raw", None), _ByteRange):
        return raw_file.size  # seeking would discard the buffer
    return file.seek(0, os.SEEK_END)


def read_bytes(file: BinaryIO, offset: int, count: int) -> bytes:
    """Return ``count`` bytes of ``file`` from ``offset``, or fewer at the end of the file."""
    file.seek(offset)
    return file.read(count)


def find_bytes(file: BinaryIO, pattern: bytes, offset: int) -> int | None:
    """Return the first offset of ``pattern`` in ``file`` from ``offset`` on, or None."""
    count = 256  # small at first, since a match is often near
    while len(content := read_bytes(file, offset, count + len(pattern))) >= len(pattern):
        if (index := content.find(pattern)) >= 0:
            return offset + index
        offset, count = offset + count, min(16 * count, _READ_BYTES)
    return None
