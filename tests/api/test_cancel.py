"""`timeout=` and `cancel=` end one call, and leave the video as it was."""

import threading
import time

import pytest

import framepick
from corpus.oracle import bar_number
from engine.checks import slow_to_decode

READS = {
    "frame": lambda video, **how: video.frame(5, **how),
    "frames": lambda video, **how: video.frames([5, 50], **how),
    "frames_at": lambda video, **how: video.frames_at([1], **how),
    "sample": lambda video, **how: video.sample(4, **how),
    "clips": lambda video, **how: video.clips([5], 2, **how),
    "serial": lambda video, **how: video.serial([5], **how),
    "iter": lambda video, **how: list(video.iter(**how)),
    "planes": lambda video, **how: video.planes(5, **how),
    "plan": lambda video, **how: video.plan([5], **how),
    "verify": lambda video, **how: video.verify(**how),
}


@pytest.fixture
def path(corpus):
    return corpus("plain_h264.mp4")


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_every_read_can_be_ended(path, read):
    video, event = framepick.open(path), threading.Event()
    read(video, timeout=600, cancel=event)
    event.set()
    with pytest.raises(framepick.CancelledError, match="plain_h264"):
        read(video, cancel=event)
    with pytest.raises(TimeoutError, match="plain_h264"):
        read(video, timeout=0)
    assert bar_number(video[77]) == 77


@pytest.mark.parametrize("threads", [1, 2])
def test_work_under_way_is_ended(threads):
    event = threading.Event()
    video = framepick.open(slow_to_decode(), threads=threads, progress=lambda *_: event.set())
    event.clear()
    with pytest.raises(framepick.CancelledError):
        video.frames(slice(None), size=2, cancel=event)
    with pytest.raises(TimeoutError, match=r"after 0\.1 s"):
        video.frames(slice(None), size=2, timeout=0.1)
    with pytest.raises(TimeoutError, match=r"after 0\.1 s"):
        list(video.iter(size=2, timeout=0.1))
    assert video.stats.pictures_decoded < len(video) / 10
    assert video.frames([3], size=2).indices.tolist() == [3]


def test_an_iterator_is_cancelled_between_frames(path):
    event = threading.Event()
    frames = framepick.open(path).iter(cancel=event)
    next(frames)
    event.set()
    with pytest.raises(framepick.CancelledError):
        next(frames)


def test_the_loops_own_time_does_not_count(path):
    frames = framepick.open(path).iter([0, 1], timeout=2)
    next(frames)
    time.sleep(2.1)
    assert bar_number(next(frames)) == 1


def test_a_timeout_cannot_lift_the_limit():
    video = framepick.open(slow_to_decode(), limits=framepick.Limits(timeout=2), threads=1)
    with pytest.raises(TimeoutError, match="after 2 s"):
        video.frames(slice(None), size=2, timeout=600)


def test_sample_many_times_each_video_and_cancels_all(path):
    results = framepick.sample_many([slow_to_decode(), path], 10**5, size=2, timeout=1, threads=1)
    assert [type(result) for result in results] == [TimeoutError, framepick.Frames]
    event = threading.Event()
    results = framepick.sample_many([path] * 9, 2, cancel=event)
    next(results)
    event.set()
    with pytest.raises(framepick.CancelledError):
        next(results)


@pytest.mark.parametrize(
    ("how", "error"),
    [({"timeout": -1}, ValueError), ({"timeout": True}, TypeError), ({"cancel": True}, TypeError)],
)
def test_bad_arguments(path, how, error):
    with pytest.raises(error, match=next(iter(how))):
        framepick.open(path).sample(2, **how)
