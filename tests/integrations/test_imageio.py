"""framepick.imageio against imageio's pyav plugin."""

import io
import zipfile

import imageio.v3 as iio
import numpy as np
import pytest

import framepick.imageio
from corpus.oracle import bar_number

framepick.imageio.register()


@pytest.fixture
def path(corpus):
    return corpus("plain_h264.mp4")


def both(call, *arguments, **options):
    return [call(*arguments, plugin=plugin, **options) for plugin in ("framepick", "pyav")]


@pytest.mark.parametrize("options", [{}, {"index": 33}, {"index": 7, "format": "bgr24"}])
def test_same_pictures_and_properties(path, options):
    mine, other = both(iio.imread, path, **options)
    assert (mine.shape, mine.dtype) == (other.shape, other.dtype)
    assert np.abs(mine.astype(int) - other).mean() < 2
    mine, other = both(iio.improps, path, **options)
    assert mine == other


def test_grey_frames_have_no_channel_axis(path):
    assert [frame.shape for frame in both(iio.imread, path, index=0, format="gray")] == [
        (120, 160)
    ] * 2
    options = {"plugin": "framepick", "format": "gray", "dtype": "uint16", "size": 30}
    assert iio.improps(path, **options).shape == iio.imread(path, **options).shape == (100, 30, 40)
    assert next(iio.imiter(path, **options)).shape == (30, 40)


def test_iteration(path):
    assert [bar_number(frame) for frame in iio.imiter(path, plugin="framepick")] == [*range(100)]


@pytest.mark.parametrize(
    ("index", "names"),
    [(..., "fps duration codec video_format"), (20, "time key_frame"), (21, "time key_frame")],
)
def test_same_metadata(path, index, names):
    mine, other = both(iio.immeta, path, index=index)
    assert [mine[name] for name in names.split()] == [other[name] for name in names.split()]


def test_the_rotation_is_applied_and_so_left_out(corpus):
    with iio.imopen(corpus("h264_rotated.mp4"), "r", plugin="framepick", threads=1) as file:
        assert file.read(index=-1).shape == (160, 120, 3)
        assert "rotation" not in file.metadata()
        assert abs(file.metadata(exclude_applied=False)["rotation"]) == 90


def test_every_kind_of_resource(path, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(path, "a.mp4")
    data = path.read_bytes()
    for resource in [f"file://{path}", data, io.BytesIO(data), f"{tmp_path}/all.zip/a.mp4"]:
        assert bar_number(iio.imread(resource, index=50, plugin="framepick")) == 50


def test_refusals(path, tmp_path):
    with pytest.raises(ValueError, match="no frame 100"):
        iio.imread(path, index=100, plugin="framepick")
    with pytest.raises(OSError, match="can not handle"):
        iio.imread(b"not a video", plugin="framepick")
    with pytest.raises(OSError, match="can not handle"):
        iio.imwrite(tmp_path / "new.mp4", np.zeros((1, 8, 8, 3), np.uint8), plugin="framepick")
    assert not (tmp_path / "new.mp4").exists()
