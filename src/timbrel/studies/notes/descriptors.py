"""Compare descriptor sets across databases, and audit the descriptors themselves."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from timbrel import audio
from timbrel.descriptors import sets
from timbrel.descriptors.describe import describe
from timbrel.dsp.grid import RATE_HZ
from timbrel.evaluate import requirements
from timbrel.evaluate.holdout import evaluate_estimator
from timbrel.evaluate.predict import fit_estimator
from timbrel.learn.pipelines import make_pipeline
from timbrel.learn.scaling import find_varying_columns
from timbrel.learn.selection import CoefficientThresholdSelector
from timbrel.progress import track_progress
from timbrel.store import Examples
from timbrel.studies.notes.databases import iterate_minus1_splits
from timbrel.taxonomy import find_finest_taxonomy

MAX_LEVEL_CHANGE_PCT = 10  # a descriptor that changes more with level is level-dependent


def compare_descriptor_sets(notes: Examples, taxonomies: Sequence[str], seed: int) -> pd.DataFrame:
    """Run Minus-1 on the old set, the full set, and the subset that the legacy selector keeps."""
    requirements.require_large_minus1(notes.rows)
    taxonomy, names, records = find_finest_taxonomy(taxonomies), notes.values.columns, []
    splits = iterate_minus1_splits(notes, taxonomy)
    for split in track_progress(splits, "Comparing descriptor sets"):
        legacy_selector = fit_estimator(split.train, CoefficientThresholdSelector(), taxonomy)
        subsets = {
            "old": names[names.isin(sets.OLD)],
            "full": names[names.isin(sets.FULL)],
            "legacy": names[legacy_selector.get_support()],
        }
        for classifier, (set_name, subset) in product(("lda_knn", "bp80"), subsets.items()):
            reduced = split._replace(
                train=split.train.select(subset), test=split.test.select(subset)
            )
            accuracy_pct = evaluate_estimator(make_pipeline(classifier, seed), reduced)
            records.append((taxonomy, split.name, classifier, set_name, len(subset), accuracy_pct))
    columns = ["taxonomy", "database", "classifier", "set", "descriptors", "accuracy_pct"]
    return pd.DataFrame(records, columns=columns)


def audit_descriptors(notes: Examples, note_count: int) -> pd.DataFrame:
    """Flag descriptors that are constant, or that change when notes are normalised to full scale.

    ``note_count`` notes are described at both levels. Livshin compares the two means. Here the mean
    absolute change is divided by the mean magnitude, as a mean near zero would flag rounding error.
    """
    requirements.require_notes(notes.rows)
    row_indices = np.linspace(0, len(notes) - 1, min(note_count, len(notes))).astype(int)
    pairs = []
    for row in notes.rows.iloc[row_indices].itertuples():
        samples = audio.read(row.file, rate_hz=RATE_HZ, start_s=row.start_s, end_s=row.end_s)[0]
        normalized = samples / np.abs(samples).max()
        pairs.append([describe(samples, RATE_HZ), describe(normalized, RATE_HZ)])
    before, after = np.array(pairs, float).transpose(1, 0, 2)
    change_pct = 100 * np.abs(after - before).mean(axis=0) / (np.abs(before).mean(axis=0) + 1e-12)
    table = pd.DataFrame(
        {
            "descriptor": notes.values.columns,
            "constant": ~find_varying_columns(notes.values.to_numpy()),
            "level_dependent": change_pct > MAX_LEVEL_CHANGE_PCT,
            "documented_as_level_dependent": notes.values.columns.isin(sets.LEVEL_DEPENDENT),
            "level_change_pct": change_pct.round(2),
        }
    )
    return table.sort_values(["constant", "level_change_pct"], ascending=False, kind="stable")
