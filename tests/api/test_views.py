"""`with_output`: a video whose every read follows some output options."""

import pickle

import numpy as np
import pytest

import framepick

OUTPUT = {"size": (30, 40), "dtype": "float32", "layout": "NCHW"}


@pytest.fixture
def video(corpus):
    return framepick.open(corpus("plain_h264.mkv"))


def test_a_view_is_the_array_that_the_options_give(video):
    whole = video.frames(range(100), **OUTPUT).data
    before = video.stats
    view = video.with_output(**OUTPUT)
    assert (view.shape, view.dtype, view.stats) == (whole.shape, whole.dtype, before)
    for key in [7, [9, 2], np.s_[::-30], np.s_[5:9, 1], np.s_[4:5, :, 3], np.s_[3, ..., 2]]:
        np.testing.assert_array_equal(view[key], whole[key], strict=True)
    for frames in (list(view), list(reversed(view))[::-1], pickle.loads(pickle.dumps(view))):
        np.testing.assert_array_equal(frames, whole, strict=True)
    assert (video.shape, video.dtype, video[0].shape) == ((100, 120, 160, 3), "u1", (120, 160, 3))


def test_later_options_replace_earlier_ones(video):
    view = video.with_output(crop=(0, 0, 60, 80)).with_output(**OUTPUT)
    assert view.sample(2, size=None).data.shape == (2, 3, 60, 80)
    assert view.with_output(layout="NHWC").frame(0).data.shape == (1, 30, 40, 3)
    assert view._repr_png_() == video._repr_png_()


def test_bad_options_fail_at_once(video):
    with pytest.raises(ValueError, match="crop"):
        video.with_output(crop=(0, 0, 999, 999))
    with pytest.raises(TypeError, match="out"):
        video.with_output(out=np.empty(1))


def test_closing_a_video_closes_its_views(video):
    view = video.with_output(size=8)
    video.close()
    assert view.closed
