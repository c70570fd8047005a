"""Clips at a rate, and with crops and flips of their own."""

import numpy as np
import pytest

import framepick
from corpus.builders import H264, source
from framepick import Patches

CROPS = [(0, 0, 60, 80), (11, 13, 100, 90), (5, 70, 33, 90)]
FLIPS = [True, False, True]


@pytest.fixture
def video(encode):
    return framepick.open(encode("augmented.mp4", f"{H264} -g 30", src=source(60)), threads=2)


@pytest.mark.parametrize(
    "more", [{}, {"layout": "CNHW"}, {"patches": Patches(4, 2), "dtype": "f4"}]
)
@pytest.mark.parametrize("joined", [False, True])
def test_each_clip_has_its_own_crop_and_flip(video, more, joined):
    video, starts = (
        (framepick.concat([video.name] * 2), [57, 58, 57]) if joined else (video, [3, 5, 3])
    )
    output = {"size": (16, 24), **more}
    together = video.clips(starts, 5, crop=CROPS, flip=np.array(FLIPS), **output)
    for got, start, crop, flip in zip(together.data, starts, CROPS, FLIPS, strict=True):
        assert np.array_equal(
            got, video.serial(range(start, start + 5), crop=crop, flip=flip, **output).data
        )


def test_shared_pictures_are_decoded_once(video):
    clips = video.clips([3, 5, 3], 9, crop=CROPS, size=(8, 8))
    assert clips.stats.pictures_decoded == video.plan(range(3, 14)).pictures


def test_one_crop_and_flip_serve_all_clips(video):
    plain = video.clips([1, 9], 2, crop=CROPS[1]).data
    assert np.array_equal(
        video.clips([1, 9], 2, crop=CROPS[1], flip=True).data, plain[:, :, :, ::-1]
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"crop": CROPS[:2], "size": (8, 8)}, "3 clips, but 2 crops"),
        ({"flip": [True]}, "3 clips, but 1 flips"),
        ({"crop": CROPS}, "differ in size"),
        ({"fps": 5, "stride": 2}, "not both"),
        ({"fps": 0}, "above 0"),
    ],
)
def test_lists_that_do_not_fit_are_refused(video, options, cause):
    with pytest.raises(ValueError, match=cause):
        video.clips([0, 1, 2], 2, **options)


@pytest.mark.parametrize("name", ["h264_vfr.mp4", "vp9_alt_ref.webm"])
def test_clips_at_a_rate_take_the_frames_on_screen(corpus, name):
    video = framepick.open(corpus(name))
    for start in (0, 7, 20):
        times = video.timestamps[start] + np.arange(6) / 7.5
        clip = video.clips([start], 6, fps=7.5, size=(2, 2))
        assert clip.indices[0].tolist() == video.indices_at(times).tolist()


def test_a_clip_at_a_rate_may_run_past_the_end(video):
    fps = video.metadata.fps / 4
    assert video.clips([51], 3, fps=fps).indices.tolist() == [[51, 55, 59]]
    with pytest.raises(IndexError, match="from frame 52"):
        video.clips([52], 3, fps=fps)
    assert video.clips([52], 4, fps=fps, short="repeat").indices.tolist() == [[52, 56, 59, 59]]
    assert video.clips([52], 4, fps=fps, short="wrap").indices.tolist() == [[52, 56, 0, 4]]
