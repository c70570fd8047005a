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
from .clips import CLIPS, clip
from .report import Report, Settings, millis, times
from .timing import OURS, race

COLUMNS = ["measure", "result", "target"]
REQUEST = {"count": 32}
# Timings of the same work differ by about this much from run to run.
NOISE = 1.15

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


def add(report: Report, measure: str, result: str, target: str, met: bool) -> None:
    report.add(measure, result, report.target(f"{measure} is {result}", target, met))


def hour(settings: Settings) -> Report:
    """Opening an hour of MP4 beside TorchCodec, and reopening MKV and TS from a saved index."""
    report, path = Report(COLUMNS), clip("hour_mp4")
    contenders = {OURS: partial(just_open, path), "TorchCodec": partial(open_torchcodec, path)}
    opening = race(contenders, settings.repeats)
    report.record("opening", opening)
    ours, theirs = opening.seconds.values()
    result = f"{millis(ours)}; TorchCodec {millis(theirs)}: {times(theirs / ours)}"
    add(report, "exact opening, MP4", result, "at least 8x", theirs >= 8 * ours)

    with framepick.open(path) as video:
        video.sample(32)
        read, size = video.stats.bytes_read, path.stat().st_size
    report.figures["bytes read"] = read
    result = f"{read / 1e6:.1f} of {size / 1e6:.0f} MB: {read / size:.2%}"
    add(report, "read to open and take 32 frames", result, "at most 2%", read <= size * 0.02)

    for name in ("hour_mkv", "hour_ts"):
        with tempfile.TemporaryDirectory() as folder:
            contenders = {
                f"{OURS}, scan": partial(just_open, clip(name)),
                f"{OURS}, saved": partial(just_open, clip(name), index=Path(folder) / "index"),
            }
            reopening = race(contenders, settings.repeats)
        report.record(name, reopening)
        scan, saved = reopening.seconds.values()
        result = f"{millis(saved)}; scanning {millis(scan)}: {times(scan / saved)}"
        measure = f"reopening from a saved index, {CLIPS[name].suffix[1:].upper()}"
        add(report, measure, result, "at least 10x", scan >= 10 * saved)
    return report


def http(settings: Settings) -> Report:
    """Opening an hour of MP4 and taking 32 frames from nginx, with 30 ms added to each request."""
    report, path = Report(COLUMNS), clip("hour_mp4")
    with Nginx() as nginx, Proxy(nginx.url, latency=0.03) as proxy:
        remote = partial(readers.ours, proxy.url + nginx.publish(path), REQUEST)
        remote()
        requests, share = len(proxy.requests), proxy.bytes_sent / path.stat().st_size
        contenders = {OURS: partial(readers.ours, path, REQUEST), f"{OURS}, HTTP": remote}
        both = race(contenders, settings.repeats)
    report.record("32 frames", both)
    report.figures |= {"requests": requests, "share sent": share}
    local, over_http = both.seconds.values()
    add(report, "requests", str(requests), "at most 45", requests <= 45)
    add(report, "sent by the server", f"{share:.2%} of the file", "at most 2%", share <= 0.02)
    result = f"{millis(over_http)}; local {millis(local)}: {times(over_http / local)}"
    add(report, "time", result, "at most 1.5x", over_http <= 1.5 * local)
    report.add("frames", both.agreement[f"{OURS}, HTTP"], "")
    return report


def ten_hours(settings: Settings) -> Report:
    """How opening and sampling grow from one hour to ten."""
    report = Report(["measure", "one hour", "ten hours", "growth", "target"])
    paths = [clip("hour_mp4"), clip("ten_hours")]
    names = [f"{OURS}, 1 h", f"{OURS}, 10 h"]

    def add_growth(measure: str, values: list[float], cells: list[str], most: float) -> None:
        report.figures[measure] = values
        growth = values[1] / values[0]
        wording = "linear" if most > 1 else "the same"
        verdict = report.target(f"{measure} grows {growth:.1f}x", wording, growth <= most * NOISE)
        report.add(measure, *cells, f"{growth:.1f}x", verdict)

    def add_times(measure: str, runs: list[Any], most: float) -> None:
        result = race(dict(zip(names, runs, strict=True)), settings.repeats, compare=False)
        seconds = list(result.seconds.values())
        add_growth(measure, seconds, [millis(s) for s in seconds], most)

    add_times("time to open", [partial(just_open, path) for path in paths], 10)
    command = [sys.executable, "-c", MEMORY_OF_OPENING]
    peaks = [float(subprocess.check_output([*command, str(path)])) for path in paths]
    add_growth("peak memory to open", peaks, [f"{peak / 1e6:.0f} MB" for peak in peaks], 10)
    with framepick.open(paths[0]) as one, framepick.open(paths[1]) as ten:
        add_times("time for 32 frames, once open", [partial(v.sample, 32) for v in (one, ten)], 1)
    return report
