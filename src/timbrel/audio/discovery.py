"""List a directory tree and find its sounds. Every run of a study does, so imports stay light."""

import heapq
import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from timbrel.errors import TimbrelError

SOUND_SUFFIXES = frozenset(
    {".aif", ".aifc", ".aiff", ".au", ".bwf", ".caf", ".rf64", ".w64", ".wav", ".wave"}
    | {".flac", ".wv"}
    | {".aac", ".ac3", ".amr", ".m4a", ".m4b", ".mp2", ".mp3", ".oga", ".ogg", ".opus", ".wma"}
    | {".3g2", ".3gp", ".avi", ".mka", ".mkv", ".mov", ".mp4", ".webm"}
)
MAX_FILES = 2_000_000
_SYSTEM_DIRECTORIES = frozenset(
    {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"}
)
_FILE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]*$", re.IGNORECASE)


class DirectoryListing(NamedTuple):
    """A directory tree's contents. Paths are relative to its root and use forward slashes."""

    files: list[str]  # sorted
    unreadable: dict[str, str]  # the reason for each unlistable subdirectory and broken link


def scan_directory(directory: Path) -> DirectoryListing:
    """List the files under ``directory``, except hidden files and system directories.

    Symbolic links are followed, except a link to a directory or a sound that is listed under
    another path, and a link to an ancestor of ``directory``.

    Parameters
    ----------
    directory
        The root of the tree.

    Returns
    -------
    DirectoryListing
        The files, and the entries that may hide sounds: each subdirectory that cannot be listed
        and each broken link to a sound or a directory.

    Raises
    ------
    TimbrelError
        If ``directory`` itself cannot be listed, or contains more than `MAX_FILES` files.
    """
    return _Scanner(directory).scan_root()


def list_files(directory: Path) -> list[str]:
    """Return the files of `scan_directory`, or raise `TimbrelError` if any entry is unreadable."""
    files, unreadable = scan_directory(directory)
    for path, reason in unreadable.items():
        raise TimbrelError(f"{directory / path}: {reason}")
    return files


def find_sounds(directory: Path) -> list[Path]:
    """List the audio files under ``directory``, without hidden files and macOS archive metadata."""
    return sorted(directory / path for path in list_files(directory) if is_sound(path))


def is_sound(name: str) -> bool:
    """Return whether the file ``name`` ends in one of `SOUND_SUFFIXES`, in any case."""
    return name[name.rfind(".") :].lower() in SOUND_SUFFIXES


def _is_ignored(name: str) -> bool:
    return name[0] == "." or name in _SYSTEM_DIRECTORIES


class _DirectoryLink(NamedTuple):
    """A symbolic link to a directory. Of links that overlap, the least tuple is followed."""

    target_depth: int
    is_indirect: bool  # it points at another link
    is_renamed: bool  # its name differs from the target's
    path: str
    real_path: str


class _Scanner:
    """One traversal. Links are deferred, so that a real path takes precedence over a link."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: list[str] = []
        self._unreadable: dict[str, str] = {}
        self._visited: set[str] = set()  # real paths of directories
        self._directory_links: list[_DirectoryLink] = []  # a heap
        self._sound_links: dict[str, str] = {}  # the immediate target of each link

    def scan_root(self) -> DirectoryListing:
        real_root = Path(os.path.realpath(self._root))
        self._scan_tree("", str(real_root))
        while self._directory_links:
            link = heapq.heappop(self._directory_links)
            if not real_root.is_relative_to(link.real_path):
                self._scan_tree(link.path, link.real_path)
        resolve_directory = cache(os.path.realpath)
        for path, target in self._sound_links.items():
            parent, name = os.path.split(target)
            is_listable = is_sound(name) and not _is_ignored(name)
            if not (is_listable and resolve_directory(parent) in self._visited):
                self._files.append(path)
        return DirectoryListing(sorted(self._files), dict(sorted(self._unreadable.items())))

    def _scan_tree(self, path: str, real_path: str) -> None:
        stack = [(path, real_path)]
        while stack:
            path, real_path = stack.pop()
            if real_path in self._visited:
                continue
            try:
                stack += self._scan_entries(f"{path}/" if path else "", real_path)
            except OSError as error:
                if not path:
                    raise TimbrelError(f"cannot list {self._root}: {error.strerror}") from error
                self._unreadable[path] = f"unreadable: cannot list the directory: {error.strerror}"
            self._visited.add(real_path)

    def _scan_entries(self, prefix: str, real_path: str) -> list[tuple[str, str]]:
        """Record one directory's files and links; return its subdirectories' two paths."""
        subdirectories = []
        with os.scandir(real_path) as entries:
            for entry in entries:
                if _is_ignored(entry.name):
                    continue
                if entry.is_symlink():
                    self._record_link(prefix + entry.name, entry, real_path)
                elif entry.is_dir():
                    subdirectories.append((prefix + entry.name, entry.path))
                else:
                    self._files.append(prefix + entry.name)
        if len(self._files) + len(self._sound_links) > MAX_FILES:
            raise TimbrelError(f"{self._root} holds over {MAX_FILES:,} files; name a subdirectory")
        return subdirectories

    def _record_link(self, path: str, entry: os.DirEntry[str], real_parent: str) -> None:
        try:
            entry.stat()
            target = os.path.join(real_parent, os.readlink(entry.path))  # noqa: PTH115, PTH118
        except OSError as error:
            if is_sound(path) or not _FILE_SUFFIX.search(path):
                self._unreadable[path] = f"unreadable: broken symbolic link: {error.strerror}"
            else:  # possibly an index or an annotation, whose reader reports the error
                self._files.append(path)
            return
        if entry.is_dir():
            real_path = Path(os.path.realpath(target))
            link = _DirectoryLink(
                target_depth=len(real_path.parts),
                is_indirect=Path(target).is_symlink(),
                is_renamed=real_path.name != entry.name,
                path=path,
                real_path=str(real_path),
            )
            heapq.heappush(self._directory_links, link)
        elif is_sound(path):
            self._sound_links[path] = target
        else:
            self._files.append(path)
