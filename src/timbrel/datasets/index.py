"""Build a database's index, with a row for each sound, or draft an index file for editing."""

import math
import re
from dataclasses import fields
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd

from timbrel import audio, sources
from timbrel.datasets.annotations import attach_sheets
from timbrel.datasets.directory import DIGESTS_FILE_NAME, DatabaseDirectory
from timbrel.datasets.labels import format_pitch
from timbrel.datasets.layouts import label_sounds
from timbrel.datasets.links import infer_players, link_sources, unify_spellings
from timbrel.datasets.readers import ReaderContext, SoundRecord
from timbrel.digests import DigestCache, JsonCache
from timbrel.errors import TimbrelError, raise_if_disk_error
from timbrel.progress import track_progress
from timbrel.taxonomy import Taxonomy

_FIELDS = {field.name: field.type for field in fields(SoundRecord)}
COLUMNS = {
    "database": str,
    **{name: dtype for name, dtype in _FIELDS.items() if name != "player"},
    "file": str,
    "key": str,
    "shareable": bool,
    "player": str,
    "source_name": str,  # the source as given, if it means the same in every database
    "default_source": bool,  # neither a source nor a player was given
    "players_unknown": bool,  # a solo or part whose source is its file, for lack of a player
}
_DECODER_DIGEST = sources.compute_code_digest("audio")[:8]
_RATE_HZ = 16_000
# Stricter than any extractor, so that indexing reports every unusable solo.
_MIN_DURATION_S, _MIN_LEVEL_DB = 0.1, -75
_DRAFT_COLUMNS = ("path", "instrument", "pitch", "dynamic")
_OPTIONAL_DRAFT_COLUMNS = ("technique", "vibrato", "source", "piece", "rendered")


def build_index(
    directory: Path | str,
    *,
    name: str,
    kind: str = "notes",
    taxonomy: Taxonomy | None = None,
    format: str | None = None,
    pattern: str | None = None,
    shareable: bool = False,
    cache: Path | None = None,
) -> pd.DataFrame:
    """List a database's sounds with their labels.

    Solos and ensemble parts are decoded, to reject unusable ones; notes are decoded only when
    their features are extracted.

    Parameters
    ----------
    directory
        The database's directory.
    name
        The value of the ``database`` column.
    kind
        ``notes``, ``solos`` or ``ensembles``.
    taxonomy
        The instruments. The default is the built-in ones.
    format
        A key of `readers.READERS`. By default an index file, or else the files' names, decide.
    pattern
        A regular expression whose named groups label each path.
    shareable
        Whether a report may embed the sounds.
    cache
        A directory of this database's own, which keeps digests and results between calls.

    Returns
    -------
    pandas.DataFrame
        A row for each sound, with `COLUMNS`, sorted by path. A rejected sound has a ``reason``.
    """
    context = ReaderContext(
        DatabaseDirectory(directory),
        kind,
        taxonomy or Taxonomy(),
        DigestCache(cache and cache / DIGESTS_FILE_NAME),
        JsonCache(cache and cache / "results.json"),
        cache,
        format,
        pattern,
    )
    _, metadata_paths = context.directory.list_inputs(format)
    try:
        for path in metadata_paths:
            _compute_key(SoundRecord(path), context)  # caches its digest for `DatabaseSurvey`
        sounds = sorted(label_sounds(context), key=attrgetter("path", "start_s"))
        keys = [
            _check_sound(sound, context) for sound in track_progress(sounds, f"Indexing {name}")
        ]
    finally:
        context.digests.save()
        context.results.save()
    rows = pd.DataFrame(map(attrgetter(*_FIELDS), sounds), columns=list(_FIELDS))
    files = [context.directory.get_absolute_path(sound.path) for sound in sounds]
    rows = rows.assign(database=name, file=files, key=keys, shareable=shareable)
    return _assign_sources(rows.astype(_FIELDS), sounds, context, name)[list(COLUMNS)]


