"""Settings and videos for the tests that run against the real host libraries."""

import logging
import os
import shutil
import sys

import pytest
from manual import ROOT

from framepick import _drop_in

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


@pytest.fixture(scope="session")
def hlg(corpus, encode):
    """Four frames of HDR, as a phone records it."""
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    to_hdr = "zscale=tin=bt709:pin=bt709:min=bt709:t=arib-std-b67:p=bt2020:m=bt2020nc:npl=203"
    args = f"-frames:v 4 -vf scale=320:180,{to_hdr},format=yuv420p10le {tags} -c:v libx264 -crf 10"
    return encode("hlg.mp4", args, src=f"-i {corpus('cockatoo.mp4')}")


@pytest.fixture
def logged(monkeypatch):
    """The adapters' messages, as in a new process. `caplog` misses vLLM's, which stay with it."""
    messages, handler = [], logging.Handler()
    handler.emit = lambda record: messages.append(record.getMessage())
    monkeypatch.setattr(_drop_in, "_logged", {})
    loggers = [logging.getLogger(name) for name in ("framepick", "vllm.framepick")]
    for logger in loggers:
        monkeypatch.setattr(logger, "handlers", [handler])
        logger.setLevel(logging.INFO)
    yield messages
    for logger in loggers:
        logger.setLevel(logging.NOTSET)
