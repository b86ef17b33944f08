"""Instrument names, their traits, and the three taxonomies that group them."""

import csv
import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from timbrel.errors import UnknownInstrumentError

TAXONOMIES = ("articulation", "family", "instrument")  # from coarsest to finest
PAPER_NOTE_INSTRUMENTS = ("bassoon", "cello", "clarinet", "contrabass", "flute", "horn", "oboe")
PAPER_SOLO_INSTRUMENTS = ("bassoon", "cello", "clarinet", "flute", "guitar", "piano", "violin")
PAPER_MIX_INSTRUMENTS = ("bassoon", "cello", "clarinet", "flute", "violin")


class InstrumentTraits(NamedTuple):
    """How an instrument plays. The defaults describe one that instruments.csv lacks.

    Attributes
    ----------
    polyphonic
        Whether one player usually sounds several notes at once.
    struck
        Whether it is struck or plucked (its articulation is ``pizzicato``), so that a note decays
        and cannot be slurred.
    inharmonic
        Whether its partials deviate enough from a harmonic series to mislead a pitch tracker.
    midi_range
        Its usual sounding pitches, as MIDI numbers; empty if it is unpitched.
    midi_program
        The nearest General MIDI program, from 0 to 127.
    """

    polyphonic: bool = False
    struck: bool = False
    inharmonic: bool = False
    midi_range: range = range(128)
    midi_program: int = 0

    @property
    def melodic(self) -> bool:
        """Whether it plays one pitched note at a time."""
        return bool(self.midi_range) and not self.polyphonic


def find_finest_taxonomy(taxonomies: Iterable[str]) -> str:
    """Return the item of ``taxonomies`` with the most classes, or "instrument" if it is empty."""
    return max(set(taxonomies), key=TAXONOMIES.index, default="instrument")


class Taxonomy:
    """The built-in instruments, with any that a config adds or redefines.

    Parameters
    ----------
    extra
        Mappings with ``name``, ``family``, ``articulation`` and, optionally, ``aliases``. Their
        names take precedence over every alias, so ``alto_sax`` is a class of its own although it
        is a built-in spelling of ``saxophone``.

    Attributes
    ----------
    instruments
        Each instrument's mapping, by canonical name.
    spellings
        The canonical name for each name and alias, keyed by `fold_name`.
    """

    def __init__(self, extra: Sequence[Mapping[str, Any]] = ()) -> None:
        entries: list[Mapping[str, Any]] = [*_read_built_in_instruments(), *extra]
        self.instruments = {entry["name"]: entry for entry in entries}
        spellings = [
            (spelling, entry["name"])
            for entry in entries
            for spelling in (entry["name"], *entry.get("aliases", ()))
        ]
        spellings += [(entry["name"], entry["name"]) for entry in extra]
        self.spellings: dict[str, str] = {
            fold_name(spelling): name for spelling, name in spellings if fold_name(spelling)
        }

    def find_instrument(self, name: str) -> str | None:
        """Return the canonical name that the spelling ``name`` denotes, or None."""
        return name if name in self.instruments else self.spellings.get(fold_name(name))

    def find_singular_or_plural(self, name: str) -> str | None:
        """Return `find_instrument` of ``name``, or else of ``name`` without a final ``s``."""
        return self.find_instrument(name) or self.find_instrument(name.removesuffix("s"))

    def resolve_name(self, name: str) -> str:
        """Return the canonical name that ``name`` denotes, or raise `UnknownInstrumentError`."""
        if instrument := self.find_instrument(name):
            return instrument
        nearest = difflib.get_close_matches(fold_name(name), self.spellings, n=1, cutoff=0)[0]
        raise UnknownInstrumentError(name, self.spellings[nearest])

    def get_labels(self, instruments: Iterable[str], taxonomy: str) -> list[str]:
        """Return the class of each canonical name in ``taxonomy``, one of `TAXONOMIES`."""
        key = "name" if taxonomy == "instrument" else taxonomy
        return [self.instruments[instrument][key] for instrument in instruments]


def fold_name(name: str) -> str:
    """Reduce ``name`` to its letters and digits, without case or accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


@cache
def get_instrument_traits(name: str) -> InstrumentTraits:
    """Return the traits that instruments.csv lists for the instrument ``name``.

    Parameters
    ----------
    name
        A class label. A built-in spelling, such as ``"Grand Piano"``, has its instrument's traits.

    Returns
    -------
    InstrumentTraits
        For any other ``name``, the defaults: monophonic, of any pitch, with the piano's MIDI
        program, and struck only if ``name`` ends in ``pizzicato``.
    """
    taxonomy = Taxonomy()
    if (instrument := taxonomy.find_instrument(name)) is None:
        return InstrumentTraits(struck=name.endswith("pizzicato"))
    row = taxonomy.instruments[instrument]
    lowest, highest = row["lowest_midi"], row["highest_midi"]
    return InstrumentTraits(
        polyphonic=row["polyphonic"] == "true",
        struck=row["articulation"] == "pizzicato",
        inharmonic=row["inharmonic"] == "true",
        midi_range=range(int(lowest), int(highest) + 1) if lowest else range(0),
        midi_program=int(row["midi_program"]),
    )


def _read_built_in_instruments() -> list[dict[str, Any]]:
    text = Path(__file__).with_name("instruments.csv").read_text(encoding="utf-8")
    return [
        {**row, "aliases": row["aliases"].split("|")} for row in csv.DictReader(text.splitlines())
    ]
