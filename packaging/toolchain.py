"""The wheel's platform, and its C libraries as zig's clang builds them."""

import os
import platform
import re
import subprocess
import sys
from importlib import resources
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parent.parent
RECIPE = ROOT / "packaging" / "ffmpeg" / "recipe.sh"
# A profile must be collected and merged with the version of LLVM that is in zig.
LLVM = Path("/usr/lib/llvm-22")
ARCH = platform.machine()
GLIBC = "2.28"
POLICY = f"manylinux_{GLIBC.replace('.', '_')}"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def pinned() -> dict[str, str]:
    """The versions, addresses and checksums in the recipe."""
    values: dict[str, str] = {}
    for name, value in re.findall(r"^(\w+)=([^(\n]+)$", RECIPE.read_text(), re.MULTILINE):
        values[name] = Template(value).substitute(values)
    return values


def build_ffmpeg() -> Path:
    """The prefix of the static libraries, which are built once and cached."""
    os.environ["ZIG"] = str(resources.files("ziglang") / "zig")
    os.environ["LLVM"] = str(LLVM)
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = [RECIPE.with_name("build.sh"), f"{ARCH}-linux-gnu.{GLIBC}"]
    if (LLVM / "bin" / "llvm-profdata").exists():
        return Path(output_of(*command, "--profile").strip())
    print(f"There is no {LLVM}, so the decoders go without a profile.", file=sys.stderr)
    return Path(output_of(*command).strip())
