"""Usage: emulation.py CORPUS PYTEST_ARGUMENT...

Runs pytest on $TARGET's wheel in that platform's own Python, under qemu-user or Wine.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from targets import ROOT, Target, chosen
from toolchain import build_shared_library, output_of

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framepick"
PYTHON = "3.11"
# Wine 8 lacks a function that NumPy 2 calls.
PACKAGES = ("colorama", "filelock", "numpy<2", "pillow", "pip", "pytest-timeout", "pytest-xdist")
# It also lacks this library, which Rust's standard library needs.
RANDOM_BYTES = """
__declspec(dllimport) char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *into, unsigned long long count) {
    return SystemFunction036(into, count);
}
"""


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


def install_packages(site: Path, *platforms: str) -> None:
    if not (site / "pytest").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
        pip += ["--only-binary=:all:"]
        choice = ["--python-version", PYTHON, *(f"--platform={name}" for name in platforms)]
        output_of(*pip, *choice, "--upgrade", "--target", site, *PACKAGES)


def under_qemu(target: Target) -> list[str]:
    """Its C library is glibc 2.28, the oldest that the wheel claims."""
    packages = (f"python={PYTHON}", "sysroot_linux-aarch64=2.28")
    prefix = conda_prefix("python-aarch64", "--platform", "linux-aarch64", *packages)
    site = prefix / "lib" / f"python{PYTHON}" / "site-packages"
    install_packages(site, target.tag, "manylinux2014_aarch64")
    # Python takes this script for itself, so the processes that it starts are emulated too.
    script = prefix / "bin" / "emulated-python"
    sysroot = shlex.quote(str(prefix / "aarch64-conda-linux-gnu" / "sysroot"))
    python = shlex.quote(str(prefix / "bin" / "python"))
    script.write_text(f'#!/bin/sh\nexec qemu-aarch64 -L {sysroot} -0 "$0" {python} "$@"\n')
    script.chmod(0o755)
    return [str(script)]


def under_wine(target: Target) -> list[str]:
    prefix = conda_prefix("python-windows", "--platform", "win-64", f"python={PYTHON}")
    install_packages(prefix / "Lib" / "site-packages", target.tag)
    source = prefix / "bcryptprimitives.c"
    source.write_text(RANDOM_BYTES)
    build_shared_library(target, source, source.with_suffix(".dll"), "-ladvapi32")
    os.environ.update(WINEPREFIX=str(CACHE / "wine"), WINEDEBUG="-all", LC_ALL="C.UTF-8")
    return ["wine", str(prefix / "python.exe")]


def main(corpus: str, *arguments: str) -> int:
    target = chosen()
    if target.system == "Darwin":
        sys.exit("Nothing emulates a Mac.")
    python = (under_wine if target.system == "Windows" else under_qemu)(target)
    # Every test then reads through a path with spaces and letters beyond ASCII.
    copy = ROOT / "target" / "vidéos de référence 映像"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(corpus, copy)
    os.environ["FRAMEPICK_CORPUS"] = str(copy)
    install = ["-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--force-reinstall"]
    output_of(*python, *install, target.wheel())
    return subprocess.call([*python, "-m", "pytest", *arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
