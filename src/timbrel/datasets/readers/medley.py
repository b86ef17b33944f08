"""Medley-solos-DB: three-second clips, grouped by the songs that its metadata names."""

import re
from collections.abc import Iterator

from timbrel.datasets.readers import ReaderContext, SoundRecord, match_file_names
from timbrel.datasets.sheets import read_sheet
from timbrel.errors import TimbrelError

_NAME = re.compile(r"Medley-solos-DB_(?P<subset>[a-z]+)-(?P<id>[0-7])_(?P<uuid>[0-9a-f-]+)(\.wav)?")
_INSTRUMENTS = (
    "clarinet", "electric_guitar", "voice", "flute", "piano", "saxophone", "trumpet", "violin",
)  # fmt: skip


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each clip in ``paths``, whose source is its song."""
    names = list(match_file_names(_NAME, paths))
    song_ids = dict(_read_song_ids(context)) if names else {}
    # A clip without a song may belong to any song of its instrument and subset. No song spans two
    # subsets, so all of those clips become one source.
    ungrouped = {name.group("id", "subset") for _, name in names if not song_ids.get(name["uuid"])}
    for path, name in names:
        instrument = _INSTRUMENTS[int(name["id"])]
        if name.group("id", "subset") in ungrouped:
            group = name["subset"]
        else:
            group = f"song{song_ids[name['uuid']].zfill(3)}"
        yield SoundRecord(path, instrument, source=f"msdb-{instrument}-{group}")


def _read_song_ids(context: ReaderContext) -> Iterator[tuple[str, str]]:
    """Yield each clip's UUID and song ID, which the 2019 metadata calls ``track_id``."""
    for path in context.directory.file_paths:
        if path.lower().endswith("medley-solos-db_metadata.csv"):
            for row in read_sheet(context.directory.root / path, ("uuid4",)).values():
                if (song_id := row.get("song_id", row.get("track_id"))) is None:
                    raise TimbrelError(f"{path} needs a column named song_id or track_id")
                yield row["uuid4"], song_id
