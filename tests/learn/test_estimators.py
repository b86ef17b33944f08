"""Every estimator in `timbrel.learn` passes scikit-learn's estimator checks."""

import importlib
import inspect
import pkgutil

from sklearn.base import BaseEstimator
from sklearn.utils.estimator_checks import parametrize_with_checks

from timbrel import learn
from timbrel.learn.base import Classifier
from timbrel.learn.cleaner import Cleaner
from timbrel.learn.elimination import Elimination
from timbrel.learn.essid.hierarchy import HierarchicalSvm
from timbrel.learn.essid.mixtures import GmmClassifier
from timbrel.learn.gauss import Gaussian
from timbrel.learn.knn import Knn
from timbrel.learn.lda import Lda
from timbrel.learn.local_lda import PitchLocalLDA
from timbrel.learn.lvq import Lvq
from timbrel.learn.network import BackpropNetwork
from timbrel.learn.one_vs_all import OneVsAll
from timbrel.learn.outliers import (
    DeviationRemover,
    IqrRemover,
    LooRemover,
    MiqrRemover,
    Remover,
    ScoRemover,
)
from timbrel.learn.scaling import Scaling
from timbrel.learn.selection import (
    ClusteredLdaSelector,
    CoefficientThresholdSelector,
    MutualInformation,
    ReliefF,
    Selector,
)
from timbrel.learn.svm import Svm

# Iteration counts are reduced for speed.
ESTIMATORS = [
    Scaling("minmax"),
    Scaling("zscore"),
    Lda(shrinkage=0.1),
    Knn(),
    Gaussian(),
    Lvq(),
    Svm(),
    BackpropNetwork((8,), max_epochs=15),
    OneVsAll(Knn()),
    PitchLocalLDA(calibration_folds=2),
    HierarchicalSvm(),
    GmmClassifier(max_components=2),
    Elimination(2),
    CoefficientThresholdSelector(),
    MutualInformation(2),
    ReliefF(2),
    ClusteredLdaSelector(2),
    IqrRemover(),
    DeviationRemover(),
    MiqrRemover(),
    ScoRemover(round_count=2),
    LooRemover(),
    Cleaner(),
]


@parametrize_with_checks(ESTIMATORS)
def test_estimator_passes_scikit_learn_check(estimator, check):
    check(estimator)


def test_estimators_list_includes_every_concrete_class():
    modules = pkgutil.walk_packages(learn.__path__, "timbrel.learn.")
    expected = {
        member
        for module in modules
        for _, member in inspect.getmembers(importlib.import_module(module.name), inspect.isclass)
        if member.__module__ == module.name and issubclass(member, BaseEstimator)
    }
    assert set(map(type, ESTIMATORS)) == expected - {Classifier, Remover, Selector}
