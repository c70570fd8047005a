"""Times that miss their frames by rounding alone, the container's or the caller's."""

from fractions import Fraction

import numpy as np
import pytest

import framepick

RULES = ["displayed", "nearest", "next"]


@pytest.fixture
def make(encode):
    def make(rate, suffix, frames=300, extra=""):
        pictures = f"-f lavfi -i testsrc2=s=16x16:r={rate}"
        args = f"-frames:v {frames} -c:v libx264 -preset ultrafast -g 30 -bf 2 {extra}"
        return encode(f"tiny.{suffix}", args, src=pictures)

    return make


def assert_times_find_their_frames(video, times):
    numbers = list(range(len(video)))
    for rule in RULES:
        assert video.indices_at(times, rule=rule, tolerance=0).tolist() == numbers
    for first in numbers[:-3:7]:
        span = video.select(9, start=times[first], end=times[first + 3])
        assert span.tolist() == [first, first + 1, first + 2]


@pytest.mark.parametrize("rate", ["24000/1001", "30", "30000/1001", "91", "240"])
@pytest.mark.parametrize(
    ("suffix", "frames", "extra"),
    [
        ("mkv", 300, ""),
        ("mkv", 9, ""),
        ("flv", 300, ""),
        ("mov", 300, "-video_track_timescale 600"),
    ],
)
def test_true_times_find_frames_whose_own_were_rounded(make, rate, suffix, frames, extra):
    video = framepick.open(make(rate, suffix, frames, extra))
    assert_times_find_their_frames(video, np.arange(frames) / float(Fraction(rate)))


@pytest.mark.parametrize(("name", "cut"), [("a.mp4", ""), ("a.ts", ""), ("a.mkv", "-ss 0.2")])
def test_the_rounding_survives_copying_and_cutting(make, encode, name, cut):
    original = make("30", "mkv", extra="-g 7 -bf 0")
    video = framepick.open(encode(name, f"{cut} -c copy", src=f"-i {original}"))
    assert_times_find_their_frames(video, np.arange(len(video)) / 30)


@pytest.mark.parametrize(
    ("rate", "suffix", "early"),
    [("30", "mkv", 1e-3), ("25", "mkv", 1e-5), ("30", "mp4", 1e-5), ("30", "avi", 1e-5)],
)
def test_a_time_that_is_really_earlier_gives_the_frame_before(make, rate, suffix, early):
    video = framepick.open(make(rate, suffix))
    assert video.indices_at(video.timestamps[1:] - early).tolist() == list(range(299))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("hold", [np.asarray, list])
def test_float32_times_find_their_frames(make, suffix, hold):
    video = framepick.open(make("3000/1001", suffix, 1800))
    assert_times_find_their_frames(video, hold(video.timestamps.astype(np.float32)))
    assert_times_find_their_frames(video, hold(np.arange(1800, dtype="f4") * np.float32(1.001 / 3)))


def test_frames_at_reads_what_indices_at_names(make):
    video = framepick.open(make("30", "mkv"))
    times = [2 / 30, "00:00:01,500", np.float32(9.9)]
    before = video.stats.pictures_decoded
    assert video.indices_at(times).tolist() == [2, 45, 297]
    assert video.stats.pictures_decoded == before
    assert video.frames_at(times).indices.tolist() == [2, 45, 297]
