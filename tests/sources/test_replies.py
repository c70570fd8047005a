"""Replies that are odd but real: parts in disguise, waits, cookies, drips and certificates."""

import os
import socket
import ssl
import subprocess
import sys
import threading
import time
import traceback
from contextlib import contextmanager, suppress

import fsspec
import pytest
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem

import framepick
from servers import Proxy, Reply
from servers.process import HOST

pytest_plugins = ["servers.fixtures"]
pytestmark = pytest.mark.usefixtures("loopback_only")


@pytest.fixture
def path(encode):
    """About 2 MB."""
    return encode("raw.avi", "-c:v rawvideo -pix_fmt gray")


def ranged(request, data, status=206, label="bytes {first}-{last}/{size}", most=None):
    if not request.headers["Range"]:
        return Reply(200, body=data)
    body = data[request.range.start : request.range.stop][:most]
    first, last = request.range.start, request.range.start + len(body) - 1
    named = {"Content-Range": label.format(first=first, last=last, size=len(data))} if label else {}
    return Reply(status, named, body)


@pytest.mark.parametrize("status", [200, 206])
@pytest.mark.parametrize("label", ["bytes {first}-{last}/{size}", "bytes {first}-{last}/*", None])
def test_a_part_is_never_taken_for_the_whole(path, assert_same_frames, status, label):
    data = path.read_bytes()
    with Proxy(fault=lambda request: ranged(request, data, status, label)) as server:
        assert_same_frames(framepick.open(server.url), path)


@pytest.mark.parametrize("status", [200, 206])
def test_a_server_that_only_ever_sends_a_part_is_an_error(path, status):
    part = Reply(status, {"Content-Range": "bytes 0-99999/*"}, path.read_bytes()[:100_000])
    with Proxy(fault=lambda request: part) as server, pytest.raises(OSError, match="a part"):
        framepick.open(server.url)


def test_the_whole_under_the_label_of_a_part_is_fetched_once(path, assert_same_frames):
    data = path.read_bytes()
    whole = Reply(200, {"Content-Range": f"bytes 0-262143/{len(data)}"}, data)
    with Proxy(fault=lambda request: whole) as server:
        assert_same_frames(framepick.open(server.url), path)
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_followed_behind_a_redirect(path, status):
    data, busy = path.read_bytes(), []

    def answer(request):
        if request.path == "/a":
            return Reply(302, {"Location": "/b"})
        return Reply(status, {"Retry-After": 9}) if busy else ranged(request, data)

    with Proxy(fault=answer) as server:
        video = framepick.open(f"{server.url}/a", threads=1)
        busy.append(True)
        server.reset()
        with pytest.raises(TimeoutError):
            video.frames([50], timeout=0.5)
    assert "/a" not in [request.path for request in server.requests]


def test_retry_after_is_followed_on_a_redirect():
    later = Reply(302, {"Location": "/b", "Retry-After": 9})
    with Proxy(fault=lambda request: later) as server, pytest.raises(TimeoutError):
        framepick.open(server.url, limits=framepick.Limits(timeout=0.3))
    assert len(server.requests) <= 1


@pytest.mark.parametrize(
    ("ending", "last"),
    [
        ("Max-Age=0", None),
        ("Expires=Thu, 01 Jan 1970 00:00:01 GMT", None),
        ("Max-Age=900; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "state=2"),
    ],
)
def test_an_expired_cookie_is_not_sent(ending, last):
    steps = {
        "/a": Reply(302, {"Location": "/b", "Set-Cookie": "state=1"}),
        "/b": Reply(302, {"Location": "/c", "Set-Cookie": f"state=2; {ending}"}),
        "/c": Reply(404),
    }
    server = Proxy(fault=lambda request: steps[request.path])
    with server, pytest.raises(FileNotFoundError):
        framepick.open(f"{server.url}/a")
    assert [request.headers["Cookie"] for request in server.requests] == [None, "state=1", last]


@contextmanager
def serving(talk):
    """Gives the port, and a list that gets an entry for each connection."""
    connections = []

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as client, suppress(OSError):
                    connections.append(client)
                    talk(client)

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], connections


