"""The evaluation harness: check a split for leaks, fit an estimator, and keep its predictions.

Every experiment takes its training and test examples from `sides`. An estimator receives more than
``X`` and ``y`` by scikit-learn's metadata routing, which is enabled only inside this module:

``groups``
    An integer for each training row, equal for the rows of one source.
``rows``
    The training rows' metadata, as a data frame. An estimator that requests it is also given the
    augmentations, and is always fitted on instruments. If ``predict_proba`` requests it, it is the
    test rows' metadata without their labels.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.metadata_routing import get_routing_for_object

from timbrel.errors import UnsupportedError
from timbrel.evaluate.players import find_same_player_rows
from timbrel.evaluate.protocols import Split, is_original
from timbrel.learn.knn import Knn
from timbrel.store import Examples, concat_predictions

_LABEL_COLUMNS = ("instrument", "family", "articulation", "truth")


class LeakError(RuntimeError):
    """A split trains on a source or a player that it tests, or tests on augmentations."""


def sides(
    examples: Examples, split: Split, parts: pd.DataFrame | None = None
) -> tuple[Examples, Examples]:
    """Return the training and test examples of ``split``, after the leak check.

    Parameters
    ----------
    examples
        The examples that ``split`` indexes.
    split
        The split to check.
    parts
        Required if the test rows are notes of mixes; see `find_same_player_rows`.

    Raises
    ------
    LeakError
        If a training row is by a tested player, or a test row is an augmentation.
    """
    train, test = examples.take(split.train), examples.take(split.test)
    if (is_leaked := find_same_player_rows(train.rows, test.rows, parts)).any():
        leaked_rows = train.rows[is_leaked]
        test_rows = test.rows if parts is None else parts[parts["mix"].isin(test.rows["mix"])]
        shared = set(leaked_rows["source"]) & set(test_rows["source"])
        if parts is not None:  # a source also plays in the mixes that it accompanies
            train_parts = parts[parts["mix"].isin(leaked_rows["mix"])]
            shared |= set(train_parts["source"]) & set(test_rows["source"])
        if shared:
            raise LeakError(f"source {min(shared)!r} is on both sides of split {split.name!r}")
        collection = leaked_rows["collection"].min()
        raise LeakError(f"the players of {collection!r} are on both sides of split {split.name!r}")
    if not is_original(test.rows).all():
        raise LeakError(f"split {split.name!r} tests on augmentations")
    return train, test


def predict_splits(
    examples: Examples,
    splits: Iterable[Split],
    estimator: Any,
    label: str = "instrument",
    *,
    allow_empty: bool = False,
) -> Examples:
    """Fit a clone of ``estimator`` on each of ``splits``, and predict the column ``label``.

    Returns
    -------
    Examples
        The test rows of all splits, as `build_predictions` gives them. The values are the
        probability of each class.

    Raises
    ------
    UnsupportedError
        If no split has both training and test rows, unless ``allow_empty`` is true.
    """
    splits = splits if allow_empty else select_test_splits(splits)
    return concat_predictions(predict_split(examples, split, estimator, label) for split in splits)


def predict_split(
    examples: Examples, split: Split, estimator: Any, label: str = "instrument"
) -> Examples:
    """Return what `predict_splits` does, for one ``split``."""
    probabilities = predict_probabilities(examples, split, estimator, label)
    return build_predictions(examples, split, probabilities, label)


def predict_taxonomies(
    examples: Examples, split: Split, estimator: Any, taxonomies: Sequence[str]
) -> list[Examples]:
    """Return the predictions of ``split`` in each of ``taxonomies``, with a ``taxonomy`` column.

    An estimator that requests ``rows`` is fitted once, and the probability of a coarser class is
    the sum over its instruments.
    """
    if requests_rows(estimator) and len(split.train):
        by_instrument = predict_probabilities(examples, split, estimator, "instrument")
        classes = examples.rows.drop_duplicates("instrument").set_index("instrument", drop=False)
        tables = [by_instrument.T.groupby(classes[taxonomy]).sum().T for taxonomy in taxonomies]
    else:
        tables = [predict_probabilities(examples, split, estimator, name) for name in taxonomies]
    return [
        build_predictions(examples, split, probabilities, taxonomy).assign(taxonomy=taxonomy)
        for taxonomy, probabilities in zip(taxonomies, tables, strict=True)
    ]


def predict_probabilities(
    examples: Examples, split: Split, estimator: Any, label: str, parts: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return probabilities: a row for each test example, and a column for each training class.

    ``parts`` is passed to `sides`.
    """
    train, test = sides(examples, split, parts)
    classes = train.rows[label].unique()
    if len(classes) <= 1:
        return pd.DataFrame(np.ones((len(test), len(classes))), columns=classes)
    fitted = fit_estimator(train, estimator, label)
    metadata = {}
    if get_routing_for_object(fitted).consumes("predict_proba", ["rows"]):
        metadata["rows"] = test.rows.drop(columns=[label, *_LABEL_COLUMNS], errors="ignore")
    return pd.DataFrame(fitted.predict_proba(test.values, **metadata), columns=fitted.classes_)


