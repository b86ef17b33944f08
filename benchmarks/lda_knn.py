"""LDA, then K from 1 to 20 by leave-one-out, on 4,400 × 500 values: timbrel against scikit-learn.

scikit-learn is configured for speed: the covariance solver with fixed shrinkage, one neighbour
search for all K, and vectorised votes. Both get float32 rows and one thread.
"""

import time

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from timbrel.learn.classifiers import make_classifier

ROW_COUNT, COLUMN_COUNT, CLASS_COUNT, MAX_K = 4400, 500, 16, 20


def make_rows():
    """Return ``X`` and ``y`` of overlapping classes, with correlated columns."""
    rng = np.random.default_rng(0)
    y = rng.integers(CLASS_COUNT, size=ROW_COUNT)
    latent = 0.5 * rng.normal(size=(CLASS_COUNT, 60))[y] + rng.normal(size=(ROW_COUNT, 60))
    X = latent @ rng.normal(size=(60, COLUMN_COUNT)) + 4 * rng.normal(
        size=(ROW_COUNT, COLUMN_COUNT)
    )
    return X.astype(np.float32), y


def score_with_timbrel(X, y):
    return make_classifier("lda_knn").fit(X, y)["knn"].accuracy_by_k_.max()


def score_with_sklearn(X, y, algorithm):
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1)
    points = lda.fit_transform(StandardScaler().fit_transform(X), y)
    search = NearestNeighbors(n_neighbors=MAX_K, algorithm=algorithm).fit(points)
    neighbours = y[search.kneighbors(return_distance=False)]
    votes = np.eye(CLASS_COUNT, dtype=np.int8)[neighbours].cumsum(axis=1, dtype=np.int8)
    return (votes.argmax(axis=2) == y[:, None]).mean(axis=0).max()


def measure_cpu_time(function, *arguments, repeats=7):
    """Return the minimum CPU time in seconds of ``repeats`` calls, and the result."""
    times_s = []
    for _ in range(repeats):
        start_s = time.process_time()
        result = function(*arguments)
        times_s.append(time.process_time() - start_s)
    return min(times_s), result


if __name__ == "__main__":
    X, y = make_rows()
    with threadpool_limits(1):
        timbrel_s, accuracy = measure_cpu_time(score_with_timbrel, X, y)
        peer_s, peer_accuracy = min(
            measure_cpu_time(score_with_sklearn, X, y, name) for name in ("brute", "kd_tree")
        )
    print(f"timbrel      {timbrel_s * 1000:5.0f} ms, leave-one-out accuracy {accuracy:.3f}")
    print(f"scikit-learn {peer_s * 1000:5.0f} ms, leave-one-out accuracy {peer_accuracy:.3f}")
    print(f"ratio {peer_s / timbrel_s:.1f}")
