"""Versilian Studios Chamber Orchestra 2, Community Edition: ``Family/Instrument/[style/]``."""

import posixpath
import re
from collections.abc import Iterator

from timbrel.datasets.labels import (
    find_pitch,
    find_playing_style,
    parse_dynamic,
    parse_pitch,
    split_words,
)
from timbrel.datasets.readers import ReaderContext, SoundRecord
from timbrel.datasets.sheets import read_text

_PATH = re.compile(
    r"(?:.*/)?(?P<family>Brass|Keys|Strings|Woodwinds|[^/]*Percussion|Miscellania Raw)/"
    r"(?:(?P<instrument>[^/]+)/)?(?:(?P<style>.+)/)?(?P<name>[^/]+)\.\w+"
)
_SIGNATURE = re.compile(
    r"VSCO|/(F Horn|Solo Violin|Solo Contrabass|Upright Nr1|OldTrombone)/"
    r"|/LDFlute_|/piccolo_[A-G]#?\d_(sustain|staccato)\d",
    re.IGNORECASE,
)
_OPCODE = re.compile(r"<(\w+)>|(\w+)=(.*?)(?=\s+\w+=|\s*<|\s*$)", re.MULTILINE)
_JOINED_ARTICULATION = re.compile(r"(sus|exp|arco)(?=(?:non?)?vib|nv)", re.IGNORECASE)
_NAMED_AT_SOUNDING_PITCH = ("Solo Violin", "Harp", "Upright Nr1")  # the rest are an octave low
# The other transposing instruments (clarinet, horn, trumpet, contrabass) are mapped as they sound.
_MAPPED_AT_WRITTEN_PITCH = ("Piccolo",)


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each sample in ``paths``, at its sounding pitch."""
    names = [context.directory.root.name, *context.directory.file_paths]
    if context.format is None and not any(map(_SIGNATURE.search, names)):
        return
    regions = dict(_read_regions(context))
    for path in paths:
        if parts := _PATH.fullmatch(path):
            yield _build_sound(path, parts, regions.get(path.lower(), {}))


def _build_sound(path: str, parts: re.Match[str], region: dict[str, str]) -> SoundRecord:
    """Label ``path`` from its ``parts`` and the opcodes of its SFZ ``region``, if it has one."""
    directory, style = parts["instrument"] or "", parts["style"] or ""
    if "Section" in directory:
        return SoundRecord(path, reason="skipped: a section, not one instrument")
    if parts["family"] not in ("Brass", "Keys", "Strings", "Woodwinds"):
        return SoundRecord(path, reason="skipped: percussion or an effect")
    words = split_words(_JOINED_ARTICULATION.sub(r"\1 ", f"{style} {parts['name']}"))
    dynamic, technique, vibrato = find_playing_style(words)
    velocities = [
        int(region[name]) for name in ("lovel", "hivel") if region.get(name, "").isdecimal()
    ]
    if not dynamic and len(velocities) == 2 and velocities != [0, 127]:
        dynamic = parse_dynamic(str(sum(velocities) // 2))
    instrument = "piano" if directory.startswith("Upright") else directory.removeprefix("Solo ")
    pitch = _get_sounding_pitch(directory, parts["name"], region)
    return SoundRecord(
        path, instrument.removeprefix("Old"), pitch, dynamic, style or technique, vibrato
    )


def _get_sounding_pitch(directory: str, stem: str, region: dict[str, str]) -> float:
    """Return the MIDI pitch of the file ``stem`` in an instrument's ``directory``, or NaN."""
    if key_center := region.get("pitch_keycenter"):
        return parse_pitch(key_center) + 12 * (directory in _MAPPED_AT_WRITTEN_PITCH)
    if directory == "Upright Piano" and (key_index := re.search(r"_(0[0-3]\d|04[0-4])$", stem)):
        return min(21.0 + 2 * int(key_index[1]), 108.0)
    return find_pitch(stem) + 12 * (directory not in _NAMED_AT_SOUNDING_PITCH)


def _read_regions(context: ReaderContext) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the lower-case path of each sample in the SFZ files, with its region's opcodes."""
    for path in context.directory.file_paths:
        if path.lower().endswith(".sfz"):
            text = re.sub(r"//.*", "", read_text(context.directory.root / path)).replace("\\", "/")
            sections: list[dict[str, str]] = [{}]
            for header, opcode, value in _OPCODE.findall(text):
                if header:
                    sections.append({"default_path": sections[-1].get("default_path", "")})
                else:
                    sections[-1][opcode] = value
            for section in sections[1:]:
                if "sample" in section:
                    sample = section["default_path"] + section["sample"]
                    yield posixpath.join(posixpath.dirname(path), sample).lower(), section
