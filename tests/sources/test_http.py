"""Videos on a working HTTP server: the frames, the traffic, and the kinds of address."""

import multiprocessing
import os
import pickle
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import framepick
from servers import Proxy, Reply, Rewrite

pytest_plugins = ["servers.fixtures"]
pytestmark = pytest.mark.usefixtures("loopback_only")

MP4_LAYOUTS = {"tables_last.mp4": "", "tables_first.mp4": "-movflags +faststart"}
# What opening may read beyond the tables: the first pictures and the second keyframe.
OPENING_BYTES = 600_000


def moov_size(path):
    with open(path, "rb") as file:
        while (box := struct.unpack(">I4s", file.read(8)))[1] != b"moov":
            file.seek(box[0] - 8, os.SEEK_CUR)
    return box[0]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
def test_frames_equal_the_local_files(nginx, long_video, assert_same_frames, suffix):
    path = long_video(f"long.{suffix}")
    assert_same_frames(framepick.open(nginx.url + nginx.publish(path)), path)


@pytest.mark.parametrize("name", MP4_LAYOUTS)
def test_sampling_an_mp4_fetches_little_more_than_its_runs(nginx, proxy, long_video, name):
    path = long_video(name, MP4_LAYOUTS[name])
    video = framepick.open(proxy.url + nginx.publish(path))
    assert len(proxy.requests) <= 5
    frames = video.sample(32)
    assert len(proxy.requests) <= 5 + 32
    assert proxy.bytes_sent <= video.plan(frames.indices).bytes + moov_size(path) + OPENING_BYTES
    assert 0 <= proxy.bytes_sent - video.stats.bytes_read <= OPENING_BYTES
    assert {request.method for request in proxy.requests} == {"GET"}


def test_a_fragmented_mp4_opens_from_its_fragments_headers(nginx, proxy, long_video):
    path = long_video("fragments.mp4", "-movflags frag_keyframe+empty_moov")
    video = framepick.open(proxy.url + nginx.publish(path))
    assert len(video) == 9000
    assert len(proxy.requests) <= len(video.keyframes) + 10
    assert proxy.bytes_sent <= 0.1 * path.stat().st_size


FRAGMENT_LAYOUTS = {
    "listed at the end": "frag_keyframe+empty_moov+default_base_moof",
    "not listed": "frag_keyframe+empty_moov+skip_trailer",
    "first in the moov": "frag_keyframe",
    "listed at the start": "frag_keyframe+dash+global_sidx",
    "each with its own list": "frag_keyframe+dash",
    "one frame each": "frag_every_frame+empty_moov",
    "cmaf": "frag_keyframe+cmaf",
}


@pytest.mark.parametrize("layout", FRAGMENT_LAYOUTS)
def test_small_fragments_take_few_requests(nginx, proxy, encode, layout):
    loop = f"-stream_loop 99 -i '{encode('short_groups.mp4', '-c:v libx264 -g 10')}'"
    path = encode("small_fragments.mp4", f"-c copy -movflags {FRAGMENT_LAYOUTS[layout]}", src=loop)
    url, local = proxy.url + nginx.publish(path), framepick.open(path)
    index = framepick.open(url).index
    assert len(proxy.requests) <= 25
    assert proxy.bytes_sent <= 1.05 * path.stat().st_size
    proxy.reset()
    video = framepick.open(url, index=index)
    np.testing.assert_array_equal(video.sample(8).data, local.sample(8).data)
    assert len(proxy.requests) <= 10 + 8
    assert proxy.bytes_sent <= OPENING_BYTES
    assert video.metadata == local.metadata
    np.testing.assert_array_equal(video.serial([25]).data, local.frames([25]).data)


def test_one_thread_has_many_ranges_on_their_way(nginx, proxy, long_video):
    video = framepick.open(proxy.url + nginx.publish(long_video()), threads=1)
    together = threading.Barrier(8, timeout=60)
    proxy.reset()

    def hold_the_first_eight(request):
        if request.number < together.parties:
            together.wait()

    proxy.fault = hold_the_first_eight
    video.sample(32)
    assert len(proxy.requests) >= together.parties
    assert not together.broken


