"""The napari reader and its manifest, through npe2. `napari_viewer.py` runs the real viewer."""

import shutil

import npe2
import numpy as np
import pytest

import framepick
from corpus.builders import source
from corpus.oracle import bar_number
from corpus.patches import clean_aperture
from framepick.napari import get_reader


@pytest.fixture(scope="module")
def manifest():
    found = npe2.PluginManifest.from_distribution("framepick")
    npe2.PluginManager.instance().register(found, warn_disabled=False)
    yield found
    npe2.PluginManager.instance().unregister("framepick")


def layer(*paths):
    [(data, settings, kind)] = npe2.read(paths, stack=len(paths) > 1, plugin_name="framepick")
    assert kind == "image"
    return data, settings


def test_the_manifest_claims_every_video_extension(manifest):
    manifest.validate_imports()
    [reader] = manifest.contributions.readers
    assert reader.filename_patterns == [f"*.{e}" for e in framepick._native.VIDEO_EXTENSIONS]


def test_stepping_as_the_viewer_does_is_cheap(manifest, corpus):
    data, settings = layer(corpus("plain_h264.mp4"))
    assert (data.shape, data.size, settings["rgb"]) == ((100, 120, 160, 3), 5_760_000, True)
    assert [bar_number(data[i : i + 1, :, :][0]) for i in range(100)] == [*range(100)]
    assert settings["metadata"]["video"].stats.pictures_decoded < 200


def test_grey_comes_as_stored_counts(manifest, corpus):
    data, settings = layer(corpus("hevc_gray12.mp4"))
    video = framepick.open(corpus("hevc_gray12.mp4"))
    counts = np.stack([video.planes(i)[0] for i in range(len(video))])
    assert (data.shape, data.ndim, data.dtype) == (counts.shape, 3, np.uint16)
    assert (settings["rgb"], settings["contrast_limits"]) == (False, (0, 4095))
    for key in [3, np.s_[3:4, :, :], np.s_[:, 5], np.s_[..., 7], np.s_[[1, 2], 5, [7, 8]]]:
        np.testing.assert_array_equal(data[key], counts[key], strict=True)
    np.testing.assert_array_equal(np.asarray(data), counts, strict=True)


def test_a_folder_or_a_stack_is_one_recording(manifest, corpus, tmp_path):
    assert get_reader(str(tmp_path)) is None
    files = [shutil.copy(corpus("plain_h264.mp4"), tmp_path / f"{n}.MP4") for n in (1, 2)]
    for data, _ in [layer(tmp_path), layer(*files)]:
        assert (len(data), bar_number(data[130])) == (200, 30)


def test_the_viewer_is_told_how_wide_a_pixel_is(manifest, corpus, encode):
    data, settings = layer(encode("wide.mp4", "-c:v libx264", src=source(2, then="setsar=3/2")))
    assert (data.shape[1:3], settings["scale"]) == ((120, 160), (1, 1, 1.5))
    assert layer(corpus("plain_h264.mp4"))[1]["scale"] == (1, 1, 1)


def test_the_containers_crop_is_applied(manifest, encode, tmp_path):
    path = shutil.copy(encode("plain.mp4", "-c:v libx264", src=source(2)), tmp_path / "clap.mp4")
    clean_aperture(100, 80, 0, 0)(path)
    assert layer(path)[0].shape == (2, 80, 100, 3)


def test_hdr_is_tone_mapped(manifest, encode):
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    path = encode("hlg.mkv", f"-frames:v 2 -pix_fmt yuv420p10le {tags} -c:v ffv1")
    expected = framepick.open(path).frames([0], tone_map=True).data[0]
    np.testing.assert_array_equal(layer(path)[0][0], expected)
