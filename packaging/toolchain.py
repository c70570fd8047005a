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
# A profile must be collected and merged with the version of LLVM that is in zig.
LLVM = Path("/usr/lib/llvm-22")


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def pinned() -> dict[str, str]:
    """The versions, addresses and checksums in the recipe."""
    values: dict[str, str] = {}
    for name, value in re.findall(r"^(\w+)=([^(\n]+)$", RECIPE.read_text(), re.MULTILINE):
        values[name] = Template(value).substitute(values)
    return values


def install_standard_library(target: Target) -> None:
    folder = output_of("rustc", "--print", "target-libdir", "--target", target.rust)
    if not Path(folder.strip()).exists():
        output_of("rustup", "target", "add", target.rust)


def build_shared_library(target: Target, source: Path, output: Path, *flags: str) -> None:
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", target.zig, "-O2", "-shared"]
    output_of(*compiler, source, *flags, "-o", output)


def build_ffmpeg(target: Target) -> Path:
    """The prefix of the static libraries, which are built once and cached."""
    os.environ["ZIG"] = Path(str(resources.files("ziglang")), "zig").as_posix()
    os.environ["LLVM"] = str(LLVM)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Windows would take its own bash, which is WSL's, before the one on the path.
    command = [shutil.which("bash") or "bash", RECIPE.with_name("build.sh").as_posix(), target.zig]
    if target.is_native and (LLVM / "bin" / "llvm-profdata").exists():
        command.append("--profile")
    else:
        print(f"A profile takes a native build and {LLVM}, so there is none.", file=sys.stderr)
    return Path(output_of(*command).strip())
