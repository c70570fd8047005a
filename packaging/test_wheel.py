"""The wheel in dist/. `make test-wheel` runs this with it and the other readers installed."""

import itertools
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import framepick

ROOT = Path(__file__).parent.parent
(WHEEL,) = ROOT.glob("dist/*.whl")
NATIVE = framepick._native.__file__
SYSTEM_LIBRARIES = r"(ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|z))\.so\.\d+"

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


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def pinned(name):
    recipe = (ROOT / "packaging/ffmpeg/recipe.sh").read_text()
    return re.search(f"^{name}=(.*)", recipe, re.MULTILINE)[1]


def test_the_installed_module_is_the_wheels():
    assert Path(NATIVE).read_bytes() == zipfile.ZipFile(WHEEL).read("framepick/_native.abi3.so")
    assert pinned("FFMPEG_VERSION") in framepick.ffmpeg_version()


def test_it_is_small_and_serves_every_python():
    assert WHEEL.stat().st_size <= 20_000_000
    assert re.search("-abi3-manylinux", WHEEL.name)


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


def test_it_needs_only_libraries_that_every_system_has():
    needed = re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "--dynamic", NATIVE))
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.fullmatch(SYSTEM_LIBRARIES, name)] == []


def test_no_ffmpeg_symbol_is_exported_or_imported():
    symbols = output_of("nm", "--dynamic", "--format=just-symbols", NATIVE).split()
    assert "PyInit__native" in symbols
    assert [name for name in symbols if re.match("(av|ff|sws|dav1d)[a-z]*_", name)] == []


def test_ffmpeg_is_lgpl_and_has_assembly_but_no_encoder_or_network():
    # The wheel is stripped, so this looks at the libraries that went into it.
    libraries = Path(output_of(ROOT / "packaging/ffmpeg/build.sh").strip()) / "lib"
    assert b"license: LGPL version 2.1 or later" in (libraries / "libavcodec.a").read_bytes()
    listing = output_of("nm", "--extern-only", "--format=just-symbols", *libraries.glob("*.a"))
    for prefix in ("ff_h264", "ff_hevc", "dav1d"):
        assert re.search(f"^{prefix}_.*_(sse2|neon)$", listing, re.MULTILINE)
    unwanted = "^(?:socket|connect|ff_[a-z0-9]+_(?:encoder|muxer|protocol))$"
    assert re.findall(unwanted, listing, re.MULTILINE) == []


def test_it_carries_the_licences_and_says_where_the_sources_are():
    wheel = zipfile.ZipFile(WHEEL)
    (metadata,) = (name for name in wheel.namelist() if name.endswith("/METADATA"))
    texts = {
        name: wheel.read(metadata.replace("METADATA", f"licenses/{name}")).decode()
        for name in re.findall("^License-File: (.*)", wheel.read(metadata).decode(), re.MULTILINE)
    }
    assert {"LICENSE-MIT", "LICENSE-APACHE", "dav1d/COPYING", "recipe.sh"} <= set(texts)
    assert "LESSER GENERAL PUBLIC LICENSE" in texts["ffmpeg/COPYING.LGPLv2.1"]
    assert "object_store" in texts["rust-crates.txt"]
    for name in ("FFMPEG_VERSION", "FFMPEG_SHA256", "DAV1D_VERSION", "DAV1D_SHA256"):
        assert pinned(name) in texts["NOTICE.txt"]


@pytest.mark.parametrize(
    "order",
    list(itertools.permutations(["framepick", "av", "cv2", "torchcodec.decoders"])),
    ids=str,
)
def test_it_shares_a_process_with_other_readers(order, video):
    version = output_of(sys.executable, "-c", READ_WITH_EACH, video, *order)
    assert pinned("FFMPEG_VERSION") in version
