"""``timbrel identify``."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from timbrel.cli.arguments import InstrumentsOption, list_sounds, split_names
from timbrel.cli.output import Format, FormatOption, print_table

if TYPE_CHECKING:
    from timbrel.recognize.recognizer import Recognizer


def identify(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Notes, solos or directories; - is standard input.", readable=False),
    ],
    model: Annotated[
        Path | None, typer.Option(help="A model from `timbrel train`; else the shipped one.")
    ] = None,
    instruments: InstrumentsOption = None,
    timeline: Annotated[
        bool, typer.Option("--timeline", help="Give a row for each interval of one instrument.")
    ] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Predict the instrument of each sound, with a confidence from 0 to 1."""
    import pandas as pd

    from timbrel.cli.parallel import process_files
    from timbrel.recognize.class_names import resolve_instruments
    from timbrel.recognize.recognizer import Recognizer

    recognizer = Recognizer.load(model)
    if (candidates := split_names(instruments)) is not None:  # fail once, and not for each file
        candidates = resolve_instruments(candidates, recognizer.model_.instruments)
    files, is_complete = list_sounds(paths)
    classify = partial(_classify_file, recognizer, candidates, timeline)
    rows_by_file = process_files(files, classify, "Identifying")
    if rows_by_file:
        columns = ["path", *(["start_s", "end_s"] if timeline else []), "instrument", "confidence"]
        table = pd.DataFrame(
            [(str(file), *row) for file, rows in rows_by_file.items() for row in rows],
            columns=columns,
        )
        print_table(table.round({"start_s": 2, "end_s": 2, "confidence": 4}), output_format)
    raise typer.Exit(int(len(rows_by_file) < len(files) or not is_complete))


def _classify_file(
    recognizer: Recognizer, candidates: list[str] | None, timeline: bool, file: Path
) -> list[tuple]:
    """Return the table rows of ``file``, without the path."""
    note_scores, classes = recognizer.score_notes(file, instruments=candidates), recognizer.classes_
    if timeline:
        return [
            (start_s, end_s, str(classes[class_index]), confidence)
            for start_s, end_s, class_index, confidence in note_scores.compute_timeline()
        ]
    probabilities = note_scores.compute_probabilities()
    return [(str(classes[probabilities.argmax()]), probabilities.max())]
