"""How videos, frames and plans show themselves in a notebook."""

import io
import pickle
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import framepick


@pytest.fixture
def video(corpus):
    return framepick.open(corpus("plain_h264.mp4"))


def pixels(shown):
    return np.asarray(Image.open(io.BytesIO(shown._repr_png_())).convert("RGB"), int)


def test_the_sheet_holds_the_frame(video):
    sheet = pixels(video.frame(40)).astype(np.uint8).tobytes()
    assert all(row.tobytes() in sheet for row in video[40])


@pytest.mark.parametrize(
    "output",
    [
        {"format": "bgr", "layout": "NCHW"},
        {"format": "rgba"},
        {"dtype": "uint16"},
        {"dtype": "float32", "layout": "NCHW"},
    ],
)
def test_every_output_looks_the_same(video, output):
    difference = pixels(video.sample(4, **output)) - pixels(video.sample(4))
    assert np.abs(difference).mean() < 2


def test_grey_clips_and_long_batches(video):
    assert pixels(video.sample(4, format="gray")).shape == pixels(video.sample(4)).shape
    assert np.array_equal(pixels(video.clips([0, 50], 2)), pixels(video.frames([0, 1, 50, 51])))
    assert pixels(video.sample(100)).shape == pixels(video.sample(32)).shape


def test_a_video_shows_a_sample_or_else_text(corpus, video):
    assert pixels(video).shape == pixels(video.sample(8)).shape
    assert video.frames([])._repr_png_() is None
    video.close()
    assert video._repr_png_() is None
    limits = framepick.Limits(max_output_bytes=1)
    assert framepick.open(corpus("plain_h264.mp4"), limits=limits)._repr_png_() is None


def test_a_file_name_stays_text(corpus, tmp_path):
    path = tmp_path / "<b>&amp;.mp4"
    shutil.copy(corpus("plain_h264.mp4"), path)
    plan = pickle.loads(pickle.dumps(framepick.open(path).plan([30, 70])))
    svg = ElementTree.fromstring(plan._repr_svg_())
    assert path.name in "".join(svg.itertext())
    assert f"{plan.pictures} pictures" in "".join(svg.itertext())
