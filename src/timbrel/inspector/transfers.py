"""Downloads and uploads, under random tokens so that no request can name a file."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from tornado.web import RequestHandler, stream_request_body

from timbrel.errors import TimbrelError

_MAX_DOWNLOADS = 1000
MAX_UPLOAD_BYTES = 200_000_000
UPLOAD_TOO_LARGE_MESSAGE = (
    f"That file is over the limit of {MAX_UPLOAD_BYTES // 10**6} MB; "
    "classify it with `timbrel identify` instead."
)
_MAX_UPLOADS = 5


class DownloadTokens:
    """The most recent downloads that the page may request. Each is encoded only on request."""

    def __init__(self) -> None:
        self._downloads: dict[str, tuple[str, Callable[[], bytes]]] = {}

    def create_url(self, media_type: str, encode_body: Callable[[], bytes]) -> str:
        """Return a new URL that serves the result of ``encode_body`` as ``media_type``."""
        token = secrets.token_hex(16)
        self._downloads[token] = media_type, encode_body
        if len(self._downloads) > _MAX_DOWNLOADS:
            del self._downloads[next(iter(self._downloads))]
        return f"/download/{token}"

    def encode_download(self, token: str) -> tuple[str, bytes]:
        """Return the media type and body of ``token``, or raise `TimbrelError` if it expired."""
        if token not in self._downloads:
            raise TimbrelError("That link has expired; select the sound or list again.")
        media_type, encode_body = self._downloads[token]
        return media_type, encode_body()


class DownloadHandler(RequestHandler):
    """Serves the URLs of `DownloadTokens`."""

    def initialize(self, downloads: DownloadTokens) -> None:
        self.downloads = downloads

    def get(self, token: str) -> None:
        try:
            media_type, body = self.downloads.encode_download(token)
        except TimbrelError as error:
            self.set_status(404)
            media_type, body = "text/plain; charset=utf-8", str(error).encode()
        self.set_header("Content-Type", media_type)
        self.finish(body)


class UploadStore:
    """The most recent complete uploads in ``directory``. A file's name is its token."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.path_by_token: dict[str, Path] = {}

    def add_file(self, path: Path) -> None:
        """Register ``path``, and delete the oldest upload if there are too many."""
        self.path_by_token[path.name] = path
        if len(self.path_by_token) > _MAX_UPLOADS:
            self.path_by_token.pop(next(iter(self.path_by_token))).unlink()


@stream_request_body
class UploadHandler(RequestHandler):
    """Streams a request's body to disk, and responds with its token."""

    SUPPORTED_METHODS = ("POST",)

    def initialize(self, uploads: UploadStore) -> None:
        self.uploads = uploads
        self.path = uploads.directory / secrets.token_hex(16)
        self.file: BinaryIO | None = None

    def prepare(self) -> None:
        length = self.request.headers.get("Content-Length", "")
        if not length.isdecimal():
            self.send_error(411)
        elif int(length) > MAX_UPLOAD_BYTES:
            self.set_status(413)
            self.finish(UPLOAD_TOO_LARGE_MESSAGE)
        else:
            self.request.connection.set_max_body_size(MAX_UPLOAD_BYTES)  # type: ignore[union-attr]
            self.file = self.path.open("wb")

    def data_received(self, chunk: bytes) -> None:
        if self.file:
            self.file.write(chunk)

    def post(self) -> None:
        assert self.file
        self.file.close()
        self.uploads.add_file(self.path)
        self.finish(self.path.name)

    def on_connection_close(self) -> None:
        super().on_connection_close()
        if self.file and not self.file.closed:
            self.file.close()
            self.path.unlink()
