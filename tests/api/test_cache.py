"""`VideoCache` keeps a bounded number of videos open."""

import multiprocessing
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import framepick
from corpus.oracle import bar_number


@pytest.fixture
def paths(corpus, tmp_path):
    return [shutil.copy(corpus("plain_h264.mp4"), tmp_path / f"{n}.mp4") for n in range(6)]


def test_the_least_recently_used_is_let_go(paths):
    before, cache = len(os.listdir("/dev/fd")), framepick.VideoCache(2)
    for number in (0, 1, 0, 2):
        assert bar_number(cache[paths[number]][9]) == 9
    assert [path in cache for path in paths[:3]] == [True, False, True]
    assert len(os.listdir("/dev/fd")) - before == len(cache) == 2
    held = cache[paths[0]]
    cache.clear()
    assert (len(os.listdir("/dev/fd")) - before, bar_number(held[3])) == (1, 3)


def test_spellings_of_one_source_share_a_video(paths, monkeypatch):
    monkeypatch.chdir(paths[0].parent)
    cache, data = framepick.VideoCache(), paths[0].read_bytes()
    assert cache[paths[0]] is cache["0.mp4"] is cache[{"path": "0.mp4", "bytes": None}]
    assert cache[data] is cache[{"path": "0.mp4", "bytes": paths[0].read_bytes()}]
    buffer = bytearray(data)
    assert cache[buffer] is cache[buffer] is not cache[bytearray(data)]


def test_a_closed_or_changed_video_is_opened_again(paths, corpus):
    cache = framepick.VideoCache()
    cache[paths[0]].close()
    assert len(cache[paths[0]]) == 100
    shutil.copy(corpus("h264_one_frame.mp4"), paths[0])
    assert (len(cache[paths[0]]), len(cache)) == (1, 1)
    paths[0].unlink()
    with pytest.raises(FileNotFoundError):
        cache[paths[0]]


def test_a_pickle_has_the_options_and_no_videos(paths):
    cache = framepick.VideoCache(1, threads=3, progress=lambda *_: None)
    cache[paths[0]]
    copy = pickle.loads(pickle.dumps(cache))
    assert (len(copy), copy[paths[0]].threads, copy[paths[1]].threads, len(copy)) == (0, 3, 3, 1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_threads_and_forks_share_it(paths):
    cache = framepick.VideoCache(3, threads=1)

    def check(number):
        assert bar_number(cache[paths[number * 7 % 6]][number]) == number

    with ThreadPoolExecutor(4) as pool:
        checks = pool.map(check, range(100))
        for number in range(5):
            child = multiprocessing.get_context("fork").Process(target=check, args=[number])
            child.start()
            child.join(60)
            assert child.exitcode == 0
        list(checks)
    assert len(cache) == 3
