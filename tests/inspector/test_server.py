"""The requests that the running inspector serves, and those that it refuses."""

import http.client
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from inspector.processes import INSPECT_COMMAND, run_inspector

from timbrel.inspector.transfers import MAX_UPLOAD_BYTES


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("empty")
    (root / "secret.wav").write_text("secret")
    with run_inspector(root) as (url, process, output):
        yield urlsplit(url).port, root, process, output


@pytest.fixture
def send_request(server):
    def request_path(path="/", method="GET", body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server[0], timeout=60)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode(), response.headers

    return request_path


def test_serve_inspector_without_results_prints_command(server, send_request):
    assert "Run `timbrel study`" in server[3]
    assert send_request()[0] == send_request(Host=f"localhost:{server[0]}")[0] == 200


def test_serve_inspector_listens_on_loopback_only(server):
    psutil = pytest.importorskip("psutil")
    sockets = psutil.Process(server[2].pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


@pytest.mark.parametrize("path", ["/", "/ws", "/upload", "/download/0", "/static/js/bokeh.min.js"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "127.0.0.1.elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "audio"},
        {"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "iframe"},
    ],
)
def test_serve_inspector_refuses_other_hosts_and_origins(send_request, path, headers):
    assert send_request(path, **headers)[0] == send_request(path, "POST", **headers)[0] == 403


def test_serve_inspector_allows_only_same_origin_resources(send_request):
    _, page, headers = send_request()
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert 'src="/static/js/bokeh.min.js' in page
    assert 'src="http' not in page


def test_serve_inspector_serves_no_file_by_path(server, send_request):
    secret = server[1] / "secret.wav"
    for path in (
        "/secret.wav",
        f"/download/{secret}",
        "/download/0",
        f"/static/{'../' * 12}{secret}",
    ):
        status, body, _ = send_request(path)
        assert status in (403, 404)
        assert body != "secret"


def test_upload_handler_refuses_oversized_file_before_body(send_request):
    status, body, _ = send_request("/upload", "POST", Content_Length=str(MAX_UPLOAD_BYTES + 1))
    assert status == 413
    assert "200 MB" in body
    assert send_request("/upload", "POST", bytes(3_000_000))[0] == 200


def test_serve_inspector_reports_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        port = str(occupied_socket.getsockname()[1])
        run = subprocess.run([*INSPECT_COMMAND, "--port", port], cwd=tmp_path, capture_output=True)
    assert run.returncode == 1
    assert f"port {port}".encode() in run.stderr
    assert b"--port" in run.stderr


def test_inspect_without_bokeh_prints_install_command(tmp_path):
    code = "import sys; sys.modules['bokeh'] = None; from timbrel.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", code, "inspect"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 1
    assert b"pip install '.[inspect]'" in run.stderr
