"""The training rows of a sound for `robust`: its own, and those of its augmentations.

Rows have ``augmented``, and a ``weight`` within the sound.
"""

import zlib

import numpy as np
import pandas as pd

from timbrel.audio.conversion import convert_to_mono
from timbrel.augment import phrases
from timbrel.augment.rooms import simulate_recording
from timbrel.descriptors.describe import check_length, trim_samples
from timbrel.descriptors.frames import seconds_to_frames
from timbrel.descriptors.note_analysis import NAMES, NoteAnalysis
from timbrel.dsp.grid import HOP, RATE_HZ, seconds_to_samples
from timbrel.features.extractor import limit_duration
from timbrel.features.windows import pool_windows
from timbrel.store import Examples

MAX_DURATION_S = 120.0  # only this much of a sound is used for training
_NOTE_S = 3.0
_NOTE_COPIES_PER_SOLO_COPY = 4
_MIN_SOLO_NOTES = 3  # as loud and long as its main one
_COLUMNS = pd.Index(NAMES)

WeightedFeatures = tuple[np.ndarray, np.ndarray]  # rows of descriptors, and their weights


def trim_silence(samples: np.ndarray, sample_rate_hz: float) -> np.ndarray:
    """Return a sound as the descriptors take it, without the silence at either end."""
    mono = convert_to_mono(samples, sample_rate_hz, RATE_HZ)
    check_length(len(samples), sample_rate_hz)
    return trim_samples(mono)


@limit_duration(MAX_DURATION_S)
def extract_sound(samples: np.ndarray, sample_rate_hz: float, copies: int, seed: int) -> Examples:
    """Return the training rows of a single note or of a solo.

    Parameters
    ----------
    samples, sample_rate_hz
        The sound.
    copies
        The number of augmentations of a note. A solo gets a quarter as many, rounded up.
    seed
        With the samples, it determines the augmentations.

    Returns
    -------
    Examples
        The original's rows, then the augmentations'. ``solo`` is "yes" if the sound holds several
        notes, and otherwise "".
    """
    mono = trim_silence(samples, sample_rate_hz)[: seconds_to_samples(MAX_DURATION_S)]
    analysis = NoteAnalysis(mono)
    if analysis.is_single_note:
        return _augment_note(mono, analysis, copies, seed).assign(solo="")
    solo_features, loudness = (
        describe_solo_notes(analysis),
        analysis.compute_loudness(analysis.note_spans),
    )
    is_solo = loudness.sum() >= _MIN_SOLO_NOTES * loudness.max()  # or it would count as a player
    return stack_training_rows(
        [solo_features, *augment_solo(mono, -(-copies // _NOTE_COPIES_PER_SOLO_COPY), seed)]
    ).assign(solo="yes" * int(is_solo))


@limit_duration(MAX_DURATION_S)
def extract_note(samples: np.ndarray, sample_rate_hz: float, copies: int, seed: int) -> Examples:
    """Return a note's own row, then those of ``copies`` augmentations: single notes and phrases."""
    mono = trim_silence(samples, sample_rate_hz)[: seconds_to_samples(MAX_DURATION_S)]
    return _augment_note(mono, NoteAnalysis(mono), copies, seed)


def augment_solo(mono: np.ndarray, copies: int, seed: int) -> list[WeightedFeatures]:
    """Return the notes of a solo in ``copies`` simulated rooms."""
    rng = _create_rng(mono, seed)
    return [
        describe_solo_notes(NoteAnalysis(simulate_recording(mono, rng, 1.0))) for _ in range(copies)
    ]


def _augment_note(mono: np.ndarray, analysis: NoteAnalysis, copies: int, seed: int) -> Examples:
    mono = mono[analysis.single_note_span[0, 0] * HOP :][: seconds_to_samples(_NOTE_S)]
    mono = np.pad(mono, (0, max(seconds_to_samples(0.1) - len(mono), 0)))
    rng, parts = _create_rng(mono, seed), [_describe_single_note(analysis)]
    for copy_index in range(copies):
        if copy_index % 2 == 0:
            parts.append(
                _describe_single_note(
                    NoteAnalysis(
                        trim_samples(simulate_recording(phrases.shorten_note(mono, rng), rng))
                    )
                )
            )
        else:
            phrase = phrases.build_phrase(mono, rng)
            analysis = NoteAnalysis(simulate_recording(phrase.samples, rng, 0.8))
            start, stop = phrase.start / HOP, phrase.stop / HOP
            overlap_frames = np.diff(analysis.note_spans.clip(start, stop))[:, 0]
            is_overlapping = overlap_frames > 0.5 * np.minimum(
                np.diff(analysis.note_spans)[:, 0], stop - start
            )
            values = analysis.describe_spans(analysis.note_spans[is_overlapping], alone=False)
            parts.append((values, np.ones(len(values))))
    return stack_training_rows(parts)


def _describe_single_note(analysis: NoteAnalysis) -> WeightedFeatures:
    return analysis.describe_spans(analysis.single_note_span, alone=True), np.ones(1)


def describe_solo_notes(
    analysis: NoteAnalysis, spans: np.ndarray | None = None
) -> WeightedFeatures:
    """Return the rows of a solo's notes, or of some spans. Weights grow with loudness."""
    spans = analysis.note_spans if spans is None else spans
    loudness = analysis.compute_loudness(spans)
    return analysis.describe_spans(spans, alone=False), np.sqrt(loudness / loudness.mean())


def _create_rng(mono: np.ndarray, seed: int) -> np.random.Generator:
    """Seed from ``seed`` and the samples, so that augmentations do not depend on file order."""
    return np.random.default_rng([seed, zlib.crc32(mono.tobytes())])


def stack_training_rows(parts: list[WeightedFeatures]) -> Examples:
    """Concatenate ``parts``: the original sound's rows first, then its augmentations'."""
    values, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
    augmented = np.arange(len(values)) >= len(parts[0][0])
    rows = pd.DataFrame({"augmented": augmented, "weight": weights})
    return Examples(rows, pd.DataFrame(values, columns=_COLUMNS, copy=False))


def extract_windows(
    samples: np.ndarray,
    sample_rate_hz: int,
    window_s: float,
    hop_s: float,
    max_windows: int,
    seed: int,
) -> Examples:
    """Return the first ``max_windows`` windows of a solo, each described by its dominant note.

    They are the windows of `features.solos.extract_solo`. The notes of the same clip in a simulated
    room follow them, as augmented rows.
    """
    check_length(len(samples), sample_rate_hz)
    mono = convert_to_mono(samples, sample_rate_hz, RATE_HZ)
    analysis = NoteAnalysis(mono)
    rows = pool_windows(analysis.frames, window_s, hop_s, ["energy.total_db.std"]).rows[
        :max_windows
    ]
    spans = analysis.find_dominant_notes(seconds_to_frames(rows[["start_s", "end_s"]]).astype(int))
    clip = mono[seconds_to_samples(rows["start_s"].min()) : seconds_to_samples(rows["end_s"].max())]
    features = stack_training_rows(
        [describe_solo_notes(analysis, spans), *augment_solo(clip, 1, seed)]
    )
    rows = rows.reindex(range(len(features)), fill_value=0)
    return features.assign(window=rows["window"], from_s=rows["start_s"], to_s=rows["end_s"])
