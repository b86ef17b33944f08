"""Livshin's classifiers as scikit-learn pipelines."""

from sklearn.pipeline import Pipeline

from timbrel.learn.gauss import Gaussian
from timbrel.learn.knn import Knn
from timbrel.learn.lda import Lda
from timbrel.learn.lvq import Lvq
from timbrel.learn.network import BackpropNetwork
from timbrel.learn.scaling import Scaling
from timbrel.learn.svm import Svm


def make_pipeline(name: str, seed: int = 0) -> Pipeline:
    """Return an unfitted pipeline that scales its own input.

    Parameters
    ----------
    name
        A key of `timbrel.learn.classifiers.CLASSIFIERS`, other than ``robust``.
    seed
        The seed of the initial weights or prototypes.

    Returns
    -------
    Pipeline
        Its steps are ``scale``, optionally ``lda`` and ``rescale``, and one of ``knn``, ``gauss``,
        ``lvq``, ``net`` and ``svm``. For example, ``set_params(knn__max_k=80)`` widens the search
        for K, and ``fit(X, y, knn__groups=sources)`` chooses K with whole sources held out.
    """
    lda = [("scale", Scaling("zscore")), ("lda", Lda())]
    bp80 = BackpropNetwork((80,), mse_goal=0.004, max_epochs=4000, random_state=seed)
    bp100x2 = BackpropNetwork((100, 100), mse_goal=0.005, max_epochs=2000, random_state=seed)
    steps = {
        "lda_knn": [*lda, ("knn", Knn())],
        "knn": [("scale", Scaling("minmax")), ("knn", Knn())],
        "gauss": [*lda, ("gauss", Gaussian())],
        "lvq": [*lda, ("lvq", Lvq(random_state=seed))],
        "bp80": [("scale", Scaling("minmax")), ("net", bp80)],
        "bp100x2": [("scale", Scaling("minmax")), ("net", bp100x2)],
        "lda_bp80": [*lda, ("rescale", Scaling("minmax")), ("net", bp80)],
        "lda_bp100x2": [*lda, ("rescale", Scaling("minmax")), ("net", bp100x2)],
        "svm": [("scale", Scaling("zscore")), ("svm", Svm())],
    }
    return Pipeline(steps[name])
