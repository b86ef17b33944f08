"""``timbrel index``."""

import hashlib
from contextlib import suppress
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from timbrel.cli.arguments import report_unreadable
from timbrel.cli.output import Format, format_table, print_line, write_csv
from timbrel.errors import TimbrelError
from timbrel.outputs import check_output, is_standard_output, is_stream
from timbrel.settings.loading import get_cache_directory


class Kind(StrEnum):
    """What a directory contains."""

    NOTES = "notes"
    SOLOS = "solos"
    ENSEMBLES = "ensembles"


def index(
    directory: Annotated[Path, typer.Argument(help="A directory of sounds.", readable=False)],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write here, not to DIRECTORY/index.csv; - prints it."),
    ] = None,
    kind: Annotated[Kind, typer.Option(help="What the directory contains.")] = Kind.NOTES,
    pattern: Annotated[
        str | None, typer.Option(help="A regular expression with groups such as (?P<pitch>...).")
    ] = None,
) -> None:
    """Draft an index.csv to correct, and list the files that could not be labelled."""
    from timbrel.datasets.directory import DatabaseDirectory
    from timbrel.datasets.index import draft_index

    contents = DatabaseDirectory(directory)
    if output is None and contents.index_name:
        raise TimbrelError(
            f"{directory} already has an {contents.index_name}; move it, or give --output"
        )
    output_path = output or directory / "index.csv"
    build_draft = cache(partial(draft_index, contents, kind.value, pattern))

    def is_unedited_draft(path: Path) -> bool:
        content = path.read_bytes()
        return (
            _get_digest_path(content).exists()
            or content == format_table(build_draft()[0], Format.CSV).encode()
        )

    sounds, metadata_files = contents.list_inputs("folders")
    inputs = (directory / path for path in (*sounds, *metadata_files))
    check_output(output_path, inputs, is_unedited_draft)
    unreadable_paths = report_unreadable([directory])
    rows, unlabelled_sounds = build_draft()
    report = partial(print_line, to_stderr=is_standard_output(output_path))
    write_csv(rows, output_path)
    if output and not is_stream(output):
        _record_draft(format_table(rows, Format.CSV).encode())
    for sound in unlabelled_sounds:
        report(f"{sound.path!r}: {sound.reason}")
    labelled_count = (rows["instrument"] != "").sum()
    report(f"Wrote {output_path}: {labelled_count} of {len(rows)} sounds labelled.")
    if labelled_count < len(rows):
        report("Fill in the blank instruments; a row left blank is rejected.")
    raise typer.Exit(int(bool(unreadable_paths)))


def _get_digest_path(content: bytes) -> Path:
    return get_cache_directory() / "index-drafts" / hashlib.sha256(content).hexdigest()


def _record_draft(content: bytes) -> None:
    """Record that timbrel wrote ``content``, so that a later draft may replace it unedited."""
    with suppress(OSError):  # without the record, only an identical draft may replace it
        digest_path = _get_digest_path(content)
        digest_path.parent.mkdir(parents=True, exist_ok=True)
        digest_path.touch()
