"""Detect each mix's notes from its audio alone, label them, and describe or encode each view."""

import re
from collections.abc import Iterator
from io import BytesIO

import numpy as np
import pandas as pd
import soundfile

from timbrel.descriptors.mix_notes import describe_notes
from timbrel.dsp.grid import RATE_HZ, seconds_to_samples
from timbrel.evaluate import requirements
from timbrel.features.mixes import MAIN_VIEWS, REDUCTIONS, Mixture
from timbrel.polyphony.notes import compute_note_overlaps
from timbrel.progress import track_progress
from timbrel.store import Examples
from timbrel.studies.mixes.sounds import mix_samples, read_parts

# Annotations round pitches to semitones, so 0.5 would lose the notes that are out of tune.
_TOLERANCE_SEMITONES = 0.6
_EXAMPLE_VOICES = 3
_EXAMPLE_DURATION_S = 10
_EXAMPLE_PEAK_AMPLITUDE = 0.5
_MAX_CAPTION_LENGTH = 200


def describe_mixes(
    parts: Examples, truth: Examples, shard: str, shard_count: int, min_note_s: float
) -> dict[str, Examples]:
    """Describe the notes of every ``shard_count``-th mix, from index ``shard``, for each method.

    ``robust`` keeps the notes under ``min_note_s`` too, as context for the others.
    """
    is_in_shard = pd.factorize(parts.rows["mix"])[0] % shard_count == int(shard)
    by_method: dict[str, list[Examples]] = {method: [] for method in (*MAIN_VIEWS, "robust")}
    for mix, mixture, labels in _analyse_mixes(parts.rows[is_in_shard], truth.rows):
        for view in MAIN_VIEWS:
            notes = mixture.describe_notes(view, min_note_s)
            by_method[view].append(_assign_labels(notes, mix, labels))
        rows = mixture.note_table.assign(view="robust", note=mixture.note_table.index)
        notes = Examples(rows, describe_notes(mixture.notes))
        by_method["robust"].append(_assign_labels(notes, mix, labels))
    return {method: Examples.concat(examples) for method, examples in by_method.items()}


def describe_duets(parts: Examples, truth: Examples, min_note_s: float) -> Examples:
    """Describe the real duets unfiltered, in each variant of source reduction, and in windows.

    An anti-chunk is labelled with the other part's instrument. A window is listed twice, once with
    each instrument.
    """
    duet_parts = parts.rows.query("lineup == 'pieces' and voices == 2")
    requirements.require_duets(duet_parts.assign(piece=duet_parts["mix"]))
    examples = []
    for mix, mixture, labels in _analyse_mixes(duet_parts, truth.rows):
        first, second = duet_parts["instrument"][duet_parts["mix"] == mix]
        swapped_labels = np.select([labels == first, labels == second], [second, first], "")
        for view in ("unfiltered", *REDUCTIONS):
            notes = mixture.describe_notes(view, min_note_s)
            view_labels = swapped_labels if view == "anti_chunks" else labels
            examples.append(_assign_labels(notes, mix, view_labels))
        windows = mixture.describe_windows("windows_1000ms")
        examples += [windows.assign(mix=mix, truth=instrument) for instrument in (first, second)]
    return Examples.concat(examples)


def encode_mix_sounds(parts: Examples, truth: Examples) -> dict[str, bytes]:
    """Return the report's Ogg files by name: one mix, and its longest note in each view.

    The result is empty unless all parts of some mix are ``shareable``.
    """
    mixes = parts.rows.groupby("mix", sort=False).agg({"shareable": "all", "voices": "first"})
    distances = (mixes["voices"][mixes["shareable"]] - _EXAMPLE_VOICES).abs()
    if distances.empty:
        return {}
    mix = distances.idxmin()
    mix_parts = parts.rows[parts.rows["mix"] == mix]
    instruments = mix_parts["instrument"].tolist()
    samples = read_parts(mix_parts)[:, : seconds_to_samples(_EXAMPLE_DURATION_S)]
    mixture = Mixture(samples.sum(axis=0))
    origin = "rendered" if mix_parts["rendered"].any() else "recorded"
    sounds = {f"A mix of {origin} {', '.join(instruments)}": mixture.samples}
    notes = mixture.note_table
    labels = label_notes(notes, truth.rows[truth.rows["mix"] == mix])
    if any(labels):
        index = int(((notes["end_s"] - notes["start_s"]) * (labels != "")).argmax())
        start_s, end_s, _ = notes.iloc[index]
        span = slice(seconds_to_samples(start_s), seconds_to_samples(end_s))
        caption = f"Its longest note, the {labels[index]} at {start_s:.1f} s, from its own part"
        sounds[caption] = samples[instruments.index(labels[index]), span]
        for view in MAIN_VIEWS:
            caption = f"That note from the mix, {view.replace('_', ' ')}"
            sounds[caption] = mixture.extract_note(index, view)
    return {
        f"{number}. {_sanitize_caption(caption)}.ogg": _encode_ogg(sound)
        for number, (caption, sound) in enumerate(sounds.items(), 1)
    }


def label_notes(detected: pd.DataFrame, truth: pd.DataFrame) -> np.ndarray:
    """Label each ``detected`` note by the instrument that overlaps it most in ``truth``.

    Both tables have ``start_s, end_s, midi``. Only notes of the same pitch overlap. The label is
    "" unless the overlap exceeds half of the note.
    """
    best_overlaps_s = (detected["end_s"] - detected["start_s"]).to_numpy(float) / 2
    labels = np.full(len(detected), "", object)
    for instrument, notes in truth.groupby("instrument"):
        overlaps_s = compute_note_overlaps(detected, notes, _TOLERANCE_SEMITONES).sum(axis=0)
        labels[overlaps_s > best_overlaps_s] = instrument
        best_overlaps_s = np.maximum(best_overlaps_s, overlaps_s)
    return labels


def _analyse_mixes(
    parts: pd.DataFrame, truth: pd.DataFrame
) -> Iterator[tuple[str, Mixture, np.ndarray]]:
    """Yield the name of each mix, its `Mixture`, and the label of each of its notes."""
    mixes = parts.groupby("mix", sort=False)
    for mix, mix_parts in track_progress(mixes, "Analysing mixes", len(mixes)):
        mixture = Mixture(mix_samples(mix_parts))
        yield str(mix), mixture, label_notes(mixture.note_table, truth[truth["mix"] == mix])


def _assign_labels(notes: Examples, mix: str, labels: np.ndarray) -> Examples:
    return notes.assign(mix=mix, truth=labels[notes.rows["note"].to_numpy(int)])


def _sanitize_caption(caption: str) -> str:
    return re.sub(r"[^A-Za-z0-9,. ]", " ", caption)[:_MAX_CAPTION_LENGTH]


def _encode_ogg(samples: np.ndarray) -> bytes:
    buffer = BytesIO()
    normalized = _EXAMPLE_PEAK_AMPLITUDE * samples / np.abs(samples).max(initial=1e-6)
    soundfile.write(buffer, normalized, RATE_HZ, format="OGG")
    return buffer.getvalue()
