"""Downloads, from a server on the loopback address that the test starts."""

import errno
import hashlib
import io
import tarfile
import zipfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
import soundfile
import yaml
from file_server import serve_files
from made_sounds import RATE_HZ, synthesize_note, synthesize_scale

from timbrel.datasets import archives
from timbrel.datasets.catalogue import DOWNLOADS, RemoteFile, format_download_notice
from timbrel.datasets.fetch import fetch_database
from timbrel.datasets.index import build_index
from timbrel.datasets.survey import DatabaseSurvey, is_vacant
from timbrel.errors import TimbrelError
from timbrel.settings.data import DatabaseSettings
from timbrel.settings.study import load_settings

CONFIGS = Path(__file__).parents[2] / "config"


def encode_sound(sound, audio_format="WAV"):
    buffer = io.BytesIO()
    soundfile.write(buffer, sound, RATE_HZ, format=audio_format)
    return buffer.getvalue()


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def build_tar(files):
    """A member whose content is text is a link to it."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


NOTE = encode_sound(synthesize_note())
LONG_NOTE = encode_sound(synthesize_note(seconds=20))
BLOCK_BYTES = 1 << 16
SOL = build_tar({"Winds/Flute/ordinario/Fl-ord-A4-mf-N-N.wav": NOTE})


@pytest.fixture
def retry_delays_s(monkeypatch):
    """The delays before retries, which are recorded instead of slept."""
    delays_s = []
    monkeypatch.setattr("time.sleep", delays_s.append)
    return delays_s


@pytest.fixture
def server(monkeypatch, retry_delays_s):
    """A server whose ``publish`` replaces the download `tinysol` with the given files."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_files() as server:

        def publish(files, checksum=None, is_verified=True):
            server.files = dict(files)
            remotes = tuple(
                RemoteFile(server.url + name, name, checksum, is_verified) for name in files
            )
            monkeypatch.setitem(DOWNLOADS, "tinysol", replace(DOWNLOADS["tinysol"], files=remotes))

        server.publish = publish
        set_free_space(monkeypatch, 10_000)
        yield server


def set_free_space(monkeypatch, free_mb):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free_mb * 10**6))


def get_range_offsets(server):
    return [int(headers.get("Range", "bytes=0-")[6:-1]) for _, headers in server.requests]


def interrupt_download(server, directory, offset):
    """Leave a download of ``offset`` bytes, as a run that lost its network does."""
    server.cut_offsets = [offset] * 99
    with pytest.raises(TimbrelError, match=r"cannot download .* Run again"):
        fetch_database("tinysol", directory)
    assert is_vacant(directory)
    server.cut_offsets, server.requests = [], []


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("TinySOL.tar.gz", SOL, ["flute"]),
        (
            "all-samples.zip",
            build_zip(
                {
                    "all-samples/cor anglais.zip": build_zip(
                        {
                            "english-horn_A4_1_forte_normal.mp3": encode_sound(
                                synthesize_note(), "MP3"
                            )
                        }
                    ),
                    "__MACOSX/all-samples/._cor anglais.zip": b"metadata",
                }
            ),
            ["english_horn"],
        ),
        ("1.1.0.zip", build_zip({"VSCO-2-CE-1.1.0/Brass/F Horn/sus/h_A3_v1.wav": NOTE}), ["horn"]),
        (
            "Woodwinds/oboe/Oboe.ff.Bb3B3.aiff",
            encode_sound(synthesize_scale([58, 59]), "AIFF"),
            ["oboe"] * 2,
        ),
    ],
    ids=["tinysol", "philharmonia", "vsco2", "iowa"],
)
def test_fetch_database_gives_indexable_directory(server, tmp_path, name, content, expected):
    server.publish({name: content}, f"md5:{hashlib.md5(content).hexdigest()}")
    entry = DatabaseSettings(name="db", path=str(tmp_path / "db"), download="tinysol")
    assert DatabaseSurvey(entry, tmp_path / "cache").needs_download
    fetch_database("tinysol", entry.directory)
    fetch_database("tinysol", entry.directory)
    assert len(server.requests) == 1
    assert build_index(entry.directory, name="db")["instrument"].tolist() == expected
    assert not DatabaseSurvey(entry, tmp_path / "cache").needs_download


