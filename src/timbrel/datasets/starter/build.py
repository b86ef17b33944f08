"""Write the starter data as ordinary directories, each with an ``index.csv``.

Raise `timbrel.settings.data.STARTER_VERSION`, which names the directory, with any change of sound.
"""

import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from timbrel.datasets.starter.banks import (
    Bank,
    download_packages,
    read_banks,
    read_pinned_checksums,
)
from timbrel.datasets.starter.synthesis import (
    RATE_HZ,
    Sample,
    build_f0_track,
    compose_melody,
    render_melody,
)
from timbrel.store import write_table
from timbrel.taxonomy import PAPER_SOLO_INSTRUMENTS, fold_name, get_instrument_traits

NOTE_S, SOLO_S, PIECE_S = 2.0, 9.0, 8.0
SOLO_INSTRUMENTS = (*PAPER_SOLO_INSTRUMENTS, "horn", "oboe", "saxophone", "trumpet")
PIECES = (
    ("fluidr3", "flute", "bassoon"),
    ("generaluser", "clarinet", "cello"),
    ("tonejs", "violin", "cello"),
    ("fluidr3", "violin", "clarinet", "cello"),
    ("generaluser", "flute", "violin", "clarinet", "bassoon"),
    ("tonejs", "flute", "violin", "clarinet", "bassoon"),
)
# These tonejs files sound a semitone or an octave from their names, so would falsify a melody.
_MISNAMED = {"cello As4", "clarinet Fs6", "guitar D5", "trumpet As3", "trumpet C3"}


def build_starter(output_directory: Path, download_directory: Path) -> None:
    """Download the packages to ``download_directory``, and build ``output_directory`` from them."""
    archives = download_packages(read_pinned_checksums(), download_directory)
    write_starter(read_banks(archives), output_directory)


def write_starter(banks: dict[str, Bank], output_directory: Path) -> None:
    """Write ``notes/BANK``, ``solos`` and ``ensembles`` from ``banks`` in ``output_directory``."""
    for name, bank in banks.items():
        _write_notes(bank, output_directory / "notes" / name)
    _write_solos(banks, output_directory / "solos")
    _write_ensembles(banks, output_directory / "ensembles")


def _write_notes(bank: Bank, output_directory: Path) -> None:
    rows = []
    for instrument, samples in bank.items():
        for sample in samples:
            path = f"{instrument}/{fold_name(sample.name.replace('#', 's'))}.flac"
            _write_sound(sample.render_note(sample.pitch, NOTE_S), output_directory / path)
            rows.append((path, instrument, sample.pitch, f"{instrument}/{sample.name}"))
    write_table(
        pd.DataFrame(rows, columns=["path", "instrument", "pitch", "source"]),
        output_directory / "index.csv",
    )


def _write_solos(banks: dict[str, Bank], output_directory: Path) -> None:
    rows: list[dict[str, str]] = []
    for name, bank in banks.items():
        for instrument in sorted(bank.keys() & SOLO_INSTRUMENTS):
            path = f"{instrument}/{name}.flac"
            _write_part(bank[instrument], instrument, len(rows), SOLO_S, output_directory, path)
            rows.append(_build_index_row(path, instrument, name))
    write_table(pd.DataFrame(rows), output_directory / "index.csv")


def _write_ensembles(banks: dict[str, Bank], output_directory: Path) -> None:
    rows = []
    for piece_number, (name, *instruments) in enumerate(PIECES, start=1):
        piece = f"{name}-{piece_number}"
        for instrument in instruments:
            stem = f"{piece}/{instrument}"
            samples = banks[name][instrument]
            notes = _write_part(
                samples, instrument, piece_number, PIECE_S, output_directory, f"{stem}.flac"
            )
            write_table(notes, output_directory / f"{stem}.notes.csv")
            write_table(build_f0_track(notes, PIECE_S), output_directory / f"{stem}.f0.csv")
            rows.append({"piece": piece, **_build_index_row(f"{stem}.flac", instrument, name)})
    write_table(pd.DataFrame(rows), output_directory / "index.csv")


def _write_part(
    samples: list[Sample],
    instrument: str,
    tonic: int,
    duration_s: float,
    output_directory: Path,
    path: str,
) -> pd.DataFrame:
    """Write a melody in the middle of the instrument's range, and return its notes."""
    samples = [sample for sample in samples if f"{instrument} {sample.name}" not in _MISNAMED]
    midi_range = get_instrument_traits(instrument).midi_range
    lowest, highest = midi_range[0], midi_range[-1]
    margin = (highest - lowest) // 5
    pitches = range(lowest + margin, highest - margin)
    rng = np.random.default_rng(zlib.crc32(path.encode()))
    notes = compose_melody(pitches, tonic, duration_s, rng)
    _write_sound(render_melody(notes, samples, duration_s, rng), output_directory / path)
    return notes


def _build_index_row(path: str, instrument: str, bank: str) -> dict[str, str]:
    source = f"{bank}-{instrument}"
    return {"path": path, "instrument": instrument, "source": source, "rendered": "yes"}


def _write_sound(sound: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound / max(1.0, 1.01 * abs(sound).max()), RATE_HZ)
