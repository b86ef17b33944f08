"""The accuracy that resynthesis costs without any accompaniment, measured on solos."""

import json

import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.intervals import MEAN
from timbrel.evaluate.protocols import split_grouped_folds
from timbrel.store import Examples
from timbrel.studies.mixes.grading import grade_instruments, stack_prediction_rows
from timbrel.studies.mixes.predictions import make_note_classifier, predict_notes, select_solo_view
from timbrel.studies.mixes.splits import label_unmixed_examples
from timbrel.studies.unknown_players import flag_unknown_players


@flag_unknown_players
def build_resynthesis_solos_tables(
    solos: Examples, min_note_s: float, fold_count: int, seed: int, max_rows: int, max_k: int
) -> dict[str, pd.DataFrame]:
    """Classify the resynthesised notes and the windows of ``solos``, in folds of sources."""
    solos = solos.assign(mix=solos.rows["solo"].astype(str), voices=1)
    estimator = make_note_classifier(max_k)
    tables: dict[str, pd.DataFrame] = {}
    for lineup, instruments in requirements.list_line_ups(solos.rows).items():
        if not instruments:
            tables[lineup] = tables["all"][:0]
            continue
        lineup_solos = solos.take(solos.rows["instrument"].isin(instruments))
        parts = _plan_solos(lineup_solos.rows, instruments, fold_count, seed)
        predictions = []
        for method in ("unfiltered", "resynthesis"):
            examples = select_solo_view(lineup_solos, method, min_note_s)
            notes = examples.assign(truth=examples.rows["instrument"], method=method)
            training = label_unmixed_examples(examples)
            predictions.append(predict_notes(notes, training, parts, estimator, max_rows))
        table = grade_instruments(stack_prediction_rows(predictions), parts, ["method"])
        table = table.drop(columns="share_pct")
        means = table.groupby("method", sort=False, as_index=False).agg(
            {"accuracy_pct": "mean", "notes": "sum", "rendered": "any"}
        )
        tables[lineup] = pd.concat([table, means.assign(instrument=MEAN)])
    return {
        "resynthesis_solos": tables["all"],
        "resynthesis_solos_paper_instruments": tables["papers"],
    }


def _plan_solos(rows: pd.DataFrame, classes: list[str], fold_count: int, seed: int) -> pd.DataFrame:
    """Plan each solo of ``rows`` as a mix of one part."""
    solos = rows.drop_duplicates("solo")
    parts = pd.concat(
        solos.iloc[split.test].assign(split=split.name)
        for split in split_grouped_folds(solos, fold_count, seed)
    )
    return parts.assign(duration_s=parts["solo_s"], classes=json.dumps(classes))
