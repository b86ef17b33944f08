"""Elimination from 500 descriptors to one on 4,400 rows: timbrel against refitting scikit-learn.

Both use the plain LDA, unshrunk and unbalanced, so that the rankings must be the same.
"""

import numpy as np
from lda_knn import make_rows, measure_cpu_time
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from timbrel.learn.elimination import Elimination


def rank_with_timbrel(X, y):
    return list(Elimination(shrinkage=0, balanced=False).fit(X, y).order_)


def rank_with_sklearn(X, y):
    X, remaining, dropped = scale(X), list(range(X.shape[1])), []
    while len(remaining) > 1:
        lda = LinearDiscriminantAnalysis(solver="eigen").fit(X[:, remaining], y)
        ratios = lda.explained_variance_ratio_
        dropped.append(remaining.pop((np.abs(lda.scalings_[:, : len(ratios)]) @ ratios).argmin()))
    return remaining + dropped[::-1]


if __name__ == "__main__":
    X, y = make_rows()
    X = X.astype(np.float64)
    with threadpool_limits(1):
        timbrel_s, ranking = measure_cpu_time(rank_with_timbrel, X, y, repeats=1)
        peer_s, peer_ranking = measure_cpu_time(rank_with_sklearn, X, y, repeats=1)
    print(f"timbrel      {timbrel_s:6.2f} s\nscikit-learn {peer_s:6.2f} s")
    print(f"ratio {peer_s / timbrel_s:.0f}, same ranking: {ranking == peer_ranking}")
