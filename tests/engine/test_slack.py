"""`slack` lets each sampled frame move to a cheaper one nearby."""

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle

NAMES = [
    "h264_moov_last.mp4",
    "h264_vfr.mp4",
    "hevc_open_gop.mp4",
    "plain_av1.mp4",
    "plain_vp9.webm",
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("count", [1, 4, 8, 32, 100])
@pytest.mark.parametrize("slack", [0.1, 0.5, 2])
def test_moved_frames_are_near_distinct_ordered_and_no_dearer(name, count, slack):
    video = framepick.open(corpus.path(name))
    exact, moved = video.sample(count), video.sample(count, slack=slack)
    assert len(moved) == count
    assert (np.diff(moved.indices) > 0).all()
    assert abs(moved.timestamps - exact.timestamps).max() <= slack + 1e-9
    assert [oracle.bar_number(frame) for frame in moved.data] == moved.indices.tolist()
    assert moved.stats.pictures_decoded <= exact.stats.pictures_decoded


@pytest.mark.parametrize("name", NAMES)
def test_more_slack_is_cheaper_until_only_keyframes_are_decoded(name):
    video = framepick.open(corpus.path(name))
    costs = [video.sample(4, slack=slack).stats.pictures_decoded for slack in (0, 0.1, 0.5, 2)]
    assert costs == sorted(costs, reverse=True)
    assert costs[0] > costs[2]
    assert costs[-1] == 4


def test_slack_below_a_frame_moves_nothing():
    video = framepick.open(corpus.path("h264_moov_last.mp4"))
    assert video.select(8, slack=0.03).tolist() == video.select(8).tolist()


def test_frames_do_not_move_out_of_the_range():
    video = framepick.open(corpus.path("h264_moov_last.mp4"))
    times = video.sample(3, start=1, end=2.2, slack=2).timestamps
    assert times[0] >= 1
    assert times[-1] < 2.2


def test_the_choice_does_not_depend_on_threads_or_history():
    path = corpus.path("plain_av1.mp4")
    used = framepick.open(path, threads=16)
    used.sample(50)
    fresh = framepick.open(path, threads=1)
    assert used.select(8, slack=0.2).tolist() == fresh.select(8, slack=0.2).tolist()
