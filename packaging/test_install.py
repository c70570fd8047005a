"""Installs from source, outside the checkout. The git ones take the last commit."""

import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
GIT_URL = ROOT.as_uri()
ADVICE = "sudo apt-get install build-essential clang libclang-dev pkg-config libavcodec-dev"


@pytest.fixture
def builder(outside):
    """The installs share their compiled dependencies, and each compiles framepick afresh."""
    target = ROOT / "target" / "test-install"
    for fingerprint in target.glob("*/.fingerprint/framepick*"):
        shutil.rmtree(fingerprint)
    outside.environment["CARGO_TARGET_DIR"] = str(target)
    return outside


def pip_install(outside, requirement, **expectation):
    # A cached wheel would skip the build.
    command = [outside.bin / "pip", "install", "--no-cache-dir", requirement]
    return outside.run(*command, **expectation)


def cargo_install(outside, **expectation):
    command = ["cargo", "install", "--git", GIT_URL, "--root", outside.bin.parent, "framepick-cli"]
    return outside.run(*command, **expectation)


def test_pip_installs_from_git(builder, video):
    pip_install(builder, f"git+{GIT_URL}")
    builder.check_package(video)
    builder.check_command(video)


def test_pip_installs_the_sdist(builder, video):
    make_sdist = 'cd "$0" && "$1" -m maturin sdist --out "$2"'
    builder.run("sh", "-c", make_sdist, ROOT, sys.executable, builder.folder)
    (sdist,) = builder.folder.glob("*.tar.gz")
    pip_install(builder, sdist)
    builder.check_package(video)
    builder.check_command(video)


def test_cargo_installs_from_git(builder, video):
    cargo_install(builder)
    builder.check_command(video)


def test_without_ffmpeg_pip_names_the_remedy(outside):
    outside.environment |= {"PKG_CONFIG_LIBDIR": str(outside.folder), "PKG_CONFIG_PATH": ""}
    output = pip_install(outside, f"git+{GIT_URL}", succeeds=False)
    assert "needs the development files of FFmpeg" in output
    assert ADVICE in output


def test_without_libclang_cargo_names_the_remedy(outside):
    outside.environment["LIBCLANG_PATH"] = str(outside.folder)
    output = cargo_install(outside, succeeds=False)
    assert "needs libclang" in output
    assert ADVICE in output
