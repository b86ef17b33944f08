"""``timbrel transcribe``."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from timbrel.cli.arguments import is_directory, list_sounds, split_names
from timbrel.cli.output import Format, FormatOption, print_error, print_table
from timbrel.errors import TimbrelError
from timbrel.outputs import check_output, is_standard_output, is_stream, write_output

if TYPE_CHECKING:
    import pandas as pd

    from timbrel.recognize.recognizer import Recognizer

_MIDI_SUFFIXES = (".mid", ".midi")
_IMAGE_SUFFIXES = (".png", ".pdf", ".svg")
_NAME_PLACEHOLDER = "{name}"


def transcribe(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Recordings or directories; - is standard input.", readable=False),
    ],
    instruments: Annotated[
        list[str] | None,
        typer.Option(help="Those that play, separated by commas; repeat a name for each player."),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="A recogniser from `timbrel train`; else the shipped one.")
    ] = None,
    output_format: FormatOption = Format.TABLE,
    midi: Annotated[
        Path | None,
        typer.Option(help="Also write a MIDI file; for several recordings, e.g. out/{name}.mid."),
    ] = None,
    roll: Annotated[
        Path | None,
        typer.Option(help="Also draw a piano roll, as .png, .pdf or .svg; {name} as for --midi."),
    ] = None,
) -> None:
    """List the notes of recordings: start, end, MIDI pitch, instrument and confidence."""
    files, is_complete = list_sounds(paths)
    inputs = [*files, *([model] if model else [])]
    names = _build_output_names(files, paths)
    midi_paths = _plan_outputs("--midi", midi, _MIDI_SUFFIXES, names, inputs)
    roll_paths = _plan_outputs("--roll", roll, _IMAGE_SUFFIXES, names, inputs)
    stdout_output_count = sum(map(is_standard_output, [*midi_paths.values(), *roll_paths.values()]))
    if stdout_output_count > 1:
        raise TimbrelError("only one of --midi and --roll can be standard output")

    is_batch = len(paths) > 1 or is_directory(paths[0])
    notes_by_file = _transcribe_files(files, split_names(instruments), model, is_batch)
    for file, notes in notes_by_file.items():
        if notes.empty:
            print_error(f"{file}: no pitched notes found")
        if midi_path := midi_paths.get(file):
            from timbrel.recognize.midi import encode_midi_file

            write_output(midi_path, encode_midi_file(notes))
        if roll_path := roll_paths.get(file):
            from timbrel.report.figures.roll import render_piano_roll

            suffix = roll_path.suffix.lower()
            image_format = suffix[1:] if suffix in _IMAGE_SUFFIXES else "png"
            write_output(roll_path, render_piano_roll(notes, file.name, image_format))
    if notes_by_file and not stdout_output_count:
        import pandas as pd

        table = pd.concat(notes.assign(path=str(file)) for file, notes in notes_by_file.items())
        table = table.reset_index(drop=True)
        print_table(table if is_batch else table.drop(columns="path"), output_format)
    raise typer.Exit(int(len(notes_by_file) < len(files) or not is_complete))


def _transcribe_files(
    files: Sequence[Path], instruments: list[str] | None, model: Path | None, is_batch: bool
) -> dict[Path, pd.DataFrame]:
    """Return each file's notes. A bad file is reported if ``is_batch``, and raises otherwise."""
    import timbrel
    from timbrel.cli.parallel import process_files
    from timbrel.recognize.class_names import resolve_instruments
    from timbrel.recognize.transcribe import get_transcription_classes

    recognizer = timbrel.Recognizer.load(model) if model else None
    if instruments is not None:  # fail once, and not for each file
        classes = get_transcription_classes(recognizer).tolist()
        instruments = resolve_instruments(instruments, classes)
    transcribe_file = partial(_transcribe_file, instruments, recognizer)
    if is_batch:
        return process_files(files, transcribe_file, "Transcribing")
    try:
        return {files[0]: transcribe_file(files[0])}
    except TimbrelError as error:
        raise TimbrelError(f"{files[0]}: {error}") from error


def _transcribe_file(
    instruments: list[str] | None, recognizer: Recognizer | None, file: Path
) -> pd.DataFrame:
    from timbrel import audio
    from timbrel.dsp.grid import RATE_HZ
    from timbrel.recognize.transcribe import transcribe_stream

    return transcribe_stream(audio.blocks(file, RATE_HZ), instruments, recognizer)


def _build_output_names(files: Sequence[Path], paths: Sequence[Path]) -> dict[Path, str]:
    """Return each file's path from the directory in ``paths`` that contains it, less its suffix."""
    directories = list(filter(is_directory, paths))
    names = {}
    for file in files:
        root = next((path for path in directories if path in file.parents), file.parent)
        relative_path = file.relative_to(root)
        is_outside = ".." in relative_path.parts
        names[file] = file.stem if is_outside else str(relative_path.with_suffix(""))
    return names


def _plan_outputs(
    option: str,
    template: Path | None,
    suffixes: tuple[str, ...],
    names: dict[Path, str],
    inputs: Sequence[Path],
) -> dict[Path, Path]:
    """Return the checked output path of each file in ``names``, from the value of ``option``."""
    if template is None:
        return {}
    file_by_output: dict[Path, Path] = {}
    for file, name in names.items():
        output = Path(str(template).replace(_NAME_PLACEHOLDER, name))
        if output in file_by_output:
            remedy = (
                "transcribe them separately"
                if _NAME_PLACEHOLDER in str(template)
                else f"put {_NAME_PLACEHOLDER} in the path, to stand for each recording"
            )
            raise TimbrelError(
                f"{option} {template}: {file_by_output[output]} and {file} would both be written "
                f"to {output}; {remedy}"
            )
        check_output(output, inputs)
        if output.suffix.lower() not in suffixes and not is_stream(output):
            raise TimbrelError(f"{option} {output}: the name must end in {' or '.join(suffixes)}")
        file_by_output[output] = file
    return {file: output for output, file in file_by_output.items()}
