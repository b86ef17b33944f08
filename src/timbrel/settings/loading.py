"""Read config files and the environment. Neither needs pydantic, which is slow to import."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import platformdirs
import yaml

from timbrel.errors import TimbrelError

DEFAULT_CONFIG_PATH = Path("config/config.yaml")
_MERGE_TAG = "tag:yaml.org,2002:merge"


class _UniqueKeyLoader(yaml.SafeLoader):
    """A loader that rejects a repeated key, of which PyYAML would keep only the last value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        line_by_key: dict[str, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE_TAG:
                if key.value in line_by_key:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} is also on line {line_by_key[key.value]}; "
                        "remove one, or start each entry of a list with `- `",
                        problem_mark=key.start_mark,
                    )
                line_by_key[key.value] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> dict[str, Any]:
    """Read a YAML or JSON config file, without validating its settings.

    Parameters
    ----------
    path
        A UTF-8 file. An empty file gives an empty config.

    Raises
    ------
    TimbrelError
        If the file is unreadable, is not a mapping, has a syntax error or repeats a key.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".json":  # JSON is YAML, except that it allows tab indentation
            text = text.replace("\t", " ")
        config = yaml.load(text, _UniqueKeyLoader) or {}
    except UnicodeDecodeError as error:
        raise TimbrelError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise TimbrelError(f"cannot read the config {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        mark, problem = error.problem_mark, error.problem
        assert mark is not None
        if text[mark.index : mark.index + 1] == "\t":
            problem = "YAML does not allow a tab here; indent with spaces"
        raise TimbrelError(f"{path}, line {mark.line + 1}: {problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise TimbrelError(f"cannot read the config {path}: {error}") from error
    if not isinstance(config, dict):
        raise TimbrelError(f"the config {path} must hold keys and values, such as `databases:`")
    return config


def get_cache_directory() -> Path:
    """Return ``TIMBREL_CACHE`` if it is set, or else the user's cache directory for timbrel."""
    directory = os.environ.get("TIMBREL_CACHE") or platformdirs.user_cache_dir("timbrel")
    return Path(directory).expanduser().absolute()
