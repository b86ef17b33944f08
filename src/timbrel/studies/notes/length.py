"""Accuracy against the length of the notes."""

from collections.abc import Sequence

import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.holdout import evaluate_estimator, score_test_rows
from timbrel.evaluate.predict import fit_estimator
from timbrel.learn.pipelines import make_pipeline
from timbrel.store import Examples
from timbrel.studies.notes.databases import iterate_minus1_splits


def compare_note_lengths(
    notes: Examples, shortened: list[Examples], taxonomies: Sequence[str]
) -> pd.DataFrame:
    """Run Minus-1 on the ``shortened`` notes, training on equally short and on whole ``notes``.

    Every length is scored on the same notes. The column ``length_s`` is NaN for whole notes.
    """
    requirements.require_large_minus1(notes.rows)
    excerpts = Examples.concat(shortened)
    notes = notes.take(notes.rows["key"].isin(excerpts.rows["key"]))
    notes_by_length = {float("nan"): notes}
    for length_s, rows in excerpts.rows.groupby("length_s"):
        index_by_key = rows.drop_duplicates("key").reset_index().set_index("key")["index"]
        values = excerpts.values.iloc[index_by_key[notes.rows["key"]]]
        notes_by_length[length_s] = Examples(notes.rows, values)
    pipeline, records = make_pipeline("lda_knn"), []
    for taxonomy in taxonomies:
        whole_note_models = {
            split.name: fit_estimator(split.train, pipeline, taxonomy)
            for split in iterate_minus1_splits(notes, taxonomy)
        }
        for length_s, examples in notes_by_length.items():
            for split in iterate_minus1_splits(examples, taxonomy):
                key = (taxonomy, split.name, length_s, len(split.test))
                records += [
                    (*key, "notes_cut_alike", evaluate_estimator(pipeline, split)),
                    (*key, "whole_notes", score_test_rows(whole_note_models[split.name], split)),
                ]
    columns = ["taxonomy", "database", "length_s", "notes", "learned_from", "accuracy_pct"]
    return pd.DataFrame(records, columns=columns)
