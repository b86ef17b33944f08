"""The shipped model's accuracy on a labelled directory that it was not trained on.

    python benchmarks/shipped.py DIRECTORY [--kind solos] [--without COLLECTION ...]

Sounds of instruments that the model lacks are left out. `unknown` counts as an error.
"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from timbrel import Recognizer
from timbrel.datasets.index import build_index
from timbrel.evaluate import scores

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--kind", default="notes")
    parser.add_argument("--without", nargs="*", default=[])
    arguments = parser.parse_args()
    recognizer = Recognizer.load()
    rows = build_index(arguments.directory, name="test", kind=arguments.kind)
    rows = rows[(rows["reason"] == "") & rows["instrument"].isin(recognizer.classes_)]
    rows = rows[~rows["collection"].isin(arguments.without)]
    with threadpool_limits(1):
        probabilities = recognizer.predict_proba(rows["file"])
    rows = rows.assign(
        truth=rows["instrument"], predicted=recognizer.classes_[probabilities.argmax(1)]
    )
    confident_rows = rows[probabilities.max(axis=1) >= 0.9]
    print(scores.score_classes(rows, []).round(1).to_string(index=False))
    print(
        f"{len(rows)} sounds: {scores.compute_accuracy_pct(rows):.1f}% correct, "
        f"{scores.compute_class_mean_pct(rows):.1f}% as the mean over instruments; "
        f"{len(confident_rows)} at 90% confidence or more, "
        f"{scores.compute_accuracy_pct(confident_rows):.1f}% of them correct"
    )
