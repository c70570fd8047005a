"""Bytes from strangers reach no other file or address, and cost no more than `Limits` allow."""

import ctypes
import os
import select
import shutil
import signal
import socket
import struct

import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import H264_NO_B
from corpus.patches import box, edit_box
from framepick import Limits

from .checks import slow_to_decode
from .isolation import MIB, isolated, memory

IN_OPEN = 0x20
REFERENCES = {
    "list.ffconcat": "ffconcat version 1.0\nfile {}\n",
    "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n",
    "list.mpd": (
        '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" mediaPresentationDuration="PT4S"'
        ' profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period>'
        '<AdaptationSet mimeType="video/mp4"><Representation id="0" bandwidth="1">'
        "<BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>"
    ),
}


@pytest.fixture
def private_video(tmp_path, monkeypatch):
    """A video in the working folder, and a function that tells whether it has been opened."""
    path = tmp_path / "private.ts"
    shutil.copyfile(corpus.path("h264_plain.ts"), path)
    monkeypatch.chdir(tmp_path)
    libc = ctypes.CDLL(None)
    events = libc.inotify_init1(0)
    assert libc.inotify_add_watch(events, bytes(path), IN_OPEN) >= 0
    yield path, lambda: bool(select.select([events], [], [], 0)[0])
    os.close(events)


def assert_refused(path):
    for source in (path, path.read_bytes()):
        with pytest.raises(framepick.FormatError):
            framepick.open(source, limits=Limits(timeout=20))


@pytest.mark.parametrize("name", REFERENCES)
def test_a_playlist_never_opens_another_file(name, private_video, tmp_path):
    private, was_opened = private_video
    for target in (private.name, private, private.as_uri()):
        (tmp_path / name).write_text(REFERENCES[name].format(target))
        assert_refused(tmp_path / name)
    assert not was_opened()
    framepick.open(private)
    assert was_opened()


@pytest.mark.parametrize("name", REFERENCES)
def test_a_playlist_never_connects(name, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / name).write_text(REFERENCES[name].format(url))
        assert_refused(tmp_path / name)
        assert not select.select([server], [], [], 0)[0]


def test_an_mp4_data_reference_is_not_followed(private_video, tmp_path):
    private, was_opened = private_video
    entry = box(b"url ", bytes(4) + private.as_uri().encode() + b"\0")
    path = shutil.copyfile(corpus.path("plain_h264.mov"), tmp_path / "reference.mov")
    edit_box("moov/trak/mdia/minf/dinf/dref", lambda _: struct.pack(">II", 0, 1) + entry)(path)
    attempt(path, {}, "video[0]")
    assert not was_opened()


def attempt(path, limits, request="None"):
    """The name of the error that opening and `request` raise, and the memory that they add."""
    before, error = memory(), None
    try:
        eval(request, {"video": framepick.open(path, limits=Limits(**limits), threads=2)})
    except (framepick.Error, TimeoutError) as raised:
        error = type(raised).__name__
    return error, memory("VmHWM") - before


def assert_refused_cheaply(path, limits, request="None", errors=("LimitError",)):
    error, added = isolated(attempt, path, limits, request, address_space=1024 * MIB)
    assert error in errors
    assert added < 64 * MIB


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("large.mp4", "-c:v libx264 -preset ultrafast"),
        ("large.ts", "-c:v libx264 -preset ultrafast"),
        ("large.avi", "-c:v mjpeg"),
    ],
)
def test_a_large_picture_is_refused_before_it_is_allocated(name, args):
    path = corpus.encode(name, args, src="-f lavfi -i color=s=8192x8192:d=0.08")
    assert_refused_cheaply(path, {"max_pixels": 1920 * 1080}, "video[0]")


def test_default_limits_refuse_an_absurd_picture(tmp_path):
    path = tmp_path / "absurd.y4m"
    path.write_bytes(b"YUV4MPEG2 W40000 H40000 F25:1 C420\nFRAME\n" + bytes(999))
    assert_refused_cheaply(path, {}, "video[0]", errors=("LimitError", "FormatError"))


