"""Frame numbers, times and options, as people type them."""

import itertools
from datetime import timedelta
from fractions import Fraction

import numpy as np
import pytest

import framepick
from corpus.oracle import bar_number


@pytest.fixture(scope="module")
def video(corpus):
    with framepick.open(corpus("plain_h264.mp4")) as video:
        yield video


@pytest.mark.parametrize(
    "make",
    [
        lambda: [3, 5, 7],
        lambda: (3, 5, -93),
        lambda: range(3, 8, 2),
        lambda: slice(3, 8, 2),
        lambda: (n for n in (3, 5, 7)),
        lambda: np.array([3, 5, 7], np.uint8),
        lambda: np.arange(10, dtype=">i4")[3:8:2],
        lambda: [np.int64(3), np.array(5), np.uint64(7)],
    ],
)
def test_kinds_of_indices(video, make):
    frames = video.frames(make())
    assert frames.indices.tolist() == [bar_number(frame) for frame in frames.data] == [3, 5, 7]


@pytest.mark.parametrize(
    ("indices", "error", "message"),
    [
        ([True], TypeError, "bool"),
        (np.ones(100, bool), TypeError, "flatnonzero"),
        ([1.0], TypeError, "float"),
        (np.linspace(0, 9, 4), TypeError, "float"),
        (["1"], TypeError, "str"),
        ([[1]], TypeError, "list"),
        ("12", TypeError, "str"),
        (b"12", TypeError, "bytes"),
        (8, TypeError, "sequence"),
        (None, TypeError, "sequence"),
        (np.zeros((2, 2), int), ValueError, "one axis"),
        ([100], IndexError, "100"),
        ([-101], IndexError, "101"),
        ([10**30], IndexError, "out of range"),
        (np.array([2**64 - 1], np.uint64), IndexError, "out of range"),
        (range(10**30), framepick.LimitError, "at most"),
        (itertools.repeat(0), framepick.LimitError, "at most"),
    ],
)
def test_bad_indices(video, indices, error, message):
    with pytest.raises(error, match=message):
        video.frames(indices)


@pytest.mark.parametrize("key", [True, np.True_, 1.0, np.float32(1), "1", object()])
def test_bad_keys(video, key):
    with pytest.raises(TypeError, match="frame number"):
        video[key]


def test_kinds_of_times(video):
    times = [2, 2.0, np.float32(2), Fraction(2), "2", "0:02", "00:00:02.0", timedelta(seconds=2)]
    assert video.frames_at(times).indices.tolist() == [50] * len(times)
    assert video.frames_at(np.array([2 * 10**9], "timedelta64[ns]")).indices.tolist() == [50]
    assert video.frames_at("0:02").indices.tolist() == [50]
    typed = video.sample(3, start="0:01", end=timedelta(seconds=3))
    assert typed.indices.tolist() == video.select(3, start=1, end=3).tolist()


@pytest.mark.parametrize(
    ("time", "error"),
    [("soon", ValueError), (float("nan"), ValueError), (True, TypeError), (None, TypeError)],
)
def test_bad_times(video, time, error):
    with pytest.raises(error):
        video.frames_at([time])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"count": -1}, ValueError, "count"),
        ({"count": 2.0}, TypeError, "count"),
        ({"count": None, "fps": "2"}, TypeError, "fps"),
        ({"sise": 64}, TypeError, "sise"),
        ({"size": 0}, ValueError, "size"),
        ({"size": (1, 2, 3)}, ValueError, "height, width"),
        ({"size": (1.5, 2)}, TypeError, "height"),
        ({"size": "64x64"}, TypeError, "size"),
        ({"size": (10**30, 10**30)}, framepick.LimitError, "too large"),
        ({"crop": (-1, 0, 8, 8)}, ValueError, "top"),
        ({"crop": 8}, TypeError, "top, left, height, width"),
        ({"format": "yuv"}, ValueError, "rgb"),
        ({"layout": "CHW"}, ValueError, "NCHW"),
        ({"dtype": np.int8}, ValueError, "uint8"),
        ({"dtype": ">u2"}, ValueError, "uint16"),
        ({"dtype": "pixels"}, ValueError, "uint8"),
    ],
)
def test_bad_sampling_options(video, options, error, message):
    with pytest.raises(error, match=message):
        video.sample(**{"count": 2, **options})


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"threads": 0}, ValueError, "threads"),
        ({"stream": -1}, ValueError, "stream"),
        ({"seek": "fast"}, ValueError, "approximate"),
        ({"on_damage": "skip"}, ValueError, "nearest"),
        ({"limits": {"timeout": 1}}, TypeError, "Limits"),
        ({"index": b"bytes"}, TypeError, "Index"),
        ({"progress": True}, TypeError, "callable"),
    ],
)
def test_bad_opening_options(corpus, options, error, message):
    with pytest.raises(error, match=message):
        framepick.open(corpus("plain_h264.mp4"), **options)


def test_limits_are_checked_when_made():
    assert framepick.Limits(timeout=timedelta(minutes=1)).timeout == 60
    for bad in ({"max_pixels": -1}, {"timeout": -1}, {"timeout": float("nan")}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            framepick.Limits(**bad)


def test_slices_are_pythons(video):
    ends = [None, 0, 3, -3, 100, -100, 101, -101, 10**30, -(10**30)]
    steps = [None, 7, -1, -7, 10**30, -(10**30)]
    for key in itertools.starmap(slice, itertools.product(ends, ends, steps)):
        assert video._handle.select(video._numbered(key)).tolist() == list(range(100)[key])
    with pytest.raises(ValueError, match="step"):
        video[::0]


@pytest.mark.parametrize(
    "ask",
    [
        lambda video: video.frames([0] * 601),
        lambda video: video.serial([0] * 601),
        lambda video: video.iter([0] * 601),
        lambda video: video.frames_at([0] * 601),
        lambda video: video.clips([0] * 7, 99),
        lambda video: video.sample(1, min_frames=601),
    ],
)
def test_every_request_obeys_max_frames(corpus, ask):
    video = framepick.open(corpus("plain_h264.mp4"), limits=framepick.Limits(max_frames=600))
    with pytest.raises(framepick.LimitError, match="max_frames"):
        ask(video)


def test_a_vast_minimum_is_refused_before_frames_are_listed(video):
    with pytest.raises(framepick.LimitError, match="at most"):
        video.sample(1, min_frames=framepick.Limits().max_frames - 1, size=(1, 1), format="gray")