def _assign_sources(
    rows: pd.DataFrame, sounds: list[SoundRecord], context: ReaderContext, name: str
) -> pd.DataFrame:
    """Fill in the source and collection of the ``rows`` of ``sounds``, and merge linked sources."""
    is_notes, uses_index = context.kind == "notes", context.directory.uses_index(context.format)
    given_sources = rows["source"].mask(rows["source"] == "", rows["player"])
    players = rows["player"].copy()
    if context.kind == "solos":
        unassigned = rows.index[(given_sources == "") & (rows["instrument"] != "")]
        unassigned_sounds = [sounds[row_index] for row_index in unassigned]
        players[unassigned] = infer_players(
            unassigned_sounds, context.taxonomy, has_index=uses_index
        )
    sources = given_sources.mask(given_sources == "", players)
    is_named = sources != ""
    sources = sources.where(is_named, rows["path"])
    first_words = given_sources.map(lambda source: re.split(r"[-\s:/]", source)[0]).astype(str)
    collections = first_words.mask((first_words == "") | is_notes, name)
    # A reader derives a note's source from its pitch and dynamic, which other databases have too.
    is_global = uses_index or context.pattern is not None or not is_notes
    rows = rows.assign(
        source=sources.mask(~is_named | is_notes, f"{name}:" + sources),
        collection=unify_spellings(rows["collection"].mask(rows["collection"] == "", collections)),
        piece=unify_spellings(rows["piece"]),
        player=players,
        source_name=rows["source"] if is_global else "",
        default_source=given_sources == "",
        players_unknown=~is_named & (not is_notes),
    )
    return rows.assign(source=link_sources(rows))


def _check_sound(sound: SoundRecord, context: ReaderContext) -> str:
    """Return the key of ``sound``, and set its ``reason`` if its file is unusable."""
    key = _compute_key(sound, context)
    sound.reason = context.directory.unreadable.get(sound.path, sound.reason)
    if context.kind != "notes" and not sound.reason:
        file = context.directory.get_absolute_path(sound.path)
        sound.reason = context.results.get_or_compute(
            f"check {_DECODER_DIGEST} {key}", lambda: _find_rejection_reason(file, sound)
        )
    if context.kind == "ensembles" and not sound.reason:
        attach_sheets(sound, context)
    return key


def _compute_key(sound: SoundRecord, context: ReaderContext) -> str:
    """Return the file's digest and the span; or reject ``sound`` and return ""."""
    try:
        digest = context.get_file_digest(sound.path)
    except FileNotFoundError:
        sound.reason = "missing: there is no such file"
        return ""
    except OSError as error:
        sound.reason = f"unreadable: {error.strerror}"
        return ""
    is_whole_file = sound.start_s == 0 and math.isnan(sound.end_s)
    return digest if is_whole_file else f"{digest}@{sound.start_s:.4f}-{sound.end_s:.4f}"


def _find_rejection_reason(file: str, sound: SoundRecord) -> str:
    """Return why a solo or part is unusable, or "". It is decoded in constant memory."""
    frame_size = round(_MIN_DURATION_S * _RATE_HZ)
    remainder, frame_count, max_rms = np.zeros(0, np.float32), 0, 0.0
    try:
        for block in audio.blocks(file, _RATE_HZ, start_s=sound.start_s, end_s=sound.end_s):
            samples = np.concatenate([remainder, block])
            frames, remainder = np.split(samples, [len(samples) // frame_size * frame_size])
            frame_count += len(frames) // frame_size
            max_rms = frames.reshape(-1, frame_size).std(axis=1).max(initial=max_rms)
    except TimbrelError as error:
        raise_if_disk_error(error, file)
        return str(error)
    if not frame_count:
        return f"too short: {len(remainder) / _RATE_HZ:.3f} s, but {_MIN_DURATION_S} s are needed"
    if max_rms < 10 ** (_MIN_LEVEL_DB / 20):
        return f"silent: it is never as loud as {_MIN_LEVEL_DB} dB"
    return ""


def draft_index(
    directory: DatabaseDirectory, kind: str, pattern: str | None
) -> tuple[pd.DataFrame, list[SoundRecord]]:
    """Label the sounds of ``directory`` from their paths, ignoring any index file.

    Parameters
    ----------
    directory
        The database.
    kind
        ``notes``, ``solos`` or ``ensembles``.
    pattern
        A regular expression whose named groups label a path, or None.

    Returns
    -------
    rows : pandas.DataFrame
        A row for each sound, and for each subdirectory that cannot be listed.
    unlabelled : list of SoundRecord
        The rows whose instrument is left blank, each with its reason.
    """
    directory.require_sounds(directory.sound_paths)
    context = ReaderContext(
        directory, kind, Taxonomy(), DigestCache(), JsonCache(), pattern=pattern, is_draft=True
    )
    sounds = sorted(label_sounds(context), key=lambda sound: (sound.path, sound.start_s))
    rows = pd.DataFrame(sounds)
    rows["instrument"] = rows["instrument"].where(rows["reason"] == "", "")
    rows["pitch"] = rows["pitch"].map(format_pitch)
    rows["rendered"] = rows["rendered"].map({True: "yes", False: ""})
    columns = [
        *_DRAFT_COLUMNS,
        *(name for name in _OPTIONAL_DRAFT_COLUMNS if (rows[name] != "").any()),
    ]
    if rows["end_s"].notna().any():
        columns += ["start_s", "end_s"]
    return rows[columns], [sound for sound in sounds if sound.reason]
