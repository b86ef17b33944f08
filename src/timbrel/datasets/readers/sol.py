"""IRCAM's Studio On Line: TinySOL, OrchideaSOL, FullSOL and the older, shorter names."""

import math
import re
from collections.abc import Iterator

from timbrel.datasets.labels import (
    PITCH_NAME,
    find_playing_style,
    parse_dynamic,
    parse_pitch,
    split_words,
)
from timbrel.datasets.readers import ReaderContext, SoundRecord, match_file_names

_NAME = re.compile(
    r"(?P<code>[A-Z][A-Za-z]{1,5})(?P<mute>\+[^-]+)?-(?P<technique>[a-z].*?)"
    rf"-(?P<pitch>N|{PITCH_NAME})(?P<chord>(?:_{PITCH_NAME})*)-(?P<dynamic>N|[pmfs]+)"
    r"(?:-(?P<instance>[^-]+))?(?:-(?P<tuning>.+))?"
)


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each note in ``paths``; a retuned note shares its original's source."""
    for path, name in match_file_names(_NAME, paths):
        pitch = parse_pitch(name["pitch"])
        technique = name["technique"] + (name["mute"] or "")
        # R100u is the note a semitone below, shifted up: the two are one recording.
        shift = re.search(r"R(\d{1,4})([ud])", name["tuning"] or "")
        recorded_pitch = (
            pitch + int(shift[1]) / (-100 if shift[2] == "u" else 100) if shift else pitch
        )
        instance = name["instance"] or "N"
        source = f"{name['code']}-{technique}-{recorded_pitch:g}-{name['dynamic']}-{instance}"
        yield SoundRecord(
            path,
            name["code"],
            pitch,
            parse_dynamic(name["dynamic"]),
            technique,
            vibrato=find_playing_style(split_words(technique))[2],
            source="" if math.isnan(pitch) else source,
            reason="skipped: more than one note" if name["chord"] else "",
        )
