"""Sampling clips of 900 frames, beside the peers."""

from __future__ import annotations

import statistics
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import framepick

from . import readers
from .clips import CLIPS, clip, short_clips
from .report import Report, Settings, cores, millis, times
from .timing import OURS, Contender, Race, race

X264 = ["x264_g12", "x264_g90", "x264_g250"]
TARGETS = {"x264_g12": 2.2, "x264_g90": 1.7, "x264_g250": 1.7, "x265": 2.2, "svt": 4, "svt_g2": 1.4}
OTHERS = ["vp9", "aom", "x264_1080p"]
LONG_GROUPS = ["x264_g90", "x264_g250", "x265", "svt"]
SMALL = (252, 448)
TORCHCODEC = "TorchCodec"
VERSUS = ["clip", "frames", OURS, TORCHCODEC, "speed-up", "target", "RGB"]


def cases(names: list[str], settings: Settings) -> Iterator[tuple[str, int]]:
    return ((name, count) for name in settings.among(names) for count in (8, 32))


def selected(path: Path, request: dict[str, Any] | None) -> list[int] | None:
    with framepick.open(path) as video:
        return None if request is None else list(map(int, video.select(**request)))


def against_torchcodec(path: Path, request: dict[str, Any] | None) -> dict[str, Contender]:
    peers = readers.torchcodecs(path, selected(path, request))
    return {OURS: partial(readers.ours, path, request), **peers}


def add_versus(report: Report, title: str, frames: object, result: Race, target: float) -> None:
    label, best, ratio = f"{title}; {frames}", result.best(TORCHCODEC), result.ratio(TORCHCODEC)
    report.record(label, result)
    seconds = (millis(result.seconds[OURS]), millis(result.seconds[best]))
    verdict = report.at_least(label, ratio, target)
    report.add(title, frames, *seconds, times(ratio), verdict, result.agreement[best])


def main_clips(settings: Settings) -> Report:
    """8 and 32 frames of the six main clips, against TorchCodec's best setting."""
    report = Report(VERSUS)
    ratios: dict[int, list[float]] = {8: [], 32: []}
    for name, count in cases(list(TARGETS), settings):
        result = race(against_torchcodec(clip(name), {"count": count}), settings.repeats)
        add_versus(report, CLIPS[name].title, count, result, TARGETS[name])
        ratios[count].append(result.ratio(TORCHCODEC))
    for count, found in ratios.items():
        if len(found) == len(TARGETS):
            mean = statistics.geometric_mean(found)
            verdict = report.at_least(f"the geometric mean for {count}", mean, 2.3)
            report.add("geometric mean", count, "", "", f"**{times(mean)}**", verdict, "")
    return report


def other_clips(settings: Settings) -> Report:
    """VP9, libaom and 1080p."""
    report = Report(VERSUS)
    for name, count in cases(OTHERS, settings):
        result = race(against_torchcodec(clip(name), {"count": count}), settings.repeats)
        add_versus(report, CLIPS[name].title, count, result, 1)
    return report


def short(settings: Settings) -> Report:
    """8 frames from each of 100 short clips, in a loop and with sample_many."""
    paths = short_clips()
    indices = selected(paths[0], {"count": 8})

    def each(read: Callable[[Path], Sequence[Any]]) -> Contender:
        return lambda: [read(path)[-1].copy() for path in paths]

    def pooled() -> list[Any]:
        batches: Iterator[Any] = framepick.sample_many(paths, 8)
        return [batch.data[-1].copy() for batch in batches]

    peers = {
        f"{TORCHCODEC}, threads={n}": each(partial(readers.torchcodec, indices=indices, threads=n))
        for n in (1, 2, 0)
    }
    report = Report(VERSUS)
    loop = each(partial(readers.ours, request={"count": 8}))
    for title, contender in (("in a loop", loop), ("`sample_many`", pooled)):
        result = race({OURS: contender, **peers}, min(settings.repeats, 3))
        add_versus(report, f"100 short clips, {title}", 8, result, 1)
    return report


def one_thread(settings: Settings) -> Report:
    """Every clip with one thread on each side."""
    report = Report(VERSUS)
    for name, count in cases([*TARGETS, *OTHERS], settings):
        path, request = clip(name), {"count": count}
        contenders = {
            OURS: partial(readers.ours, path, request, threads=1),
            TORCHCODEC: partial(readers.torchcodec, path, selected(path, request), 1),
        }
        result = race(contenders, min(settings.repeats, 3))
        add_versus(report, CLIPS[name].title, count, result, 1.2 if name in X264 else 1)
    return report


def iterate(settings: Settings) -> Report:
    """Iterating over every frame of x264."""
    report = Report(VERSUS)
    for name in settings.among(X264):
        result = race(against_torchcodec(clip(name), None), settings.repeats)
        add_versus(report, CLIPS[name].title, "all", result, 1.15)
    return report


