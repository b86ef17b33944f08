"""Rank a database's sounds by the probability of a fault, with no pretrained model."""

from functools import cache

import numpy as np
import pandas as pd

from timbrel.audio.conversion import convert_to_mono
from timbrel.datasets.readers.paths import find_instruments
from timbrel.descriptors.describe import check_length
from timbrel.descriptors.note_analysis import ALONE, NAMES, PITCH
from timbrel.dsp.grid import RATE_HZ
from timbrel.dsp.units import estimate_tuning
from timbrel.features.extractor import limit_duration
from timbrel.features.streaming import iter_note_features
from timbrel.learn.cleaner import MIN_ROWS, Cleaner
from timbrel.learn.scaling import find_varying_columns
from timbrel.store import Examples
from timbrel.taxonomy import Taxonomy

COLUMNS = ["database", "path", "start_s", "instrument", "suspicion", "reason", "likely"]
QUIET_DB = -60.0  # a sound with a lower peak is reported as nearly silent
MISTUNED_CENTS = 30.0
MAX_DURATION_S = 300.0  # `extract_audit_features` is given at least this much of a longer sound
_PEAK_TOLERANCE = 1e-3  # samples within this fraction of the peak count as equal to it
_MIN_CLIPPED_RUN_SAMPLES = 3
_CLIPPED_FRACTION = 1e-3  # of the samples
_MIN_REPORTED_SUSPICION = 0.05
_TUNING_PRIOR_NOTES = 3  # the weight of a prior at A = 440 Hz
# The suspicions of the findings that have no degree.
_QUIET_SUSPICION = 0.8
_DUPLICATE_SUSPICION = 0.7
_CONFLICT_SUSPICION = 0.6
_UNLABELLED_SUSPICION = 0.3
_OCTAVE_SUSPICION = 0.1

type Finding = tuple[np.ndarray, list[str]]  # for each row, a suspicion and its message


@limit_duration(MAX_DURATION_S)
def extract_audit_features(samples: np.ndarray, sample_rate_hz: int) -> Examples:
    """Extract one row: the loudness-weighted mean of the descriptors of the sound's notes.

    The row's metadata has ``peak_db``, and ``clipped`` from `compute_clipped_fraction`.
    """
    mono = convert_to_mono(samples, sample_rate_hz, RATE_HZ)
    check_length(len(samples), sample_rate_hz)
    _, loudness, values = map(np.concatenate, zip(*iter_note_features([mono]), strict=True))
    mean = pd.DataFrame([np.average(values, 0, loudness)], columns=NAMES)
    peak_db = 20 * np.log10(_get_peak(samples))
    return Examples(
        pd.DataFrame({"peak_db": [peak_db], "clipped": compute_clipped_fraction(samples)}), mean
    )


