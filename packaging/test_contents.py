"""What is in $TARGET's wheel in dist/."""

import hashlib
import re
import struct
import sys
import zipfile

import lief
import pytest
from targets import chosen
from toolchain import build_ffmpeg, output_of, pinned

TARGET = chosen()
WHEEL = TARGET.wheel()
SYSTEM_LIBRARIES = {
    "Linux": r"(ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt))\.so\.\d+",
    "Windows": r"(?i)(api-ms-.*|bcrypt.*|(advapi|crypt|kernel|ws2_)32|ntdll|python3|userenv).dll",
    "Darwin": r"/usr/lib/lib(System\.B|iconv\.2)\.dylib|/System/Library/Frameworks/.*",
}
only_on_a_mac = pytest.mark.skipif(TARGET.system != "Darwin", reason="about Mach-O")


@pytest.fixture(scope="module")
def libraries():
    """The wheel is stripped, so some tests look at what went into it."""
    return build_ffmpeg(TARGET) / "lib"


@pytest.fixture(scope="module")
def listing(libraries):
    return output_of("llvm-nm", "--extern-only", "-j", *libraries.glob("*.a"))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    wheel = zipfile.ZipFile(WHEEL)
    (name,) = (name for name in wheel.namelist() if name.endswith((".so", ".pyd")))
    return wheel.extract(name, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def native(path):
    return lief.parse(path)


def read(name):
    wheel = zipfile.ZipFile(WHEEL)
    (path,) = (path for path in wheel.namelist() if path.endswith(f".dist-info/{name}"))
    return wheel.read(path).decode()


def test_it_is_small_serves_every_python_and_needs_only_numpy():
    assert WHEEL.stat().st_size <= 20_000_000
    assert WHEEL.name.endswith(f"-cp310-abi3-{TARGET.tag}.whl")
    assert re.findall(r"^Requires-Dist: (\w+)[^;\n]*$", read("METADATA"), re.M) == ["numpy"]


@pytest.mark.skipif(TARGET.system != "Linux", reason="about manylinux")
def test_auditwheel_grants_its_tag():
    report = output_of(sys.executable, "-m", "auditwheel", "show", WHEEL)
    granted = re.search(r'tag:\s+"manylinux_2_(\d+)_', report)
    assert int(granted[1]) <= 28


@pytest.mark.skipif(TARGET.system != "Linux", reason="elsewhere threads end without unwinding")
def test_it_uses_the_unwinder_that_the_c_library_uses(native):
    assert "libgcc_s.so.1" in native.libraries
    assert "_Unwind_Resume" in [function.name for function in native.imported_functions]


def test_it_needs_only_libraries_that_every_system_has(native):
    needed = [name for name in native.abstract.libraries if "framepick._native" not in name]
    assert needed
    assert [
        name for name in needed if not re.fullmatch(SYSTEM_LIBRARIES[TARGET.system], name)
    ] == []


def test_no_symbol_of_a_bundled_library_is_exported_or_imported(native):
    functions = [*native.exported_functions, *native.imported_functions]
    symbols = [function.name.lstrip("_") for function in functions]
    assert "PyInit__native" in symbols
    assert [name for name in symbols if re.match("(av|ff|sw|dav1d)[a-z]*_|inflate", name)] == []


@only_on_a_mac
def test_only_python_and_the_frameworks_are_left_to_be_found_at_load_time(path):
    """The linker lets any missing name through, to fail only then."""
    listing = output_of("llvm-nm", "--undefined-only", "-m", path)
    unbound = re.findall(r"(?m)external (\S+)(?: \(dynamically looked up\))?$", listing)
    assert "_PyErr_SetString" in unbound
    assert [name for name in unbound if not re.match("__?Py|_k?(CF|Sec)", name)] == []


@only_on_a_mac
def test_it_is_signed_as_apple_silicon_demands_and_runs_on_macos_11(native, path):
    assert native.build_version.minos[0] == 11
    signature = bytes(native.code_signature.content)
    directory = signature[struct.unpack_from(">I", signature, 16)[0] :]
    hashes_at, _, _, pages, length = struct.unpack_from(">5I", directory, 16)
    with open(path, "rb") as file:
        code, page = file.read(length), 1 << directory[39]
    hashes = (hashlib.sha256(code[at : at + page]).digest() for at in range(0, length, page))
    assert b"".join(hashes) == directory[hashes_at : hashes_at + 32 * pages]


def test_ffmpeg_is_lgpl_and_has_assembly_but_no_encoder_network_or_iconv(libraries, listing):
    assert b"license: LGPL version 2.1 or later" in (libraries / "libavcodec.a").read_bytes()
    for prefix in ("ff_h264", "ff_hevc", "ff_vp9", "dav1d"):
        assert re.search(f"^_?{prefix}_.*_(sse2|neon)$", listing, re.MULTILINE)
    unwanted = "^_?(?:socket|connect|iconv_open|ff_[a-z0-9]+_(?:encoder|muxer|protocol))$"
    assert re.findall(unwanted, listing, re.MULTILINE) == []


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("decoder", "adpcm_g722 adpcm_g726 amrnb amrwb gsm gsm_ms speex truehd wavpack"),
        ("demuxer", "amr au caf g722 g726 gsm truehd w64 wv"),
    ],
)
def test_ffmpeg_reads_the_sound_of_cameras_and_recorders(listing, kind, names):
    """FFmpeg's configure only warns of a name that it does not know."""
    assert set(names.split()) <= set(re.findall(rf"^_?ff_(\w+)_{kind}$", listing, re.MULTILINE))


def test_it_carries_the_licences_and_says_where_the_sources_are():
    names = re.findall("^License-File: (.*)", read("METADATA"), re.MULTILINE)
    texts = {name: read(f"licenses/{name}") for name in names}
    own = {"LICENSE-MIT", "LICENSE-APACHE", "recipe.sh"}
    assert {*own, "dav1d/COPYING", "zlib/LICENSE"} <= set(texts)
    assert "LESSER GENERAL PUBLIC LICENSE" in texts["ffmpeg/COPYING.LGPLv2.1"]
    assert "object_store" in texts["rust-crates.txt"]
    for name in ("FFMPEG_VERSION", "FFMPEG_SHA256", "DAV1D_VERSION", "DAV1D_SHA256"):
        assert pinned()[name] in texts["NOTICE.txt"]
