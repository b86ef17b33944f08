"""The Philharmonia Orchestra's samples: ``instrument_pitch_length_dynamic_technique.mp3``."""

import re
from collections.abc import Iterator

from timbrel.datasets.labels import find_playing_style, parse_dynamic, parse_pitch, split_words
from timbrel.datasets.readers import ReaderContext, SoundRecord, match_file_names

_NAME = re.compile(
    r"(?P<instrument>[A-Za-z-]+)_(?P<pitch>[A-G]s?[0-8]|)_"
    r"(?P<length>025|05|1|15|long|very-long|phrase)_(?P<dynamic>[a-z-]*)_(?P<technique>.*)"
)


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each file in ``paths``. Its pitch, dynamic or technique may be empty."""
    for path, name in match_file_names(_NAME, paths):
        sound = SoundRecord(
            path,
            name["instrument"],
            parse_pitch(name["pitch"]),
            parse_dynamic(name["dynamic"]),
            name["technique"],
            vibrato=find_playing_style(split_words(name["technique"]))[2],
        )
        if name["length"] == "phrase":
            sound.reason = "skipped: a phrase, not one note"
        elif not name["pitch"] and not context.taxonomy.find_instrument(sound.instrument):
            sound.reason = "skipped: unpitched percussion"
        yield sound
