"""``timbrel describe``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from timbrel.cli.arguments import list_sounds
from timbrel.cli.output import write_csv
from timbrel.outputs import STANDARD_STREAM, check_output

if TYPE_CHECKING:
    import numpy as np


def describe(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Sound files or directories; - is standard input.", readable=False),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The CSV file to write; - prints it.")
    ] = STANDARD_STREAM,
) -> None:
    """Write a row for each sound: its path, then its descriptors."""
    files, is_complete = list_sounds(paths)
    check_output(output, files)

    import pandas as pd

    from timbrel.cli.parallel import process_files
    from timbrel.descriptors import sets

    rows = process_files(files, compute_descriptors, "Describing")
    if rows:
        table = pd.DataFrame(list(rows.values()), pd.Index(map(str, rows), name="path"), sets.FULL)
        write_csv(table.reset_index(), output)
    raise typer.Exit(int(len(rows) < len(files) or not is_complete))


def compute_descriptors(file: Path) -> np.ndarray:
    """Return the values of `sets.FULL` for ``file``. Their names would be slow to pickle."""
    from timbrel.descriptors.describe import describe_file

    return describe_file(file).to_numpy()
