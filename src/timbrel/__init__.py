"""Recognise the musical instrument in a note, a solo or a mix."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Recognizer", "TimbrelError", "describe", "pitches", "transcribe"]

_MODULE_BY_EXPORT = {
    "Recognizer": "timbrel.recognize.recognizer",
    "TimbrelError": "timbrel.errors",
    "describe": "timbrel.descriptors.describe",
    "pitches": "timbrel.polyphony.pitches",
    "transcribe": "timbrel.recognize.transcribe",
}

if TYPE_CHECKING:
    from timbrel.descriptors.describe import describe
    from timbrel.errors import TimbrelError
    from timbrel.polyphony.pitches import pitches
    from timbrel.recognize.recognizer import Recognizer
    from timbrel.recognize.transcribe import transcribe
else:

    def __getattr__(name: str) -> object:
        """Import an export on first use, so that ``import timbrel`` loads no other library."""
        if name not in _MODULE_BY_EXPORT:
            raise AttributeError(f"module 'timbrel' has no attribute {name!r}")
        return getattr(import_module(_MODULE_BY_EXPORT[name]), name)


def __dir__() -> list[str]:
    return __all__
