"""Fixtures for tests of sources: `pytest_plugins = ["servers.fixtures"]`."""

import os
import shlex

import numpy as np
import pytest

import framepick
from corpus.builders import source

from . import Nginx, Proxy

GROUP = 30
GROUPS = 300


@pytest.fixture(scope="session")
def long_video(encode):
    """`long_video("a.mkv", args)` has 300 noisy groups of 30 frames, about 30 MB in all."""
    noisy = source(3 * GROUP, then="noise=alls=30:allf=t")
    args = f"-c:v libx264 -preset veryfast -b:v 700k -g {GROUP} -sc_threshold 0"
    loop = f"-stream_loop {GROUPS // 3 - 1} -i {shlex.quote(str(encode('n.mp4', args, src=noisy)))}"
    return lambda name="long.mp4", args="": encode(name, f"-c copy {args}", src=loop)


@pytest.fixture(scope="session")
def assert_same_frames():
    """Checks a sample of an open video against the same video read from its file."""

    def check(video, path, count=8):
        with framepick.open(path) as local:
            expected = local.sample(count)
            np.testing.assert_array_equal(video.timestamps, local.timestamps)
        frames = video.sample(count)
        np.testing.assert_array_equal(frames.data, expected.data)
        assert frames.stats.fallbacks == expected.stats.fallbacks

    return check


@pytest.fixture
def loopback_only(monkeypatch):
    """Hides the settings that could send a request, or a credential, to another address."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(scope="session")
def nginx():
    with Nginx() as server:
        yield server


@pytest.fixture
def proxy(nginx, loopback_only):
    """In front of nginx."""
    with Proxy(nginx.url) as server:
        yield server
