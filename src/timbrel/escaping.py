"""Escape the characters of users' text that a terminal, a figure or an encoder would misread."""

import re

_UNSAFE_CHARACTER = re.compile(
    r"[\x00-\x1f\x7f-\x9f"  # control characters
    r"\u2028-\u202e\u2066-\u2069"  # line separators and bidirectional overrides
    r"\ud800-\udfff]"  # surrogates, which represent the bytes of a name that is not UTF-8
)


def escape_character(character: str) -> str:
    r"""Return ``character`` as a Python escape sequence, such as ``\n`` or ``\u7b1b``."""
    return character.encode("unicode_escape").decode()


def escape_controls(text: str) -> str:
    """Return ``text`` as one line, with control characters and surrogates as escape sequences."""
    return _UNSAFE_CHARACTER.sub(lambda match: escape_character(match[0]), text)


def escape_unencodable(text: str, encoding: str = "utf-8") -> str:
    """Return ``text`` with an escape sequence for each character that ``encoding`` lacks."""
    return text.encode(encoding, "backslashreplace").decode(encoding)
