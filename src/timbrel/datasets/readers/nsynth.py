"""NSynth: ``family_source_instrument-midi-velocity.wav``. Its labels name only families."""

import re
from collections.abc import Iterator

from timbrel.datasets.labels import parse_dynamic
from timbrel.datasets.readers import ReaderContext, SoundRecord, match_file_names
from timbrel.taxonomy import Taxonomy

_NAME = re.compile(
    r"(?P<instrument>(?P<family>[a-z_]+)_(?P<source>acoustic|electronic|synthetic)_[0-9]{3})"
    r"-(?P<pitch>[0-9]{3})-(?P<velocity>[0-9]{3})"
)
_ELECTRONIC_INSTRUMENTS = {
    "bass": "bass_guitar",
    "guitar": "electric_guitar",
    "keyboard": "electronic_keyboard",
    "organ": "electronic_organ",
}


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each note in ``paths``. Its technique is NSynth's production method."""
    for path, name in match_file_names(_NAME, paths):
        yield SoundRecord(
            path,
            _get_instrument(name["family"], name["source"], context.taxonomy),
            float(name["pitch"]),
            parse_dynamic(name["velocity"]),
            technique=name["source"],
            source=name["instrument"],  # a sampler spreads each recording over keys and velocities
            player=f"nsynth-{name['instrument']}",  # the same in every NSynth database
            rendered=True,
        )


def _get_instrument(family: str, production_method: str, taxonomy: Taxonomy) -> str:
    """Return the label of ``family``. Only an acoustic ``production_method`` keeps its name."""
    if production_method == "acoustic":
        return taxonomy.find_instrument(f"unspecified_{family}") or family
    if production_method == "electronic" and family in _ELECTRONIC_INSTRUMENTS:
        return _ELECTRONIC_INSTRUMENTS[family]
    return f"synth_{family.removeprefix('synth_')}"
