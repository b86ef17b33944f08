"""The registry of readers, one for each database layout, and the types that they exchange.

To add a layout, write a module in this package with a function
``read_sounds(context: ReaderContext, paths: list[str]) -> Iterable[SoundRecord]``, and add a
`Reader` to `READERS`. The function yields the sounds in those ``paths`` that fit its layout, and
skips the others. The workflow imports this module at start-up, so it imports no reader.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from timbrel.digests import DigestCache, JsonCache
from timbrel.errors import TimbrelError
from timbrel.taxonomy import Taxonomy

if TYPE_CHECKING:
    from timbrel.datasets.directory import DatabaseDirectory


class Reader(NamedTuple):
    """The registration of a layout.

    Attributes
    ----------
    function
        ``module:function``, with the module relative to this package.
    kinds
        Which of ``notes``, ``solos`` and ``ensembles`` the layout can hold.
    metadata_pattern
        A regular expression that is searched in each lower-case relative path, and matches the
        files other than sounds that the function reads. Editing one rebuilds the index.
    is_generic
        Whether the layout is a general one, not that of a published database. Generic readers are
        tried last.
    """

    function: str
    kinds: tuple[str, ...]
    metadata_pattern: str = ""
    is_generic: bool = False

    @property
    def reference(self) -> str:
        """The function, as `timbrel.sources.import_function` takes it."""
        return f"datasets.readers.{self.function}"


_ALL_KINDS = ("notes", "solos", "ensembles")
# By the config's `format`.
READERS = {
    "index": Reader("index_file:read_sounds", _ALL_KINDS, is_generic=True),
    "sol": Reader("sol:read_sounds", ("notes",)),
    "iowa": Reader("iowa:read_sounds", ("notes",)),
    "philharmonia": Reader("philharmonia:read_sounds", ("notes",)),
    "vsco2": Reader("vsco2:read_sounds", ("notes",), r"\.sfz$"),
    "nsynth": Reader("nsynth:read_sounds", ("notes",)),
    "medley": Reader("medley:read_sounds", ("solos",), r"metadata\.csv$"),
    "urmp": Reader("urmp:read_sounds", ("solos", "ensembles"), r"(^|/)(f0s|notes)_[^/]*\.txt$"),
    "bach10": Reader("bach10:read_sounds", ("solos", "ensembles"), r"gt(f0s|notes)\.mat$"),
    "folders": Reader("paths:read_instrument_directories", ("notes", "solos"), is_generic=True),
    "paths": Reader("paths:read_sounds", _ALL_KINDS, is_generic=True),
}


@dataclass(slots=True)
class SoundRecord:
    """The labels of one sound. Its fields become the columns of the index.

    Attributes
    ----------
    path
        The file, relative to the database's directory, with forward slashes.
    instrument
        In any spelling that the taxonomy has.
    pitch
        A MIDI number, or NaN.
    dynamic, technique, vibrato
        One of `labels.DYNAMICS`; free text; and ``yes`` or ``no``. Each may be empty.
    source
        Equal for the sounds that come from one recording. The default is the file.
    collection
        The maker or group of players. The default is the database, or a source's first word.
    piece
        The piece of which an ensemble's part is a part.
    start_s, end_s
        The span within the file. An ``end_s`` of NaN means the end of the file.
    f0_file, notes_file
        A part's annotations, which `annotations.attach_annotation` sets.
    rendered
        Whether a sampler or synthesiser played it.
    reason
        Why it is rejected; empty if it is usable.
    player
        Links sounds as ``source`` does, but across databases.
    """

    path: str
    instrument: str = ""
    pitch: float = math.nan
    dynamic: str = ""
    technique: str = ""
    vibrato: str = ""
    source: str = ""
    collection: str = ""
    piece: str = ""
    start_s: float = 0.0
    end_s: float = math.nan
    f0_file: str = ""
    notes_file: str = ""
    rendered: bool = False
    reason: str = ""
    player: str = ""


@dataclass(frozen=True)
class ReaderContext:
    """The database that a reader is reading.

    Attributes
    ----------
    directory
        Its files.
    kind
        ``notes``, ``solos`` or ``ensembles``.
    taxonomy
        The instruments, with those that the config adds.
    digests, results
        Caches of the files' digests, and of results that are keyed by those.
    cache_directory
        Receives derived files; None for the user's cache directory.
    format, pattern
        As in the config. ``format`` is None when each reader is tried in turn.
    is_draft
        Whether to ignore any index file, and to tolerate unknown directory names.
    """

    directory: DatabaseDirectory
    kind: str
    taxonomy: Taxonomy
    digests: DigestCache
    results: JsonCache
    cache_directory: Path | None = None
    format: str | None = None
    pattern: str | None = None
    is_draft: bool = False

    def get_file_digest(self, path: str) -> str:
        """Return the content digest of the file at the relative ``path``, or raise `OSError`."""
        return self.digests.get_file_digest(self.directory.get_absolute_path(path))


def list_formats(kind: str) -> list[str]:
    """Return the keys of the `READERS` that can read a database of ``kind``."""
    return [name for name, reader in READERS.items() if kind in reader.kinds]


def check_format(format: str | None, kind: str) -> None:
    """Raise `TimbrelError` unless ``format`` is None or in `list_formats` of ``kind``."""
    if format is not None and format not in (formats := list_formats(kind)):
        raise TimbrelError(
            f"there is no format {format!r} for {kind}; choose one of {', '.join(formats)}"
        )


def match_file_names(
    pattern: re.Pattern[str], paths: list[str]
) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each of ``paths`` whose file name, less its suffix, matches, with the match."""
    for path in paths:
        if match := pattern.fullmatch(path.rpartition("/")[2].rpartition(".")[0]):
            yield path, match
