"""Clips that may move, and clips that run past the end."""

import numpy as np
import pytest

import framepick
from corpus.oracle import bar_number


@pytest.fixture
def video(corpus):
    return framepick.open(corpus("plain_h264.mp4"))


def numbers(batch):
    assert [[bar_number(frame) for frame in clip] for clip in batch.data] == batch.indices.tolist()
    return batch.indices.tolist()


@pytest.mark.parametrize(
    "name", ["plain_h264.mp4", "plain_hevc.mp4", "plain_vp9.webm", "plain_mpeg2.ts", "h264_vfr.mp4"]
)
@pytest.mark.parametrize(("length", "stride", "slack"), [(4, 2, 0.2), (8, 1, 0.5), (3, 25, 0.3)])
def test_slack_finds_the_cheapest_place(corpus, name, length, stride, slack):
    video = framepick.open(corpus(name))
    offsets = np.arange(length) * stride
    times = video.timestamps[: 100 - offsets[-1]]
    costs = np.array([video.plan(start + offsets).pictures for start in range(len(times))])
    for start in range(0, len(times), 3):
        clip = video.clips([start], length, stride=stride, slack=slack)
        [moved] = numbers(clip)
        within = abs(times - times[start]) <= slack + 1e-9
        assert within[moved[0]] and moved == list(moved[0] + offsets)
        assert costs[moved[0]] == costs[within].min()


def test_clips_that_differ_stay_different_and_in_order(video):
    firsts = video.clips([47, 44, -56, 45], 4, slack=1).indices[:, 0]
    assert firsts[1] == firsts[2] == 40
    assert firsts[1] < firsts[3] < firsts[0]


def test_a_clip_stays_where_nothing_is_cheaper(corpus):
    video = framepick.open(corpus("plain_mjpeg.avi"))
    assert video.clips([13, 57], 4, slack=float("inf")).indices[:, 0].tolist() == [13, 57]


def test_a_short_clip_repeats_or_wraps(video):
    assert numbers(video.clips([94, 0], 5, stride=2, short="repeat")) == [
        [94, 96, 98, 99, 99],
        [0, 2, 4, 6, 8],
    ]
    assert numbers(video.clips([-3], 4, stride=2, short="wrap")) == [[97, 99, 1, 3]]
    assert numbers(video.clips([5], 3, stride=10**30, short="repeat")) == [[5, 99, 99]]
    assert numbers(video.clips([0], 250, short="wrap")) == [[n % 100 for n in range(250)]]


@pytest.mark.parametrize("short", ["raise", "repeat", "wrap"])
def test_slack_moves_no_clip_out_past_the_end(video, short):
    [clip] = numbers(video.clips([75], 25, slack=0.4, short=short))
    assert clip == list(range(clip[0], clip[0] + 25))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"short": "pad"}, ValueError, "wrap"),
        ({"slack": -1}, ValueError, "slack"),
        ({"starts": [100], "short": "wrap"}, IndexError, "100"),
        ({"length": 29_999_999, "short": "repeat"}, framepick.LimitError, "at most"),
    ],
)
def test_bad_clips(video, arguments, error, message):
    with pytest.raises(error, match=message):
        video.clips(**{"starts": [0], "length": 4, **arguments})
