"""Which frames a count, a rate, a time or a clip means."""

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle


@pytest.fixture(scope="module")
def even():
    """100 frames, 0.04 s apart, with a keyframe every 20."""
    return framepick.open(corpus.path("h264_plain.ts"))


@pytest.fixture(scope="module")
def uneven():
    """30 frames of 0.02 s, 30 of 0.1 s from 0.6 s, and 40 of 0.04 s from 3.6 s."""
    return framepick.open(corpus.path("h264_vfr.mp4"))


def numbers(batch) -> list[int]:
    """The batch's frame numbers, checked against those drawn on the frames."""
    assert [oracle.bar_number(frame) for frame in batch.data] == batch.indices.tolist()
    return batch.indices.tolist()


def test_frames_come_in_the_order_asked(even):
    assert numbers(even.frames([90, 3, -1, 3, -100])) == [90, 3, 99, 3, 0]


def test_an_empty_request_decodes_nothing(even):
    batch = even.frames([])
    assert (batch.data.shape, batch.stats.pictures_decoded) == ((0, 120, 160, 3), 0)


@pytest.mark.parametrize("index", [100, -101])
def test_a_frame_outside_the_video_is_an_index_error(even, index):
    for read in (even.frames, even.serial, even.plan, lambda i: even.planes(i[-1])):
        with pytest.raises(IndexError, match=str(index)):
            read([0, index])


def test_a_count_is_linspace_rounded_down(uneven):
    for count in range(1, 101):
        assert uneven.select(count).tolist() == np.linspace(0, 99, count).astype(int).tolist()
    assert numbers(uneven.sample(4)) == [0, 33, 66, 99]


def test_frames_repeat_only_to_reach_min_frames(even):
    assert numbers(even.sample(150)) == list(range(100))
    padded = numbers(even.sample(8, min_frames=130))
    assert (len(padded), set(padded), padded) == (130, set(range(100)), sorted(padded))
    single = framepick.open(corpus.path("h264_one_frame.mp4"))
    assert numbers(single.sample(8)) == [0]
    assert numbers(single.sample(fps=2, min_frames=4)) == [0] * 4


@pytest.mark.parametrize("fps", [1, 2, 5])
def test_a_rate_spreads_frames_in_time(uneven, fps):
    batch = uneven.sample(fps=fps)
    assert abs(len(batch) - uneven.metadata.duration * fps) <= 1
    assert (numbers(batch)[0], numbers(batch)[-1]) == (0, 99)
    targets = np.linspace(0, uneven.timestamps[-1], len(batch))
    assert abs(batch.timestamps - targets).max() <= 0.1 + 1e-9


def test_a_rate_is_clamped(even):
    assert len(even.sample(fps=0.01)) == 1
    assert len(even.sample(fps=0.01, min_frames=4)) == 4
    assert numbers(even.sample(fps=20, max_frames=2)) == [0, 99]
    assert numbers(even.sample(fps=1000)) == list(range(100))


def test_a_range_includes_its_start_and_not_its_end(even):
    assert numbers(even.sample(3, start=1, end=2)) == [25, 37, 49]
    assert numbers(even.sample(2, start=3)) == [75, 99]
    assert numbers(even.sample(2, end=1000)) == [0, 99]
    assert numbers(even.sample(fps=25, start=0.4, end=0.6)) == [10, 11, 12, 13, 14]


def test_keyframes_only_takes_the_distinct_nearest_keyframes(even):
    assert numbers(even.sample(4, keyframes_only=True)) == [0, 40, 60, 80]
    batch = even.sample(32, keyframes_only=True)
    assert numbers(batch) == [0, 20, 40, 60, 80]
    assert batch.stats.pictures_decoded == 5


@pytest.mark.parametrize(
    "arguments",
    [
        {"count": 4, "fps": 2},
        {"fps": 0},
        {"fps": -1},
        {"fps": float("nan")},
        {"count": 4, "start": 2, "end": 1},
        {"count": 4, "slack": -1},
        {"fps": 2, "min_frames": 5, "max_frames": 4},
    ],
    ids=str,
)
def test_a_senseless_sample_is_a_value_error(even, arguments):
    with pytest.raises(ValueError, match=r"h264_plain|fps|slack|start|min_frames"):
        even.sample(**arguments)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("displayed", [0, 30, 30, 31, 99]),
        ("nearest", [0, 30, 31, 31, 99]),
        ("next", [0, 31, 31, 31, 99]),
    ],
)
def test_rules_for_a_time_between_frames(uneven, rule, expected):
    assert numbers(uneven.frames_at([0, 0.62, 0.68, 0.7, 5.17], rule=rule)) == expected


@pytest.mark.parametrize("rule", ["displayed", "nearest", "next"])
@pytest.mark.parametrize("name", ["h264_cues.mkv", "h264_late_start.mp4", "vp8_live.webm"])
def test_a_frames_own_time_gives_that_frame(name, rule):
    video = framepick.open(corpus.path(name))
    assert numbers(video.frames_at(video.timestamps, rule=rule)) == list(range(100))


@pytest.mark.parametrize("rule", ["displayed", "next"])
def test_times_computed_in_floating_point_hit_their_frames(even, rule):
    assert numbers(even.frames_at([i * 0.04 for i in range(100)], rule=rule)) == list(range(100))


def test_times_outside_the_video(even):
    for seconds in (-0.5, 4.0, 1e9):
        with pytest.raises(IndexError):
            even.frames_at([seconds])
    assert numbers(even.frames_at([-0.5, 1e9], rule="nearest")) == [0, 99]
    assert numbers(even.frames_at([-0.5, 1e9], rule="next")) == [0, 99]


def test_tolerance_bounds_the_distance_to_the_frame(even):
    assert numbers(even.frames_at([1.00005], rule="nearest", tolerance=1e-4)) == [25]
    with pytest.raises(ValueError, match="toleran"):
        even.frames_at([1.01], rule="nearest", tolerance=1e-4)


def test_clips_may_overlap_and_share_their_decoding(even):
    batch = even.clips([60, 10, 12], 3, stride=2)
    assert batch.data.shape == (3, 3, 120, 160, 3)
    drawn = [[oracle.bar_number(frame) for frame in clip] for clip in batch.data]
    assert drawn == batch.indices.tolist() == [[60, 62, 64], [10, 12, 14], [12, 14, 16]]
    assert batch.stats.pictures_decoded == even.plan([10, 12, 14, 16, 60, 62, 64]).pictures


def test_a_clip_past_the_end_is_an_index_error(even):
    with pytest.raises(IndexError):
        even.clips([95], 4, stride=2)