@pytest.mark.parametrize(
    "head", ["200 OK", "206 Partial Content\r\nContent-Range: bytes 0-99999/100000"]
)
def test_a_server_that_drips_bytes_is_given_up(head):
    def drip(client):
        client.recv(4096)
        client.sendall(f"HTTP/1.1 {head}\r\nContent-Length: 100000\r\n\r\n".encode())
        for _ in range(600):
            client.sendall(b"\0")
            time.sleep(0.05)

    with serving(drip) as (port, _), pytest.raises(TimeoutError, match="bytes a second"):
        framepick.open(f"http://{HOST}:{port}", storage_options={"timeout": 1, "max_retries": 0})


def test_a_server_that_drips_replies_is_given_up(path):
    data = path.read_bytes()
    server = Proxy(latency=0.05, fault=lambda request: ranged(request, data, most=1))
    with server, pytest.raises(TimeoutError, match="bytes a second"):
        framepick.open(server.url, storage_options={"timeout": 1, "max_retries": 0})


@pytest.mark.parametrize(
    ("name", "is_authority", "is_trusted", "cause"),
    [
        (f"IP:{HOST}", False, False, "no trusted authority has signed it"),
        ("DNS:other.test", False, True, f"it is for another name than {HOST}"),
        (f"IP:{HOST}", True, True, "it is an authority's"),
    ],
)
def test_a_refused_certificate_is_explained_and_tried_once(
    nginx, tmp_path, name, is_authority, is_trusted, cause
):
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=a"
        f" -addext subjectAltName={name} -addext basicConstraints=CA:{str(is_authority).upper()}"
        " -keyout key.pem -out own.pem"
    )
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "own.pem", tmp_path / "key.pem")
    (tmp_path / "none").mkdir()
    trusted = {
        "SSL_CERT_FILE": str(tmp_path / "own.pem" if is_trusted else nginx.certificate),
        "SSL_CERT_DIR": str(tmp_path / "none"),
    }
    with serving(lambda client: context.wrap_socket(client, server_side=True)) as (port, clients):
        command = [sys.executable, "-m", "framepick", "info", f"https://{HOST}:{port}/a.mp4"]
        done = subprocess.run(command, env=os.environ | trusted, capture_output=True, text=True)
    assert f"certificate is refused: {cause}" in done.stderr
    assert len(clients) == 1


class Talkative(AbstractFileSystem):
    """Fails as fsspec's clients do, with the URL or a redirect's target in a chain of errors."""

    protocol, cachable = "talkative", False

    def _open(self, path, **_):
        if "missing" in path:
            raise FileNotFoundError(path)
        return TalkativeFile(self, path, size=1000)


class TalkativeFile(AbstractBufferedFile):
    def _fetch_range(self, start, end):
        try:
            raise ValueError("403, url='https://cdn.test/a?Signature=hush'")
        except ValueError:
            raise PermissionError("denied") from None


fsspec.register_implementation("talkative", Talkative)


@pytest.mark.parametrize("query", ["sig=hush", "a=b c&sig=hush", "ip=::1&sig=hush"])
@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (lambda query: f"talkative://me:hush@host/missing.mp4?{query}", OSError),
        (lambda query: f"talkative://host/a.mp4?{query}", OSError),
        (lambda query: f"zip://a.mp4::talkative://host/a.zip?{query}", Exception),
        (lambda query: Talkative().open(f"talkative://host/a.mp4?{query}"), PermissionError),
    ],
)
def test_errors_through_fsspec_hold_no_secret(source, kind, query):
    with pytest.raises(kind, match="host/") as raised:
        framepick.open(source(query))
    assert "hush" not in "".join(traceback.format_exception(raised.value)) + repr(raised.value)
    assert raised.value.__context__ is raised.value.__cause__ is None


@pytest.mark.parametrize(("status", "kind"), [(404, FileNotFoundError), (403, OSError)])
def test_errors_of_fsspecs_own_http_client_hold_no_secret(status, kind):
    def answer(request):
        is_first = request.path.startswith("/a.zip")
        return Reply(302, {"Location": "/b?signed=hush"}) if is_first else Reply(status)

    with Proxy(fault=answer) as server, pytest.raises(kind, match=r"a\.zip") as raised:
        framepick.open(f"zip://a.mp4::{server.url}/a.zip?token=hush")
    assert server.requests
    assert "hush" not in repr(raised.value)
    assert raised.value.__context__ is raised.value.__cause__ is None
