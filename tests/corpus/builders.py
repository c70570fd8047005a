"""Builders: functions that write one video with the `ffmpeg` command.

Most clips are 100 frames of 160x120 at 25 fps with a keyframe every 20 frames. The bottom 24 rows
carry the source frame number as eight 20-pixel bars, lowest bit on the left, white for 1.
"""

import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

from .cache import Build

FRAMES = 100

X264 = "-c:v libx264 -preset veryfast -g 20 -sc_threshold 0 -b_strategy 0"
H264 = f"{X264} -bf 3"
H264_NO_B = f"{X264} -bf 0"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:scenecut=0"
HEVC_OPEN = f"{HEVC}:keyint=20:bframes=3:b-adapt=0:open-gop=1:repeat-headers=1"
VP8 = "-c:v libvpx -b:v 200k -cpu-used 4"
VP9 = "-c:v libvpx-vp9 -b:v 200k -cpu-used 4"
ALT_REF = "-g 40 -auto-alt-ref 1 -lag-in-frames 16"
MPEG2 = "-c:v mpeg2video -q:v 8 -g 15 -sc_threshold 1000000000"
MPEG4 = "-c:v mpeg4 -q:v 5 -g 20 -sc_threshold 1000000000"
UNEVEN = "settb=1/1000,setpts='if(lt(N,30),N*20,if(lt(N,60),600+(N-30)*100,3600+(N-60)*40))'"
KEEP_TIMES = "-fps_mode passthrough -enc_time_base 1/1000"
HEVC_CLOSED = f"{HEVC}:keyint=20:bframes=3:b-adapt=0:open-gop=0:repeat-headers=1"
AV1 = "-c:v libsvtav1 -preset 12 -g 20 -crf 35 -svtav1-params lp=1"
MJPEG = "-c:v mjpeg -q:v 8"

Patch = Callable[[Path], None]


def ffmpeg(args: str, out: Path) -> None:
    """Write `out`; relative names in `args` are looked up next to it."""
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *shlex.split(args)]
    command += ["-threads", "1", "-fflags", "+bitexact", out.name]
    result = subprocess.run(command, cwd=out.parent, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(result.stderr.strip())


def source(frames: int = FRAMES, first: int = 0, rate: str = "25", then: str = "null") -> str:
    """Input arguments for numbered test pictures, passed through the filter `then`."""
    bars = [
        f"drawbox={bit * 20}:96:20:24:white:fill:enable='mod(floor(n/{1 << bit}),2)'"
        for bit in range(8)
    ]
    graph = [
        f"testsrc2=160x120:rate={rate}",
        "drawbox=0:96:160:24:black:fill",
        *bars,
        f"trim=start_frame={first}:end_frame={first + frames}",
        "setpts=PTS-STARTPTS",
        then,
    ]
    return f"-f lavfi -i {shlex.quote(','.join(graph))}"


def encode(args: str, *patches: Patch, src: str = source()) -> Build:
    """Encode `src` with `args`, then apply each patch to the result."""

    def build(out: Path) -> None:
        ffmpeg(f"{src} {args}", out)
        for patch in patches:
            patch(out)

    return build


def two_pass(args: str) -> Build:
    def build(out: Path) -> None:
        ffmpeg(f"{source()} {args} -pass 1", out)
        ffmpeg(f"{source()} {args} -pass 2", out)

    return build


def remux(inner: Build, suffix: str, before: str = "", after: str = "") -> Build:
    """Stream-copy the file that `inner` builds, with input and output options."""

    def build(out: Path) -> None:
        original = out.with_name(f"from_{out.stem}{suffix}")
        inner(original)
        ffmpeg(f"{before} -i {original.name} -c copy {after}", out)

    return build


def build_parts(out: Path, parts: tuple[Build, ...]) -> list[Path]:
    paths = [out.with_name(f"part{i}{out.suffix}") for i in range(len(parts))]
    for part, path in zip(parts, paths, strict=True):
        part(path)
    return paths


def join_bytes(*parts: Build) -> Build:
    """Append whole files to one another, as `cat` would."""

    def build(out: Path) -> None:
        out.write_bytes(b"".join(path.read_bytes() for path in build_parts(out, parts)))

    return build


def join_streams(*parts: Build, each: float) -> Build:
    """Stream-copy files into one, starting a new one every `each` seconds."""

    def build(out: Path) -> None:
        lines = [f"file {path.name}\nduration {each}\n" for path in build_parts(out, parts)]
        out.with_name("parts.txt").write_text("".join(lines))
        ffmpeg("-f concat -i parts.txt -c copy", out)

    return build


def stamp(per_second: int) -> str:
    """Output options that give stream-copied packets evenly spaced timestamps."""
    return f"-bsf:v setts=ts=N/{per_second}/TB:duration=1/{per_second}/TB"


FIRST_HALF = source(50)
SECOND_HALF = source(50, first=50)
SECOND_HALF_LARGER = source(50, first=50, then="scale=240:180")
