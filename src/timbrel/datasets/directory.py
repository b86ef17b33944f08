"""A database's files. The workflow lists every database at start-up, so imports stay light."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from timbrel.audio.discovery import SOUND_SUFFIXES, DirectoryListing, is_sound, scan_directory
from timbrel.datasets.readers import READERS
from timbrel.datasets.sheets import read_sheet
from timbrel.datasets.workbooks import WORKBOOK_SUFFIXES
from timbrel.errors import TimbrelError

ANNOTATION_SUFFIXES = (".f0.csv", ".notes.csv")
DIGESTS_FILE_NAME = "digests.json"  # in the cache directory of a database
_NOT_UTF8 = "unreadable: its name is not UTF-8; rename it, or use a UTF-8 locale"
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES)
_TEXT_SUFFIXES = (".txt", "")  # such a file may equally be prose
_UNSUPPORTED_SUFFIXES = (".xls", ".xlsb", ".ods", ".fods", ".numbers", ".gsheet", ".rtf")
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_ANY_SUFFIX = "|".join(map(re.escape, (*_TABLE_SUFFIXES, ".txt", *_UNSUPPORTED_SUFFIXES)))
_ENDING = rf"(?:{_ANY_SUFFIX})+(?:{'|'.join(map(re.escape, _COMPRESSED_SUFFIXES))})?"
# Browsers, file managers and Google Sheets append " (1)", " copy" and " - Sheet1".
_INDEX_NAME = re.compile(
    rf" *index(?:(?:{_ANY_SUFFIX})?(?: ?\(\d+\)| \d+| copy(?: \d+)?| - [^.]+)? *{_ENDING})? *",
    re.IGNORECASE,
)
# Such as index_v2.csv
_SIMILAR_NAME = re.compile(rf" *index(?:(?![a-z]).*{_ENDING})? *", re.IGNORECASE)
_SOUND_NAME = re.compile(
    rf"(?:{'|'.join(map(re.escape, SOUND_SUFFIXES))})\b".encode(), re.IGNORECASE
)
_PREVIEW_BYTES = 1 << 16


class DatabaseDirectory:
    """A database's files, identified by paths relative to ``root`` with forward slashes.

    Parameters
    ----------
    root
        The database's directory. It is listed once, on first use.
    """

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).absolute()
        if not self.root.is_dir():
            cause = "is a file, not a directory" if self.root.is_file() else "does not exist"
            raise TimbrelError(f"{root} {cause}; correct the path")

    @cached_property
    def file_paths(self) -> list[str]:
        """The sorted paths of all files, including broken links to sounds."""
        broken_links = filter(is_sound, self._listing.unreadable)
        return sorted(map(_escape_path, [*self._listing.files, *broken_links]))

    @cached_property
    def sound_paths(self) -> list[str]:
        """The files with a sound's suffix."""
        return [path for path in self.file_paths if is_sound(path)]

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """The reason to reject each unlistable subdirectory, broken link and non-UTF-8 name."""
        files, reasons = self._listing
        return {
            **{escaped: _NOT_UTF8 for path in files if (escaped := _escape_path(path)) != path},
            **{_escape_path(path): reason for path, reason in reasons.items()},
        }

    @cached_property
    def unreadable_directories(self) -> list[str]:
        """The keys of `unreadable` that may hide any number of sounds."""
        return [_escape_path(path) for path in self._listing.unreadable if not is_sound(path)]

    @cached_property
    def index_name(self) -> str | None:
        """The name of the index file, such as ``index.csv`` or ``index.xlsx``, or None."""
        return _find_index(self.root, self._top_level_names)

    @cached_property
    def ignored_indexes(self) -> list[str]:
        """The files other than `index_name` whose names suggest an index."""
        names = filter(_SIMILAR_NAME.fullmatch, self._top_level_names)
        return [name for name in names if name != self.index_name]

    @cached_property
    def index_rows(self) -> dict[int, dict[str, str]]:
        """The rows of the index file by line number, with each path spelt as it is on disk."""
        index_path = self.root / (self.index_name or "index.csv")
        rows = read_sheet(index_path, ("path", "instrument"), strict_points=True)
        for row in rows.values():
            row["path"] = self._resolve_path(row["path"])
        return rows

    def get_absolute_path(self, path: str) -> str:
        """Return the absolute file name of ``path``, which is relative to the root."""
        return os.path.join(self.root, path)  # noqa: PTH118 - pathlib is ten times slower

    def uses_index(self, format: str | None) -> bool:
        """Return whether the index file determines the sounds, given the config's ``format``."""
        return format == "index" or (format in (None, "paths") and self.index_name is not None)

    def list_inputs(self, format: str | None) -> tuple[list[str], list[str]]:
        """Return the paths on which the result of indexing depends.

        Parameters
        ----------
        format
            The reader named in the config, or None to choose by the files' names.

        Returns
        -------
        sound_paths : list of str
            The sound files.
        metadata_paths : list of str
            The index file, annotations, other metadata, and `unreadable_directories`.

        Raises
        ------
        TimbrelError
            If none of the sounds exists, or if the index file is unreadable.
        """
        if self.uses_index(format):
            sound_paths = [row["path"] for row in self.index_rows.values()]
            annotations = [path for path in self.file_paths if path.endswith(ANNOTATION_SUFFIXES)]
            metadata_paths = [self.index_name or "index.csv", *annotations]
            self.require_sounds(sound_paths, f"none of the sounds in its {metadata_paths[0]}")
        else:
            sound_paths = self.sound_paths
            metadata_paths = [path for path in self.file_paths if _is_metadata(path)]
            self.require_sounds(sound_paths)
        return sound_paths, metadata_paths + self.unreadable_directories

    def require_sounds(self, paths: list[str], description: str = "no sounds") -> None:
        """Raise `TimbrelError`, with ``description``, unless one of ``paths`` is a file."""
        if any(os.path.isfile(self.get_absolute_path(path)) for path in paths):  # noqa: PTH113
            return
        for path, reason in self.unreadable.items():
            raise TimbrelError(f"{self.root} holds {description}; {path!r} is {reason}")
        raise TimbrelError(f"{self.root} holds {description}; correct the path, or unpack it first")

    def _resolve_path(self, path: str) -> str:
        """Match ``path`` to a file as Windows and macOS do: in any slash, case and Unicode form."""
        if not path or path in self._file_set:
            return path
        path = os.path.normpath(path.replace("\\", "/")).replace(os.sep, "/")
        path = path.removeprefix(f"{self.root.as_posix()}/")
        matches = self._files_by_folded_path.get(_fold_path(path), [])
        return matches[0] if len(matches) == 1 else path

    @cached_property
    def _listing(self) -> DirectoryListing:
        return scan_directory(self.root)

    @cached_property
    def _top_level_names(self) -> list[str]:
        """The files directly in the root. A Numbers document may be a directory."""
        parts = (path.partition("/") for path in self.file_paths)
        return sorted({name for name, slash, _ in parts if not slash or name.endswith(".numbers")})

    @cached_property
    def _file_set(self) -> set[str]:
        return set(self.file_paths)

    @cached_property
    def _files_by_folded_path(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self.file_paths:
            files[_fold_path(path)].append(path)
        return files


def _is_metadata(path: str) -> bool:
    """Return whether ``path`` is an annotation, or a file that one of the `READERS` declares."""
    path = path.lower()
    return not is_sound(path) and (
        path.endswith(ANNOTATION_SUFFIXES)
        or any(
            re.search(reader.metadata_pattern, path)
            for reader in READERS.values()
            if reader.metadata_pattern
        )
    )


def _escape_path(path: str) -> str:
    """Replace the bytes of ``path`` that are not UTF-8 with backslash escapes."""
    return path.encode(errors="backslashreplace").decode()


def _fold_path(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _find_index(root: Path, names: list[str]) -> str | None:
    """Return the name of the index of the database at ``root``, or None if it has none.

    Of the ``names`` directly in ``root``, that is ``index.csv`` in any case, or else the only other
    index file. Raise `TimbrelError` if there are several, or if its format is unsupported.
    """
    candidates = [name for name in names if name.lower() == "index.csv"] or [
        name for name in names if _INDEX_NAME.fullmatch(name) and not _is_prose(root / name)
    ]
    if len(candidates) > 1:
        raise TimbrelError(
            f"{root} has several index files: {', '.join(map(repr, candidates))}; "
            "keep one, and rename or remove the others"
        )
    if not candidates:
        return None
    if (suffix := _get_suffix(candidates[0])) not in _TABLE_SUFFIXES + _TEXT_SUFFIXES:
        raise TimbrelError(
            f"cannot read {root / candidates[0]}: the format {suffix} is not supported; "
            "save it as index.csv ('CSV UTF-8' in Excel)"
        )
    return candidates[0]


def _get_suffix(name: str) -> str:
    return Path(name.strip()).suffix.lower()


def _is_prose(path: Path) -> bool:
    """Return whether ``path`` is a plain text file whose beginning mentions no sound file."""
    if _get_suffix(path.name) not in _TEXT_SUFFIXES or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            # Without its NUL bytes, a UTF-16 index matches too, and gets the reader's message.
            return not _SOUND_NAME.search(file.read(_PREVIEW_BYTES).replace(b"\0", b""))
    except OSError:
        return False  # the reader reports the error
