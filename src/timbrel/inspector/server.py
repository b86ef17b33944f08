"""The Bokeh server, which listens on the loopback address and serves only its own page."""

import asyncio
import contextlib
import logging
import secrets
import signal
import webbrowser
from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bokeh.document import Document
from bokeh.resources import Resources
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPHeaders, HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets
from tornado.web import OutputTransform, RequestHandler, stream_request_body

from timbrel.errors import TimbrelError
from timbrel.inspector.page import Page
from timbrel.inspector.session import Session
from timbrel.inspector.study import StudyResults
from timbrel.inspector.transfers import DownloadHandler, DownloadTokens, UploadHandler, UploadStore

# Bokeh writes inline scripts and styles, and compiles its callbacks in the page.
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data:; media-src blob:; "
        "frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
ADDRESS = "127.0.0.1"
_MAX_MESSAGE_BYTES = 1 << 20  # of anything but an upload


def is_trusted_request(headers: Mapping[str, str], hosts: Collection[str]) -> bool:
    """Return whether the ``Host`` header is in ``hosts`` and no other site sent the request.

    The host check prevents DNS rebinding. Navigation from another site is allowed, since that site
    cannot read the response.
    """
    host = headers.get("Host", "").lower()
    return (
        host in hosts
        and headers.get("Origin", f"http://{host}") == f"http://{host}"
        and (
            headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
            or headers.get("Sec-Fetch-Dest") == "document"
        )
    )


@stream_request_body  # respond without waiting for the body
class _ForbiddenHandler(RequestHandler):
    """Responds to a request that fails `is_trusted_request`."""

    def prepare(self) -> None:
        self.set_status(403)
        self.finish("The inspector answers only its own page, at the address that it printed.\n")


class _SecurityHeaders(OutputTransform):
    """Forbids the page to load other origins' resources or to be embedded."""

    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        headers.update(_SECURITY_HEADERS)
        return status_code, headers, chunk


class _Application(BokehTornado):
    def __init__(self, study: StudyResults, uploads: UploadStore, port: int) -> None:
        downloads = DownloadTokens()
        self._hosts = [f"{ADDRESS}:{port}", f"localhost:{port}"]

        def open_page(document: Document) -> None:
            Page(Session(document, study, downloads, uploads))

        super().__init__(
            open_page,
            extra_patterns=[
                (r"/download/(\w+)", DownloadHandler, {"downloads": downloads}),
                ("/upload", UploadHandler, {"uploads": uploads}),
            ],
            extra_websocket_origins=self._hosts,
            websocket_max_message_size_bytes=_MAX_MESSAGE_BYTES,
            transforms=[_SecurityHeaders],
            sign_sessions=True,  # so that a page left over from an earlier run cannot reconnect
            secret_key=secrets.token_hex(32).encode(),
        )

    def find_handler(self, request: HTTPServerRequest, **options: Any) -> Any:
        if is_trusted_request(request.headers, self._hosts):
            return super().find_handler(request, **options)
        return self.get_handler_delegate(request, _ForbiddenHandler)

    def resources(self, absolute_url: str | bool | None = None) -> Resources:
        """Serve the BokehJS components in use from this server, ignoring ``BOKEH_RESOURCES``."""
        components: Any = ["bokeh", "bokeh-widgets"]
        return Resources("server", root_url="/", components=components, log_level="warn")


def serve_inspector(study: StudyResults, port: int, *, browser: bool) -> None:
    """Serve the inspector until it is interrupted or terminated.

    Parameters
    ----------
    study
        The results to show.
    port
        The port on `ADDRESS`; 0 selects any free one.
    browser
        Open the page in the default browser.
    """
    logging.getLogger("tornado.access").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # either way, uploads are deleted
    with TemporaryDirectory(prefix="timbrel-") as directory, contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_run_server(study, UploadStore(Path(directory)), port, browser))


async def _run_server(study: StudyResults, uploads: UploadStore, port: int, browser: bool) -> None:
    try:
        sockets = bind_sockets(port, ADDRESS)
    except OSError as error:
        raise TimbrelError(
            f"cannot listen on port {port}: {error.strerror}; choose another with --port"
        ) from error
    port = sockets[0].getsockname()[1]
    application = _Application(study, uploads, port)
    http_server = HTTPServer(application, max_body_size=_MAX_MESSAGE_BYTES)
    http_server.add_sockets(sockets)
    BaseServer(IOLoop.current(), application, http_server).start()
    if not study.has_results():
        command = study.format_command()
        print(f"There are no results in {study.results_directory} yet. Run `{command}`.")
    url = f"http://{ADDRESS}:{port}/"
    print(f"The inspector is at {url} (Ctrl+C stops it)", flush=True)
    if browser:
        await asyncio.to_thread(webbrowser.open, url)
    await asyncio.Event().wait()
