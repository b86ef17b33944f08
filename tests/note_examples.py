"""Synthetic descriptors of notes, for the tests of the experiments on notes."""

import numpy as np
import pandas as pd

from timbrel.descriptors import sets
from timbrel.store import Examples
from timbrel.studies.predictions import predict_notes

TAXONOMIES = ["instrument"]


def make_notes(shuffled, database_size=120, descriptor_count=60, seed=0):
    """Return three databases of two instruments, which differ in the first three descriptors."""
    rng = np.random.default_rng(seed)
    note_count = 3 * database_size
    codes = np.arange(note_count) % 2
    values = rng.normal(size=(note_count, descriptor_count))
    values[:, :3] += 2.5 * codes[:, None]
    names = [f"note{index}" for index in range(note_count)]
    rows = pd.DataFrame({"database": np.repeat(list("abc"), database_size), "source": names})
    if shuffled:
        codes = rng.permuted(codes.reshape(3, database_size), axis=1).ravel()
    rows = rows.assign(path=names, key=names, collection=rows["database"], dynamic="", vibrato="")
    rows = rows.assign(instrument=np.array(["flute", "oboe"])[codes], articulation="sustained")
    return Examples(rows, pd.DataFrame(values, columns=sets.OLD[:descriptor_count]))


SHUFFLED_NOTES, SEPARABLE_NOTES = make_notes(shuffled=True), make_notes(shuffled=False)


def is_at_chance(scores_pct):
    return abs(np.mean(scores_pct) - 50) < 7


def predict_with_lda_knn(notes, protocol, repeat_count=3):
    return predict_notes(notes, protocol, "lda_knn", TAXONOMIES, repeat_count, 0)
