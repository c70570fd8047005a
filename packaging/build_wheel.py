"""Builds $TARGET's wheel into dist/, with the notices of all that is linked into it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from string import Template

import linux
import macos
from targets import ROOT, Target, chosen
from toolchain import RECIPE, build_ffmpeg, install_standard_library, output_of, pinned

NOTICE = Template((ROOT / "packaging" / "NOTICE.txt").read_text())
MAX_BYTES = 20_000_000
LICENCE_FILE_NAMES = ("licen", "copying", "copyright", "notice", "unlicense")
# framepick's, FFmpeg's, dav1d's and zlib's; then what the font and the Rust crates add.
LICENCE_EXPRESSION = (
    "(MIT OR Apache-2.0) AND LGPL-2.1-or-later AND BSD-2-Clause AND Zlib"
    " AND OFL-1.1"
    " AND Apache-2.0 AND BSD-3-Clause AND BSL-1.0 AND IJG AND ISC AND MIT AND Unicode-3.0 AND WTFPL"
)


def compile_wheel(target: Target, ffmpeg: Path, folder: Path) -> Path:
    environment = {
        # maturin stages a module under one name, which a development build may be using.
        "CARGO_TARGET_DIR": str(ROOT / "target" / "wheel"),
        **os.environ,
        "PKG_CONFIG_ALLOW_CROSS": "1",
        "PKG_CONFIG_LIBDIR": str(ffmpeg / "lib" / "pkgconfig"),
        "PKG_CONFIG_PATH": "",
    }
    environment.pop("FFMPEG_DIR", None)
    maturin = [sys.executable, "-m", "maturin", "build", "--release", "--strip"]
    maturin += ["--manifest-path", str(ROOT / "crates" / "framepick-python" / "Cargo.toml")]
    # The audit fails if the module needs a library or a symbol that such systems may lack.
    maturin += ["--target", target.rust, "--out", str(folder), "--auditwheel", "check"]
    static = ["--features", "static-ffmpeg"]
    if target.system == "Linux":
        policy = target.tag.removesuffix(f"_{target.native[1]}")
        options = [*static, "--zig", "--compatibility", policy]
        options += ["--", *linux.linking(target, ffmpeg / "stubs")]
    elif target.system == "Windows":
        # With --zig, maturin exports a name that the module lacks; alone, zig exports everything.
        environment["CARGO"] = "cargo-zigbuild"
        (folder / "exports.def").write_text("EXPORTS\n    PyInit__native\n")
        options = [*static, "--", f"-Clink-arg={folder / 'exports.def'}"]
    else:
        # The feature asks a Mac for frameworks that are gone. The libraries are static anyway.
        environment["MACOSX_DEPLOYMENT_TARGET"] = target.zig.partition(".")[2]
        options = []
        if not target.is_native:
            options = ["--zig", "--", *macos.linking(target, ffmpeg / "stubs")]
    # zig names its headers relative to a folder that holds them, and bindgen then misses them.
    subprocess.run([*maturin, *options], cwd=folder, env=environment, check=True)
    return next(folder.glob("*.whl"))


def linked_crates(target: Target) -> Iterator[dict[str, str]]:
    selection = ["--package", "framepick-python", "--edges", "normal,no-proc-macro"]
    tree = output_of("cargo", "tree", *selection, "--target", target.rust, "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    platform = ["--filter-platform", target.rust]
    metadata = output_of("cargo", "metadata", "--format-version", "1", *platform)
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            yield crate


def crate_notices(target: Target) -> str:
    """A list of the crates, then each distinct licence text under the crates that carry it."""
    listing = []
    carriers = defaultdict(list)
    for crate in linked_crates(target):
        listing.append(f"{crate['name']} {crate['version']}: {crate['license']}")
        for path in sorted(Path(crate["manifest_path"]).parent.iterdir()):
            if path.is_file() and path.name.lower().startswith(LICENCE_FILE_NAMES):
                carriers[path.read_text("utf-8", "replace").strip()].append(crate["name"])
    texts = (f"{'=' * 79}\n{', '.join(names)}\n\n{text}" for text, names in carriers.items())
    return "\n\n".join(["\n".join(listing), *texts]) + "\n"


def add_notices(target: Target, dist_info: Path, ffmpeg: Path) -> None:
    folder = dist_info / "licenses"
    shutil.copytree(ffmpeg / "licenses", folder, dirs_exist_ok=True)
    for path in (RECIPE, *ROOT.glob("LICENSE-*")):
        shutil.copy(path, folder)
    (folder / "NOTICE.txt").write_text(NOTICE.substitute(pinned()))
    (folder / "rust-crates.txt").write_text(crate_notices(target), "utf-8")

    metadata = dist_info / "METADATA"
    head, _, description = metadata.read_text("utf-8").partition("\n\n")
    files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    fields = [line for line in head.splitlines() if not line.startswith("License")]
    fields += [f"License-Expression: {LICENCE_EXPRESSION}"]
    fields += [f"License-File: {path.as_posix()}" for path in files]
    metadata.write_text("\n".join(fields) + "\n\n" + description, "utf-8")


def main() -> None:
    target = chosen()
    install_standard_library(target)
    ffmpeg = build_ffmpeg(target)
    dist = ROOT / "dist"
    with tempfile.TemporaryDirectory() as work:
        wheel = compile_wheel(target, ffmpeg, Path(work))
        output_of(sys.executable, "-m", "wheel", "unpack", "--dest", work, wheel)
        (dist_info,) = Path(work).glob("*/*.dist-info")
        add_notices(target, dist_info, ffmpeg)
        wheel.unlink()
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", work, dist_info.parent)
        (wheel,) = Path(work).glob("*.whl")
        size = wheel.stat().st_size
        if size > MAX_BYTES:
            sys.exit(f"The wheel has {size:,} bytes, and may have {MAX_BYTES:,}.")
        dist.mkdir(exist_ok=True)
        for earlier in dist.glob(f"framepick-*-{target.tag}.whl"):
            earlier.unlink()
        shutil.move(wheel, dist)
    print(f"Wrote dist/{wheel.name} ({size / 1e6:.1f} MB)")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(str(error))
