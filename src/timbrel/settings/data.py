"""The base class of all settings, and the settings of a study's databases and instruments."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from timbrel.errors import TimbrelError
from timbrel.settings.loading import get_cache_directory

KINDS = {"notes": "databases", "solos": "solos", "ensembles": "ensembles"}
STARTER_VERSION = 2
STARTER_BANKS = ("fluidr3", "generaluser", "timgm", "tonejs")


class SettingsGroup(BaseModel):
    """Settings in which an unknown key is an error, and docstrings describe the keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )


def get_starter_directory() -> Path:
    """Return the directory of the starter data, within the cache directory."""
    return get_cache_directory() / f"starter-{STARTER_VERSION}"


class DatabaseSettings(SettingsGroup):
    """A directory of labelled sounds."""

    name: str = Field(pattern=r"^[^/\\{}.\s][^/\\{}]*$")
    """The name in tables. It also names files, so it holds no slash or brace."""
    path: str = Field(min_length=1)
    """The directory: absolute, or relative to the working directory."""
    format: str | None = None
    """Its layout: a key of `datasets.readers.READERS`. By default an index.csv decides, or else
    the files' names."""
    pattern: str | None = None
    """A regular expression whose named groups, such as `instrument`, label each path."""
    download: str | None = None
    """What to download if the directory is missing: a key of `datasets.catalogue.DOWNLOADS`."""
    shareable: bool = False
    """Whether the report may embed its sounds."""
    same_as_published: bool = False
    """Whether this is the same data that Livshin reports under this name."""

    @field_validator("path")
    @classmethod
    def _reject_control_characters(cls, path: str) -> str:
        if any(character < " " or character in "\x85\u2028\u2029" for character in path):
            raise ValueError(
                f"{path!r} holds a control character; in double quotes YAML reads a backslash as "
                "an escape, so use forward slashes or single quotes"
            )
        return path

    @property
    def directory(self) -> Path:
        """The absolute path. A path written on Windows may have backslashes."""
        path = os.path.expanduser(self.path.replace("\\", "/"))  # noqa: PTH111 - it never fails
        return Path(path).absolute()


class InstrumentSettings(SettingsGroup):
    """An instrument that the built-in taxonomy lacks."""

    name: str = Field(min_length=1)
    """Its label in tables."""
    family: str = Field(min_length=1)
    """Its class in the `family` taxonomy."""
    articulation: Literal["pizzicato", "sustained"]
    """Its class in the `articulation` taxonomy."""
    aliases: list[str] = []
    """Other spellings that indexes and paths use."""


class DataSettings(SettingsGroup):
    """The data of a study."""

    databases: list[DatabaseSettings] = []
    """Databases of single notes."""
    solos: list[DatabaseSettings] = []
    """Databases of solo performances."""
    ensembles: list[DatabaseSettings] = []
    """Databases of pieces whose parts were recorded separately."""
    instruments: list[InstrumentSettings] = []
    """Instruments to add to the taxonomy."""
    corrections: str = Field("corrections.csv", pattern=r"^[^{}]+$")
    """The file of relabelled and excluded notes, which the inspector adds to. Only the default
    file may be missing."""

    @model_validator(mode="before")
    @classmethod
    def _add_starter_data(cls, config: Any) -> Any:
        """Fill the keys that are absent, unless the config names data of its own."""
        if not isinstance(config, Mapping) or any(config.get(key) for key in KINDS.values()):
            return config
        relative_paths = {
            "databases": {bank: f"notes/{bank}" for bank in STARTER_BANKS},
            "solos": {"rendered_solos": "solos"},
            "ensembles": {"rendered_ensembles": "ensembles"},
        }
        starter = {
            key: [
                DatabaseSettings(
                    name=name,
                    path=str(get_starter_directory() / path),
                    download="starter",
                    shareable=True,
                )
                for name, path in paths.items()
            ]
            for key, paths in relative_paths.items()
        }
        return {**starter, **config}

    @field_validator(*KINDS.values(), "instruments", mode="before")
    @classmethod
    def _replace_null_with_empty(cls, entries: Any) -> Any:
        return [] if entries is None else entries

    @field_validator(*KINDS.values())
    @classmethod
    def _reject_repeated_names(cls, entries: list[DatabaseSettings]) -> list[DatabaseSettings]:
        names = [entry.name.casefold() for entry in entries]  # they name files
        if repeated_names := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two entries are named {repeated_names[0]!r}; rename one")
        return entries

    def get_corrections_path(self) -> Path:
        """Return the path of ``corrections``; raise `TimbrelError` if a custom file is missing."""
        path = Path(self.corrections).expanduser()
        if not path.is_file() and path != Path(DataSettings.model_fields["corrections"].default):
            raise TimbrelError(
                f"`corrections` names {path}, which is not a file; correct the path, or create "
                "an empty file there"
            )
        return path

    def get_databases(self, kind: str) -> dict[str, DatabaseSettings]:
        """Return the databases of one of `KINDS`, by name."""
        return {database.name: database for database in getattr(self, KINDS[kind])}
