"""95% confidence intervals of scores in percent. Each has a positive width within 0 to 100."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

type SamplingUnit = Literal["notes", "rounds", "sources"]

INTERVAL_COLUMNS = ["ci_low_pct", "ci_high_pct"]
MEAN = "mean"  # the label of a row that averages the other rows
_UPPER_QUANTILE = 0.975
_RESAMPLE_COUNT = 2000


def group_rows(
    rows: pd.DataFrame, keys: Sequence[str]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Group ``rows`` by the columns ``keys``, in order of first appearance.

    Without ``keys``, all rows are one group. No group is empty.

    Yields
    ------
    key : dict
        The group's value in each of ``keys``.
    group : pandas.DataFrame
        The group's rows, with their index labels.
    """
    if keys and len(rows):
        for values, group in rows.groupby(list(keys), sort=False):
            yield dict(zip(keys, values, strict=True)), group
    elif len(rows):
        yield {}, rows


def compute_intervals(
    rows: pd.DataFrame, keys: Sequence[str], score: str, unit: SamplingUnit
) -> pd.DataFrame:
    """Return the 95% interval of the mean of the column ``score`` in each group of ``rows``.

    Parameters
    ----------
    rows : pandas.DataFrame
        The observations, with the columns ``keys`` and ``score``.
    keys : sequence of str
        The columns to group by.
    score : str
        The column to average, in percent. NaN is ignored, except that "sources" allows none.
    unit : {"notes", "rounds", "sources"}
        What is sampled independently.

        notes
            Each row is a note. Wilson's score interval, which is conservative for the mean of any
            scores between 0 and 100.
        rounds
            Each row is a round, whose ``sample_size`` counts its independent observations.
            Student's t interval, widened to cover Wilson's for one round: rounds resample the same
            recordings, so their agreement does not remove the sampling error of those recordings.
        sources
            Each row has a ``source``; ``rows`` is not empty, and ``keys`` is one column. A
            percentile bootstrap over sources, widened to cover Wilson's over sources: alone, it is
            too narrow with few sources, and has no width if they all have the same score.

    Returns
    -------
    pandas.DataFrame
        `INTERVAL_COLUMNS` for each group, in the order of `group_rows`; NaN if it has no score.
        For "sources", the index is the sorted key, followed by `MEAN` for the mean over groups.
    """
    if unit == "sources":
        (key,) = keys
        return _compute_source_intervals(rows, key, score)
    limits = [
        _compute_wilson_interval(group[score].mean(), group[score].count())
        if unit == "notes"
        else _compute_rounds_interval(group[score].dropna(), group["sample_size"].mean())
        for _, group in group_rows(rows, keys)
    ]
    return pd.DataFrame(limits, columns=INTERVAL_COLUMNS, dtype=float)


def _compute_wilson_interval(score_pct: float, sample_size: float) -> tuple[float, float]:
    if not sample_size:
        return np.nan, np.nan
    proportion, weight = np.clip(score_pct / 100, 0, 1), ndtri(_UPPER_QUANTILE) ** 2 / sample_size
    centre = proportion + weight / 2
    half_width = np.sqrt(weight * proportion * (1 - proportion) + weight**2 / 4)
    low_pct, high_pct = 100 * (centre + np.array([-half_width, half_width])) / (1 + weight)
    # Rounding must not put a score of 0 or 100 outside its interval.
    return float(np.clip(low_pct, 0, score_pct)), float(np.clip(high_pct, score_pct, 100))


def _compute_rounds_interval(scores_pct: pd.Series, sample_size: float) -> tuple[float, float]:
    half_width = stdtrit(len(scores_pct) - 1, _UPPER_QUANTILE) * scores_pct.sem()
    limits = scores_pct.mean() - half_width, scores_pct.mean() + half_width
    return _cover_wilson_interval(limits, scores_pct.mean(), sample_size)


def _compute_source_intervals(rows: pd.DataFrame, key: str, score: str) -> pd.DataFrame:
    cells = rows.groupby(["source", key])[score].agg(["sum", "size"]).unstack(fill_value=0)
    sums, sizes = cells["sum"].to_numpy(), cells["size"].to_numpy(float)
    source_count = len(cells)
    probabilities = np.full(source_count, 1 / source_count)
    draws = np.random.default_rng(0).multinomial(source_count, probabilities, _RESAMPLE_COUNT)
    with np.errstate(invalid="ignore"):  # a resample may contain no source of some group
        resampled = (draws @ sums) / (draws @ sizes)
    resampled = np.column_stack([resampled, np.nanmean(resampled, axis=1)])
    limits = np.nanquantile(resampled, [1 - _UPPER_QUANTILE, _UPPER_QUANTILE], axis=0).T
    means, weights = sums.sum(axis=0) / sizes.sum(axis=0), sizes / sizes.sum(axis=0)
    weights = np.column_stack([weights, weights.mean(axis=1)])
    sample_sizes = 1 / (weights**2).sum(axis=0)  # Kish's effective number of sources
    groups = zip(limits, [*means, means.mean()], sample_sizes, strict=True)
    intervals = [_cover_wilson_interval(*group) for group in groups]
    return pd.DataFrame(intervals, [*cells["sum"].columns, MEAN], INTERVAL_COLUMNS)


def _cover_wilson_interval(
    limits_pct: tuple[float, float], score_pct: float, sample_size: float
) -> tuple[float, float]:
    """Widen ``limits_pct``, which may be NaN, to cover Wilson's interval."""
    low_pct, high_pct = np.clip(limits_pct, 0, 100)
    wilson_low_pct, wilson_high_pct = _compute_wilson_interval(score_pct, sample_size)
    return float(np.fmin(low_pct, wilson_low_pct)), float(np.fmax(high_pct, wilson_high_pct))