@pytest.mark.parametrize("name", ["h264_resize.ts", "vp9_resize.webm", "av1_resize.mkv"])
def test_a_picture_that_grows_past_the_limit_is_refused(name):
    with pytest.raises(framepick.LimitError, match="max_pixels"):
        framepick.open(corpus.path(name), limits=Limits(max_pixels=200 * 150)).frames([90])


def test_a_table_that_claims_a_billion_frames_is_refused():
    count, tables = 10**9, "moov/trak/mdia/minf/stbl"
    path = corpus.encode(
        "billion.mp4",
        f"{H264_NO_B} -use_editlist 0",
        edit_box(f"{tables}/stsz", lambda _: struct.pack(">III", 0, 1, count)),
        edit_box(f"{tables}/stts", lambda _: struct.pack(">IIII", 0, 1, count, 1)),
        edit_box(f"{tables}/stsc", lambda _: struct.pack(">IIIII", 0, 1, 1, count, 1)),
    )
    assert_refused_cheaply(path, {}, errors=("LimitError", "FormatError"))


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_h264.ts", "mpeg4_packed_b.avi"])
def test_max_frames(name):
    with pytest.raises(framepick.LimitError, match="max_frames"):
        framepick.open(corpus.path(name), limits=Limits(max_frames=90))


@pytest.mark.parametrize(
    "request_",
    [
        "video.frames([0], size=(200_000, 200_000))",
        "video.sample(4, min_frames=10**12)",
        "video.clips([0] * 10**5, 100, size=(2000, 2000))",
    ],
)
def test_default_limits_refuse_an_absurd_output(request_):
    error, _ = isolated(attempt, corpus.path("plain_h264.mp4"), {}, request_, address_space=1 << 30)
    assert error == "LimitError"


def test_limits_are_inclusive_and_a_refusal_decodes_nothing():
    limits = Limits(max_pixels=160 * 120, max_frames=100, max_output_bytes=4 * 160 * 120 * 3)
    video = framepick.open(corpus.path("plain_h264.mp4"), limits=limits)
    before = video.stats.pictures_decoded
    for request in (lambda: video.sample(5), lambda: video.sample(4, dtype="float32")):
        with pytest.raises(framepick.LimitError, match="max_output_bytes"):
            request()
    assert video.stats.pictures_decoded == before
    assert [oracle.bar_number(frame) for frame in video.sample(4).data] == [0, 33, 66, 99]
    assert len(list(video)) == 100


@pytest.mark.parametrize("request_", ["video.serial([-1])", "video.frames(slice(None), size=2)"])
def test_a_timeout_ends_a_long_call(request_):
    error, _ = isolated(attempt, slow_to_decode(), {"timeout": 1}, request_, address_space=1 << 30)
    assert error == "TimeoutError"


def test_a_timeout_ends_opening():
    with pytest.raises(TimeoutError):
        framepick.open(slow_to_decode(), seek="verified", limits=Limits(timeout=0.3))
    with pytest.raises(TimeoutError):
        framepick.open(slow_to_decode(".ts"), limits=Limits(timeout=0.001))


def test_the_timeout_is_per_call_and_the_video_survives_it():
    video = framepick.open(slow_to_decode(), limits=Limits(timeout=3), threads=1)
    with pytest.raises(TimeoutError):
        video.serial([-1])
    assert video.frames([100_000]).indices.tolist() == [100_000]


def interrupt(path, request):
    """Whether a signal's exception ends `request`, as Ctrl-C's does."""

    def handler(*_):
        raise InterruptedError

    signal.signal(signal.SIGALRM, handler)
    video = framepick.open(path)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        eval(request, {"video": video, "framepick": framepick, "path": path})
    except InterruptedError:
        return video.stats.pictures_decoded < len(video)
    return False


@pytest.mark.parametrize(
    "request_", ["video.frames(slice(None), size=2)", "framepick.open(path, seek='verified')"]
)
def test_an_interrupt_ends_a_long_call(request_):
    assert isolated(interrupt, slow_to_decode(), request_)
