"""The registry of classifiers. The workflow imports it on every run, so it imports no estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from timbrel.errors import TimbrelError
from timbrel.sources import import_function


@dataclass(frozen=True)
class ClassifierSpec:
    """How the study builds and runs one classifier.

    Parameters
    ----------
    builder
        ``module:function``, relative to the package. The function takes ``seed`` and ``options``
        as keyword arguments, and returns an unfitted scikit-learn classifier that has
        ``predict_proba`` and scales its own input.
    options
        Further arguments of ``builder``.
    is_slow
        Whether it gets ``slow_rounds`` on notes, and folds in place of single sources on solos.
    features
        What it is fitted on: the ``full`` descriptor set, or the features of ``robust``, which
        include augmentations.
    """

    builder: str
    options: Mapping[str, Any] = field(default_factory=dict)
    is_slow: bool = False
    features: Literal["full", "robust"] = "full"


_PIPELINE = "learn.pipelines:make_pipeline"
CLASSIFIERS = {
    "lda_knn": ClassifierSpec(_PIPELINE, {"name": "lda_knn"}),
    "knn": ClassifierSpec(_PIPELINE, {"name": "knn"}),
    "gauss": ClassifierSpec(_PIPELINE, {"name": "gauss"}),
    "lvq": ClassifierSpec(_PIPELINE, {"name": "lvq"}),
    "bp80": ClassifierSpec(_PIPELINE, {"name": "bp80"}, is_slow=True),
    "bp100x2": ClassifierSpec(_PIPELINE, {"name": "bp100x2"}, is_slow=True),
    "lda_bp80": ClassifierSpec(_PIPELINE, {"name": "lda_bp80"}, is_slow=True),
    "lda_bp100x2": ClassifierSpec(_PIPELINE, {"name": "lda_bp100x2"}, is_slow=True),
    "svm": ClassifierSpec(_PIPELINE, {"name": "svm"}),
    "robust": ClassifierSpec(
        "learn.local_lda:make_pitch_local_lda", is_slow=True, features="robust"
    ),
}


def get_classifier_spec(name: str) -> ClassifierSpec:
    """Return the entry ``name`` of `CLASSIFIERS`, or raise `TimbrelError`."""
    if name not in CLASSIFIERS:
        raise TimbrelError(f"unknown classifier {name!r}; choose from {', '.join(CLASSIFIERS)}")
    return CLASSIFIERS[name]


def make_classifier(name: str, seed: int = 0) -> Any:
    """Return an unfitted scikit-learn classifier that scales its own input.

    Parameters
    ----------
    name
        A key of `CLASSIFIERS`. Its builder is imported by name, so a rule whose job calls this
        function lists that builder in its `JobFunction`.
    seed
        The seed of its random choices.
    """
    spec = get_classifier_spec(name)
    return import_function(spec.builder)(seed=seed, **spec.options)
