"""Controls on the network `bp80`: memorisation of random labels, and epochs under each scaling."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from timbrel.evaluate import requirements
from timbrel.evaluate.holdout import get_arrays, score_test_rows
from timbrel.evaluate.predict import fit_estimator
from timbrel.evaluate.scores import score_estimator
from timbrel.learn.network import SOLVERS
from timbrel.learn.pipelines import make_pipeline
from timbrel.progress import track_progress
from timbrel.store import Examples
from timbrel.studies.notes.databases import iterate_databases, list_self_classification_splits
from timbrel.taxonomy import find_finest_taxonomy

MSE_GOALS = {"articulation": 0.001, "family": 0.004, "instrument": 0.004}


def run_memorization_control(
    notes: Examples, taxonomies: Sequence[str], max_epochs: int, seed: int
) -> pd.DataFrame:
    """Train `bp80` on two thirds of ``notes``: unchanged, with shuffled labels, and as noise."""
    requirements.require_large_database(notes.rows)
    taxonomy, rng, records = find_finest_taxonomy(taxonomies), np.random.default_rng(seed), []
    for split in list_self_classification_splits(notes, taxonomy, 1, seed):
        X, y = get_arrays(split.train, taxonomy)
        X_test, y_test = get_arrays(split.test, taxonomy)
        training_sets = {
            "true_labels": (X, y),
            "random_labels": (X, rng.permutation(y)),
            "random_data": (rng.uniform(X.min(axis=0), X.max(axis=0), X.shape), y),
        }
        # The expected accuracy of random predictions with the training class frequencies.
        chance_pct = 100 * np.mean(y_test[:, None] == y)
        cases = list(product(training_sets, SOLVERS))
        for name, solver in track_progress(cases, "Training on random labels"):
            pipeline = make_pipeline("bp80", seed)
            pipeline.set_params(net__solver=solver, net__max_epochs=max_epochs)
            network = pipeline.fit(*training_sets[name])[-1]
            scores = (network.mse_, score_estimator(pipeline, X_test, y_test), chance_pct)
            records.append((taxonomy, name, solver, network.epochs_, *scores))
    columns = ["taxonomy", "data", "solver", "epochs", "training_mse", "accuracy_pct", "chance_pct"]
    return pd.DataFrame(records, columns=columns)


def count_network_epochs(notes: Examples, taxonomies: Sequence[str], seed: int) -> pd.DataFrame:
    """Count the epochs that `bp80` needs on two thirds of each database, under each scaling."""
    records = []
    cases = list(product(taxonomies, iterate_databases(notes), ("minmax", "zscore")))
    for taxonomy, (name, database), scaling in track_progress(cases, "Counting epochs"):
        pipeline = make_pipeline("bp80", seed)
        pipeline.set_params(scale__method=scaling, net__mse_goal=MSE_GOALS[taxonomy])
        for split in list_self_classification_splits(database, taxonomy, 1, seed):
            fitted = fit_estimator(split.train, pipeline, taxonomy)
            network, accuracy_pct = fitted[-1], score_test_rows(fitted, split)
            records.append((taxonomy, name, scaling, network.epochs_, network.mse_, accuracy_pct))
    columns = ["taxonomy", "database", "scaling", "epochs", "training_mse", "accuracy_pct"]
    return pd.DataFrame(records, columns=columns)
