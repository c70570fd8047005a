import os
import shutil
import time

import pytest

import framepick
from corpus.builders import H264, source


def settled(path):
    """A file is known by its dates only once they are old enough to tell a later write apart."""
    time.sleep(max(0, os.stat(path).st_ctime + 0.15 - time.time()))
    return path


def entries(cache):
    return sorted(cache.folder.glob("framepick-frames/??/*"))


def assert_same(got, right):
    assert (got.data.dtype, got.data.shape, got.grid) == (
        right.data.dtype,
        right.data.shape,
        right.grid,
    )
    assert got.data.tobytes() == right.data.tobytes()
    for field in ("indices", "timestamps", "durations", "damaged"):
        assert getattr(got, field).tolist() == getattr(right, field).tolist()


@pytest.fixture
def cache(tmp_path):
    return framepick.FrameCache(tmp_path / "cache", max_bytes=1 << 28)


@pytest.fixture
def clip(encode):
    """60 frames of 160x120."""
    return settled(encode("cached.mp4", f"{H264} -g 20", src=source(60)))


@pytest.fixture
def copies(clip, tmp_path):
    def make(count, name="v"):
        paths = [shutil.copy(clip, tmp_path / f"{name}{number}.mp4") for number in range(count)]
        return [settled(path) for path in paths]

    return make
