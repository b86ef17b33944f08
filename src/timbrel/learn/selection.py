"""Feature selectors that rank the columns on the training rows and select the best."""

from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist, squareform
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from timbrel.learn.base import argsort_by_content, require_two_classes, validate_training_data
from timbrel.learn.lda import Lda, compute_row_weights, compute_scatter
from timbrel.learn.scaling import Scaling


class Selector(SelectorMixin, BaseEstimator):
    """Select the first ``feature_count`` columns of a ranking. Subclasses add ``_rank_columns``.

    ``feature_count`` can be changed after fitting.

    Attributes
    ----------
    order_ : ndarray of shape (columns,)
        All column indexes, best first. Constant columns are last.
    """

    feature_count: int
    scaling = "minmax"
    classes_: np.ndarray

    def fit(self, X: Any, y: Any) -> Self:
        """Rank the columns of ``X``, shaped (rows, columns), for the labels ``y``."""
        X, codes = validate_training_data(self, X, y)
        require_two_classes(self)
        row_order = argsort_by_content(X, codes)
        scaling = Scaling(self.scaling).fit(X)
        order = self._rank_columns(scaling.transform(X[row_order]), codes[row_order])
        varying, constant = np.flatnonzero(scaling.support_), np.flatnonzero(~scaling.support_)
        self.order_ = np.concatenate([varying[order], constant])
        return self

    def _rank_columns(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Return the column indexes of the scaled ``X``, best first."""
        raise NotImplementedError

    def _get_feature_count(self) -> int:
        return self.feature_count

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.argsort(self.order_) < self._get_feature_count()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class CoefficientThresholdSelector(Selector):
    """Select the columns with a large LDA coefficient: Livshin's method before elimination.

    Its two defects are reproduced: the columns are not scaled, and negative coefficients never
    pass the threshold. The tables call it ``legacy``.

    Parameters
    ----------
    dimension_count
        The number of leading discriminants to examine.
    threshold
        A column is selected if its coefficient in any of those discriminants exceeds this fraction
        of that discriminant's largest coefficient.
    scaling
        The method of `Scaling` that is applied first.

    Attributes
    ----------
    feature_count_ : int
        The number of selected columns.
    """

    def __init__(
        self, dimension_count: int = 8, threshold: float = 0.2, scaling: str = "none"
    ) -> None:
        self.dimension_count = dimension_count
        self.threshold = threshold
        self.scaling = scaling

    def _rank_columns(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        coefficients = Lda().fit(X, codes).scalings_[:, : self.dimension_count]
        ratios = (coefficients / coefficients.max(axis=0)).max(axis=1)
        self.feature_count_ = int((ratios > self.threshold).sum())
        return np.argsort(-ratios, kind="stable")

    def _get_feature_count(self) -> int:
        return self.feature_count_


class MutualInformation(Selector):
    """Rank the columns by their mutual information I with the class.

    Parameters
    ----------
    feature_count
        The number of columns to select.
    bin_count
        The number of equally populated bins into which each column is quantised.
    redundancy
        Whether to use the mRMR criterion: I(x; class) minus the mean of I(x; s) over the columns s
        already selected, where I = -ln(1 - ρ²)/2 for a rank correlation ρ. Otherwise each column
        is scored independently.
    """

    def __init__(
        self, feature_count: int = 40, bin_count: int = 8, redundancy: bool = True
    ) -> None:
        self.feature_count = feature_count
        self.bin_count = bin_count
        self.redundancy = redundancy

    def _rank_columns(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        ranks = rankdata(X, axis=0)
        bins = ((ranks - 0.5) * self.bin_count / len(X)).astype(int)
        relevance = compute_mutual_information(bins, codes)
        if not self.redundancy:
            return np.argsort(-relevance, kind="stable")
        correlations = np.atleast_2d(np.corrcoef(ranks, rowvar=False))
        # The floor limits the information between two columns to ln(bin_count).
        pair_information = -np.log(np.maximum(1 - correlations**2, self.bin_count**-2.0)) / 2
        order, redundancy_sums = np.empty(len(relevance), int), np.zeros(len(relevance))
        for rank in range(len(order)):
            order[rank] = best = np.argmax(relevance - redundancy_sums / max(rank, 1))
            relevance[best] = -np.inf
            redundancy_sums += pair_information[best]
        return order


def compute_mutual_information(bins: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the mutual information, in nats, between each column of ``bins`` and ``codes``.

    Both hold non-negative integers, shaped (rows, columns) and (rows,).
    """
    joint = np.zeros((bins.shape[1], bins.max() + 1, codes.max() + 1))
    np.add.at(joint, (np.arange(bins.shape[1]), bins, codes[:, None]), 1 / len(bins))
    independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    ratios = np.divide(joint, independent, out=np.ones_like(joint), where=joint > 0)
    return (joint * np.log(ratios)).sum(axis=(1, 2))


class ReliefF(Selector):
    """Rank the columns by ReliefF, with Manhattan distances between min-max scaled rows.

    Parameters
    ----------
    feature_count
        The number of columns to select.
    neighbour_count
        The number of nearest rows of each class with which a probe is compared.
    max_probes
        The maximum number of probes: rows, evenly spaced after sorting by class.

    Attributes
    ----------
    weights_ : ndarray of shape (varying columns,)
        The mean difference from a probe to its neighbours in the other classes, weighted by their
        priors, minus the mean difference to its neighbours in its own class.
    """

    def __init__(
        self, feature_count: int = 40, neighbour_count: int = 10, max_probes: int = 300
    ) -> None:
        self.feature_count = feature_count
        self.neighbour_count = neighbour_count
        self.max_probes = max_probes

    def _rank_columns(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        probes = np.linspace(0, len(X) - 1, min(self.max_probes, len(X))).round().astype(int)
        distances = cdist(X[probes], X, "cityblock")
        distances[np.arange(len(probes)), probes] = np.inf
        priors = np.bincount(codes) / len(X)
        self.weights_ = np.zeros(X.shape[1])
        for code, prior in enumerate(priors):
            members = np.flatnonzero(codes == code)
            order = np.argsort(distances[:, members], kind="stable")
            neighbours = members[order[:, : self.neighbour_count]]
            neighbour_counts = np.maximum((neighbours != probes[:, None]).sum(axis=1), 1)
            factors = np.where(codes[probes] == code, -1, prior / (1 - priors[codes[probes]]))
            differences = np.abs(X[neighbours] - X[probes, None]).sum(axis=1)
            self.weights_ += (factors / neighbour_counts) @ differences / len(probes)
        return np.argsort(-self.weights_, kind="stable")


class ClusteredLdaSelector(Selector):
    """Select the column of highest LDA weight from each cluster (after Essid et al., 2006).

    The columns are clustered by Ward's method on √(1 - |correlation|).

    Parameters
    ----------
    feature_count
        The number of clusters, and so of columns to select.
    candidate_factor
        Only the ``candidate_factor * feature_count`` columns of highest weight are clustered. A
        noise column correlates with no other, so each would otherwise form its own cluster.
    """

    scaling = "zscore"

    def __init__(self, feature_count: int = 40, candidate_factor: int = 3) -> None:
        self.feature_count = feature_count
        self.candidate_factor = candidate_factor

    def _rank_columns(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        scatter = compute_scatter(X, codes, compute_row_weights(codes))
        order = np.argsort(-scatter.compute_discriminants().column_weights, kind="stable")
        if not 1 < self.feature_count < X.shape[1]:
            return order
        X = X[:, order[: self.candidate_factor * self.feature_count]]
        distances = squareform(np.sqrt(np.maximum(1 - np.abs(X.T @ X) / len(X), 0)), checks=False)
        clusters = cut_tree(linkage(distances, "ward"), self.feature_count)[:, 0]
        selected_ranks = np.sort(np.unique(clusters, return_index=True)[1])
        return np.concatenate([order[selected_ranks], np.delete(order, selected_ranks)])