def peers(settings: Settings) -> Report:
    """x264 against TorchCodec, decord, a PyAV serial pass and a PyAV seek for each frame."""
    names = [TORCHCODEC, "decord", "PyAV serial", "PyAV seeking"]
    report = Report(["clip", "frames", OURS, *names, "target over TorchCodec"])
    requests = {"8": {"count": 8}, "32": {"count": 32}, "2 fps": {"fps": 2}, "all": None}
    for name in settings.among(X264):
        for frames, request in requests.items():
            path, label = clip(name), f"{CLIPS[name].title}; {frames}"
            indices = selected(path, request)
            contenders = against_torchcodec(path, request)
            contenders["decord"] = partial(readers.decord, path, indices)
            contenders["PyAV serial"] = partial(readers.pyav_serial, path, indices)
            if indices is not None:
                contenders["PyAV seeking"] = partial(readers.pyav_seeking, path, indices)
            result = race(contenders, min(settings.repeats, 3))
            report.record(label, result)
            ratio = result.ratio(TORCHCODEC)
            verdict = report.at_least(label, ratio, 1.5) if frames.isdigit() else ""
            cells = [peer_cell(result, peer) for peer in names]
            report.add(CLIPS[name].title, frames, millis(result.seconds[OURS]), *cells, verdict)
    return report


def peer_cell(result: Race, peer: str) -> str:
    if not any(name.startswith(peer) for name in result.seconds):
        return ""
    agreement = result.agreement[result.best(peer)]
    return times(result.ratio(peer)) + ("" if agreement == "identical" else f" ({agreement})")


def resize(settings: Settings) -> Report:
    """Sampling at 448x252, against full size and against TorchCodec's Resize."""
    report = Report(["clip", "frames", "448x252", "full size", "target", "over TorchCodec"])
    for name, count in cases(["x264_g12", "x264_g250", "svt_g2"], settings):
        path, request, label = clip(name), {"count": count}, f"{CLIPS[name].title}; {count}"
        contenders = {
            OURS: partial(readers.ours, path, {**request, "size": SMALL}),
            **readers.torchcodecs(path, selected(path, request), size=SMALL),
            f"{OURS}, full size": partial(readers.ours, path, request),
        }
        result = race(contenders, settings.repeats)
        report.record(label, result)
        small, full = result.seconds[OURS], result.seconds[f"{OURS}, full size"]
        verdict = report.target(label, "no slower", small <= full)
        cells = (millis(small), millis(full), verdict, peer_cell(result, TORCHCODEC))
        report.add(CLIPS[name].title, count, *cells)
    return report


def slack(settings: Settings) -> Report:
    """Time and pictures decoded with 0, 0.1, 0.5 and 2 s of slack."""
    amounts = (0, 0.1, 0.5, 2)
    report = Report(["clip", "frames", *(f"{seconds} s" for seconds in amounts)])
    for name, count in cases(LONG_GROUPS, settings):
        path = clip(name)
        requests = {f"{OURS}, slack={s}": {"count": count, "slack": s} for s in amounts}
        contenders = {key: partial(readers.ours, path, r) for key, r in requests.items()}
        result = race(contenders, settings.repeats, compare=False)
        report.record(f"{CLIPS[name].title}; {count}", result)
        cells = [
            f"{millis(result.seconds[key])} ({planned_pictures(path, request)})"
            for key, request in requests.items()
        ]
        report.add(CLIPS[name].title, count, *cells)
    return report


def planned_pictures(path: Path, request: dict[str, Any]) -> int:
    with framepick.open(path) as video:
        return video.plan(video.select(**request)).pictures


def bare_decoding_seconds(path: Path, count: int) -> float:
    command = ["cargo", "run", "--quiet", "--release", "-p", "framepick", "--example", "floor"]
    return float(subprocess.check_output([*command, "--", str(path), str(count)]))


def floor(settings: Settings) -> Report:
    """framepick against the bare decoder's time for the planned pictures, divided by the cores."""
    report = Report(["clip", "frames", "pictures decoded", OURS, "floor", "above it", "target"])
    for name, count in cases(list(TARGETS), settings):
        path, request, label = clip(name), {"count": count}, f"{CLIPS[name].title}; {count}"
        least = bare_decoding_seconds(path, count) / cores()
        taken = race({OURS: partial(readers.ours, path, request)}, settings.repeats).seconds[OURS]
        report.figures[label] = {OURS: taken, "floor": least}
        met = taken <= least * 1.15
        verdict = report.target(label, "within 15%", met) if name in LONG_GROUPS else ""
        cells = (millis(taken), millis(least), f"{taken / least - 1:.0%}", verdict)
        report.add(CLIPS[name].title, count, planned_pictures(path, request), *cells)
    return report
