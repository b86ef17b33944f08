"""Choose a reader for each file of a database, and complete the labels that it returns."""

import logging
import math
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache, partial

from timbrel.audio.containers import read_sampler_pitch
from timbrel.datasets.directory import DatabaseDirectory
from timbrel.datasets.labels import find_pitch
from timbrel.datasets.readers import READERS, ReaderContext, SoundRecord, check_format, list_formats
from timbrel.datasets.readers.paths import check_directory_names
from timbrel.errors import TimbrelError
from timbrel.sources import import_function
from timbrel.taxonomy import Taxonomy, get_instrument_traits

_UNLABELLED = "unlabelled: no known instrument is named; give one in an index.csv"
_NOT_AN_INDEX = "if it is the index, save it as index.csv"
_DEFAULT_ROOT_NOTE = 60  # editors write it into any file that has a loop


def label_sounds(context: ReaderContext) -> list[SoundRecord]:
    """Label every sound of a database.

    Without a format, each file goes to the first reader whose layout it fits.

    Parameters
    ----------
    context
        The files, and the options that choose the readers.

    Returns
    -------
    list of SoundRecord
        Each has a canonical instrument or a reason for its rejection. A subdirectory that cannot
        be listed counts as one rejected sound.
    """
    directory = context.directory
    sounds = _apply_readers(context)
    if context.format in (None, "paths", "index") and not context.is_draft:
        for name in directory.ignored_indexes:
            cause = (
                f"the index is {directory.index_name}" if directory.index_name else _NOT_AN_INDEX
            )
            logging.getLogger(__name__).warning("%s is ignored: %s", directory.root / name, cause)
    if context.kind == "notes":
        _assign_root_notes([sound for sound in sounds if _lacks_pitch(sound)], directory)
    # A drafted index already has a row for each of these directories.
    directories = sorted({*directory.unreadable_directories} - {sound.path for sound in sounds})
    return sounds + [SoundRecord(path, reason=directory.unreadable[path]) for path in directories]


def _apply_readers(context: ReaderContext) -> list[SoundRecord]:
    """Pass the files to each reader in turn, and reject those that none accepts."""
    resolve_label = cache(partial(_resolve_label, context.taxonomy))
    remaining = context.directory.sound_paths
    sounds: list[SoundRecord] = []
    # These fit a published layout with an unknown instrument; a later reader may label them.
    deferred: dict[str, SoundRecord] = {}
    expects_instrument_directories = context.format in (None, "folders") and not (
        context.pattern or context.is_draft
    )
    for reader_name in _select_readers(context):
        reader, accepted = READERS[reader_name], set()
        for sound in import_function(reader.reference)(context, remaining):
            sound.instrument, reason = resolve_label(sound.instrument, sound.technique)
            if not reader.is_generic and reason and not sound.reason:
                deferred[sound.path] = replace(sound, reason=reason)
            else:
                sound.reason = sound.reason or reason
                sounds.append(sound)
                accepted.add(sound.path)
        if reader_name == "index":
            return sounds
        remaining = [path for path in remaining if path not in accepted]
        if accepted and not reader.is_generic:
            expects_instrument_directories = False
        is_majority = reader_name == "folders" and len(accepted) > len(remaining)
        if expects_instrument_directories and is_majority:
            check_directory_names(context, remaining)
    if expects_instrument_directories and context.kind in READERS["folders"].kinds:
        check_directory_names(context, remaining)
    return sounds + [
        deferred.get(path) or SoundRecord(path, reason=_UNLABELLED) for path in remaining
    ]


def _select_readers(context: ReaderContext) -> list[str]:
    """Return the keys of `READERS` to try, in order."""
    check_format(context.format, context.kind)
    if not context.is_draft and context.directory.uses_index(context.format):
        return ["index"]
    if context.pattern and context.format not in (None, "paths"):
        raise TimbrelError("`pattern` belongs to the format `paths`; remove `format`")
    if context.pattern:
        return ["paths"]
    if context.format:
        return [context.format]
    names = [name for name in list_formats(context.kind) if name != "index"]
    return sorted(names, key=lambda name: READERS[name].is_generic)


def _resolve_label(taxonomy: Taxonomy, name: str, technique: str) -> tuple[str, str]:
    """Return the canonical instrument for ``name`` and "", or "" and a reason for rejection."""
    if not name:
        return "", _UNLABELLED
    try:
        instrument = taxonomy.resolve_name(name)
    except TimbrelError as error:
        return "", str(error)
    if "pizz" in technique.lower():
        return taxonomy.find_instrument(f"{instrument}_pizzicato") or instrument, ""
    return instrument, ""


def _lacks_pitch(sound: SoundRecord) -> bool:
    """Return whether ``sound`` is a whole file whose labels and name give no pitch.

    A drum's root note is only its trigger key, so unpitched instruments are excluded.
    """
    is_unpitched = not get_instrument_traits(sound.instrument).midi_range
    return (
        math.isnan(sound.pitch)
        and not (sound.reason or sound.start_s or is_unpitched)
        and math.isnan(sound.end_s)
        and math.isnan(find_pitch(sound.path.rpartition("/")[2].rpartition(".")[0]))
    )


def _assign_root_notes(sounds: list[SoundRecord], directory: DatabaseDirectory) -> None:
    """Set the pitch of each of ``sounds`` to its file's sampler root note, if that is credible.

    A root note of 60 may be an editor's default. It counts only if another root note is at least
    as frequent among the ``sounds`` of the same instrument in the same directory.
    """
    groups = defaultdict(list)
    for sound in sounds:
        if not math.isnan(root_note := read_sampler_pitch(directory.get_absolute_path(sound.path))):
            groups[sound.instrument, sound.path.rpartition("/")[0]].append((sound, root_note))
    for group in groups.values():
        counts = Counter(root_note for _, root_note in group)
        is_default = counts.pop(_DEFAULT_ROOT_NOTE, 0) > max(counts.values(), default=0)
        for sound, root_note in group:
            if not (is_default and root_note == _DEFAULT_ROOT_NOTE):
                sound.pitch = root_note
