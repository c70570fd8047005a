"""One `Video`, already used, works from many threads, after a fork and after pickling."""

import multiprocessing
import os
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import corpus
import framepick
from corpus import oracle

from .checks import looped, random_request
from .isolation import isolated, thread_count

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

NAMES = ["h264_moov_last.mp4", "h264_open_gop.ts", "plain_hevc.mkv", "plain_av1.mp4"]


def exercise(video, seed, rounds=10) -> None:
    """Read in every way, checking the number drawn on each frame."""
    rng = random.Random(seed)
    for _ in range(rounds):
        indices = random_request(rng, len(video))
        assert [oracle.bar_number(frame) for frame in video[indices]] == indices
        assert [oracle.bar_number(frame) for frame in video.iter(indices)] == indices
        assert [oracle.bar_number(video[index]) for index in indices[:3]] == indices[:3]


def used(name, **options):
    video = framepick.open(corpus.path(name), threads=4, **options)
    exercise(video, "before", rounds=2)
    return video


def fork(target, *arguments):
    child = multiprocessing.get_context("fork").Process(target=target, args=arguments, daemon=True)
    child.start()
    return child


def exit_codes(children) -> list[int | None]:
    """None stands for a child that hung."""
    for child in children:
        child.join(60)
    codes = [child.exitcode for child in children]
    for child in children:
        child.kill()
    return codes


@pytest.mark.parametrize("name", NAMES)
def test_many_threads_share_a_video(name):
    video = used(name)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda seed: exercise(video, seed), range(8)))


@pytest.mark.parametrize("name", NAMES)
def test_forked_children_and_their_parent_all_read(name):
    video = used(name, cache_bytes=0)
    children = [fork(exercise, video, seed) for seed in range(3)]
    exercise(video, "after")
    assert exit_codes(children) == [0, 0, 0]


@pytest.mark.parametrize("name", NAMES)
def test_a_child_can_close_what_its_parent_was_reading(name):
    video = used(name)
    frames = iter(video)
    next(frames)
    assert exit_codes([fork(video.close)]) == [0]
    assert [oracle.bar_number(frame) for frame in frames] == list(range(1, 100))


def test_a_fork_while_another_thread_is_reading():
    video = used("h264_open_gop.ts", cache_bytes=0)
    done = threading.Event()

    def keep_reading():
        while not done.is_set():
            exercise(video, "busy", rounds=3)

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(keep_reading)
        try:
            for seed in range(15):
                assert exit_codes([fork(exercise, video, seed, 1)]) == [0]
        finally:
            done.set()
        reading.result()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("in_memory", [False, True])
def test_a_pickled_video_reads_the_same(name, in_memory):
    video = framepick.open(corpus.path(name).read_bytes()) if in_memory else used(name)
    copy = pickle.loads(pickle.dumps(video))
    video.close()
    exercise(copy, "copy", rounds=3)


def test_unpickling_does_not_scan_again():
    path = looped("h264_moov_last.mp4", 1000, ".ts")
    copy = pickle.loads(pickle.dumps(framepick.open(path)))
    assert len(copy) == 100_000
    assert copy.stats.bytes_read < path.stat().st_size / 10


def test_a_spawned_process_reads_a_video_sent_to_it():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(exercise, (used("h264_open_gop.ts"), "spawned", 2))


def threads_added(path, threads):
    """The most threads alive at once during batches, beyond those before them."""
    counts, done = [], threading.Event()

    def watch():
        while not done.wait(0.001):
            counts.append(thread_count())

    watcher = threading.Thread(target=watch)
    watcher.start()
    before = thread_count()
    video = framepick.open(path, threads=threads)
    video.frames(range(len(video)), size=8)
    done.set()
    watcher.join()
    return max(counts) - before


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_av1.mp4"])
def test_threads_caps_all_threads(name):
    path = looped(name, 100)
    assert isolated(threads_added, path, 1) == 0
    assert 1 <= isolated(threads_added, path, 3) <= 3


def default_threads_on_one_core(path):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    return framepick.open(path).threads


def test_the_default_follows_the_processs_affinity():
    assert isolated(default_threads_on_one_core, corpus.path("plain_h264.mp4")) == 1
