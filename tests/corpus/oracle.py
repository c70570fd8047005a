"""What FFmpeg's own commands make of a video: the truth that framepick is held to.

Answers are cached by the file's content.
"""

import hashlib
import json
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from .cache import EXPORTED, cached, ffmpeg_version
from .probe import Probe


def _remembered(path: Path, question: Callable[[Path], object]):
    if EXPORTED:
        return json.loads(_exported(EXPORTED, path, question).read_text())

    def answer(out: Path) -> None:
        out.write_text(json.dumps(question(path)))

    name = f"{hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]}.json"
    return json.loads(cached(name, answer).read_text())


def _exported(folder: Path, path: Path, question: Callable[[Path], object]) -> Path:
    return folder / "answers" / f"{path.name}{question.__name__}.json"


def export(path: Path, folder: Path) -> None:
    """Writes down a video's hashes, times and stream, for use as $FRAMEPICK_CORPUS."""
    (folder / "answers").mkdir(exist_ok=True)
    (folder / "answers" / "ffmpeg-version").write_text(ffmpeg_version())
    _exported(folder, path, _inspect).write_text(json.dumps(_remembered(path, _inspect)))


def _decode(path: Path, before: str, after: str) -> bytes:
    command = ["ffmpeg", "-nostdin", "-v", "quiet", "-threads", "1", *before.split()]
    if Path(path).name.endswith("_alpha.webm"):
        # FFmpeg's own decoders leave WebM's transparency out.
        command += ["-c:v", "libvpx" if "vp8" in Path(path).name else "libvpx-vp9"]
    command += ["-i", f"file:{path}", "-map", "0:V:0", "-fps_mode", "passthrough"]
    return subprocess.run([*command, *after.split(), "-"], capture_output=True, check=False).stdout


def _inspect(path: Path) -> dict:
    probe = Probe(path)
    lines = _decode(path, "-noautorotate", "-autoscale 0 -f framemd5").decode().splitlines()
    hashes = [line.split(",")[5].strip() for line in lines if not line.startswith("#")]
    times = [time and float(time) for time in probe.values("best_effort_timestamp_time")]
    if probe.stream["codec_name"] == "av1" and len(hashes) == len(probe.packets):
        # FFmpeg 5.1 shows the AV1 pictures that an edit list hides.
        shown = [i for i, packet in enumerate(probe.packets) if "D" not in packet["flags"]]
        hashes, times = [hashes[i] for i in shown], [times[i] for i in shown]
    if probe.stream["codec_name"] == "hevc" and "K" not in probe.packets[0]["flags"]:
        # It also makes up grey references for HEVC pictures ahead of the first keyframe.
        first = probe.values("key_frame").index(1)
        hashes, times = hashes[first:], times[first:]
    return {"hashes": hashes, "times": times, "stream": probe.stream}


def plane_hashes(path: Path) -> list[str]:
    """The MD5 of each picture of a serial decode, neither rotated nor scaled."""
    return _remembered(path, _inspect)["hashes"]


def frame_times(path: Path) -> list[float | None]:
    """Each picture's time in the container, as `ffprobe` gives it: unrepaired, perhaps None."""
    return _remembered(path, _inspect)["times"]


def _keys_and_sizes(path: Path) -> dict:
    probe = Probe(path)
    keys = [at for at, key in enumerate(probe.values("key_frame")) if key]
    return {"keys": keys, "sizes": [int(packet["size"]) for packet in probe.packets]}


def keys_and_sizes(path: Path) -> dict:
    """The pictures that the decoder calls keyframes, and the size of each packet."""
    return _remembered(path, _keys_and_sizes)


def stream_info(path: Path) -> dict:
    """`ffprobe -show_streams` for the first video stream that is not cover art."""
    return _remembered(path, _inspect)["stream"]


def rgb_frames(path: Path, height: int, width: int) -> np.ndarray:
    """Every frame as the `ffmpeg` command shows it, rotation applied: uint8, NHWC."""
    pixels = _decode(path, "", "-pix_fmt rgb24 -f rawvideo")
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3)


def hash_planes(planes: Iterable[np.ndarray]) -> str:
    """The hash of `video.planes(i)` that `plane_hashes` should have at i."""
    return hashlib.md5(b"".join(plane.tobytes() for plane in planes)).hexdigest()


def bar_number(frame: np.ndarray) -> int:
    """The source frame number drawn along the bottom of an upright uint8 HWC frame of any size."""
    height, width = frame.shape[:2]
    row = frame[height * 9 // 10]
    return sum(int(row[width * (2 * bit + 1) // 16].mean() > 128) << bit for bit in range(8))
