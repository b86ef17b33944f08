"""Trees of classes: given by a taxonomy, or built by clustering."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.kernel_approximation import Nystroem

from timbrel.errors import TimbrelError

type Paths = Mapping[str, Sequence[str]]  # the ancestors of each class, from below the root down

ROOT = "all"
_EMBEDDING_DIMENSIONS = 150
_RIDGE = 1e-3  # the variance added to every direction of the embedding


class Node(NamedTuple):
    """An inner node of a class tree. The root has level 1."""

    name: str
    level: int
    branches: dict[str, tuple[str, ...]]  # the classes under each child, by its name

    @property
    def classes(self) -> tuple[str, ...]:
        """All classes under this node, sorted."""
        return tuple(sorted(label for labels in self.branches.values() for label in labels))


def iter_nodes(paths: Paths, name: str = ROOT, level: int = 1) -> Iterator[Node]:
    """Yield the nodes of ``paths`` that have at least two branches, in pre-order.

    ``name`` and ``level`` are those of the first node. A branch with one class has its name.
    """
    if len(paths) < 2:
        return
    subtrees: dict[str, dict[str, Sequence[str]]] = {}
    for label, path in sorted(paths.items()):
        subtrees.setdefault(path[0] if path else label, {})[label] = path[1:]
    if len(subtrees) == 1:
        yield from iter_nodes(subtrees.popitem()[1], name, level)
        return
    subtrees = {child if len(tree) > 1 else min(tree): tree for child, tree in subtrees.items()}
    yield Node(name, level, {child: tuple(tree) for child, tree in subtrees.items()})
    for child, tree in subtrees.items():
        yield from iter_nodes(tree, child, level + 1)


def cluster_classes(X: np.ndarray, y: np.ndarray, gamma: float, distance: str, seed: int) -> Paths:
    """Cluster the classes by Ward's method, and cut the dendrogram into a tree of three levels.

    Parameters
    ----------
    X, y
        Features, shaped (rows, columns), and the label of each row.
    gamma
        Each class is modelled as a Gaussian in the feature space of the kernel
        exp(-gamma |x - x'|²), approximated by Nyström's method.
    distance
        A key of `DISTANCES`.
    seed
        The seed of the approximation.

    Returns
    -------
    Paths
        For n classes, the two cuts have n^⅓ and n^⅔ clusters, rounded up. A cluster's name is its
        labels joined by `` + ``.
    """
    if distance not in DISTANCES:
        raise TimbrelError(f"unknown distance {distance!r}; choose from {', '.join(DISTANCES)}")
    dimension_count = min(_EMBEDDING_DIMENSIONS, len(X))
    embedding = Nystroem(gamma=gamma, n_components=dimension_count, random_state=seed)
    points, classes = embedding.fit_transform(X.astype(float)), np.unique(y)
    ridge = _RIDGE * np.eye(points.shape[1])
    densities = [
        Density(points[y == label].mean(axis=0), np.cov(points[y == label].T, bias=True) + ridge)
        for label in classes
    ]
    # Both distances are quadratic in the difference of the means; Ward's method needs lengths.
    squares = [DISTANCES[distance](*pair) for pair in combinations(densities, 2)]
    dendrogram = linkage(np.sqrt(np.maximum(squares, 0)), "ward")
    cluster_counts = [int(np.ceil(len(classes) ** power - 1e-9)) for power in (1 / 3, 2 / 3)]
    cuts = [cut_tree(dendrogram, cluster_count)[:, 0] for cluster_count in cluster_counts]
    return {
        label: [" + ".join(map(str, classes[cut == cut[index]])) for cut in cuts]
        for index, label in enumerate(classes.tolist())
    }


class Density(NamedTuple):
    """A multivariate Gaussian."""

    mean: np.ndarray
    covariance: np.ndarray


def compute_symmetric_divergence(first: Density, second: Density) -> float:
    """Return the sum of the Kullback-Leibler divergences in both directions."""
    outer = np.outer(first.mean - second.mean, first.mean - second.mean)
    traces = [
        np.trace(np.linalg.solve(p.covariance, q.covariance + outer))
        for p, q in ((first, second), (second, first))
    ]
    return float(sum(traces) / 2 - len(outer))


def compute_bhattacharyya_distance(first: Density, second: Density) -> float:
    """Return the Bhattacharyya distance."""
    difference, pooled = first.mean - second.mean, (first.covariance + second.covariance) / 2
    log_determinants = np.linalg.slogdet([pooled, first.covariance, second.covariance])[1]
    log_ratio = log_determinants[0] - log_determinants[1:].mean()
    return float(difference @ np.linalg.solve(pooled, difference) / 8 + log_ratio / 2)


DISTANCES = {
    "divergence": compute_symmetric_divergence,
    "bhattacharyya": compute_bhattacharyya_distance,
}
