"""Other people's videos, read from Debian's python3-imageio and opencv-doc packages."""

import gzip
from pathlib import Path

from .cache import cached

IMAGEIO = Path("/usr/lib/python3/dist-packages/imageio/resources/images")
OPENCV = Path("/usr/share/doc/opencv-doc")

FILES = {
    "cockatoo.mp4": IMAGEIO / "cockatoo.mp4",
    "realshort.mp4": IMAGEIO / "realshort.mp4",
    "newtonscradle.gif": IMAGEIO / "newtonscradle.gif",
    "box.mp4": OPENCV / "opencv4/html/box.mp4.gz",
    "cup.mp4": OPENCV / "opencv4/html/cup.mp4.gz",
    "Megamind.avi": OPENCV / "examples/data/Megamind.avi",
    "Megamind_bugy.avi": OPENCV / "examples/data/Megamind_bugy.avi",
    "tree.avi": OPENCV / "examples/data/tree.avi",
    "vtest.avi": OPENCV / "examples/data/vtest.avi",
}


def path(name: str) -> Path:
    installed = FILES[name]
    if not installed.exists():
        raise FileNotFoundError(f"{installed}: `make test` installs the package that has it")
    if installed.suffix != ".gz":
        return installed
    return cached(name, lambda out: out.write_bytes(gzip.decompress(installed.read_bytes())))
