"""``timbrel audit``."""

from pathlib import Path
from typing import Annotated

import typer

from timbrel.cli.arguments import (
    NewInstrumentsOption,
    SolosOption,
    report_unreadable,
    split_names,
    suggest_new_instruments,
)
from timbrel.cli.output import Format, FormatOption, print_error, print_line, print_table


def audit(
    directory: Annotated[
        Path, typer.Argument(help="A directory of sounds, with or without labels.", readable=False)
    ],
    solos: SolosOption = False,
    new_instruments: NewInstrumentsOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Rank mislabelled, duplicated, clipped, silent and mistuned sounds, worst first.

    CSV and JSON list every sound; the table only those with a reason.
    """
    from timbrel.features.directories import LocalStudy, extract_directories
    from timbrel.features.extractor import Extractor
    from timbrel.recognize.audit import rank_sounds

    study = LocalStudy.load(split_names(new_instruments) or [])
    unreadable_paths = report_unreadable([directory])
    with suggest_new_instruments():
        examples, rejected = extract_directories(
            [directory],
            "solos" if solos else "notes",
            study,
            Extractor("recognize.audit:extract_audit_features"),
            keep_unlabelled=True,
        )
    table = rank_sounds(examples, rejected, study.taxonomy)
    if (table["instrument"] == "").all():
        print_error(f"{directory}: no sound has a label, so labels were not checked")
    span_columns = ["start_s"] if table["start_s"].any() else []
    table = table[["path", "instrument", "suspicion", "reason", *span_columns]]
    table = table.round({"suspicion": 6})
    if output_format == Format.TABLE:
        flagged = table[table["reason"] != ""]
        if len(flagged):
            print_table(flagged, output_format)
        print_line(f"{len(flagged)} of {len(table)} sounds need review.")
    else:
        print_table(table, output_format)
    raise typer.Exit(int(bool(unreadable_paths)))
