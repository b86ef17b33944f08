"""The University of Iowa's samples: scales before 2012, single notes after."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from timbrel import audio, sources
from timbrel.datasets.labels import find_playing_style, parse_pitch
from timbrel.datasets.readers import ReaderContext, SoundRecord, match_file_names
from timbrel.datasets.scales import MAX_DURATION_S, ScaleNote, split_scale
from timbrel.errors import TimbrelError
from timbrel.progress import track_progress

_IN_TUNE_SEMITONES = 0.25
_NAME = re.compile(
    r"(?P<instrument>[A-Za-z]+)\.(?:(?P<noise>ambient\.silence|pop)|"
    r"(?P<fields>(?:[A-Za-z_]+\.)*?(?:pp|mf|ff)\.(?:[A-Za-z_]+\.)*?) ?"
    r"(?P<lowest>[A-G][b#]?[0-8])(?P<highest>[A-G][b#]?[0-8])?)(?:\.mono|\.stereo)?"
)


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each single note in ``paths``, and for each note of each scale."""
    version = sources.compute_code_digest("datasets.scales")
    for sound, highest in track_progress(list(parse_names(paths)), "Splitting scales"):
        instrument = context.taxonomy.find_instrument(sound.instrument)
        if instrument == "saxophone":  # alto and soprano share a label, but not their recordings
            instrument = sound.instrument
        is_scale = highest > sound.pitch
        for note in _split_file(sound, highest, context, version) if is_scale else [sound]:
            # Takes within half a semitone of one pitch share a source.
            note.source = f"{instrument}.{note.source}.{note.pitch:.0f}" if instrument else ""
            yield note


def parse_names(paths: list[str]) -> Iterator[tuple[SoundRecord, int]]:
    """Yield each of ``paths`` as its lowest note, with the highest MIDI pitch in its name."""
    for path, name in match_file_names(_NAME, paths):
        if name["noise"]:
            yield SoundRecord(path, reason="skipped: not an instrument"), 0
            continue
        lowest = parse_pitch(name["lowest"])
        highest = int(parse_pitch(name["highest"] or name["lowest"]))
        fields = name["fields"].lower().split(".")
        dynamic, technique, vibrato = find_playing_style(fields)
        instrument = "contrabass" if name["instrument"] == "Bass" else name["instrument"]
        sound = SoundRecord(
            path, instrument, lowest, dynamic, "arco" if "arco" in fields else technique, vibrato
        )
        # The later single notes may be cut from the earlier scales, and some scales come in mono
        # and in stereo; so one way of playing one pitch is one recording.
        string = next((field for field in fields if field.startswith("sul")), "")
        sound.source = ".".join(filter(None, (sound.technique, vibrato, dynamic, string)))
        yield sound, highest + 12 * (highest < lowest)  # BassClarinet.pp.Db2C2 ends on C3


def _split_file(
    scale: SoundRecord, highest: int, context: ReaderContext, version: str
) -> Iterator[SoundRecord]:
    """Yield the notes of ``scale``, or ``scale`` with a reason. ``version`` keys the cache."""
    lowest = int(scale.pitch)

    def find_notes_or_reason() -> list[ScaleNote] | str:
        try:
            samples, rate_hz = audio.read(
                context.directory.get_absolute_path(scale.path), end_s=MAX_DURATION_S + 1
            )
            return split_scale(samples, rate_hz, lowest, highest)
        except TimbrelError as error:
            return f"will not split: {error}"

    try:
        key = f"scale {version} {context.get_file_digest(scale.path)} {lowest} {highest}"
        result = context.results.get_or_compute(key, find_notes_or_reason)
    except OSError as error:
        result = f"unreadable: {error.strerror}"
    if isinstance(result, str):
        yield replace(scale, reason=result)
        return
    notes = [ScaleNote(*fields) for fields in result]  # the cache stores them as JSON arrays
    pitches = _round_pitches([note.pitch for note in notes if not note.reason], lowest, highest)
    for note in notes:
        yield replace(
            scale,
            pitch=math.nan if note.reason else pitches.pop(0),
            start_s=round(note.start_s, 2),
            end_s=round(note.end_s, 2),
            reason=note.reason,
        )


def _round_pitches(measured: list[float], lowest: int, highest: int) -> list[float]:
    """Return the pitch labels, in MIDI, of a scale whose notes have the ``measured`` pitches.

    If they are the chromatic scale from ``lowest`` to ``highest``, at the player's own tuning,
    the labels are its semitones. Otherwise a note that is not near a semitone keeps a decimal.
    """
    nominal = np.arange(lowest, highest + 1.0)
    if len(measured) == len(nominal):
        errors = measured - nominal
        tuning = np.median(errors)
        if abs(tuning) < 0.5 and abs(errors - tuning).max() < 0.5:
            return nominal.tolist()
    return [
        round(pitch, 0 if abs(pitch - round(pitch)) <= _IN_TUNE_SEMITONES else 1)
        for pitch in measured
    ]
