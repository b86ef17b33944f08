"""Download files over HTTP, with retries and resumption, then verify and unpack them."""

import json
import logging
import re
import shutil
import time
from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import pooch
import requests

from timbrel.datasets.archives import ARCHIVE_SUFFIXES, unpack_archive
from timbrel.datasets.catalogue import RemoteFile
from timbrel.errors import TimbrelError
from timbrel.progress import track_progress

_log = logging.getLogger(__name__)
_MAX_MISSING_FRACTION = 0.1
RETRY_DELAYS_S = (1.0, 2.0, 4.0, 8.0, 16.0)
_MAX_RETRY_AFTER_S = 300
_TIMEOUT_S = 60
_CHUNK_BYTES = 1 << 14
_LOG_INTERVAL_BYTES = 100 * 10**6
_CONNECTION_ERRORS = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
)


class DownloadError(TimbrelError):
    """A file could not be downloaded. ``status`` is the HTTP status, if there was a response."""

    status: int | None = None


def download_database(
    remotes: Sequence[RemoteFile], output_directory: Path, download_directory: Path
) -> None:
    """Download a database's files and unpack them.

    Parameters
    ----------
    remotes
        The files. Up to a tenth may be missing from the server, unless ``is_verified`` is set.
    output_directory
        Receives the unpacked files.
    download_directory
        Keeps complete and partial downloads, so that a later call resumes them.
    """
    missing_count = 0
    for remote in track_progress(remotes, "Downloading"):
        try:
            path = download_file(remote, download_directory)
        except DownloadError as error:
            missing_count += 1
            if (
                remote.is_verified
                or error.status != HTTPStatus.NOT_FOUND
                or missing_count > _MAX_MISSING_FRACTION * len(remotes)
            ):
                raise
            _log.warning("%s is no longer on the server; continuing without it", remote.url)
            continue
        try:
            _install_file(path, output_directory, remote.name)
        except TimbrelError:
            path.unlink()
            raise


def download_file(remote: RemoteFile, download_directory: Path) -> Path:
    """Return the path of a verified copy of ``remote``, downloading it if there is none.

    Parameters
    ----------
    remote
        The file's URL, relative path and checksum.
    download_directory
        Keeps the file, and its partial download between calls.

    Raises
    ------
    DownloadError
        If the transfer fails, or the checksum of an ``is_verified`` file does not match.
    """
    pooch.get_logger().setLevel(logging.WARNING)
    path = download_directory / remote.name
    required_checksum = remote.checksum if remote.is_verified else None
    public_url = re.sub(r"//[^/]*@", "//", remote.url, count=1)  # without a mirror's password
    try:
        pooch.retrieve(
            remote.url,
            required_checksum,
            path.name,
            path.parent,
            downloader=PartialDownload(path).download_remainder,
        )
    except requests.RequestException as cause:
        error = DownloadError(
            f"cannot download {public_url}: {_format_error(cause)}. Run again to resume, or "
            "obtain a database yourself and give its directory as `path`"
        )
        error.status = None if cause.response is None else cause.response.status_code
        raise error from cause
    except ValueError as cause:  # pooch's checksum mismatch
        raise DownloadError(
            f"{public_url} arrived with the wrong checksum, and was deleted. Run again; if it "
            "recurs the file has changed, so obtain a database yourself and give its directory "
            "as `path`"
        ) from cause
    if remote.checksum and not remote.is_verified:
        algorithm, expected_hash = remote.checksum.split(":")
        if pooch.file_hash(path, algorithm) != expected_hash:
            _log.warning("%s differs from its one reported checksum; using it", remote.name)
    return path


def _install_file(path: Path, output_directory: Path, relative_path: str) -> None:
    """Unpack ``path`` into ``output_directory``, or copy it to ``relative_path`` there."""
    if not relative_path.endswith(ARCHIVE_SUFFIXES):
        (output_directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, output_directory / relative_path)
        return
    for member_path in unpack_archive(path, output_directory):
        # Philharmonia's archive holds one for each instrument; "._" marks macOS metadata.
        if member_path.suffix == ".zip" and not member_path.name.startswith("."):
            unpack_archive(member_path, member_path.with_suffix(""))
            member_path.unlink()


