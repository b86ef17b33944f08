"""The windows grade and the solos grade of predictions for windows.

The windows grade is the share of a solo's windows that are classified correctly; the solos grade
is whether their plurality is correct. Both are averaged over each instrument's solos, then over
instruments. Where the rows have ``kept``, only those windows vote, and the others count as wrong.
"""

from collections.abc import Sequence

import pandas as pd

from timbrel.evaluate.intervals import MEAN, compute_intervals, group_rows
from timbrel.evaluate.scores import score_hits
from timbrel.evaluate.votes import vote_recordings
from timbrel.store import Examples

_SCORES = ["windows_pct", "solos_pct", "coverage_pct", "kept_windows_pct"]
_INTERVALS = {
    "solos_pct": ["ci_low_pct", "ci_high_pct"],
    "windows_pct": ["windows_ci_low_pct", "windows_ci_high_pct"],
}
_COVERAGE_COLUMNS = ["coverage_pct", "kept_windows_pct", "solos_lost"]
_COLUMNS = [
    "windows_pct",
    "solos_pct",
    *_INTERVALS["solos_pct"],
    *_INTERVALS["windows_pct"],
    *_COVERAGE_COLUMNS,
    "solos",
    "sources",
    "solos_left_out",
    "rendered",
]


def grade_solos(predictions: Examples) -> pd.DataFrame:
    """Grade each solo in each split that tests it.

    Parameters
    ----------
    predictions
        The predictions of windows, with ``solo``, ``source``, ``instrument`` and ``rendered``.

    Returns
    -------
    pandas.DataFrame
        A row for each split and solo, with ``windows_pct``, ``solos_pct``, ``coverage_pct`` and
        ``kept_windows_pct``. ``predicted`` is the plurality, or "" if no window was kept.
    """
    rows = predictions.rows
    is_kept = rows["kept"] if "kept" in rows else pd.Series(True, rows.index)
    solo_codes = rows.groupby(["split", "solo"], sort=False).ngroup()
    hits = score_hits(rows).where(is_kept)
    scores = {
        "windows_pct": hits.fillna(0),
        "coverage_pct": 100 * is_kept,
        "kept_windows_pct": hits,
    }
    solos = rows.set_index(solo_codes.to_numpy())[~solo_codes.duplicated().to_numpy()]
    solos = solos[["split", "solo", "source", "instrument", "rendered", "testable", "truth"]]
    pluralities = vote_recordings(predictions.values[is_kept], solo_codes[is_kept])
    solos = solos.assign(predicted=pluralities.reindex(solos.index).fillna(""))
    solos = solos.join(pd.DataFrame(scores).groupby(solo_codes).mean())
    return solos.assign(solos_pct=score_hits(solos))


def summarize_grades(
    predictions: Examples, keys: Sequence[str] = (), by: str = "instrument"
) -> pd.DataFrame:
    """Grade each combination of ``keys``: a row for each value of ``by``, then their `MEAN`.

    Parameters
    ----------
    predictions
        As in `grade_solos`.
    keys
        The columns that identify a condition.
    by
        ``instrument`` or ``split``.

    Returns
    -------
    pandas.DataFrame
        Both grades in percent, with 95% intervals over sources. ``solos_left_out`` counts the solos
        whose class was not in training, and ``solos_lost`` those with no kept window.
    """
    records = [
        key | record
        for key, group in group_rows(predictions.rows.reset_index(drop=True), keys)
        for record in _build_records(grade_solos(predictions.take(group.index.to_numpy())), by)
    ]
    table = pd.DataFrame(records, columns=[*keys, by, *_COLUMNS])
    return table if "kept" in predictions.rows else table.drop(columns=_COVERAGE_COLUMNS)


def summarize_mean_grades(predictions: Examples, keys: Sequence[str] = ()) -> pd.DataFrame:
    """Return only the rows of the mean over instruments from `summarize_grades`."""
    table = summarize_grades(predictions, keys)
    return table[table.pop("instrument") == MEAN].reset_index(drop=True)


def _build_records(solos: pd.DataFrame, by: str) -> list[dict]:
    """Return a record for each value of ``by``, then their mean. Untestable ones score NaN."""
    tested = solos[solos["testable"]]
    scores = tested.groupby(by)[_SCORES].mean()
    scores.loc[MEAN] = scores.mean()
    if len(tested):
        for score, limits in _INTERVALS.items():
            scores[limits] = compute_intervals(tested, [by], score, "sources")
    groups = dict(iter(solos.groupby(by))) | {MEAN: solos}
    return [
        {by: name, **row, **_count_solos(groups[name])}
        for name, row in scores.reindex(list(groups)).iterrows()
    ]


def _count_solos(solos: pd.DataFrame) -> dict:
    tested = solos[solos["testable"]]
    return {
        "solos": tested["solo"].nunique(),
        "sources": tested["source"].nunique(),
        "solos_lost": tested["solo"][tested["predicted"] == ""].nunique(),
        "solos_left_out": solos["solo"].nunique() - tested["solo"].nunique(),
        "rendered": bool((tested if len(tested) else solos)["rendered"].any()),
    }
