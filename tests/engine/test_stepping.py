"""One frame at a time: forwards, backwards and scrubbing."""

import random

import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import H264, source

NAMES = [
    *("h264_moov_last.mp4", "h264_open_gop.ts", "h264_no_pts.avi", "hevc_open_gop.mp4"),
    *("vp9_alt_ref.webm", "av1_aom_hidden.mkv", "mpeg2_interlaced.ts", "gif_partial_frames.gif"),
]
PICTURE_BYTES = 160 * 120 * 3 // 2


def cost(video, order) -> int:
    """The pictures decoded to show these frames one by one."""
    before = video.stats.pictures_decoded
    for index in order:
        assert oracle.bar_number(video[index]) == index
    return video.stats.pictures_decoded - before


def serial_cost(video) -> int:
    return video.serial(range(len(video))).stats.pictures_decoded


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("cache_bytes", [0, None])
@pytest.mark.parametrize("step", [1, 3])
def test_a_forward_loop_costs_no_more_than_a_serial_pass(name, cache_bytes, step):
    video = framepick.open(corpus.path(name), cache_bytes=cache_bytes)
    assert cost(video, range(0, len(video), step)) <= serial_cost(video)


@pytest.mark.parametrize("name", NAMES)
def test_a_backward_loop_costs_at_most_three_passes(name):
    video = framepick.open(corpus.path(name))
    assert cost(video, reversed(range(len(video)))) <= 3 * serial_cost(video)


def test_a_backward_loop_stays_cheap_when_a_group_outgrows_the_cache():
    path = corpus.encode("one_group.mp4", f"{H264} -g 999", src=source(250))
    video = framepick.open(path, cache_bytes=125 * PICTURE_BYTES)
    assert 250 < cost(video, reversed(range(250))) <= 3 * 250


def test_scrubbing_over_frames_already_seen_decodes_nothing():
    video = framepick.open(corpus.path("h264_moov_last.mp4"))
    cost(video, range(59, 29, -1))
    assert cost(video, random.Random(0).choices(range(30, 60), k=200)) == 0


def test_a_far_jump_seeks():
    video = framepick.open(corpus.path("h264_plain.ts"), threads=1)
    assert cost(video, [0, 1, 85]) < 20


def test_changing_a_returned_frame_does_not_reach_the_cache():
    video = framepick.open(corpus.path("h264_moov_last.mp4"))
    first = video[33]
    kept = first.copy()
    first[:] = 0
    assert (video[33] == kept).all()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("threads", [1, 4])
def test_iteration_costs_no_more_than_a_serial_pass(name, threads):
    video = framepick.open(corpus.path(name), threads=threads)
    serial = serial_cost(video)
    before = video.stats.pictures_decoded
    assert [oracle.bar_number(frame) for frame in video] == list(range(len(video)))
    assert video.stats.pictures_decoded - before <= serial


def test_iterators_and_single_frames_do_not_disturb_each_other():
    video = framepick.open(corpus.path("hevc_open_gop.mp4"))
    backwards = range(99, -1, -1)
    for index, (ahead, behind) in enumerate(zip(video, video.iter(backwards), strict=True)):
        shown = [oracle.bar_number(frame) for frame in (ahead, behind, video[index * 7 % 100])]
        assert shown == [index, 99 - index, index * 7 % 100]
