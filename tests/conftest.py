"""Fixtures that give tests their videos. The oracles are in `corpus.oracle`."""

import pytest

import corpus as videos


@pytest.fixture(scope="session")
def corpus():
    """`corpus("h264_vfr.mp4")` is the path of that video; `python -m tests.corpus` lists them."""
    return videos.path


@pytest.fixture(scope="session")
def encode():
    """`encode("a.mkv", "-c:v libx264 -g 5", src=source(30))` is the path of a cached encode."""
    return videos.encode
