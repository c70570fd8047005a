"""What is in the wheel in dist/."""

import re
import zipfile

import pytest
from toolchain import POLICY, ROOT, build_ffmpeg, output_of, pinned

(WHEEL,) = ROOT.glob("dist/*.whl")
SYSTEM_LIBRARIES = r"(ld-linux.*|lib(c|dl|m|pthread|rt))\.so\.\d+"


@pytest.fixture(scope="module")
def libraries():
    """The wheel is stripped, so some tests look at what went into it."""
    return build_ffmpeg() / "lib"


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    return zipfile.ZipFile(WHEEL).extract("framepick/_native.abi3.so", folder)


def read(name):
    wheel = zipfile.ZipFile(WHEEL)
    (path,) = (path for path in wheel.namelist() if path.endswith(f".dist-info/{name}"))
    return wheel.read(path).decode()


def test_it_is_small_serves_every_python_and_needs_only_numpy():
    assert WHEEL.stat().st_size <= 20_000_000
    assert f"-cp310-abi3-{POLICY}_" in WHEEL.name
    assert re.findall(r"^Requires-Dist: (\w+)[^;\n]*$", read("METADATA"), re.M) == ["numpy"]


def test_auditwheel_grants_its_tag():
    granted = re.search(r'tag:\s+"manylinux_2_(\d+)_', output_of("auditwheel", "show", WHEEL))
    assert int(granted[1]) <= 28


def test_it_needs_only_libraries_that_every_system_has(native):
    needed = re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "--dynamic", native))
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.fullmatch(SYSTEM_LIBRARIES, name)] == []


def test_no_symbol_of_a_bundled_library_is_exported_or_imported(native):
    symbols = output_of("nm", "--dynamic", "--format=just-symbols", native).split()
    assert "PyInit__native" in symbols
    assert [name for name in symbols if re.match("(av|ff|sw|dav1d)[a-z]*_|inflate", name)] == []


def test_ffmpeg_is_lgpl_and_has_assembly_but_no_encoder_or_network(libraries):
    assert b"license: LGPL version 2.1 or later" in (libraries / "libavcodec.a").read_bytes()
    listing = output_of("nm", "--extern-only", "--format=just-symbols", *libraries.glob("*.a"))
    for prefix in ("ff_h264", "ff_hevc", "ff_vp9", "dav1d"):
        assert re.search(f"^{prefix}_.*_(sse2|neon)$", listing, re.MULTILINE)
    unwanted = "^(?:socket|connect|ff_[a-z0-9]+_(?:encoder|muxer|protocol))$"
    assert re.findall(unwanted, listing, re.MULTILINE) == []


def test_it_carries_the_licences_and_says_where_the_sources_are():
    names = re.findall("^License-File: (.*)", read("METADATA"), re.MULTILINE)
    texts = {name: read(f"licenses/{name}") for name in names}
    own = {"LICENSE-MIT", "LICENSE-APACHE", "recipe.sh"}
    assert {*own, "dav1d/COPYING", "zlib/LICENSE"} <= set(texts)
    assert "LESSER GENERAL PUBLIC LICENSE" in texts["ffmpeg/COPYING.LGPLv2.1"]
    assert "object_store" in texts["rust-crates.txt"]
    for name in ("FFMPEG_VERSION", "FFMPEG_SHA256", "DAV1D_VERSION", "DAV1D_SHA256"):
        assert pinned()[name] in texts["NOTICE.txt"]
