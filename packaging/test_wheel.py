"""The wheel in dist/ at work. `make test-wheel` runs this with the other readers installed."""

import itertools
import re
import sys
import zipfile
from pathlib import Path

import pytest
from targets import chosen
from toolchain import output_of, pinned

import framepick

WHEEL = chosen().wheel()
NATIVE = framepick._native.__file__

# Each reader decodes as soon as it is imported, and again once all are loaded.
READ_WITH_EACH = """
import importlib, sys
import numpy as np

path, *names = sys.argv[1:]
first_frame = {
    "framepick": lambda m: m.open(path)[0],
    "av": lambda m: next(m.open(path).decode(video=0)).to_ndarray(format="rgb24"),
    "cv2": lambda m: m.VideoCapture(path).read()[1][..., ::-1],
    "torchcodec.decoders": lambda m: m.VideoDecoder(path, dimension_order="NHWC")[0].numpy(),
}
frames = [first_frame[name](importlib.import_module(name)) for name in names * 2]
assert all(np.abs(frame.astype(int) - frames[0]).mean() < 2 for frame in frames)
print(sys.modules["framepick"].ffmpeg_version())
"""


def test_the_installed_module_is_the_wheels():
    assert Path(NATIVE).read_bytes() == zipfile.ZipFile(WHEEL).read("framepick/_native.abi3.so")
    assert pinned()["FFMPEG_VERSION"] in framepick.ffmpeg_version()


def test_it_works_with_numpy_alone_and_loads_no_ffmpeg(outside, video):
    outside.run(outside.bin / "pip", "install", WHEEL)
    installed = outside.run(outside.bin / "pip", "freeze", "--disable-pip-version-check")
    assert re.findall(r"^[\w-]+", installed, re.MULTILINE) == ["framepick", "numpy"]
    outside.check_package(video)
    outside.check_command(video)
    code = "import framepick, sys; framepick.open(sys.argv[1])[0]; print(*open('/proc/self/maps'))"
    loaded = outside.run(outside.bin / "python", "-c", code, video)
    assert "_native.abi3.so" in loaded
    assert not re.search("lib(av|sw|dav1d)", loaded)


@pytest.mark.parametrize(
    "order",
    list(itertools.permutations(["framepick", "av", "cv2", "torchcodec.decoders"])),
    ids=str,
)
def test_it_shares_a_process_with_other_readers(order, video):
    version = output_of(sys.executable, "-c", READ_WITH_EACH, video, *order)
    assert pinned()["FFMPEG_VERSION"] in version
