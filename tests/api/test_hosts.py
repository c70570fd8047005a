"""What all adapters share: the operator's settings, opening as the host would, and logging."""

import logging
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import framepick
from framepick._drop_in import FFMPEG_SCHEMES, Host
from framepick._operator import Settings, operator_settings

HOST = Host("a host", FFMPEG_SCHEMES)


def test_overrides_come_before_the_variables(monkeypatch):
    assert operator_settings() == Settings(0.0, None, None)
    for name, text in {"SLACK": "0.25", "TONE_MAP": " 0\r", "THREADS": "3"}.items():
        monkeypatch.setenv(f"FRAMEPICK_{name}", text)
    assert operator_settings() == Settings(0.25, False, 3)
    overrides = {"slack": 0, "tone_map": True, "threads": None, "num_frames": 8}
    assert operator_settings(overrides) == Settings(0.0, True, 3)


@pytest.mark.parametrize(
    ("name", "text"),
    [("slack", "-1"), ("slack", "nan"), ("tone_map", "maybe"), ("threads", "0"), ("threads", "x")],
)
def test_a_mistyped_setting_is_named(monkeypatch, name, text):
    with pytest.raises(ValueError, match=f"^{name} cannot be '{text}'"):
        operator_settings({name: text})
    monkeypatch.setenv(f"FRAMEPICK_{name.upper()}", text)
    with pytest.raises(ValueError, match=f"FRAMEPICK_{name.upper()} cannot be '{text}'"):
        operator_settings()


def test_the_variable_caps_the_threads(monkeypatch, corpus):
    monkeypatch.setenv("FRAMEPICK_THREADS", "3")
    path = corpus("plain_h264.mp4")
    assert [HOST.open(path, threads=asked).threads for asked in (None, 2, 8)] == [3, 2, 3]


def test_the_variables_give_every_adapter_a_frame_cache(monkeypatch, corpus, tmp_path):
    def hits():
        return HOST.open(corpus("plain_h264.mp4")).frames([3, 50]).stats.frames_from_cache

    monkeypatch.setenv("FRAMEPICK_CACHE_DIR", "")
    assert [hits(), hits()] == [0, 0]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRAMEPICK_CACHE_DIR", "frames")
    monkeypatch.setenv("FRAMEPICK_CACHE_BYTES", "512MiB")
    assert [hits(), hits()] == [0, 2]
    assert framepick.FrameCache(tmp_path / "frames").max_bytes == 512 << 20
    for text in ("lots", "0"):
        monkeypatch.setenv("FRAMEPICK_CACHE_BYTES", text)
        with pytest.raises(ValueError, match=f"FRAMEPICK_CACHE_BYTES cannot be '{text}'"):
            hits()


def test_a_request_cannot_choose_the_caches_folder():
    assert operator_settings({"cache_dir": "elsewhere", "cache_bytes": "1G"}) == Settings()


def default_threads(_=None):
    return HOST.open_options(Settings())["threads"]


def report_threads(queue):
    queue.put(default_threads())


def test_a_worker_of_a_pool_takes_one_thread_and_a_lone_child_does_not():
    context = multiprocessing.get_context("spawn")
    with context.Pool(1) as pool, ProcessPoolExecutor(1, context) as executor:
        assert pool.apply(default_threads) == executor.submit(default_threads).result() == 1
    queue = context.SimpleQueue()
    child = context.Process(target=report_threads, args=(queue,))
    child.start()
    assert queue.get() is None
    child.join()


@pytest.mark.parametrize("host_maps", [False, True])
def test_hdr_follows_the_host_unless_the_operator_chooses(monkeypatch, encode, host_maps):
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    path = encode("hlg.mkv", f"-frames:v 2 -pix_fmt yuv420p10le {tags} -c:v ffv1")
    expected = [framepick.open(path).frames([0], tone_map=on).data[0] for on in (False, True)]
    assert not np.array_equal(*expected)
    host = Host("a host", tone_map=host_maps)
    assert np.array_equal(host.open(path)[0], expected[host_maps])
    monkeypatch.setenv("FRAMEPICK_TONE_MAP", str(int(not host_maps)))
    assert np.array_equal(host.open(path)[0], expected[not host_maps])


@pytest.mark.parametrize("url", ["memory://a.mp4?key=secret", "simplecache::file://a.mp4"])
def test_a_url_that_the_host_refuses_is_never_opened(url):
    for source in (url, url.upper(), {"path": url, "bytes": None}):
        with pytest.raises(OSError, match="a host opens no") as refusal:
            HOST.open(source, opener=pytest.fail)
        assert "secret" not in str(refusal.value).lower()


def test_a_url_that_the_host_takes_is_opened(corpus):
    assert len(HOST.open(corpus("plain_h264.mp4").absolute().as_uri())) == 100


def test_each_thing_is_logged_once(corpus, caplog):
    host = Host("a logging host")
    with caplog.at_level(logging.INFO, "framepick"):
        for reason in ("one", "one", "two"):
            host.open(corpus("plain_h264.mp4"))
            host.log_fallback(reason)
    assert caplog.messages == [
        "framepick is reading videos for a logging host.",
        "framepick leaves this to a logging host: one.",
        "framepick leaves this to a logging host: two.",
    ]
