"""Parse the spellings of names, pitches, dynamics and flags, in table cells and in file names."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from timbrel.errors import TimbrelError
from timbrel.taxonomy import Taxonomy, fold_name

DYNAMICS = ("pp", "p", "mp", "mf", "f", "ff")
PITCH_NAME = r"[A-Ga-g](?:[#♯sb♭]|[#♯]?q)?(?:-1|[0-9])"
_SEPARATE_PITCH = re.compile(r"(?<![^\W_])[A-Ga-g][#♯sb♭]?[0-8](?![0-9])")
_JOINED_PITCH = re.compile(r"[A-G][#♯b♭]?[0-8](?![0-9])")
_PITCH_CANDIDATE = re.compile(f"{_SEPARATE_PITCH.pattern}|{_JOINED_PITCH.pattern}")
_COUNTERS = ("take", "mic", "sample", "note", "file", "cd", "disc", "side", "set", "group", "seg")
_COUNTER_WORD = re.compile(r"(?<![a-z])(take|mic|cd|disc|side|set|group|rr)[\W_]?$", re.IGNORECASE)
_LAST_WORD = re.compile(r"[A-Za-z]*$")
_MIN_INSTRUMENT_LETTERS = 4  # a shorter abbreviation may be a prefix and a pitch
_SEMITONES = dict(zip("cdefgab", (0, 2, 4, 5, 7, 9, 11), strict=True))
_PITCH_CLASSES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_ACCIDENTALS = {"#": 1, "♯": 1, "s": 1, "b": -1, "♭": -1, "q": 0.5}
_NO_VALUE = ("", "n", "na", "nan", "none", "null", "unknown", "unpitched")
_DYNAMIC_WORDS = ("pianissimo", "piano", "mezzopiano", "mezzoforte", "forte", "fortissimo")
_DYNAMIC_SPELLINGS = {
    **dict(zip(DYNAMICS + _DYNAMIC_WORDS, DYNAMICS * 2, strict=True)),
    **dict.fromkeys(("ppp", "pppp", "moltopianissimo"), "pp"),
    **dict.fromkeys(("fff", "ffff", "moltofortissimo"), "ff"),
    "m": "mf",
}
_MARKS = _DYNAMIC_SPELLINGS.keys() - {"m", "piano"}  # in a path these mean other things
_VELOCITIES = (33, 49, 64, 80, 96, 112)  # what notation programs play for pp to ff
_FLAGS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "vib", "vibrato"), "yes"),
    **dict.fromkeys(("no", "n", "false", "f", "0", "novib", "nonvib", "nonvibrato"), "no"),
}


@lru_cache(maxsize=4096)
def parse_pitch(text: str) -> float:
    """Return the MIDI number of a pitch, or NaN if ``text`` is blank.

    Parameters
    ----------
    text
        A pitch such as ``Bb3``, ``A#3``, ``As3``, ``B♭3`` or ``58``. C4 is 60, and ``q`` raises a
        note by a quarter tone.
    """
    if fold_name(text) in _NO_VALUE:
        return math.nan
    name = "".join(text.lower().split())
    midi = math.nan
    if re.fullmatch(PITCH_NAME, name):
        accidentals = name[1:].rstrip("-0123456789")
        octave = int(name[1 + len(accidentals) :])
        midi = (
            12 * (octave + 1)
            + _SEMITONES[name[0]]
            + sum(map(_ACCIDENTALS.__getitem__, accidentals))
        )
    elif re.fullmatch(r"[0-9]{1,3}([.,][0-9]{1,20})?", name):
        midi = float(name.replace(",", "."))
    if not 0 <= midi <= 127:
        raise TimbrelError(f"{text!r} is not a pitch; write a name such as Bb3, or MIDI 0 to 127")
    return float(midi)


@lru_cache(maxsize=4096)
def parse_dynamic(text: str) -> str:
    """Return one of `DYNAMICS` if ``text`` is a mark, a word or a MIDI velocity; otherwise ""."""
    if velocity := re.fullmatch(r"(?:vel\D*|v)?([0-9]{1,3})(?:[.,]0+)?", text.strip().lower()):
        distances = [abs(int(velocity[1]) - reference) for reference in _VELOCITIES]
        return DYNAMICS[distances.index(min(distances))] if int(velocity[1]) <= 127 else ""
    return _DYNAMIC_SPELLINGS.get(fold_name(text), "")


@lru_cache(maxsize=4096)
def parse_flag(text: str) -> str:
    """Return "yes" or "no" for ``text``, or "" if it is blank."""
    if (word := fold_name(text)) not in _FLAGS and word not in _NO_VALUE:
        raise TimbrelError(f"{text!r} is neither yes nor no")
    return _FLAGS.get(word, "")


def normalize_name(name: str) -> str:
    """Return ``name`` in NFC, case-folded and stripped, with each run of whitespace as a space."""
    return " ".join(unicodedata.normalize("NFC", name.casefold()).split())


def format_pitch(midi: float) -> str:
    """Format ``midi`` for `parse_pitch`: as a name if it is an integer, otherwise as a number."""
    if not float(midi).is_integer():
        return "" if math.isnan(midi) else f"{midi:g}"
    octave, semitone = divmod(int(midi), 12)
    return _PITCH_CLASSES[semitone] + str(octave - 1)


def find_pitch(name: str) -> float:
    """Return the MIDI number of the pitch in a file's name.

    Marks for dynamics and takes, such as ``f2`` and ``b1``, look like pitches. Of several
    candidates, the one with the highest `_PitchRank` is the pitch.

    Parameters
    ----------
    name
        A file's name without its directory and suffix.

    Returns
    -------
    float
        NaN if ``name`` has no pitch, a range such as ``C4B4``, or two equally likely pitches.
    """
    if re.search(_JOINED_PITCH.pattern * 2, name):
        return math.nan
    ranks = {match[0]: _rank_pitch(match) for match in _match_pitches(name)}
    best_rank = max(ranks.values(), default=None)
    pitches = {parse_pitch(text) for text, rank in ranks.items() if rank == best_rank}
    return pitches.pop() if len(pitches) == 1 else math.nan


def find_playing_style(words: list[str]) -> tuple[str, str, str]:
    """Return the dynamic, technique and vibrato that lower-case ``words`` name; "" for none."""
    joined = re.sub(r"\b(non?|senza|without) vib", "novib", " ".join(words))
    marks = re.sub(r"(mezzo|molto) ", r"\1", joined).split()
    dynamics = [parse_dynamic(mark) for mark in marks if mark in _MARKS]
    if re.search(r"\b(non?vib|nv\b)", joined):
        vibrato = "no"
    else:
        vibrato = "yes" if re.search(r"\bvib(rato)?\b", joined) else ""
    return dynamics[-1] if dynamics else "", "pizz" if "pizz" in joined else "", vibrato


def split_words(text: str) -> list[str]:
    """Split ``text`` into lower-case words, also at digits and capitals, and omit its pitches."""
    text = " ".join(map(_remove_pitches, unicodedata.normalize("NFC", text).split("/")))
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


class _PitchRank(NamedTuple):
    """The criteria by which part of a name is its pitch, in descending order of priority."""

    has_accidental_sign: bool
    lacks_counter_word: bool  # it does not follow a word such as "take" or "mic"
    is_upper_case: bool
    is_separate: bool  # it is not the end of a longer word
    differs_from_take_mark: bool  # such as a1 or B2
    differs_from_dynamic_mark: bool  # such as f3


def _rank_pitch(match: re.Match[str]) -> _PitchRank:
    text, preceding = match[0], match.string[: match.start()]
    return _PitchRank(
        has_accidental_sign=text[1] in "#♯♭",
        lacks_counter_word=not _COUNTER_WORD.search(preceding),
        is_upper_case=text[0].isupper(),
        is_separate=not preceding[-1:].isalnum(),
        differs_from_take_mark=not re.fullmatch("[a-df][0-2]", text, re.IGNORECASE),
        differs_from_dynamic_mark=not re.fullmatch("[fF][0-9]", text),
    )


def _match_pitches(name: str) -> list[re.Match[str]]:
    """Return the parts of ``name`` that may be a pitch.

    A capital joined to a word counts, as in ``GUITC4``, unless it completes that word, as in
    ``MF3``, ``TAKE1`` or ``TUBA2``.
    """
    return [
        match
        for match in _PITCH_CANDIDATE.finditer(name)
        if not _is_numbered_word(_LAST_WORD.findall(name[: match.end() - 1])[0].lower())
    ]


@lru_cache(maxsize=4096)
def _is_numbered_word(word: str) -> bool:
    """Return whether the lower-case ``word`` is a mark, a counter or an instrument."""
    if len(word) >= _MIN_INSTRUMENT_LETTERS and _load_taxonomy().find_instrument(word):
        return True
    return word in _COUNTERS or word in ("mf", "ff", "fff", "ffff", "sf", "forte")


@cache
def _load_taxonomy() -> Taxonomy:
    return Taxonomy()


def _remove_pitches(name: str) -> str:
    """Replace each pitch in ``name`` with a space, but keep the dynamic mark of ``A4_f2``."""
    matches = _match_pitches(name)
    for match in reversed(matches):
        is_dynamic = len(matches) > 1 and re.fullmatch("f[0-9]", match[0])
        if not is_dynamic or _rank_pitch(match) == max(map(_rank_pitch, matches)):
            name = f"{name[: match.start()]} {name[match.end() :]}"
    return name
