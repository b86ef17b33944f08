"""The real-time set against the full set, and Essid's hierarchy against scikit-learn's SVC.

    python benchmarks/solos.py [RESULTS]

RESULTS is the directory of a study that has built tables/solos_realtime.csv; its solos are used.
The peer has one SVC per node, called once, on only the frames that reach that node. It shares
timbrel's sigmoids and coupling. Times are CPU time on one thread.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
from lda_knn import measure_cpu_time
from scipy.special import expit
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from timbrel import audio
from timbrel.dsp.grid import RATE_HZ
from timbrel.evaluate.players import subsample_rows
from timbrel.evaluate.predict import fit_estimator
from timbrel.learn.essid.pairwise import couple_probabilities
from timbrel.learn.lda import compute_row_weights
from timbrel.recognize.realtime import STEP
from timbrel.recognize.windows import describe_windows
from timbrel.settings.experiments import EssidSettings
from timbrel.store import Examples, read_examples, read_table
from timbrel.studies.solos.taxonomies import (
    EssidSystems,
    extract_clip_frames,
    list_clips,
    sample_training_frames,
)

TIMED_SOLOS = 12


def compare_sets(clips, names):
    def describe_sounds(sounds, **options):
        return [describe_windows(*sound, **options) for sound in sounds]

    for label, rate_hz in (("at 16 kHz", RATE_HZ), ("resampled from 44.1 kHz", 44_100)):
        sounds = [audio.read(file, rate_hz=rate_hz) for file in clips["file"]]
        duration_s = sum(len(samples) for samples, _ in sounds) / rate_hz
        full_s, _ = measure_cpu_time(describe_sounds, sounds, repeats=5)
        fast_s, _ = measure_cpu_time(
            lambda s: describe_sounds(s, names=names, step=STEP), sounds, repeats=5
        )
        print(
            f"windows {label}: full set {duration_s / full_s:.0f} times real time, "
            f"real-time set {duration_s / fast_s:.0f}; ratio {full_s / fast_s:.1f}"
        )


def fit_peer(tree, X, y):
    """Return an SVC for each node, with the sigmoids of its pairs."""
    codes = np.unique(y, return_inverse=True)[1]
    weights = compute_row_weights(codes) * len(y) / len(tree.classes_)
    sigmoids, machines = iter(tree.sigmoids_.T), []
    for node in tree.nodes_:
        branch = {name: n for n, members in enumerate(node.branches.values()) for name in members}
        is_in_node = np.isin(y, node.classes)
        machine = SVC(C=tree.cost, gamma=tree.gamma_, decision_function_shape="ovo")
        machine.fit(X[is_in_node], [branch[name] for name in y[is_in_node]], weights[is_in_node])
        pairs = [next(sigmoids) for _ in combinations(node.branches, 2)]
        machines.append((node, machine, np.transpose(pairs)))
    return machines


def predict_peer(machines, X):
    predicted, indices_by_node = (
        np.empty(len(X), object),
        {machines[0][0].classes: np.arange(len(X))},
    )
    for node, machine, (slopes, offsets) in machines:
        frames, count = indices_by_node[node.classes], len(node.branches)
        margins = machine.decision_function(X[frames]) if len(frames) else np.zeros((0, 1))
        margins = -margins[:, None] if margins.ndim == 1 else margins
        branch_indices = couple_probabilities(expit(margins * slopes + offsets), count).argmax(
            axis=1
        )
        for branch_index, members in enumerate(node.branches.values()):
            indices_by_node[members] = frames[branch_indices == branch_index]
            predicted[indices_by_node[members]] = members[0]
    return predicted


def compare_hierarchies(clips, test_clips):
    settings = EssidSettings()
    max_frames = settings.training_frames // clips["instrument"].nunique()
    train = Examples.concat(sample_training_frames(clips.drop(test_clips.index), max_frames))
    train = train.take(subsample_rows(train.rows, max_frames))
    systems = fit_estimator(train, EssidSystems(settings))
    X, y = systems.preprocessor_.transform(train.values), train.rows["instrument"].to_numpy(str)
    test = np.vstack(
        [
            systems.preprocessor_.transform(extract_clip_frames(clip))
            for clip in test_clips.itertuples()
        ]
    )
    for name, tree in systems.trees_.items():
        timbrel_s, predicted = measure_cpu_time(tree.predict, test, repeats=5)
        peer_s, peer_predicted = measure_cpu_time(
            predict_peer, fit_peer(tree, X, y), test, repeats=2
        )
        print(
            f"{name} tree, {len(tree.support_vectors_)} support vectors, {len(test)} frames: "
            f"timbrel {timbrel_s * 1000:.0f} ms, SVC {peer_s * 1000:.0f} ms; "
            f"ratio {peer_s / timbrel_s:.1f}; "
            f"{(predicted != peer_predicted).sum()} decisions differ"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="?", default=Path("results"))
    results = parser.parse_args().results
    clips = list_clips(read_examples(results / "examples" / "windows.h5", values=False).rows)
    test_clips = clips.sample(min(TIMED_SOLOS, len(clips) // 3), random_state=0)
    with threadpool_limits(1):
        compare_sets(
            test_clips, read_table(results / "tables" / "solos_realtime_set.csv")["descriptor"]
        )
        compare_hierarchies(clips, test_clips)
