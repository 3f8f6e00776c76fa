import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import ictal
from ictal.app.server import Server
from tests.edf_files import write_edf

STEP = json.dumps({"id": "1", "action": "read", "end_s": 1})


@pytest.fixture
def ask(serve, tmp_path):
    """Send a path as it is, with ``{}`` for the secret, to this test's own server."""
    path = write_edf(tmp_path / "a.edf", patient="MCH-0234567 F 02-MAY-1951 Haagse_Harry", recording="by Dr_Who")
    address = urlsplit(serve(path))

    def send(path, body=None, **headers):
        headers = {name: value.format(port=address.port) for name, value in headers.items()}
        with closing(HTTPConnection(address.hostname, address.port)) as connection:
            connection.request("POST" if body else "GET", path.format(address.path.strip("/")), body, headers)
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    return send


def test_only_the_whole_secret_opens_anything(ask, tmp_path):
    assert [ask(f"/{{}}/{path}")[0] for path in ("", "recording", "static/viewer.js")] == [200] * 3
    for path in ("/", "/recording", "/static/viewer.js", "/wrong/recording", "/{:.31}/", "/{}x/", "/%C3%A9/"):
        assert ask(path)[0] == 403, path
    assert ask("/wrong/review", STEP)[0] == 403
    assert not list(tmp_path.glob("*.jsonl"))


def test_another_host_or_origin_is_refused_even_with_the_secret(ask, tmp_path):
    for host in ("example.test:{port}", "127.0.0.1", "localhost.example.test:{port}"):
        assert ask("/{}/recording", Host=host)[0] == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:{port}0"):
        assert ask("/{}/review", STEP, Origin=origin)[0] == 403
    assert not list(tmp_path.glob("*.jsonl"))
    assert ask("/{}/review", STEP, Host="localhost:{port}", Origin="http://localhost:{port}")[0] == 200


def test_nothing_but_the_opened_recording_is_served(ask, tmp_path):
    (tmp_path / "other.txt").write_text("private")
    for path in (
        "a.edf",
        "other.txt",
        "static/../guards.py",
        "static/%2e%2e/guards.py",
        f"static/{tmp_path}/other.txt",
    ):
        assert ask(f"/{{}}/{path}")[0] == 404, path
    _, body, headers = ask("/{}/recording")
    assert not any(word in body for word in (b"Haagse", b"0234567", b"1951", b"Dr_Who", tmp_path.name.encode()))
    assert headers["Cache-Control"] == "no-store" and "default-src 'self'" in headers["Content-Security-Policy"]


def test_bad_requests_are_explained_and_save_nothing(ask, tmp_path):
    page = "/{}/page?start_s=0&columns=10&montage=As+recorded&length_s="
    assert ask(page + "1")[0] == 200
    for path, body, words in (
        (page + "1e9", None, b"length_s"),
        (page + "1&first=2", None, b"only 2 traces"),
        ("/{}/export/pdf", None, b"no export called"),
        ("/{}/why?candidate=1", None, b"--run"),
        ("/{}/review", "not JSON", b"JSON"),
        ("/{}/review", STEP.replace("1}", "99}"), b"within the recording"),
    ):
        status, said, _ = ask(path, body)
        assert status == 400 and words in said
    assert ask("/{}/review", " " * 70_000)[0] == 413
    assert not list(tmp_path.glob("*.jsonl"))


def test_each_server_has_its_own_secret_on_loopback_and_a_taken_port_is_named(tmp_path):
    first, second = Server([]), Server([])
    with first.socket, second.socket:
        host, port = first.socket.getsockname()
        assert host == "127.0.0.1" and urlsplit(first.address).path != urlsplit(second.address).path
        with pytest.raises(ictal.IctalError, match=f"Port {port} cannot be used"):
            Server([], port)
    with pytest.raises(ictal.IctalError, match="not a finished run"):
        ictal.view(write_edf(tmp_path / "a.edf"), tmp_path)
