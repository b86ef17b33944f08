import os
import subprocess
import sys

import pytest
from made_sounds import synthesize_note, write_notes, write_sound

from timbrel.datasets.index import build_index
from timbrel.datasets.survey import DatabaseSurvey, check_registered_names
from timbrel.errors import TimbrelError
from timbrel.settings.data import DatabaseSettings, DataSettings


def create_survey(root, **options):
    return DatabaseSurvey(
        DatabaseSettings(name="db", path=str(root / "db"), **options), root / "cache"
    )


def compute_digest(root):
    return create_survey(root).compute_digest(save_cache=True)


@pytest.fixture
def sound_paths(tmp_path):
    """Two different sounds of one size and one modification time, as in an unpacked archive."""
    paths = [tmp_path / "db/flute/a.wav", tmp_path / "db/oboe/b.wav"]
    for seed, path in enumerate(paths):
        write_sound(path, synthesize_note(seed=seed))
        os.utime(path, (1e9, 1e9))
    return paths


def test_count_sounds_rejects_missing_or_empty_directory(tmp_path):
    with pytest.raises(TimbrelError, match="db does not exist"):
        create_survey(tmp_path).count_sounds()
    (tmp_path / "db").mkdir()
    with pytest.raises(TimbrelError, match="holds no sounds"):
        create_survey(tmp_path).count_sounds()


def test_count_sounds_is_unchanged_by_arrival_of_download(tmp_path):
    expected = create_survey(tmp_path, download="tinysol").count_sounds()
    write_notes(tmp_path / "db", "oboe/a.wav")
    assert create_survey(tmp_path, download="tinysol").count_sounds() == expected


def test_compute_digest_ignores_touch(tmp_path, sound_paths):
    expected = compute_digest(tmp_path)
    sound_paths[0].touch()
    assert compute_digest(tmp_path) == expected


def test_digest_and_index_detect_swapped_names(tmp_path, sound_paths):
    first, second = sound_paths
    digest = compute_digest(tmp_path)
    keys = build_index(tmp_path / "db", name="db", cache=tmp_path / "cache")["key"].tolist()
    temporary_path = first.rename(tmp_path / "temporary")
    second.rename(first)
    temporary_path.rename(second)
    assert compute_digest(tmp_path) != digest
    index = build_index(tmp_path / "db", name="db", cache=tmp_path / "cache")
    assert index["key"].tolist() == keys[::-1]


def test_compute_digest_detects_overwrite_with_restored_time(tmp_path, sound_paths):
    digest = compute_digest(tmp_path)
    sound_paths[0].write_bytes(sound_paths[1].read_bytes())
    os.utime(sound_paths[0], (1e9, 1e9))
    assert compute_digest(tmp_path) != digest


def test_compute_digest_covers_listed_sound_outside_directory(tmp_path, sound_paths):
    write_sound(tmp_path / "outside.wav")
    (tmp_path / "db/index.csv").write_text("path,instrument\n../outside.wav,oboe")
    digest = compute_digest(tmp_path)
    sound_paths[0].replace(tmp_path / "outside.wav")
    assert compute_digest(tmp_path) != digest


def test_compute_digest_reads_unchanged_files_once(tmp_path, sound_paths, monkeypatch):
    expected = compute_digest(tmp_path)
    monkeypatch.delattr("hashlib.file_digest")
    assert compute_digest(tmp_path) == expected


def test_check_registered_names_lists_each_wrong_key_with_valid_values():
    entry = {"name": "db", "path": "db"}
    check_registered_names(DataSettings(solos=[entry | {"format": "urmp", "download": "urmp"}]))
    settings = DataSettings(
        databases=[entry | {"format": "urmp"}], solos=[entry | {"download": "medly"}]
    )
    with pytest.raises(TimbrelError, match="the config is not valid") as error:
        check_registered_names(settings)
    error.match(r"databases\.0\.format: .*'urmp' for notes; choose one of index, sol,")
    error.match(r"solos\.0\.download: .*'medly'; choose one of starter, tinysol,")


def test_survey_module_imports_no_numerical_library():
    check = "import sys, timbrel.datasets.survey\n"
    check += "assert not {'numpy', 'pandas', 'openpyxl'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", check], check=True)
