import pytest

from timbrel.errors import TimbrelError
from timbrel.settings.loading import read_config


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seed: 1\nrounds: 2\nseed: 2\n", "line 3: the key 'seed' is also on line 1"),
        (b"solos:\n- name: a\n  path: a\n  name: b\n", "line 4: the key 'name' is also on line 2"),
        (b'{"seed": 1,\n"seed": 2}', "line 2: the key 'seed'"),
        (b"solos:\n\t- {name: a, path: a}\n", "line 2: YAML does not allow a tab"),
        (b"seed: 1\nsolos: [\n", "line 3: "),
        (b"- seed\n", "must hold keys and values"),
        ("seed: 1".encode("utf-16"), "is not UTF-8 text"),
    ],
)
def test_read_config_names_file_and_cause(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_bytes(content)
    with pytest.raises(TimbrelError, match=rf"mine\.yaml.*{message}"):
        read_config(tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.yaml", "# only a comment\n", {}),
        ("a.yaml", "\ufeffseed: 1\r\n", {"seed": 1}),
        ("a.json", '{\n\t"seed": 1\n}', {"seed": 1}),
        ("a.yaml", "a: &base {x: 1}\nb: {<<: *base, x: 2}", {"a": {"x": 1}, "b": {"x": 2}}),
    ],
)
def test_read_config_accepts_valid_file(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert read_config(tmp_path / name) == expected
