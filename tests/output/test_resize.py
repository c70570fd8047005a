"""Resizing, against Pillow's antialiased resize of the full-size RGB frame."""

import numpy as np
import pytest
from PIL import Image

import framepick
from corpus.builders import source

FILTERS = {
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "area": Image.Resampling.BOX,
    "nearest": Image.Resampling.NEAREST,
}


def by_pillow(frame, size, interpolation="bilinear"):
    return np.asarray(Image.fromarray(frame).resize(size[::-1], FILTERS[interpolation]))


def decibels(ours, theirs):
    assert ours.shape == theirs.shape
    return 10 * np.log10(255**2 / max(np.mean((ours.astype(float) - theirs) ** 2), 1e-9))


@pytest.fixture(scope="module", params=["yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "bgr0"])
def natural(request, corpus, encode):
    src = f"-ss 2 -i {corpus('cockatoo.mp4')}"
    path = encode("natural.nut", f"-an -frames:v 1 -c:v rawvideo -pix_fmt {request.param}", src=src)
    with framepick.open(path) as video:
        yield video


@pytest.mark.parametrize("interpolation", FILTERS)
@pytest.mark.parametrize("size", [(252, 448), (224, 224), (719, 301), (21, 37), (900, 1500)])
def test_natural_footage_is_close_to_pillow(natural, size, interpolation):
    ours = natural.frames([0], size=size, interpolation=interpolation).data[0]
    assert decibels(ours, by_pillow(natural[0], size, interpolation)) >= 44


@pytest.mark.parametrize("conversion", ["null", "scale=767:575", "format=yuv411p", "format=gray"])
def test_sharper_footage_is_close_to_pillow(corpus, encode, conversion):
    arguments = f"-frames:v 1 -vf {conversion} -c:v rawvideo"
    with framepick.open(encode("sharp.nut", arguments, src=f"-i {corpus('vtest.avi')}")) as video:
        ours = video.frames([0], size=(252, 448)).data[0]
        assert decibels(ours, by_pillow(video[0], (252, 448))) >= 40


def test_the_crop_comes_first(natural):
    ours = natural.frames([0], crop=(101, 333, 401, 555), size=(100, 130)).data[0]
    assert decibels(ours, by_pillow(natural[0][101:502, 333:888], (100, 130))) >= 44


def test_nearest_picks_pixels_of_the_full_frame(natural):
    ours = natural.frames([0], size=(252, 448), interpolation="nearest").data[0]
    np.testing.assert_array_equal(ours, by_pillow(natural[0], (252, 448), "nearest"))


def test_the_frames_own_size_changes_nothing(natural):
    np.testing.assert_array_equal(natural.frames([0], size=720).data[0], natural[0])


def test_a_short_side_keeps_the_proportions(natural):
    assert natural.frames([0], size=252).data.shape == (1, 252, 448, 3)
    assert natural.frames([0], size=10, crop=(0, 0, 100, 30)).data.shape == (1, 33, 10, 3)


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic", "area"])
def test_fine_stripes_do_not_alias(encode, interpolation):
    stripes = source(1, then="scale=640:480,format=gray,geq='255*mod(X+Y,2)'")
    with framepick.open(encode("stripes.nut", "-c:v rawvideo", src=stripes)) as video:
        small = video.frames([0], size=(47, 61), interpolation=interpolation).data
    assert np.abs(small - 127.5).max() <= 3


def test_a_change_of_size_is_scaled_to_the_streams(corpus):
    with framepick.open(corpus("h264_resize.mkv")) as video:
        frame = video[70]
        luma = video.planes(70)[0]
        assert (frame.shape, luma.shape) == ((120, 160, 3), (180, 240))
        gray = video.frames([70], format="gray").data[0, ..., 0]
        expected = (by_pillow(luma, (120, 160)) - 16.0) * 255 / 219
        assert decibels(gray, expected.clip(0, 255)) >= 44
        cropped = video.frames([70], crop=(11, 13, 50, 70)).data[0]
        np.testing.assert_array_equal(cropped, frame[11:61, 13:83])
