"""Files that are made once and kept between runs, safely for several processes at a time."""

import hashlib
import inspect
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framepick" / "corpus"
EXPORTED = Path(folder) if (folder := os.environ.get("FRAMEPICK_CORPUS")) else None
"""What `python -m tests.corpus --answers` wrote, for a machine without FFmpeg."""

Build = Callable[[Path], None]


@cache
def ffmpeg_version() -> str:
    """The version of the `ffmpeg` command, such as "5.1.6-0+deb12u1"."""
    if EXPORTED:
        return (EXPORTED / "answers" / "ffmpeg-version").read_text()
    return subprocess.check_output(["ffmpeg", "-version"], text=True).split()[2]


def describe(value: object) -> str:
    """Text that changes whenever a builder's code or the values that it captured do."""
    if isinstance(value, tuple | list):
        return f"({','.join(map(describe, value))})"
    if not inspect.isfunction(value):
        return repr(value)
    captured = [cell.cell_contents for cell in value.__closure__ or ()]
    return _source(value.__code__) + describe([item for item in captured if item is not value])


@cache
def _source(code) -> str:
    return inspect.getsource(code)


def cached(name: str, build: Build) -> Path:
    """The file called `name` that `build` writes into an empty scratch folder. Do not modify it."""
    key = hashlib.sha256(f"{ffmpeg_version()} {name} {describe(build)}".encode()).hexdigest()
    path = CACHE / key[:16] / name
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                build(Path(scratch) / name)
                (Path(scratch) / name).replace(path)
    return path