class PartialDownload:
    """The bytes of a file received so far, stored with the version that they belong to.

    Parameters
    ----------
    path
        The file's destination. ``NAME.part`` and ``NAME.part.json`` are kept beside it.
    """

    def __init__(self, path: Path) -> None:
        self._name = path.name
        self._data_path = path.with_name(f"{path.name}.part")
        self._version_path = path.with_name(f"{path.name}.part.json")

    def download_remainder(self, url: str, output_path: str, _pooch: object = None) -> None:
        """Download the rest of ``url`` and move it to ``output_path``, as a pooch downloader.

        Connection errors and transient HTTP statuses are retried after each of `RETRY_DELAYS_S`.
        An attempt that extends the file restarts that sequence.

        Raises
        ------
        requests.RequestException
            If the error is permanent, or the retries are exhausted.
        """
        max_size_bytes, delays_s = self._get_size(), iter(RETRY_DELAYS_S)
        while True:
            try:
                self._request_remainder(url)
                break
            except requests.RequestException as error:
                if self._get_size() > max_size_bytes:
                    max_size_bytes, delays_s = self._get_size(), iter(RETRY_DELAYS_S)
                if not _is_transient(error) or (delay_s := next(delays_s, None)) is None:
                    raise
                delay_s = max(delay_s, _get_retry_after_s(error))
                _log.warning("%s: %s; retrying in %g s", self._name, _format_error(error), delay_s)
                time.sleep(delay_s)
        self._data_path.replace(output_path)
        self._version_path.unlink()

    def _get_size(self) -> int:
        return self._data_path.stat().st_size if self._data_path.exists() else 0

    def _request_remainder(self, url: str) -> None:
        """Append the missing bytes, or start again if the server cannot supply exactly those."""
        if (offset := self._get_size()) and self._version_path.exists():
            with _send_request(url, {"Range": f"bytes={offset}-"}) as response:
                if response.status_code == HTTPStatus.PARTIAL_CONTENT:
                    if self._is_remainder(response, offset):
                        self._write_body(response, offset)
                        return
                elif response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    self._write_body(response, 0)  # the server ignores Range
                    return
        with _send_request(url, {}) as response:
            self._write_body(response, 0)

    def _is_remainder(self, response: requests.Response, offset: int) -> bool:
        """Return whether ``response`` holds the stored version from ``offset`` to its end."""
        match = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", response.headers.get("Content-Range", ""))
        return (
            match is not None
            and (int(match[1]), int(match[2]) + 1) == (offset, int(match[3]))
            and self._version_path.read_bytes() == _encode_version(response, match[3])
        )

    def _write_body(self, response: requests.Response, offset: int) -> None:
        """Store the body of ``response`` after the first ``offset`` bytes."""
        response.raise_for_status()
        with self._data_path.open("ab" if offset else "wb") as stream:
            if not offset:
                length = response.headers.get("Content-Length")
                self._version_path.write_bytes(_encode_version(response, length))
            for chunk in response.iter_content(_CHUNK_BYTES):
                offset += stream.write(chunk)
                if offset % _LOG_INTERVAL_BYTES < len(chunk):
                    _log.info("%s: %d MB received", self._name, offset // 10**6)


def _format_error(error: requests.RequestException) -> str:
    """Return the HTTP status of ``error``, or its message if there was no response."""
    if error.response is None:
        return str(error)
    return f"HTTP {error.response.status_code} {error.response.reason}"


def _send_request(url: str, extra_headers: dict[str, str]) -> requests.Response:
    headers = {
        "User-Agent": f"timbrel/{version('timbrel')}",
        "Accept-Encoding": "identity",  # Range offsets must count the stored bytes
    }
    return requests.get(url, headers=headers | extra_headers, stream=True, timeout=_TIMEOUT_S)


def _encode_version(response: requests.Response, total_length: str | None) -> bytes:
    """Serialise what identifies one version of a remote file: its length and its validator."""
    validator = response.headers.get("ETag") or response.headers.get("Last-Modified")
    return json.dumps({"length": total_length, "validator": validator}).encode()


def _is_transient(error: requests.RequestException) -> bool:
    if error.response is None:
        return isinstance(error, _CONNECTION_ERRORS)
    statuses = HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS
    return error.response.status_code in statuses or error.response.status_code >= 500


def _get_retry_after_s(error: requests.RequestException) -> int:
    """Return the delay in seconds that the server requested, or 0."""
    value = "" if error.response is None else error.response.headers.get("Retry-After", "")
    return min(int(value), _MAX_RETRY_AFTER_S) if value.isdecimal() else 0
