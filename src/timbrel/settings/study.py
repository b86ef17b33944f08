"""The whole config of a study, and its schema."""

from collections.abc import Mapping
from typing import Any, Literal

import yaml
from pydantic import Field, PositiveInt, ValidationError, field_validator

from timbrel.errors import TimbrelError
from timbrel.settings.data import DataSettings
from timbrel.settings.experiments import MixSettings, NoteSettings, RobustSettings, SoloSettings

TaxonomyName = Literal["articulation", "family", "instrument"]


class Settings(DataSettings):
    """A timbrel study."""

    results_dir: str = Field("results", pattern=r"^[^{}]+$")
    """The directory of all outputs. Give each study its own."""
    classifiers: list[str] = Field(["lda_knn", "bp80", "robust"], min_length=1)
    """The classifiers that the main tables compare: keys of `learn.classifiers.CLASSIFIERS`."""
    taxonomies: list[TaxonomyName] = Field(["articulation", "family", "instrument"], min_length=1)
    """The groupings of instruments to classify into."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Fixes every random choice."""
    rounds: int = Field(20, ge=2)
    """Random splits in self-classification. Livshin used 20, later 50."""
    slow_rounds: int = Field(3, ge=2)
    """The maximum rounds for the networks and `robust`, which take far longer to fit."""
    leave_one_out_sources: PositiveInt | None = 60
    """The number of each database's sources that are left out in turn; null for all."""
    note_study: NoteSettings = NoteSettings()
    solo_study: SoloSettings = SoloSettings()
    mix_study: MixSettings = MixSettings()
    robust_study: RobustSettings = RobustSettings()

    @field_validator("classifiers", "taxonomies")
    @classmethod
    def _remove_repeats(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))


def load_settings(config: Mapping[str, Any]) -> Settings:
    """Validate ``config`` and fill in defaults; raise `TimbrelError` naming each invalid key."""
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        problems = [
            f"  {'.'.join(map(str, problem['loc']))}: "
            + ("unknown key" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        ]
        raise TimbrelError("\n".join(["the config is not valid:", *problems])) from None


def format_schema() -> str:
    """Return the JSON Schema of the config, as YAML."""
    return yaml.safe_dump(Settings.model_json_schema(), sort_keys=False, allow_unicode=True)


if __name__ == "__main__":
    print(format_schema(), end="")
