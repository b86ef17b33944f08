"""Results whose errors are fixed by construction, written without running the workflow.

Two databases hold three well-separated instruments. `MISLABELLED_PATH` is an oboe labelled flute.
"""

import numpy as np
import pandas as pd
from tiny_study import SLOPES, write_note

from timbrel.datasets.index import build_index
from timbrel.store import Examples, write_examples, write_table
from timbrel.studies.predictions import predict_notes
from timbrel.taxonomy import TAXONOMIES, Taxonomy

MARKUP = "<script>window.hacked=1<$$x$$><img src=x onerror=window.hacked=1>"
MISLABELLED_PATH = f"={MARKUP}.wav"
PROTOCOLS = ("minus1", "mutual", "self_classification", "merged", "leave_one_out")


def write_results(root):
    index = pd.concat([_write_database(root, name) for name in ("one", "two")], ignore_index=True)
    labels = {name: Taxonomy().get_labels(index["instrument"], name) for name in TAXONOMIES}
    true_instruments = index["instrument"].mask(index["path"] == MISLABELLED_PATH, "oboe")
    values = 20 * pd.get_dummies(true_instruments) + np.random.default_rng(0).normal(
        size=(len(index), 3)
    )
    notes = Examples(index.assign(**labels), values.add_suffix(".likeness"))
    results = root / "results"
    for name, rows in index.groupby("database"):
        write_examples(Examples.from_rows(rows), results / f"index/notes/{name}.h5")
    write_examples(notes, results / "examples/notes.h5")
    for protocol in PROTOCOLS:
        predictions = predict_notes(notes, protocol, "lda_knn", TAXONOMIES, 6, 0)
        write_examples(predictions, results / f"predictions/{protocol}/lda_knn.h5")
    suspects = index[index["path"].isin([MISLABELLED_PATH, "horn-0.wav"])].iloc[::-1]
    audit = suspects.assign(suspicion=[0.1, 0.2, 0.9], reason="unusual", likely="oboe")
    write_table(audit, results / "tables/audit.csv")


def _write_database(root, name):
    sounds = {f"{label}-{number}.wav": label for label in SLOPES for number in range(9)}
    sounds |= {MISLABELLED_PATH: "flute"} if name == "one" else {}
    for seed, (path, label) in enumerate(sounds.items(), start=1000 * len(sounds)):
        write_note(root / name / path, label, seed)
    index = pd.DataFrame({"path": list(sounds), "instrument": list(sounds.values())})
    index.to_csv(root / name / "index.csv", index=False)
    return build_index(root / name, name=name)