@pytest.mark.parametrize("suffix", ["mkv", "ts"])
def test_a_scan_reads_once_in_few_requests(nginx, proxy, long_video, suffix):
    path = long_video(f"long.{suffix}")
    framepick.open(proxy.url + nginx.publish(path))
    assert proxy.bytes_sent <= 1.05 * path.stat().st_size
    assert len(proxy.requests) <= 20


@pytest.mark.parametrize("suffix", ["mkv", "ts"])
def test_a_saved_index_spares_the_scan(nginx, proxy, long_video, suffix):
    path = long_video(f"long.{suffix}")
    local = framepick.open(path)
    frames = framepick.open(proxy.url + nginx.publish(path), index=local.index).sample(8)
    np.testing.assert_array_equal(frames.data, local.sample(8).data)
    assert proxy.bytes_sent <= 0.1 * path.stat().st_size
    # The head and the fingerprint, then one for each run.
    assert len(proxy.requests) <= 10 + 8


def test_iterating_fetches_each_byte_once(nginx, proxy, long_video):
    path = long_video()
    video = framepick.open(proxy.url + nginx.publish(path))
    assert sum(1 for _ in video.iter(size=(6, 8))) == len(video)
    assert proxy.bytes_sent <= path.stat().st_size + moov_size(path) + OPENING_BYTES
    assert len(proxy.requests) <= len(video.keyframes) + 5


def test_videos_share_connections_and_a_small_one_takes_one_request(nginx, proxy, encode):
    url = proxy.url + nginx.publish(encode("small.mp4", "-c:v libx264 -g 20"))
    for _ in range(20):
        framepick.open(url).sample(4)
    assert len(proxy.requests) == 20
    assert proxy.connections <= 5


def test_https_checks_the_certificate(nginx, long_video, tmp_path):
    # Trusted certificates are loaded once in a process.
    url = nginx.tls_url + nginx.publish(long_video())
    code = "import framepick, sys; print(len(framepick.open(sys.argv[1]).sample(8).data))"
    trusting = {
        **os.environ,
        "SSL_CERT_FILE": str(nginx.certificate),
        "SSL_CERT_DIR": str(tmp_path),
    }
    assert subprocess.check_output([sys.executable, "-c", code, url], env=trusting) == b"8\n"
    with pytest.raises(OSError, match="certificate"):
        framepick.open(url, storage_options={"max_retries": 0})


def test_a_signed_url_is_sent_as_written(nginx, proxy, long_video, assert_same_frames):
    signed = nginx.sign(nginx.publish(long_video(), "a b+é%.mp4"), "a%2fb%2B+c/~=*:,;")
    assert_same_frames(framepick.open(proxy.url + signed), long_video())
    assert {request.path for request in proxy.requests} == {signed}


def test_a_password_in_the_url_is_used(nginx, long_video, assert_same_frames):
    url = nginx.url + "/private" + nginx.publish(long_video())
    video = framepick.open(url.replace("//", f"//{nginx.user}:{nginx.quoted_password}@"))
    assert_same_frames(video, long_video())
    assert video.name == url


def test_a_redirect_is_followed_once(nginx, proxy, long_video, assert_same_frames):
    video = framepick.open(proxy.url + "/moved" + nginx.publish(long_video()))
    assert_same_frames(video, long_video())
    assert sum(request.path.startswith("/moved") for request in proxy.requests) == 1


def test_an_expired_redirect_is_asked_for_again(nginx, proxy, long_video, assert_same_frames):
    published = nginx.publish(long_video())
    ticket = 1

    def gate(request):
        if request.path == "/ticket":
            return Reply(307, {"Location": f"{published}?{ticket}"})
        return None if request.path.endswith(f"?{ticket}") else Reply(403)

    proxy.fault = gate
    video = framepick.open(proxy.url + "/ticket")
    ticket = 2
    assert_same_frames(video, long_video())


def test_a_cookie_set_on_a_redirect_is_sent_back(nginx, proxy, long_video, assert_same_frames):
    published = nginx.publish(long_video())

    def gate(request):
        if request.path == "/gate":
            return Reply(302, {"Location": published, "Set-Cookie": "pass=1; Path=/; HttpOnly"})
        return None if request.headers["Cookie"] == "pass=1; own=2" else Reply(403)

    proxy.fault = gate
    options = {"storage_options": {"header.Cookie": "own=2"}}
    assert_same_frames(framepick.open(proxy.url + "/gate", **options), long_video())
    with pytest.raises(OSError, match="403"):
        framepick.open(proxy.url + published, **options)


