"""Content digests of files, cached so that an unchanged file is read only once."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

_FORMAT_VERSION = 2
# A second write within one tick of the file system's clock leaves the status unchanged, so a file
# is read only once that tick has passed.
_CLOCK_TICK_S = 0.02


class JsonCache:
    """A dictionary of JSON values, stored in one file.

    Parameters
    ----------
    path
        The file, or None to store nothing. A file that is missing, damaged or of another format
        version gives an empty cache.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._entries: dict[str, Any] = {}
        self._is_modified = False
        try:
            stored = json.loads(path.read_bytes()) if path else {}
            if stored["version"] == _FORMAT_VERSION:
                self._entries = dict(stored["entries"])
        except OSError, ValueError, LookupError, TypeError:
            pass

    def get(self, key: str) -> Any:
        """Return the value of ``key``, or None."""
        return self._entries.get(key)

    def __setitem__(self, key: str, value: Any) -> None:
        self._entries[key] = value
        self._is_modified = True

    def get_or_compute(self, key: str, compute: Callable[[], Any]) -> Any:
        """Return the value of ``key``; on a miss, set it to the result of ``compute()``."""
        if (value := self.get(key)) is None:
            value = self[key] = compute()
        return value

    def save(self) -> None:
        """Write the file, if any value was set since it was read."""
        if self._path and self._is_modified:
            from timbrel.store import replace_atomically  # imports pandas

            with replace_atomically(self._path) as temporary_path:
                stored = {"version": _FORMAT_VERSION, "entries": self._entries}
                temporary_path.write_text(json.dumps(stored))
            self._is_modified = False


class DigestCache(JsonCache):
    """File digests, each valid while the file keeps its inode, size and timestamps.

    The status includes the inode's change time, which no program can restore, so a file that was
    renamed, or overwritten with its modification time preserved, is read again.
    """

    def get_file_digest(self, path: str) -> str:
        """Return 32 hexadecimal digits of the SHA-256 of the file at ``path``.

        Raises
        ------
        OSError
            If the file cannot be read; `FileNotFoundError` if it is not a regular file.
        """
        status = os.stat(path)  # noqa: PTH116 - pathlib is ten times slower
        signature = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        entry = self.get(path)
        if entry and entry[0] == signature:
            return entry[1]
        if stat.S_ISDIR(status.st_mode):
            os.scandir(path).close()  # raises the reason why a directory cannot be listed
        if not stat.S_ISREG(status.st_mode):
            raise FileNotFoundError(path)
        if 0 <= (age_s := (time.time_ns() - status.st_ctime_ns) / 1e9) < _CLOCK_TICK_S:
            time.sleep(_CLOCK_TICK_S - age_s)
        with open(path, "rb") as file:  # noqa: PTH123
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        self[path] = [signature, digest]
        return digest


def compute_json_digest(value: Any) -> str:
    """Return the SHA-256, in hexadecimal, of a JSON-serializable ``value``."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
