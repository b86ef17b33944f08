"""``timbrel train``."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from timbrel.cli.arguments import (
    InstrumentsOption,
    NewInstrumentsOption,
    SolosOption,
    iter_database_inputs,
    report_unreadable,
    split_names,
    suggest_new_instruments,
)
from timbrel.cli.output import print_error, print_line
from timbrel.errors import TimbrelError
from timbrel.outputs import check_output, is_standard_output

if TYPE_CHECKING:
    from timbrel.recognize.training import AccuracyEstimate

_METHOD_BY_HELD_OUT_UNIT = {
    "collection": "whole databases or collections were held out in turn.",
    "source": "each source was held out in turn. The estimate is optimistic if sources share a "
    "player or a room. To estimate accuracy on other recordings, give several directories.",
}


def train(
    directories: Annotated[
        list[Path], typer.Argument(help="Directories of labelled notes or solos.", readable=False)
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    instruments: InstrumentsOption = None,
    solos: SolosOption = False,
    new_instruments: NewInstrumentsOption = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of augmentation and training.")] = 0,
) -> None:
    """Train a recogniser, and estimate its accuracy on held-out sounds."""
    from timbrel.features.directories import LocalStudy, extract_directories
    from timbrel.features.extractor import Extractor
    from timbrel.recognize import training
    from timbrel.recognize.class_names import resolve_instruments
    from timbrel.recognize.model import write_model
    from timbrel.recognize.recognizer import DEFAULT_COPY_COUNT

    study = LocalStudy.load(split_names(new_instruments) or [])
    check_output(output, chain(study.input_paths, iter_database_inputs(directories)))
    unreadable_paths = report_unreadable(directories)
    with suggest_new_instruments():
        examples, rejected = extract_directories(
            directories,
            "solos" if solos else "notes",
            study,
            Extractor(
                "features.robust:extract_sound", {"copies": DEFAULT_COPY_COUNT, "seed": seed}
            ),
        )
    for row in rejected[~rejected["file"].isin(unreadable_paths)].itertuples():
        print_error(f"{row.file}: {row.reason}")
    if not len(examples):
        raise TimbrelError("no sound is usable for training")
    if (names := split_names(instruments)) is not None:
        labels = examples.rows["instrument"]
        examples = examples.take(labels.isin(resolve_instruments(names, sorted(labels.unique()))))
    if not solos:  # the index infers players only for a database of solos
        directory_by_database = {
            name: directory for directory, name in study.name_databases(directories).items()
        }
        examples = training.merge_player_sources(examples, directory_by_database, study.taxonomy)
    examples = examples.assign(sound=examples.rows.groupby(["database", "path", "key"]).ngroup())
    model = training.train_model(examples, seed)
    report = partial(print_line, to_stderr=is_standard_output(output))
    write_model(model, output)
    report(
        f"Wrote {output}: {len(model.instruments)} instruments, trained on "
        f"{examples.rows['sound'].nunique()} sounds; {len(rejected)} were rejected."
    )
    for line in _format_estimate(training.estimate_accuracy(examples, seed)):
        report(line)
    raise typer.Exit(int(bool(unreadable_paths)))


def _format_estimate(estimate: AccuracyEstimate | None) -> list[str]:
    if estimate is None:
        return ["Accuracy cannot be estimated: that needs two recordings of one instrument."]
    untested = estimate.untested_classes
    lines = [
        f"Estimated accuracy: {estimate.accuracy_pct:.1f}% of {estimate.sound_count} sounds, "
        f"{estimate.class_mean_pct:.1f}% as the mean over {'tested ' * bool(untested)}instruments."
    ]
    if untested:
        lines.append(
            f"These classes were not tested, and both means leave them out: {', '.join(untested)}. "
            f"To be tested, a class needs sounds from at least two {estimate.held_out_unit}s."
        )
    return [*lines, f"To measure it, {_METHOD_BY_HELD_OUT_UNIT[estimate.held_out_unit]}"]
