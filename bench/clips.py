"""The benchmark's videos, encoded from Debian's sample footage on first use and then cached.

`python -m bench.clips [NAME...]` builds them ahead of time.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framepick" / "bench"
COCKATOO = Path("/usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4")
STREET = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")

FRAMES = 900
FPS = 30
LOOPS_AN_HOUR = 3600 * FPS // FRAMES
SHORT_CLIPS = 100
SHORT_FRAMES = 90


def footage(width: int = 1280, height: int = 720) -> str:
    """Input arguments for 280 hand-held frames of a bird, then 620 of a street from a tripod."""
    fit = f"scale={width}:{height},setsar=1,format=yuv420p"
    graph = f"[0:v]{fit}[a];[1:v]{fit}[b];[a][b]concat,settb=1/{FPS},setpts=N"
    return f"-i {COCKATOO} -i {STREET} -filter_complex '{graph}' -an -r {FPS} -frames:v {FRAMES}"


def x264(group: int) -> str:
    return f"-c:v libx264 -g {group} -sc_threshold 0"


@dataclass(frozen=True)
class Clip:
    """`ffmpeg ARGS FILE`, where `{}` in ARGS stands for the clip named by `parent`."""

    title: str
    suffix: str
    args: str
    parent: str | None = None


def looped(title: str, suffix: str, hours: int) -> Clip:
    return Clip(title, suffix, f"-stream_loop {hours * LOOPS_AN_HOUR - 1} -i {{}} -c copy", "loop")


CLIPS = {
    "x264_g12": Clip("x264, keyframe every 12", ".mp4", f"{footage()} {x264(12)}"),
    "x264_g90": Clip("x264, keyframe every 90", ".mp4", f"{footage()} {x264(90)}"),
    "x264_g250": Clip("x264, keyframe every 250", ".mp4", f"{footage()} {x264(250)}"),
    "svt_g2": Clip(
        "SVT-AV1, keyframe every 2, 480p",
        ".mp4",
        f"{footage(640, 480)} -c:v libsvtav1 -preset 10 -g 2 -crf 30",
    ),
    "svt": Clip("SVT-AV1 preset 9", ".mp4", f"{footage()} -c:v libsvtav1 -preset 9 -crf 35"),
    "x265": Clip(
        "x265 faster", ".mp4", f"{footage()} -c:v libx265 -preset faster -x265-params log-level=0"
    ),
    "loop": Clip(
        "x264 at 1.65 Mbit/s, keyframe every 90",
        ".mp4",
        f"{footage()} {x264(90)} -preset veryfast -b:v 1650k",
    ),
    "hour_mp4": looped("one hour, MP4", ".mp4", 1),
    "hour_mkv": looped("one hour, MKV", ".mkv", 1),
    "vp9": Clip(
        "VP9", ".webm", f"{footage()} -c:v libvpx-vp9 -cpu-used 5 -row-mt 1 -crf 33 -b:v 0"
    ),
    "x264_1080p": Clip(
        "x264, 1080p", ".mp4", f"{footage(1920, 1080)} {x264(250)} -preset veryfast"
    ),
    "short": Clip(
        "x264, 360p, a keyframe every 90",
        ".mp4",
        f"{footage(640, 360)} {x264(SHORT_FRAMES)} -preset fast",
    ),
    "aom": Clip(
        "libaom", ".mp4", f"{footage()} -c:v libaom-av1 -cpu-used 8 -row-mt 1 -crf 35 -g 250"
    ),
    "ten_hours": looped("ten hours, MP4", ".mp4", 10),
}


def encoded(name: str, suffix: str, args: str) -> Path:
    """The cached result of one FFmpeg command; changing the command makes a new file."""
    key = hashlib.sha256(args.encode()).hexdigest()[:8]
    path = CACHE / f"{name}-{key}{suffix}"
    if path.exists():
        return path
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            print(f"Making {path}", file=sys.stderr)
            partial = path.with_name(f".{path.name}")
            command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *shlex.split(args), str(partial)]
            subprocess.run(command, check=True, env={**os.environ, "SVT_LOG": "1"})
            partial.replace(path)
    return path


def clip(name: str) -> Path:
    recipe = CLIPS[name]
    args = recipe.args
    if recipe.parent:
        args = args.format(shlex.quote(str(clip(recipe.parent))))
    return encoded(name, recipe.suffix, args)


def short_clips() -> list[Path]:
    """100 files of 3 seconds: each of the ten groups of one 360p encode, ten times over."""
    whole = shlex.quote(str(clip("short")))
    seconds = SHORT_FRAMES // FPS
    return [
        encoded(
            f"short_{number:03}",
            ".mp4",
            f"-ss {number * seconds % (FRAMES // FPS)} -i {whole} -frames:v {SHORT_FRAMES} -c copy",
        )
        for number in range(SHORT_CLIPS)
    ]


if __name__ == "__main__":
    for wanted in sys.argv[1:] or CLIPS:
        print(clip(wanted), flush=True)
        if wanted == "short":
            short_clips()
