import errno
import os

import pytest

from timbrel.audio import discovery
from timbrel.audio.discovery import is_sound, list_files, scan_directory
from timbrel.errors import TimbrelError


def create_tree(root, files, links=None):
    for path in files:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    for path, target in (links or {}).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(target)


def deny_listing(monkeypatch, name):
    scandir = os.scandir

    def scan_unless_denied(path):
        if str(path).endswith(name):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scan_unless_denied)


@pytest.mark.parametrize("suffix", ["w64", "RF64", "bwf", "wave", "mp4", "webm", "3gp", "wv"])
def test_is_sound_accepts_suffix(suffix):
    assert is_sound(f"flute/a.{suffix}")
    assert not is_sound(f"flute.{suffix}/notes")


def test_scan_directory_skips_hidden_and_system_entries(tmp_path):
    ignored = ["._a.wav", ".git/a.wav", "__MACOSX/a.wav", "$RECYCLE.BIN/a.wav", "b/@eaDir/a.wav"]
    create_tree(tmp_path, ["b/a.wav", "a.txt", *ignored])
    assert scan_directory(tmp_path) == (["a.txt", "b/a.wav"], {})


def test_scan_directory_reports_unlistable_subdirectory(tmp_path, monkeypatch):
    create_tree(tmp_path, ["flute/a.wav", "oboe/private/a.wav", "oboe/b.wav"])
    deny_listing(monkeypatch, "private")
    assert scan_directory(tmp_path) == (
        ["flute/a.wav", "oboe/b.wav"],
        {"oboe/private": "unreadable: cannot list the directory: Permission denied"},
    )
    with pytest.raises(TimbrelError, match="oboe/private: unreadable"):
        list_files(tmp_path)
    with pytest.raises(TimbrelError, match=r"cannot list .*private: Permission denied"):
        scan_directory(tmp_path / "oboe/private")


def test_scan_directory_reports_broken_links(tmp_path):
    links = {"a.wav": "x.wav", "loop.wav": "loop.wav", "oboe": "unmounted", "index.csv": "x.csv"}
    create_tree(tmp_path, [], links)
    files, unreadable = scan_directory(tmp_path)
    assert files == ["index.csv"]
    assert list(unreadable) == ["a.wav", "loop.wav", "oboe"]
    assert all("broken symbolic link" in reason for reason in unreadable.values())


@pytest.mark.parametrize(
    "links",
    [
        {"best": "trumpet"},
        {"worst": "trumpet"},
        {"best": "trumpet/loud"},
        {"best/a.wav": "../trumpet/loud/a.wav"},
        {"best": "trumpet", "a.wav": "best/loud/a.wav", "b.wav": "a.wav"},
        {"trumpet/cycle": ".."},
        {"parent": ".."},
    ],
)
def test_scan_directory_prefers_real_path_to_link(tmp_path, links):
    create_tree(tmp_path, ["other/b.wav"])
    create_tree(tmp_path / "db", ["trumpet/loud/a.wav"], links)
    assert scan_directory(tmp_path / "db") == (["trumpet/loud/a.wav"], {})


@pytest.mark.parametrize(
    "links",
    [
        {"trumpet": "../take"},
        {"trumpet": "../take", "best": "trumpet"},
        {"trumpet": "../take", "best": "../take/loud"},
        {"trumpet": "../take", "best/a.wav": "../../take/loud/a.wav"},
        {"trumpet/loud/a.wav": "../../../take/loud/a.wav", "a.wav": "trumpet/loud/a.wav"},
    ],
)
def test_scan_directory_names_external_target_by_its_link(tmp_path, links):
    create_tree(tmp_path, ["take/loud/a.wav"], {"take/cycle": "../db"})
    create_tree(tmp_path / "db", [], links)
    assert scan_directory(tmp_path / "db") == (["trumpet/loud/a.wav"], {})


def test_scan_directory_prefers_link_with_name_of_target(tmp_path):
    create_tree(tmp_path, ["trumpet/a.wav"], {"db/best": "../trumpet", "db/trumpet": "../trumpet"})
    assert list_files(tmp_path / "db") == ["trumpet/a.wav"]


def test_scan_directory_keeps_link_whose_target_is_not_a_listed_sound(tmp_path):
    links = {"a.wav": ".annex/x.wav", "b.wav": "blob", "index.csv": "v2.csv"}
    create_tree(tmp_path, [".annex/x.wav", "blob", "v2.csv"], links)
    assert list_files(tmp_path) == ["a.wav", "b.wav", "blob", "index.csv", "v2.csv"]


def test_scan_directory_enforces_file_limit(tmp_path, monkeypatch):
    create_tree(tmp_path, ["a.wav", "b/a.wav"], {"c.wav": "a.wav"})
    monkeypatch.setattr(discovery, "MAX_FILES", 2)
    with pytest.raises(TimbrelError, match="over 2 files"):
        scan_directory(tmp_path)
