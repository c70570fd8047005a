"""Servers that fail, stall or change their objects, and what the errors say."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import traceback

import pytest

import framepick
from servers import Drop, Reply, Rewrite, Stall
from servers.process import HOST

pytest_plugins = ["servers.fixtures"]
pytestmark = pytest.mark.usefixtures("loopback_only")

PASSING = [Reply(500), Reply(503), Reply(429, {"Retry-After": "0"}), Drop(), Drop(0), Drop(1000)]


@pytest.fixture
def url(nginx, proxy, long_video):
    return proxy.url + nginx.publish(long_video())


def once_for_each_range(fault):
    """A request that resumes another ends where that one does."""
    seen = {}
    return lambda request: (
        fault if seen.setdefault(request.range.stop, request) is request else None
    )


@pytest.mark.parametrize("fault", PASSING, ids=str)
def test_passing_faults_change_no_frame(proxy, url, long_video, assert_same_frames, fault):
    proxy.fault = once_for_each_range(fault)
    assert_same_frames(framepick.open(url), long_video())
    assert len(proxy.requests) > len({request.range.stop for request in proxy.requests})


def test_a_dropped_reply_resumes_where_it_ended(proxy, url):
    proxy.fault = lambda request: Drop(10) if request.number == 0 else None
    framepick.open(url)
    first, second = proxy.requests[:2]
    assert second.range == range(10, first.range.stop)


def test_a_dropped_spool_starts_again(nginx, proxy, long_video, assert_same_frames):
    proxy.fault = lambda request: Drop(1_000_000) if request.number == 0 else None
    video = framepick.open(proxy.url + "/whole" + nginx.publish(long_video()))
    assert_same_frames(video, long_video())
    assert len(proxy.requests) == 2


@pytest.mark.parametrize("fault", [Reply(503), Drop(), Drop(1)], ids=str)
def test_retries_are_bounded(proxy, url, fault):
    proxy.fault = lambda request: fault
    with pytest.raises(OSError, match="after 3 attempts"):
        framepick.open(url, storage_options={"max_retries": 2})
    assert len(proxy.requests) == 3


@pytest.mark.parametrize(("status", "error"), [(404, FileNotFoundError), (403, OSError)])
def test_a_refusal_is_not_retried(proxy, url, status, error):
    proxy.fault = lambda request: Reply(status)
    with pytest.raises(error, match=str(status)) as raised:
        framepick.open(url)
    assert url in str(raised.value)
    assert len(proxy.requests) == 1


def test_a_video_is_usable_after_an_outage(proxy, url, long_video, assert_same_frames):
    video = framepick.open(url, storage_options={"max_retries": 0})
    proxy.fault = lambda request: Reply(503)
    with pytest.raises(OSError, match="503"):
        video.sample(8)
    with pytest.raises(OSError, match="503"):
        video[4000]
    proxy.fault = lambda request: None
    assert_same_frames(video, long_video())
    assert video[4000].shape == (120, 160, 3)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_an_outage_while_opening_is_not_taken_for_the_end(nginx, proxy, long_video, suffix):
    path = long_video(f"long.{suffix}")
    middle = path.stat().st_size // 2
    proxy.fault = lambda request: Reply(503) if request.range.start > middle else None
    with pytest.raises(OSError, match="503"):
        framepick.open(proxy.url + nginx.publish(path), storage_options={"max_retries": 0})


@pytest.mark.parametrize("stall", [Stall(), Stall(10)], ids=str)
def test_a_silent_server_times_out(proxy, url, stall):
    proxy.fault = lambda request: stall
    with pytest.raises(TimeoutError, match="silent"):
        framepick.open(url, storage_options={"timeout": "0.2", "max_retries": 1})


def test_the_calls_time_limit_ends_a_wait(proxy, url):
    options = {"storage_options": {"timeout": 3600}, "limits": framepick.Limits(timeout=2)}
    video = framepick.open(url, **options)
    proxy.fault = lambda request: Stall()
    with pytest.raises(TimeoutError, match="timed out"):
        video.sample(8)
    with pytest.raises(TimeoutError, match="timed out"):
        framepick.open(url, **options)


def test_ctrl_c_ends_a_wait(proxy, url):
    asked = threading.Event()
    proxy.fault = lambda request: asked.set() or Stall()
    code = (
        "import framepick, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "framepick.open(sys.argv[1], storage_options={'timeout': 3600})"
    )
    with subprocess.Popen([sys.executable, "-c", code, url], stderr=subprocess.PIPE) as process:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]


@pytest.mark.parametrize("prefix", ["", "/untagged"])
@pytest.mark.parametrize("growth", [0, 1, -20_000_000])
def test_an_object_that_changed_is_an_error(nginx, long_video, tmp_path, prefix, growth):
    path = shutil.copy(long_video(), tmp_path / "changing.mp4")
    video = framepick.open(nginx.url + prefix + nginx.publish(path))
    before = path.stat()
    os.truncate(path, before.st_size + growth)
    # Only one sign at a time: the size, or else the date.
    os.utime(path, (0, before.st_mtime + (0 if growth else 10)))
    with pytest.raises(OSError, match="changed since it was opened"):
        video.sample(8)


def test_a_wrong_range_is_an_error(proxy, url):
    video = framepick.open(url)
    proxy.fault = lambda request: Rewrite({"Range": f"bytes={request.range.start + 1}-"})
    with pytest.raises(OSError, match="another range"):
        video.sample(8)


def test_endless_and_foreign_redirects_are_errors(proxy):
    with pytest.raises(OSError, match="redirects without end"):
        framepick.open(proxy.url + "/loop/a.mp4")
    assert len(proxy.requests) == 11
    proxy.fault = lambda request: Reply(302, {"Location": f"file://{__file__}"})
    with pytest.raises(OSError, match="invalid address"):
        framepick.open(proxy.url)


@pytest.mark.parametrize("content", [b"", b"<html>Sign in</html>"])
def test_what_is_no_video_says_so(nginx, tmp_path, content):
    (tmp_path / "page.mp4").write_bytes(content)
    with pytest.raises(framepick.FormatError, match=r"page\.mp4"):
        framepick.open(nginx.url + nginx.publish(tmp_path / "page.mp4"))


@pytest.mark.parametrize(
    "fault",
    [
        Reply(403, body=b"<Error><Code>Denied</Code><Url>/a.mp4?token=hush</Url></Error>"),
        Reply(404),
        Reply(500, body=b"hush"),
        Reply(200, body=b"no video"),
        Reply(302, {"Location": "/a.mp4?token=hush"}),
        Reply(302, {"Location": f"http://me:hush@{HOST}:port/?token=hush"}),
        Drop(),
        Stall(),
    ],
    ids=["403", "404", "500", "no video", "loop", "bad redirect", "drop", "stall"],
)
def test_errors_hold_no_secret(proxy, fault):
    proxy.fault = lambda request: fault
    secretive = proxy.url.replace("//", "//me:hush@") + "/a.mp4?token=hush#hush"
    with pytest.raises((OSError, framepick.Error)) as raised:
        framepick.open(secretive, storage_options={"max_retries": 0, "timeout": "0.5"})
    text = "".join(traceback.format_exception(raised.value)) + repr(raised.value)
    assert f"{proxy.url}/a.mp4" in text
    assert "hush" not in text


def test_a_refused_connection_says_so():
    with socket.socket() as not_listening:
        not_listening.bind((HOST, 0))
        secretive = f"http://{HOST}:{not_listening.getsockname()[1]}/a.mp4?token=hush"
        with pytest.raises(OSError, match="cannot connect: Connection refused") as raised:
            framepick.open(secretive, storage_options={"max_retries": 0})
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        (f"http://me:hu/hush@{HOST}/a.mp4", {}, "not valid"),
        ("http://", {}, "not valid"),
        ("{}/a.mp4", {"timeuot": "hush"}, "timeuot"),
        ("{}/a.mp4", {"timeout": "hush"}, "seconds"),
        ("{}/a.mp4", {"max_retries": -1}, "whole number"),
        ("{}/a.mp4", {"header.X-Token": "hush\n"}, "header"),
    ],
)
def test_bad_addresses_and_options_name_the_cause(proxy, url, options, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        framepick.open(url.format(proxy.url), storage_options=options)
    assert "hush" not in str(raised.value)
    assert not proxy.requests


@pytest.mark.parametrize("prefix", ["", "/whole"])
@pytest.mark.parametrize("coding", ["gzip", "identity, BR"])
def test_a_compressed_reply_is_refused_by_name(proxy, url, prefix, coding):
    proxy.fault = lambda request: Rewrite(reply={"Content-Encoding": coding})
    with pytest.raises(OSError, match=r"Content-Encoding: (gzip|br)"):
        framepick.open(url.replace(proxy.url, proxy.url + prefix))


def test_a_later_compressed_reply_is_refused_and_an_idle_label_is_not(proxy, url):
    proxy.fault = lambda request: Rewrite(reply={"Content-Encoding": "aws-chunked"})
    video = framepick.open(url)
    proxy.fault = lambda request: Rewrite(reply={"Content-Encoding": "gzip"})
    with pytest.raises(OSError, match="Content-Encoding"):
        video.sample(8)


def test_a_body_longer_than_its_range_is_an_error(proxy, url, long_video):
    video, size = framepick.open(url), long_video().stat().st_size

    def from_the_start(request):
        named = f"bytes {request.range.start}-{request.range.stop - 1}/{size}"
        return Rewrite({"Range": f"bytes=0-{request.range.stop - 1}"}, {"Content-Range": named})

    proxy.fault = from_the_start
    with pytest.raises(OSError, match="more bytes than the range"):
        video.sample(8)


@pytest.mark.parametrize(
    "later",
    ["Sun, 06 Nov 1994 08:49:39 GMT", "Sunday, 06-Nov-94 08:49:39 GMT", "Sun Nov  6 08:49:39 1994"],
)
def test_retry_after_may_be_a_date_on_the_servers_clock(proxy, url, later):
    proxy.fault = lambda request: Reply(
        503, {"Date": "Sun, 06 Nov 1994 08:49:30 GMT", "Retry-After": later}
    )
    with pytest.raises(TimeoutError):
        framepick.open(url, limits=framepick.Limits(timeout=0.6))
    assert len(proxy.requests) <= 1
