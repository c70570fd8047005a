"""Rust for a target, and the target's C libraries as zig's clang builds them."""

import os
import re
import shutil
import subprocess
import sys
from importlib import resources
from pathlib import Path
from string import Template

from targets import ROOT, Target

RECIPE = ROOT / "packaging" / "ffmpeg" / "recipe.sh"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framepick"
# A profile must be collected and merged with the version of LLVM that is in zig.
LLVM = Path("/usr/lib/llvm-22")
CONDA_RUST = "1.94.0"
CONDA_RUST_PACKAGES = (
    "rust",
    "rust-src",
    "rust-std-x86_64-unknown-linux-gnu",
    "rust-std-aarch64-unknown-linux-gnu",
    "rust-std-aarch64-apple-darwin",
)


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def pinned() -> dict[str, str]:
    """The versions, addresses and checksums in the recipe."""
    values: dict[str, str] = {}
    for name, value in re.findall(r"^(\w+)=([^(\n]+)$", RECIPE.read_text(), re.MULTILINE):
        values[name] = Template(value).substitute(values)
    return values


def put_on_path(folder: Path) -> None:
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def conda_prefix(name: str, *arguments: str) -> Path:
    """A cached folder with packages from conda-forge."""
    prefix = CACHE / name
    if not (prefix / "complete").exists():
        if not shutil.which("micromamba"):
            sys.exit(f"{name} comes from conda-forge, which takes micromamba on the path.")
        print(f"Installing {name} from conda-forge", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        output_of("micromamba", "create", "-qy", "-c", "conda-forge", "-p", prefix, *arguments)
        (prefix / "complete").touch()
    return prefix


def _has_standard_library(target: Target) -> bool:
    folder = output_of("rustc", "--print", "target-libdir", "--target", target.rust)
    return Path(folder.strip()).exists()


def select_rust(target: Target) -> None:
    """Makes cargo able to build for the target, through rustup or else through conda-forge."""
    if _has_standard_library(target):
        return
    if shutil.which("rustup") and subprocess.call(["rustup", "target", "add", target.rust]) == 0:
        return
    packages = (f"{name}={CONDA_RUST}" for name in CONDA_RUST_PACKAGES)
    put_on_path(conda_prefix(f"rust-{CONDA_RUST}", "--no-deps", *packages) / "bin")
    if not _has_standard_library(target):
        os.environ.update(RUSTC_BOOTSTRAP="1", CARGO_UNSTABLE_BUILD_STD="std")


def build_ffmpeg(target: Target) -> Path:
    """The prefix of the static libraries, which are built once and cached."""
    os.environ["ZIG"] = Path(str(resources.files("ziglang")), "zig").as_posix()
    os.environ["LLVM"] = str(LLVM)
    put_on_path(Path(sys.executable).parent)
    # Windows would take its own bash, which is WSL's, before the one on the path.
    command = [shutil.which("bash") or "bash", RECIPE.with_name("build.sh").as_posix(), target.zig]
    if target.is_native and (LLVM / "bin" / "llvm-profdata").exists():
        command.append("--profile")
    else:
        print(f"A profile takes a native build and {LLVM}, so there is none.", file=sys.stderr)
    return Path(output_of(*command).strip())
