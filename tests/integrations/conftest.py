"""Settings and videos for the tests that run against the real host libraries."""

import os
import shutil
import sys

import pytest
from manual import ROOT

sys.path.append(str(ROOT))  # For `bench` and `examples`.

# Set before any host is imported: none of them may download or report anything.
os.environ.update(
    HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", VLLM_NO_USAGE_STATS="1", DO_NOT_TRACK="1"
)


@pytest.fixture(scope="session")
def talk(encode):
    """The "talk.mp4" of the manual: 12 seconds of 320x180 at 30 fps, a keyframe every 3."""
    pictures = "-f lavfi -i testsrc2=320x180:rate=30:duration=12"
    return encode("talk.mp4", "-c:v libx264 -preset veryfast -g 90 -sc_threshold 0", src=pictures)


@pytest.fixture
def readers_folder(talk, tmp_path):
    """A folder with the files that the manual's examples name."""
    (tmp_path / "videos").mkdir()
    shutil.copy(talk, tmp_path)
    shutil.copy(talk, tmp_path / "videos")
    (tmp_path / "videos" / "broken.mp4").write_text("not a video")
    return tmp_path
