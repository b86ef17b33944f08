"""Generic layouts: label each file from the words in its path, or with a regular expression."""

import re
from collections.abc import Iterator
from functools import cache

from timbrel.datasets.labels import (
    find_pitch,
    find_playing_style,
    parse_dynamic,
    parse_flag,
    parse_pitch,
    split_words,
)
from timbrel.datasets.readers import ReaderContext, SoundRecord
from timbrel.errors import TimbrelError
from timbrel.taxonomy import Taxonomy

_GROUP_NAMES = ("instrument", "pitch", "dynamic", "technique", "vibrato", "source", "piece")
_MAX_WORDS = 3
_MAX_ABBREVIATION_LETTERS = 3
_AMBIGUOUS_NAMES = ("piano", "percussion", "voice", "vocal")


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each of ``paths`` that names an instrument or misses the pattern."""
    pattern = _compile_pattern(context.pattern or "")
    match_part = cache(lambda part: _match_instruments(split_words(part), context.taxonomy))
    for path in paths:
        if not (match := pattern.search(path)):
            yield SoundRecord(path, reason="unlabelled: its path does not fit `pattern`")
            continue
        groups = {name: text for name, text in match.groupdict().items() if text}
        parts = path.rpartition(".")[0].split("/")
        instruments = _select_instruments([item for part in parts for item in match_part(part)])
        if "instrument" in groups:
            instruments = [groups["instrument"]]
        if len(instruments) > 1:
            yield SoundRecord(
                path,
                reason=f"unlabelled: its path names both {instruments[0]} and {instruments[1]}",
            )
        elif instruments:
            yield _apply_groups(_infer_labels(path, instruments[0]), groups, context)


def read_instrument_directories(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each of ``paths`` whose first directory is named for an instrument."""
    find_instrument = cache(context.taxonomy.find_instrument)
    for path in paths:
        directory_name, slash, _ = path.partition("/")
        if slash and (instrument := find_instrument(directory_name)):
            yield _infer_labels(path, instrument)


def check_directory_names(context: ReaderContext, unlabelled_paths: list[str]) -> None:
    """Raise `TimbrelError` if the first directory in ``unlabelled_paths`` names no instrument."""
    for name in [path.partition("/")[0] for path in unlabelled_paths if "/" in path][:1]:
        try:
            context.taxonomy.resolve_name(name)
        except TimbrelError as error:
            raise TimbrelError(
                f"{context.directory.root / name}: {error}. If the directories are not named for "
                "instruments, set `format: paths`, or draft an index with `timbrel index`"
            ) from error


def _infer_labels(path: str, instrument: str) -> SoundRecord:
    """Return a sound of ``instrument`` with the pitch, dynamic and technique in ``path``."""
    stem = path.rpartition(".")[0]
    return SoundRecord(
        path,
        instrument,
        find_pitch(stem.rpartition("/")[2]),
        *find_playing_style(split_words(stem)),
    )


def find_instruments(name: str, taxonomy: Taxonomy) -> list[str]:
    """Return the instruments that the file or directory ``name`` spells unambiguously."""
    matches = _match_instruments(split_words(name), taxonomy)
    return _select_instruments([(instrument, True) for instrument, certain in matches if certain])


def _compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise TimbrelError(f"`pattern` is not a regular expression: {error}") from error
    if unknown := sorted(compiled.groupindex.keys() - _GROUP_NAMES):
        raise TimbrelError(
            f"`pattern` has a group {unknown[0]!r}; use only {', '.join(_GROUP_NAMES)}"
        )
    return compiled


def _match_instruments(words: list[str], taxonomy: Taxonomy) -> list[tuple[str, bool]]:
    """Return each instrument that consecutive ``words`` spell, and whether the match is certain."""
    matches, start = [], 0
    while start < len(words):
        for length in range(_MAX_WORDS, 0, -1):
            spelling = "".join(words[start : start + length])
            if instrument := taxonomy.find_singular_or_plural(spelling):
                is_ambiguous = (
                    len(spelling) <= _MAX_ABBREVIATION_LETTERS or spelling in _AMBIGUOUS_NAMES
                )
                matches.append((instrument, not is_ambiguous))
                break
        start += length
    return matches


def _select_instruments(matches: list[tuple[str, bool]]) -> list[str]:
    """Drop ambiguous ``matches`` beside certain ones, and `clarinet` beside `bass_clarinet`."""
    names = {name for name, is_certain in matches if is_certain} or {name for name, _ in matches}
    return sorted(
        name
        for name in names
        if not any({*name.split("_")} < {*other.split("_")} for other in names)
    )


def _apply_groups(
    sound: SoundRecord, groups: dict[str, str], context: ReaderContext
) -> SoundRecord:
    """Overwrite the labels of ``sound`` with the named ``groups`` of the pattern."""
    if context.kind == "ensembles":
        sound.piece = sound.path.rpartition("/")[0] or context.directory.root.name
    parsers = {"pitch": parse_pitch, "dynamic": parse_dynamic, "vibrato": parse_flag}
    try:
        for name, text in groups.items():
            setattr(sound, name, parsers[name](text) if name in parsers else text)
    except TimbrelError as error:
        sound.reason = f"unlabelled: {error}"
    return sound