def build_predictions(
    examples: Examples, split: Split, probabilities: pd.DataFrame, label: str
) -> Examples:
    """Join the test rows of ``split`` to their ``probabilities``.

    The rows gain ``split``, ``truth`` (the column ``label``), ``predicted`` and ``testable``,
    which is false if the training rows lack the true class. The functions of `scores` count such
    rows, but do not score them.
    """
    rows, classes = examples.rows.iloc[split.test], probabilities.columns
    rows = rows.assign(
        split=split.name,
        truth=rows[label],
        predicted=classes[probabilities.to_numpy().argmax(axis=1)] if len(classes) else "",
        testable=rows[label].isin(classes),
    )
    return Examples(rows, probabilities)


def fit_estimator(examples: Examples, estimator: Any, label: str = "instrument") -> Any:
    """Return a clone of ``estimator``, fitted to the column ``label`` of ``examples``."""
    requested = _get_requested_metadata(estimator)
    if "rows" not in requested:
        examples = examples.take(is_original(examples.rows))
    metadata = {
        name: examples.rows if name == "rows" else pd.factorize(examples.rows["source"])[0]
        for name in requested
    }
    with config_context(enable_metadata_routing=True):
        return clone(estimator).fit(examples.values, examples.rows[label].to_numpy(str), **metadata)


def requests_rows(estimator: Any) -> bool:
    """Return whether the ``fit`` of ``estimator`` requests the metadata ``rows``."""
    return "rows" in _get_requested_metadata(estimator)


def configure_grouped_knn(estimator: Any, **knn_params: Any) -> Any:
    """Return a clone of ``estimator`` in which each `Knn` has ``knn_params`` and requests groups.

    The nearest neighbours of a window or of a note in a solo come from its own recording, so K
    must be chosen with whole sources left out. An estimator without a `Knn` is only cloned.
    """
    estimator = clone(estimator)
    with config_context(enable_metadata_routing=True):
        for step in [estimator, *estimator.get_params().values()]:
            if isinstance(step, Knn):
                step.set_params(**knn_params).set_fit_request(groups=True)
    return estimator


def select_test_splits(splits: Iterable[Split]) -> list[Split]:
    """Return the ``splits`` that have test rows, after the check of `select_usable_splits`."""
    test_splits = [split for split in splits if len(split.test)]
    select_usable_splits(test_splits)
    return test_splits


def select_usable_splits(splits: Iterable[Split]) -> list[Split]:
    """Return the ``splits`` that have rows on both sides; raise `UnsupportedError` if none do."""
    usable_splits = [split for split in splits if len(split.train) and len(split.test)]
    if not usable_splits:
        raise UnsupportedError("too few sources to hold any out for testing; add recordings")
    return usable_splits


def _get_requested_metadata(estimator: Any) -> set[str]:
    return get_routing_for_object(estimator).consumes("fit", ["groups", "rows"])
