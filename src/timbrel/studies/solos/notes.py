"""Single notes as training data for solos: glued into solos, or matched with a solo's own notes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from timbrel import audio
from timbrel.descriptors.describe import trim_samples
from timbrel.dsp.grid import RATE_HZ, seconds_to_samples
from timbrel.evaluate import players, protocols, requirements
from timbrel.evaluate.predict import predict_splits
from timbrel.evaluate.protocols import Split
from timbrel.evaluate.solo_grades import summarize_grades, summarize_mean_grades
from timbrel.features.gather import apply_review
from timbrel.recognize.windows import describe_windows
from timbrel.store import Examples, concat_predictions
from timbrel.studies.solos.predictions import (
    compare_paper_classifiers,
    make_window_classifier,
    split_minus1_db,
    subsample_splits,
)
from timbrel.studies.unknown_players import flag_unknown_players

_MAX_NOTE_S = 1.0
_FADE_S = 0.02
_PEAK_AMPLITUDE = 0.5


@flag_unknown_players
def build_solos_glued_tables(
    windows: Examples,
    notes: Examples,
    note_review: Examples,
    notes_per_solo: int,
    hop_s: float,
    max_windows: int,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Add a group of solos glued from ``notes``: one for each instrument of each collection."""
    notes = _select_notes(notes, note_review, windows)
    window_s = windows.rows["window_s"].iloc[0]
    real = windows.assign(glued=False)
    pooled = Examples.concat(
        [real, *_describe_glued_solos(notes.rows, notes_per_solo, window_s, hop_s, seed)]
    )
    conditions = {
        "real": (real, split_minus1_db(real.rows, max_windows)),
        "real_and_glued": (pooled, split_minus1_db(pooled.rows, max_windows)),
        "glued": (pooled, _split_by_mask(pooled.rows, ~pooled.rows["glued"], max_windows)),
    }
    predictions = concat_predictions(
        compare_paper_classifiers(examples, splits, seed).assign(trained_on=name)
        for name, (examples, splits) in conditions.items()
    )
    if len(predictions):
        is_glued = predictions.rows["glued"]
        predictions = predictions.assign(
            tested_on=np.where(is_glued, "glued", "real"),
            trained_on=predictions.rows["trained_on"].mask(is_glued, "real"),
        )
    keys = ["classifier", "trained_on", "tested_on"]
    return {
        "solos_glued": summarize_mean_grades(predictions, keys),
        "solos_glued_per_class": summarize_grades(predictions, keys),
    }


@flag_unknown_players
def build_solos_note_based_table(
    windows: Examples,
    segments: Examples,
    notes: Examples,
    note_review: Examples,
    max_windows: int,
    seed: int,
) -> pd.DataFrame:
    """Grade the votes of the solos' notes (``segments``), and compare with their ``windows``.

    ``time_covered_pct`` is the share of the clips that lies in a note. A solo in which no note
    was detected counts as wrong.
    """
    notes = _select_notes(notes, note_review, windows).assign(solo="", kept=True)
    solos = windows.rows.drop_duplicates("solo")
    unsegmented = windows.take(solos.index[~solos["solo"].isin(segments.rows["solo"])])
    segments = Examples.concat([segments.assign(kept=True), unsegmented.assign(kept=False)])

    estimator, predictions = make_window_classifier("lda_knn", seed), []
    for cut, test in (("notes", segments), ("windows", windows.assign(kept=True))):
        pooled = Examples.concat([test, notes])
        note_splits = _split_by_mask(pooled.rows, players.is_solo(pooled.rows), max_windows)
        for trained_on, examples, splits in (
            ("note_databases", pooled, note_splits),
            ("other_solos", test, split_minus1_db(test.rows, max_windows)),
        ):
            run = predict_splits(examples, splits, estimator, allow_empty=True)
            predictions.append(run.assign(cut=cut, trained_on=trained_on))
    table = summarize_mean_grades(concat_predictions(predictions), ["cut", "trained_on"])
    covered_pct = _compute_covered_pct(segments.rows)
    return table.assign(time_covered_pct=np.where(table["cut"] == "notes", covered_pct, 100))


def glue_notes(sounds: list[np.ndarray]) -> np.ndarray:
    """Concatenate ``sounds`` at one peak level, each trimmed, limited in length and faded out."""
    notes = []
    for sound in sounds:
        note = trim_samples(sound)[: seconds_to_samples(_MAX_NOTE_S)]
        fade = np.minimum(np.arange(len(note), 0, -1) / (_FADE_S * RATE_HZ), 1)
        notes.append(_PEAK_AMPLITUDE * fade * note / np.abs(note).max())
    return np.concatenate(notes)


def _compute_covered_pct(segments: pd.DataFrame) -> float:
    """Return the mean share of a clip that lies in its kept ``segments``."""
    rows = segments.assign(note_s=(segments["end_s"] - segments["start_s"]) * segments["kept"])
    clips = rows.groupby("solo").agg({"note_s": "sum", "clip_s": "first"})
    return 100 * (clips["note_s"] / clips["clip_s"]).clip(upper=1).mean()


def _select_notes(notes: Examples, note_review: Examples, windows: Examples) -> Examples:
    """Return the ``notes`` of the instruments of ``windows``, with sources from ``note_review``.

    That is the result of `features.review.link_notes`. ``solo_source`` is a note's source if some
    solo has it too, and otherwise "".
    """
    requirements.require_notes(notes.rows)
    requirements.require_second_source(windows.rows)
    notes = apply_review(notes, note_review)
    notes = notes.take(notes.rows["instrument"].isin(windows.rows["instrument"].unique()))
    sources = notes.rows["source"]
    return notes.assign(solo_source=sources.where(sources.isin(windows.rows["source"]), ""))


def _split_by_mask(rows: pd.DataFrame, is_test: pd.Series, max_windows: int) -> list[Split]:
    """Test on ``is_test`` and train on the rest. A source on both sides gets its own split."""
    shared_sources = rows["source"].where(rows["source"].isin(rows["source"][~is_test]), "")
    splits = (
        protocols.hold_out_sources(rows, "notes", is_test & (shared_sources == source), ~is_test)
        for source in sorted(shared_sources[is_test].unique())
    )
    return subsample_splits(rows, players.exclude_shared_players(rows, splits), max_windows)


def _describe_glued_solos(
    notes: pd.DataFrame, notes_per_solo: int, window_s: float, hop_s: float, seed: int
) -> Iterator[Examples]:
    """Yield the windows of a solo glued from each collection's ``notes`` of each instrument."""
    keys = ["collection", "instrument", "solo_source"]
    for (collection, instrument, solo_source), rows in notes.groupby(keys):
        sampled_rows = rows.sample(min(notes_per_solo, len(rows)), random_state=seed)
        sounds = [
            audio.read(row.file, rate_hz=RATE_HZ, start_s=row.start_s, end_s=row.end_s)[0]
            for row in sampled_rows.itertuples()
        ]
        name = f"{collection} {instrument}, glued" + (f" from {solo_source}" if solo_source else "")
        yield describe_windows(glue_notes(sounds), RATE_HZ, window_s=window_s, hop_s=hop_s).assign(
            solo=name,
            source=solo_source or name,
            collection=collection,
            instrument=instrument,
            group="(glued)",
            glued=True,
            rendered=True,
        )
