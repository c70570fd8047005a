"""An hour and ten hours of 720p H.264: opening, bytes read, HTTP and saved indexes."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from tests.servers import Nginx, Proxy

import framepick

from . import readers
from .clips import clip
from .report import Report, Settings, millis
from .timing import OURS, Contender, race

REQUEST = {"count": 32}

MEMORY_OF_OPENING = """
import re, sys, framepick
def kib(field): return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
before = kib("VmRSS")
framepick.open(sys.argv[1])
print((kib("VmHWM") - before) * 1024)
"""


def just_open(path: Path, **options: Any) -> list[Any]:
    framepick.open(path, **options).close()
    return []


def open_torchcodec(path: Path) -> list[Any]:
    from torchcodec.decoders import VideoDecoder

    VideoDecoder(path, seek_mode="exact")
    return []


def hour(settings: Settings) -> Report:
    """An hour of video: opening it, bytes read, reopening from a saved index, and HTTP."""
    report, path = Report(["measure", "result"]), clip("hour_mp4")
    size = path.stat().st_size

    def add_pair(measure: str, contenders: dict[str, Contender]) -> None:
        result = race(contenders, settings.repeats)
        report.record(measure, result)
        (_, ours), (peer, theirs) = result.seconds.items()
        verdict = "" if result.agreement[peer] == "identical" else " (DIFFERENT frames)"
        report.add(measure, f"{millis(ours)}; {peer} {millis(theirs)}{verdict}")

    opening = {OURS: partial(just_open, path), "TorchCodec": partial(open_torchcodec, path)}
    add_pair("opening the MP4, exactly", opening)
    with tempfile.TemporaryDirectory() as folder:
        scan = partial(just_open, clip("hour_mkv"))
        reopening = {OURS: partial(scan, index=Path(folder) / "index"), "scanning": scan}
        add_pair("opening an MKV from a saved index", reopening)

    with framepick.open(path) as video:
        video.sample(**REQUEST)
        read = video.stats.bytes_read
    share = f"{read / 1e6:.1f} of {size / 1e6:.0f} MB: {read / size:.1%}"
    report.add("read to open and take 32 frames", share)

    with Nginx() as nginx, Proxy(nginx.url, latency=0.03) as proxy:
        remote = partial(readers.ours, proxy.url + nginx.publish(path), REQUEST)
        remote()
        traffic = f"{len(proxy.requests)} requests for {proxy.bytes_sent / size:.1%} of the file"
        report.add("the same over HTTP", traffic)
        both = {OURS: remote, "from a file": partial(readers.ours, path, REQUEST)}
        add_pair("its time, with 30 ms added to each request", both)
    return report


def ten_hours(settings: Settings) -> Report:
    """How opening and sampling grow from one hour to ten."""
    report = Report(["measure", "one hour", "ten hours", "growth"])
    paths = [clip("hour_mp4"), clip("ten_hours")]
    names = [f"{OURS}, 1 h", f"{OURS}, 10 h"]

    def add_growth(measure: str, values: list[float], cells: list[str]) -> None:
        report.figures[measure] = values
        report.add(measure, *cells, f"{values[1] / values[0]:.1f}x")

    def add_times(measure: str, runs: list[Any]) -> None:
        result = race(dict(zip(names, runs, strict=True)), settings.repeats, compare=False)
        seconds = list(result.seconds.values())
        add_growth(measure, seconds, [millis(s) for s in seconds])

    add_times("time to open", [partial(just_open, path) for path in paths])
    command = [sys.executable, "-c", MEMORY_OF_OPENING]
    peaks = [float(subprocess.check_output([*command, str(path)])) for path in paths]
    add_growth("peak memory to open", peaks, [f"{peak / 1e6:.0f} MB" for peak in peaks])
    with framepick.open(paths[0]) as one, framepick.open(paths[1]) as ten:
        add_times("time for 32 frames, once open", [partial(v.sample, 32) for v in (one, ten)])
    return report