def test_fetch_database_keeps_hidden_files_of_vacant_directory(server, tmp_path):
    server.publish({"TinySOL.tar.gz": SOL})
    (tmp_path / "db").mkdir()
    (tmp_path / "db/.gitignore").write_text("*")
    fetch_database("tinysol", tmp_path / "db")
    assert not is_vacant(tmp_path / "db")
    assert (tmp_path / "db/.gitignore").read_text() == "*"


def test_fetch_database_sends_user_agent_with_version(server, tmp_path):
    server.publish({"TinySOL.tar.gz": SOL})
    fetch_database("tinysol", tmp_path / "db")
    assert server.requests[0][1]["User-Agent"] == f"timbrel/{version('timbrel')}"


@pytest.mark.parametrize(
    ("retry_after", "expected_delays_s"), [("0", [1, 2, 4]), ("3", [3, 3, 4]), ("9999", [300] * 3)]
)
def test_fetch_database_retries_with_backoff(
    server, tmp_path, retry_delays_s, retry_after, expected_delays_s
):
    server.publish({"TinySOL.tar.gz": SOL})
    server.error_statuses, server.retry_after = [503, 429, 500], retry_after
    fetch_database("tinysol", tmp_path / "db")
    assert retry_delays_s == expected_delays_s


@pytest.mark.parametrize(("status", "expected_request_count"), [(403, 1), (503, 6)])
def test_fetch_database_stops_retrying(server, tmp_path, status, expected_request_count):
    server.publish({"TinySOL.tar.gz": SOL})
    server.error_statuses = [status] * 99
    with pytest.raises(TimbrelError, match=f"cannot download .* HTTP {status}"):
        fetch_database("tinysol", tmp_path / "db")
    assert len(server.requests) == expected_request_count


@pytest.mark.parametrize("supports_range", [True, False])
def test_fetch_database_completes_after_repeated_cuts(server, tmp_path, supports_range):
    server.publish({"a.wav": LONG_NOTE})
    cut_offsets = [BLOCK_BYTES * count for count in range(1, 9)]  # more cuts than retries
    server.cut_offsets, server.supports_range = list(cut_offsets), supports_range
    fetch_database("tinysol", tmp_path / "db")
    assert (tmp_path / "db/a.wav").read_bytes() == LONG_NOTE
    assert get_range_offsets(server) == [0, *cut_offsets]


@pytest.mark.parametrize("sends_etag", [True, False])
def test_fetch_database_resumes_across_runs(server, tmp_path, sends_etag):
    server.publish({"complete.wav": NOTE, "a.wav": LONG_NOTE})
    server.sends_etag = sends_etag
    interrupt_download(server, tmp_path / "db", 2 * BLOCK_BYTES)
    fetch_database("tinysol", tmp_path / "db")
    assert (tmp_path / "db/a.wav").read_bytes() == LONG_NOTE
    assert get_range_offsets(server) == [2 * BLOCK_BYTES]
    assert not list(tmp_path.rglob("*.part*"))


@pytest.mark.parametrize(
    ("new_content", "sends_etag"),
    [(LONG_NOTE[::-1], True), (NOTE + LONG_NOTE, False), (NOTE, False)],
    ids=["same length", "longer", "shorter than the partial file"],
)
def test_fetch_database_restarts_when_remote_file_changed(
    server, tmp_path, new_content, sends_etag
):
    server.publish({"a.wav": LONG_NOTE})
    server.sends_etag = sends_etag
    interrupt_download(server, tmp_path / "db", 2 * BLOCK_BYTES)
    server.files["a.wav"] = new_content
    fetch_database("tinysol", tmp_path / "db")
    assert (tmp_path / "db/a.wav").read_bytes() == new_content


