from pathlib import Path

import pytest

from timbrel.errors import TimbrelError
from timbrel.settings.study import format_schema, load_settings


def test_format_schema_equals_committed_schema():
    committed = Path(__file__).parents[2] / "workflow/schemas/config.schema.yaml"
    assert committed.read_text(encoding="utf-8") == format_schema(), "run `make schema`"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"clasifiers": ["knn"]}, "clasifiers: unknown key"),
        ({"solo_study": {"typo": 1}}, "solo_study.typo: unknown key"),
        ({"taxonomies": ["genre"]}, "taxonomies.0: Input should be 'articulation'"),
        ({"databases": [{"name": "../a", "path": "a"}]}, "databases.0.name"),
    ],
)
def test_load_settings_names_invalid_key(config, message):
    with pytest.raises(TimbrelError, match=message):
        load_settings(config)