def test_headers_reach_their_server_and_no_other(nginx, proxy, long_video):
    redirect = Reply(302, {"Location": proxy.url + nginx.publish(long_video())})
    with Proxy(fault=lambda request: redirect) as first:
        options = {"header.X-Token": "hush"}
        framepick.open(first.url.replace("//", "//me:hush@") + "/?hush", storage_options=options)
    assert first.requests[0].headers["X-Token"] == "hush"
    assert proxy.requests
    for request in proxy.requests:
        assert "hush" not in str(request.headers)
        assert "Authorization" not in request.headers


def test_a_server_without_ranges_is_fetched_once(nginx, proxy, long_video, assert_same_frames):
    size = long_video().stat().st_size
    reports = []
    url = proxy.url + "/whole" + nginx.publish(long_video())
    assert_same_frames(framepick.open(url, progress=lambda *r: reports.append(r)), long_video())
    assert (len(proxy.requests), proxy.bytes_sent) == (1, size)
    assert ("spooling", size, size) in reports


@pytest.mark.parametrize("rewrite", [None, Rewrite(reply={"Content-Length": None})])
def test_spooling_has_a_limit(nginx, proxy, long_video, rewrite):
    size = long_video().stat().st_size
    url = proxy.url + "/whole" + nginx.publish(long_video())
    proxy.fault = lambda request: rewrite
    assert len(framepick.open(url, limits=framepick.Limits(max_spool_bytes=size))) == 9000
    with pytest.raises(framepick.LimitError, match="max_spool_bytes"):
        framepick.open(url, limits=framepick.Limits(max_spool_bytes=size - 1))


@pytest.mark.parametrize(
    "served",
    [
        lambda asked: (asked.start, min(asked.stop, asked.start + 20_000) - 1),
        lambda asked: (asked.start // 65536 * 65536, (asked.stop - 1) | 65535),
        lambda asked: (asked.start, ""),
    ],
    ids=["shorter", "whole blocks", "to the end"],
)
def test_a_server_may_choose_its_ranges(nginx, proxy, long_video, assert_same_frames, served):
    proxy.fault = lambda request: Rewrite({"Range": "bytes={}-{}".format(*served(request.range))})
    assert_same_frames(framepick.open(proxy.url + nginx.publish(long_video())), long_video())


def test_threads_and_pickles_of_one_video(nginx, long_video):
    video = framepick.open(nginx.url + nginx.publish(long_video()))
    local = framepick.open(long_video())
    videos = [video, video, pickle.loads(pickle.dumps(video))]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda count: videos[count % 3].sample(count).data, range(5, 17))
        for count, data in enumerate(results, 5):
            np.testing.assert_array_equal(data, local.sample(count).data)


def test_a_fork_amid_requests_leaves_both_sides_working(
    nginx, proxy, long_video, assert_same_frames
):
    url = proxy.url + nginx.publish(long_video())
    video = framepick.open(url)
    asked, forked = threading.Event(), threading.Event()

    def hold_until_forked(request):
        asked.set()
        forked.wait()

    def in_child():
        assert_same_frames(video, long_video(), 7)
        video.close()
        assert_same_frames(framepick.open(url), long_video())

    proxy.fault = hold_until_forked
    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    with ThreadPoolExecutor(1) as pool:
        in_parent = pool.submit(video.sample, 7)
        asked.wait()
        child.start()
        forked.set()
        expected = framepick.open(long_video()).sample(7).data
        np.testing.assert_array_equal(in_parent.result().data, expected)
    child.join(120)
    assert child.exitcode == 0
    assert_same_frames(video, long_video(), 11)


def test_sample_many_goes_on_past_a_missing_url(nginx, long_video):
    url = nginx.url + nginx.publish(long_video())
    remote, missing, local = framepick.sample_many([url, url + "x", long_video()], 4)
    np.testing.assert_array_equal(remote.data, local.data)
    assert isinstance(missing, FileNotFoundError)


def test_the_command_takes_a_url_and_prints_no_secret(nginx, long_video):
    url = nginx.url + nginx.publish(long_video()) + "?token=hush"
    command = [sys.executable, "-m", "framepick", "info", url, "--json"]
    output = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    assert "9000" in output
    assert "hush" not in output