def compute_clipped_fraction(samples: np.ndarray) -> float:
    """Return the fraction of mono ``samples`` that are clipped, at any later gain.

    A clipped run is at the peak amplitude. The crest of a low tone is nearly flat too, so a run
    counts only if the waveform rises steeply into it.
    """
    peak = _get_peak(samples)
    threshold = peak * (1 - _PEAK_TOLERANCE)
    is_at_peak = (samples > threshold) | (samples < -threshold)
    edges = np.flatnonzero(np.diff(is_at_peak, prepend=False, append=False))
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    preceding = samples[np.maximum(starts - 1 - lengths // 2, 0)]
    rises = 1 - (samples[starts] / peak) * (preceding / peak)
    is_clipped = (lengths >= _MIN_CLIPPED_RUN_SAMPLES) & (rises > 10 * _PEAK_TOLERANCE)
    return float(lengths[is_clipped].sum() / len(samples))


def _get_peak(samples: np.ndarray) -> float:
    return max(samples.max(), -samples.min())  # `abs` would copy the samples


def rank_sounds(examples: Examples, rejected: pd.DataFrame, taxonomy: Taxonomy) -> pd.DataFrame:
    """Rank sounds by suspicion, from 1 down to 0. Each database is scored separately.

    Parameters
    ----------
    examples
        Reviewed rows with the output of `extract_audit_features`. ``instrument`` may be empty.
    rejected
        Index rows that already have a ``reason``. Their suspicion is 1.
    taxonomy
        The instruments to search for in file and directory names.

    Returns
    -------
    pandas.DataFrame
        `COLUMNS`, with a row for each sound.
    """
    parts = [rejected.assign(suspicion=1.0, likely="")[COLUMNS]]
    for indices in examples.rows.groupby("database").indices.values() if len(examples) else ():
        database = examples.take(indices)
        rows = database.rows
        label_finding, likely = _check_labels(database)
        findings = [
            label_finding,
            _check_missing_labels(rows),
            _check_file_names(rows, taxonomy),
            _check_duplicates(rows),
            *_check_levels(rows),
            *_check_tuning(database),
        ]
        suspicions, messages = (np.array(part).T for part in zip(*findings, strict=True))
        reasons = list(map(_join_messages, suspicions, messages, strict=True))
        suspicion = 1 - np.prod(1 - suspicions, axis=1)
        parts.append(rows.assign(suspicion=suspicion, reason=reasons, likely=likely)[COLUMNS])
    table = pd.concat(parts).sort_values(["database", "path", "start_s"])
    return table.sort_values("suspicion", ascending=False, kind="stable", ignore_index=True)


def _join_messages(suspicions: np.ndarray, messages: np.ndarray) -> str:
    order = np.argsort(-suspicions, kind="stable")
    return "; ".join(messages[order][suspicions[order] > _MIN_REPORTED_SUSPICION])


def _check_labels(database: Examples) -> tuple[Finding, np.ndarray]:
    """Run `Cleaner` on the labelled rows. Also return each row's likeliest instrument."""
    labels = database.rows["instrument"].to_numpy(object)
    is_labelled = labels != ""
    suspicions, messages, likely = np.zeros(len(labels)), np.full_like(labels, ""), labels.copy()
    features = database.values[is_labelled]
    if len(features) >= MIN_ROWS and find_varying_columns(features.to_numpy()).any():
        cleaner = Cleaner().fit(features, labels[is_labelled].astype(str))
        suspicions[is_labelled], likely[is_labelled] = cleaner.suspicion_, cleaner.likely_
        messages[is_labelled] = [
            f"{'mislabelled' if is_mislabelled else 'unusual'}: {reason}"
            for is_mislabelled, reason in zip(cleaner.mislabelled_, cleaner.reason_, strict=True)
        ]
    return (suspicions, messages.tolist()), likely.astype(str)


def _check_missing_labels(rows: pd.DataFrame) -> Finding:
    """A missing label is a fault only in a database whose other sounds have labels."""
    is_unlabelled = (rows["instrument"] == "").to_numpy()
    suspicion = 0.0 if is_unlabelled.all() else _UNLABELLED_SUSPICION
    message = "unlabelled: give its instrument in an index.csv"
    return suspicion * is_unlabelled, [message] * len(rows)


def _check_file_names(rows: pd.DataFrame, taxonomy: Taxonomy) -> Finding:
    """Find files that are named for another instrument than the directory that labels them."""
    built_in = Taxonomy()
    search_name = cache(lambda name: find_instruments(name, taxonomy))

    def is_compatible(name: str, label: str) -> bool:
        """``clarinet`` fits ``bass_clarinet``, and ``saxophone`` fits an added ``alto_sax``."""
        words = set(name.removesuffix("_pizzicato").split("_"))
        return words <= set(label.split("_")) or name == built_in.find_instrument(label)

    messages = []
    for path, label in zip(rows["path"], rows["instrument"], strict=True):
        *directories, file_name = path.split("/")
        in_name = search_name(file_name.rpartition(".")[0])
        in_directories = [
            name
            for directory in directories
            for name in (*search_name(directory), taxonomy.find_instrument(directory))
            if name and (not label or is_compatible(name, label))
        ]
        expected = label or (in_directories[-1] if in_directories else "")
        is_conflict = (
            in_name and in_directories and not any(is_compatible(n, expected) for n in in_name)
        )
        messages.append(
            f"conflict: its name says {in_name[0]}, but its directory says {expected}"
            if is_conflict
            else ""
        )
    return _CONFLICT_SUSPICION * np.array(list(map(bool, messages))), messages


def _check_duplicates(rows: pd.DataFrame) -> Finding:
    names = rows["database"] + ":" + rows["path"]
    first_copies = (
        names.where(names != rows["recording"]).groupby(rows["recording"]).transform("first")
    )
    others = (
        rows["recording"].where(names != rows["recording"], first_copies).fillna("another sound")
    )
    return _DUPLICATE_SUSPICION * (rows["recording"] != "").to_numpy(), [
        f"duplicate of {name}" for name in others
    ]


def _check_levels(rows: pd.DataFrame) -> list[Finding]:
    clipped, peak_db = rows["clipped"].to_numpy(), rows["peak_db"].to_numpy()
    return [
        (
            np.interp(clipped, [_CLIPPED_FRACTION / 2, _CLIPPED_FRACTION, 0.05], [0, 0.4, 0.9]),
            [f"clipped: {fraction:.1%} of the samples" for fraction in clipped],
        ),
        (
            _QUIET_SUSPICION * (peak_db < QUIET_DB),
            [f"nearly silent: the peak is {db:.0f} dB" for db in peak_db],
        ),
    ]


def _check_tuning(database: Examples) -> list[Finding]:
    """Compare single notes with the database's own tuning, and with any pitch that it lists.

    A listed pitch that is out by whole octaves counts for little: makers number them differently.
    """
    midi = database.values[PITCH].to_numpy(float)
    is_single_note = database.values[ALONE].to_numpy() == 1
    tuning = estimate_tuning(midi[is_single_note], _TUNING_PRIOR_NOTES)
    labelled_midi = database.rows["pitch"].to_numpy(float)
    cents = 100 * (
        midi - tuning - np.where(np.isnan(labelled_midi), np.rint(midi - tuning), labelled_midi)
    )
    octaves = np.rint(cents / 1200)
    cents -= 1200 * octaves
    return [
        (
            is_single_note
            * np.interp(np.abs(cents), [MISTUNED_CENTS - 5, MISTUNED_CENTS + 15], [0, 0.5]),
            [f"mistuned: {abs(c):.0f} cents {'sharp' if c > 0 else 'flat'}" for c in cents],
        ),
        (
            _OCTAVE_SUSPICION * is_single_note * (octaves != 0),
            [f"sounds {n:+.0f} octave from its pitch" for n in octaves],
        ),
    ]
