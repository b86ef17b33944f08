"""`bp80` against scikit-learn's network of the same shape, on the notes of a study.

    python benchmarks/networks.py [RESULTS]

Both are trained on two thirds of the notes, with min-max scaling and one thread, until their own
stopping rules apply. The peer gets float32 rows and L-BFGS, and then Adam.
"""

import argparse
import time
from pathlib import Path

from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from timbrel.evaluate.predict import predict_splits
from timbrel.evaluate.protocols import split_grouped_folds
from timbrel.evaluate.scores import compute_accuracy_pct
from timbrel.learn.classifiers import make_classifier
from timbrel.store import read_examples

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="?", default=Path("results"))
    notes = read_examples(parser.parse_args().results / "examples/notes.h5")
    models = {"bp80": make_classifier("bp80")}
    for solver in ("lbfgs", "adam"):
        network = MLPClassifier([80], "tanh", solver=solver, max_iter=4000, random_state=0)
        models[f"scikit-learn, {solver}"] = make_pipeline(MinMaxScaler(), network)
    times_s = []
    with threadpool_limits(1):
        for name, model in models.items():
            start_s = time.process_time()
            predictions = predict_splits(notes, split_grouped_folds(notes.rows, 3, 0), model)
            times_s.append((time.process_time() - start_s) / 3)
            print(
                f"{name}: {times_s[-1]:.2f} s per fit, "
                f"{compute_accuracy_pct(predictions.rows):.1f}% correct,"
                f" ratio {times_s[-1] / times_s[0]:.1f}"
            )
