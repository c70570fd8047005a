"""Many videos on one pool: results in order, each error in its place."""

import itertools

import pytest

import corpus
import framepick
from corpus import oracle

from .checks import assert_same_frames, looped


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_results_are_in_order_and_equal_sampling_each_alone(threads):
    paths = [looped("plain_h264.mp4", 10), *map(corpus.path, corpus.PLAIN[::2])]
    results = framepick.sample_many(paths, 5, size=(30, 40), threads=threads)
    for path, result in zip(paths, results, strict=True):
        assert_same_frames(result, framepick.open(path).sample(5, size=(30, 40)))


def test_a_bad_video_yields_its_error_and_the_rest_go_on(tmp_path):
    good, blank = corpus.path("plain_h264.mp4"), corpus.path("h264_blank_packet.mp4")
    sources = [tmp_path / "absent", good, b"no video", blank, good.read_bytes()]
    assert [type(result) for result in framepick.sample_many(sources, 100)] == [
        FileNotFoundError,
        framepick.Frames,
        framepick.FormatError,
        framepick.DamagedFrameError,
        framepick.Frames,
    ]


def test_limits_apply_to_each_video():
    paths = [corpus.path(name) for name in ("plain_h264.mp4", "h264_444.mp4")]
    long, short = framepick.sample_many(paths, 2, limits=framepick.Limits(max_frames=60))
    assert isinstance(long, framepick.LimitError)
    assert short.indices.tolist() == [0, 49]


def test_sources_are_taken_only_a_little_ahead():
    taken = itertools.count()
    endless = (corpus.path("plain_h264.mp4") for _ in taken)
    for result in itertools.islice(framepick.sample_many(endless, 2, threads=2), 10):
        assert [oracle.bar_number(frame) for frame in result.data] == [0, 99]
    assert next(taken) < 30


def test_no_sources_give_no_results():
    assert list(framepick.sample_many([], 8)) == []
