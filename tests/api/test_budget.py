"""`cache_bytes` is one budget for all the videos of a `VideoCache` or a `concat`."""

import shutil

import pytest

import framepick
from corpus.builders import H264, source

COUNT = 12
# A group of 60 pictures of 160x120, with their padding.
GROUP_BYTES = 60 * 45_000


@pytest.fixture(params=["cache", "concat"])
def cost(request, encode, tmp_path):
    """The pictures that one frame of one of the videos takes."""
    path = encode("one_group.mp4", f"{H264} -g 999", src=source(60))
    paths = [shutil.copy(path, tmp_path / f"{number}.mp4") for number in range(COUNT)]
    options = {"cache_bytes": 3 * GROUP_BYTES, "threads": 1}
    if request.param == "cache":
        videos = framepick.VideoCache(**options)
        return lambda file, frame: videos[paths[file]].frame(frame).stats.pictures_decoded
    joined = framepick.concat(paths, **options)
    return lambda file, frame: joined.frame(60 * file + frame).stats.pictures_decoded


def test_only_the_latest_videos_keep_their_pictures(cost):
    for file in range(COUNT):
        cost(file, 59), cost(file, 58)
    is_kept = [cost(file, 40) == 0 for file in reversed(range(COUNT))]
    assert is_kept[:2] == [True, True] and not any(is_kept[5:])


def test_cameras_side_by_side_keep_their_decoders(encode, tmp_path):
    path = encode("one_group.mp4", f"{H264} -g 999", src=source(60))
    paths = [shutil.copy(path, tmp_path / f"{number}.mp4") for number in range(4)]
    videos = framepick.VideoCache(cache_bytes=0)
    steps = [videos[path].frame(frame) for frame in range(60) for path in paths]
    assert sum(step.stats.pictures_decoded for step in steps) <= 4 * 60


@pytest.mark.parametrize("stride", [1, 4, 9])
def test_a_first_step_goes_on_from_the_frame_before_it(encode, stride):
    video = framepick.open(encode("one_group.mp4", f"{H264} -g 999", src=source(60)))
    for frame in range(30, 60, stride):
        video[frame]
    assert video.stats.pictures_decoded <= 60
