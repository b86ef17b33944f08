"""URMP: ``01_Jupiter_vn_vc/AuSep_1_vn_01_Jupiter.wav``, with ``F0s_`` and ``Notes_`` beside it."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from timbrel.datasets.annotations import attach_annotation
from timbrel.datasets.readers import ReaderContext, SoundRecord, match_file_names
from timbrel.datasets.sheets import read_text
from timbrel.dsp.units import hz_to_midi

_NAME = re.compile(
    r"AuMix.*|AuSep_(?P<part>[1-9])_(?P<code>[a-z]+)_(?P<piece>[0-9]+_(?P<title>[^_]+))"
)


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each part in ``paths``, with its annotations if it is in an ensemble."""
    for path, name in match_file_names(_NAME, paths):
        if not name["part"] or "Supplementary" in path:
            yield SoundRecord(path, reason="skipped: a mix or a supplement, not a part")
            continue
        directory = (context.directory.root / path).parent
        # One file's name has the wrong instrument, so the directory's list comes first.
        codes = directory.name.split("_")[2:] if directory.name.startswith(name["piece"]) else []
        instrument = dict(enumerate(codes, start=1)).get(int(name["part"]), name["code"])
        # Arrangements of one title share recordings.
        sound = SoundRecord(path, instrument, source=f"urmp-{name['title']}", piece=name["piece"])
        if context.kind == "ensembles":
            for field, prefix, load in (
                ("f0_file", "F0s", _read_table),
                ("notes_file", "Notes", _read_notes),
            ):
                for annotation_path in sorted(directory.glob(f"{prefix}_{name['part']}_*.txt"))[:1]:
                    attach_annotation(sound, field, context, partial(load, annotation_path))
        yield sound


def _read_table(path: Path, column_count: int = 2) -> np.ndarray:
    rows = [line.split() for line in read_text(path).splitlines() if line.strip()]
    return np.array(rows, float).reshape(len(rows), column_count)


def _read_notes(path: Path) -> np.ndarray:
    start_s, f0_hz, duration_s = _read_table(path, 3).T
    midi = np.round(hz_to_midi(f0_hz.clip(1)))
    return np.column_stack([start_s, start_s + duration_s, midi])
