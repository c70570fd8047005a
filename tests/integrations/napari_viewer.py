"""The reader in a real napari viewer. It needs a display, so only `make test-napari` runs it."""

import napari
import numpy as np
import pytest

from corpus.oracle import bar_number


@pytest.fixture
def viewer():
    opened = napari.Viewer()
    yield opened
    opened.close()


def number_on_screen(viewer):
    picture = viewer.export_figure(flash=False)[..., :3]
    assert picture.shape == (120, 160, 3)
    return bar_number(np.ascontiguousarray(picture))


@pytest.mark.parametrize("name", ["plain_h264.mp4", "hevc_gray12.mp4"])
def test_stepping_forward_shows_each_frame_for_under_two_pictures(viewer, corpus, name):
    [layer] = viewer.open(corpus(name), plugin="framepick")
    video = layer.metadata["video"]
    # napari opens on the middle frame.
    before = video.stats.pictures_decoded
    assert before < len(video) / 2
    for number in range(len(video)):
        viewer.dims.set_current_step(0, number)
        assert number_on_screen(viewer) == number
    assert video.stats.pictures_decoded - before < 2 * len(video)
