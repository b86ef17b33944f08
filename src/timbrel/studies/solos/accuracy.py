"""Minus-1 Solo, Minus-1 DB and the confidence filter, graded from stored predictions."""

import pandas as pd

from timbrel.evaluate import scores
from timbrel.evaluate.solo_grades import grade_solos, summarize_grades, summarize_mean_grades
from timbrel.evaluate.votes import compute_confidence_ratio, mark_confident_half
from timbrel.store import Examples, concat_predictions
from timbrel.studies.unknown_players import flag_unknown_players


@flag_unknown_players
def build_solos_minus1_solo_tables(predictions: list[Examples]) -> dict[str, pd.DataFrame]:
    """Grade the Minus-1 Solo ``predictions``, which have one item for each classifier."""
    stacked = concat_predictions(predictions)
    table = summarize_grades(stacked, ["classifier"])
    fold_counts = stacked.rows.groupby("classifier")["split"].nunique()
    solos = pd.concat(
        grade_solos(item).assign(classifier=item.rows["classifier"].iloc[0]) for item in predictions
    )
    columns = ["classifier", "solo", "source", "truth", "predicted", "windows_pct", "rendered"]
    confusions = scores.count_confusions(stacked.rows, ["classifier"])
    return {
        "solos_minus1_solo": table.assign(folds=table["classifier"].map(fold_counts)),
        "solos_minus1_solo_per_solo": solos.loc[solos["testable"], columns],
        "solos_minus1_solo_confusions": confusions.assign(rendered=solos["rendered"].any()),
        "solos_confidence": _build_confidence_table(stacked),
        "solos_timeline": _build_timeline_table(predictions[0]),
    }


@flag_unknown_players
def build_solos_minus1_db_tables(predictions: list[Examples]) -> dict[str, pd.DataFrame]:
    """Grade the Minus-1 DB ``predictions`` by held-out group, and by instrument."""
    stacked, keys = concat_predictions(predictions), ["taxonomy", "classifier"]
    by_group = summarize_grades(stacked, keys, by="split")
    return {
        "solos_minus1_db": by_group.rename(columns={"split": "database"}),
        "solos_minus1_db_per_class": summarize_grades(stacked, keys),
    }


def _build_confidence_table(predictions: Examples) -> pd.DataFrame:
    """Grade the votes of all windows, then those of each solo's more confident half."""
    solo_codes = predictions.rows.groupby(["classifier", "solo"]).ngroup()
    probabilities = predictions.values
    masks = {
        "none": True,
        "largest_output": mark_confident_half(probabilities.max(axis=1), solo_codes),
        "confidence_ratio": mark_confident_half(
            compute_confidence_ratio(probabilities), solo_codes
        ),
    }
    filtered = concat_predictions(
        predictions.assign(filter=name, kept=mask) for name, mask in masks.items()
    )
    return summarize_mean_grades(filtered, ["classifier", "filter"])


def _build_timeline_table(predictions: Examples) -> pd.DataFrame:
    """List the windows of the solos at the quartiles of the windows grade, the best first."""
    solos = grade_solos(predictions).query("testable").sort_values(["windows_pct", "solo"])
    indexes = [len(solos) * quartile // 4 for quartile in (3, 2, 1) if len(solos)]
    rows = predictions.rows.assign(confidence=predictions.values.max(axis=1)).set_index("solo")
    columns = ["classifier", "start_s", "end_s", "truth", "predicted", "confidence", "rendered"]
    return rows.loc[solos["solo"].iloc[indexes].unique(), columns].reset_index()
