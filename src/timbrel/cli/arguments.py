"""The options that several commands share, and the expansion of path arguments into files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from timbrel.audio.discovery import is_sound, scan_directory
from timbrel.cli.output import print_error
from timbrel.errors import TimbrelError, UnknownInstrumentError, find_cause
from timbrel.outputs import STANDARD_STREAM

InstrumentsOption = Annotated[
    list[str] | None,
    typer.Option("--instruments", help="Choose only among these, separated by commas."),
]
SolosOption = Annotated[
    bool, typer.Option("--solos", help="Read a published layout of solos, such as URMP's.")
]
NewInstrumentsOption = Annotated[
    list[str] | None,
    typer.Option("--new-instruments", help="Classes outside the taxonomy, separated by commas."),
]


def split_names(values: list[str] | None) -> list[str] | None:
    """Return the names in ``values``, the comma-separated values of a repeatable option."""
    if values is None:
        return None
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


@contextmanager
def suggest_new_instruments() -> Iterator[None]:
    """Name ``--new-instruments`` as the remedy in any error that an unknown label causes."""
    try:
        yield
    except TimbrelError as error:
        if cause := find_cause(error, UnknownInstrumentError):
            context = str(error).partition(cause.remedy)[0]
            raise TimbrelError(f"{context}allow it with --new-instruments") from error
        raise


class SoundListing(NamedTuple):
    """The sounds that a command's arguments name."""

    files: list[Path]
    is_complete: bool  # false if a directory could not be listed


def list_sounds(paths: Sequence[Path]) -> SoundListing:
    """Return each file in ``paths`` and each sound under a directory in ``paths``, once.

    A directory that cannot be listed is reported on standard error. Raises `TimbrelError` if there
    is no file at all.
    """
    files: list[Path] = []
    is_complete = True
    for path in paths:
        if not is_directory(path):
            files.append(path)
            continue
        try:
            listing = scan_directory(path)
        except TimbrelError as error:
            print_error(str(error))
            is_complete = False
            continue
        files += sorted(path / name for name in listing.files if is_sound(name))
        for name, reason in listing.unreadable.items():
            print_error(f"{path / name}: {reason}")
            is_complete = False
    if not files:
        raise TimbrelError(f"no sound files in {', '.join(map(str, paths))}")
    return SoundListing(list(dict.fromkeys(files)), is_complete)


def is_directory(path: Path) -> bool:
    """Return whether the argument ``path`` is a directory; ``-`` never is."""
    return path != STANDARD_STREAM and path.is_dir()


def report_unreadable(directories: Sequence[Path]) -> set[str]:
    """Report each entry under ``directories`` that cannot be listed; return the absolute paths."""
    paths = set()
    for directory in filter(Path.is_dir, directories):
        for name, reason in scan_directory(directory).unreadable.items():
            print_error(f"{directory / name}: {reason}")
            paths.add(str(directory.resolve() / name))
    return paths


def iter_database_inputs(directories: Sequence[Path]) -> Iterator[Path]:
    """Yield the sounds, index and metadata files that indexing ``directories`` reads."""
    from timbrel.datasets.directory import DatabaseDirectory

    for directory in directories:
        sounds, metadata_files = DatabaseDirectory(directory).list_inputs(None)
        yield from (directory / path for path in (*sounds, *metadata_files))