def test_fetch_database_refuses_insufficient_space_before_request(server, tmp_path, monkeypatch):
    server.publish({"TinySOL.tar.gz": SOL})
    set_free_space(monkeypatch, 2_000)  # enough for the archive alone
    with pytest.raises(TimbrelError, match=r"needs about 2,830 MB .* but 2,000 MB are free"):
        fetch_database("tinysol", tmp_path / "db")
    assert not server.requests


def test_fetch_database_deducts_partial_download_from_required_space(server, tmp_path, monkeypatch):
    server.publish({"a.wav": 3 * LONG_NOTE})
    interrupt_download(server, tmp_path / "db", 16 * BLOCK_BYTES)
    set_free_space(monkeypatch, 2_829)
    fetch_database("tinysol", tmp_path / "db")
    assert not is_vacant(tmp_path / "db")


def test_fetch_database_rejects_wrong_checksum_only_if_verified(server, tmp_path, caplog):
    server.publish({"TinySOL.tar.gz": SOL}, "md5:0")
    with pytest.raises(TimbrelError, match=r"wrong checksum.*Run again"):
        fetch_database("tinysol", tmp_path / "db")
    assert not list(tmp_path.rglob("*.gz"))
    server.publish({"TinySOL.tar.gz": SOL}, "md5:0", is_verified=False)
    fetch_database("tinysol", tmp_path / "db")
    assert "differs from its one reported checksum" in caplog.text


def test_fetch_database_tolerates_a_tenth_of_unverified_files_missing(server, tmp_path):
    server.publish({f"oboe/{index}.wav": NOTE for index in range(10)}, is_verified=False)
    del server.files["oboe/0.wav"]
    fetch_database("tinysol", tmp_path / "nine")
    assert len(build_index(tmp_path / "nine", name="db")) == 9
    del server.files["oboe/1.wav"]
    with pytest.raises(TimbrelError, match="404"):
        fetch_database("tinysol", tmp_path / "eight")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", build_zip({"../x": b"x"}), "leads outside"),
        ("a.zip", build_zip({"a\\..\\..\\x": b"x"}), "leads outside"),
        ("a.zip", build_zip({"inner.zip": build_zip({"../../x": b"x"})}), "leads outside"),
        ("a.tar.gz", build_tar({"../x": b"x"}), "leads outside"),
        ("a.tar.gz", build_tar({"link": ".."}), "is a link"),
        ("a.tar.gz", SOL[:-4], "damaged"),
        ("a.zip", b"<html>Please log in</html>", "damaged"),
        ("a.zip", build_zip({"x": bytes(99_999)}), "unpacks to more than"),
        ("a.zip", build_zip({"read me": b""}), "holds no sounds"),
    ],
    ids=range(9),
)
def test_fetch_database_refuses_bad_archive(server, tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 50_000)
    server.publish({name: content})
    with pytest.raises(TimbrelError, match=message):
        fetch_database("tinysol", tmp_path / "db")
    assert is_vacant(tmp_path / "db")
    assert not list(tmp_path.rglob("x"))


def test_unpack_archive_refuses_absolute_path(tmp_path):
    (tmp_path / "a.tar.gz").write_bytes(build_tar({str(tmp_path / "x"): b"x"}))
    with pytest.raises(TimbrelError, match="leads outside"):
        archives.unpack_archive(tmp_path / "a.tar.gz", tmp_path / "db")


def test_fetch_database_names_remedy_for_full_disk(server, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    server.publish({"TinySOL.tar.gz": SOL})
    monkeypatch.setattr("shutil.copyfileobj", raise_disk_full)
    with pytest.raises(TimbrelError, match="free some disk space"):
        fetch_database("tinysol", tmp_path / "db")
    assert is_vacant(tmp_path / "db")


def test_format_download_notice_gives_size_and_disk_space_of_shipped_config():
    assert (
        len(load_settings(yaml.safe_load((CONFIGS / "livshin.yaml").read_bytes())).databases) == 5
    )
    settings = load_settings(yaml.safe_load((CONFIGS / "open.yaml").read_bytes()))
    notice = format_download_notice([entry.download for entry in settings.databases])
    assert "download about 7,580 MB" in notice
    assert "Unpacking needs about 16,880 MB" in notice
