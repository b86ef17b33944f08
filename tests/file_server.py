"""An HTTP server on the loopback address, with faults that a test can switch on."""

import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class FileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        if server.error_statuses:
            self.send_response(server.error_statuses.pop(0))
            self.send_header("Retry-After", server.retry_after)
            self.end_headers()
            return
        if (content := server.files.get(self.path[1:])) is None:
            self.send_error(404)
            return
        is_partial = server.supports_range and "Range" in self.headers
        offset = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if is_partial else 0
        if offset >= len(content):
            self.send_error(416)
            return
        self.send_response(206 if is_partial else 200)
        if is_partial:
            self.send_header("Content-Range", f"bytes {offset}-{len(content) - 1}/{len(content)}")
        if server.sends_etag:
            self.send_header("ETag", f'"{zlib.crc32(content)}"')
        self.send_header("Content-Length", str(len(content) - offset))
        self.end_headers()
        self.wfile.write(
            content[offset : server.cut_offsets.pop(0) if server.cut_offsets else None]
        )

    def log_message(self, *_):
        pass


@contextmanager
def serve_files():
    """Yield a server of ``files``, which records the path and headers of ``requests``.

    Each request consumes one of ``error_statuses``, or else one of ``cut_offsets``, the position
    in the file at which the connection is closed.
    """
    with HTTPServer(("127.0.0.1", 0), FileHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/"
        server.files, server.requests, server.error_statuses, server.cut_offsets = {}, [], [], []
        server.supports_range, server.sends_etag, server.retry_after = True, True, "0"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
