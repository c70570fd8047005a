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
from .apart import process_with
from .clips import CLIPS, clip, short_clips
from .report import Report, Settings, cores, millis, times
from .timing import OURS, Contender, Race, race

MAIN = ["x264_g12", "x264_g90", "x264_g250", "x265", "svt", "svt_g2"]
OTHERS = ["vp9", "aom", "x264_1080p"]
LONG_GROUPS = ["x264_g90", "x264_g250", "x265", "svt"]
COUNTS = (8, 32)
SMALL = (252, 448)
TORCHCODEC = "TorchCodec"
ALONE = f"{OURS}, threads=1"


def cases(names: list[str], settings: Settings) -> Iterator[tuple[str, int]]:
    return ((name, count) for name in settings.among(names) for count in COUNTS)


def selected(path: Path, request: dict[str, Any] | None) -> list[int] | None:
    with framepick.open(path) as video:
        return None if request is None else list(map(int, video.select(**request)))


def against_torchcodec(path: Path, request: dict[str, Any] | None) -> dict[str, Contender]:
    peers = readers.torchcodecs(path, selected(path, request))
    return {OURS: partial(readers.ours, path, request), **peers}


def peer_cell(result: Race, peer: str, ours: str = OURS) -> str:
    """The speed-up over that peer's best setting, and how the frames differ if they do."""
    if not any(name.startswith(peer) for name in result.seconds):
        return ""
    found = {result.agreement[result.best(peer)], result.agreement[ours]} - {"identical"}
    return times(result.ratio(peer, ours)) + (f" ({min(found)})" if found else "")


def sampling(settings: Settings) -> Report:
    """8 and 32 frames against TorchCodec: at its best setting, and with one thread each."""
    pairings = {"": (TORCHCODEC, OURS), ", one thread": (f"{TORCHCODEC}, threads=1", ALONE)}
    columns = [(count, kind) for kind in pairings for count in COUNTS]
    report = Report(["clip", *(f"{count} frames{kind}" for count, kind in columns)])

    def add_clip(name: str) -> list[float]:
        path, title, races = clip(name), CLIPS[name].title, {}
        for count in COUNTS:
            contenders = against_torchcodec(path, {"count": count})
            contenders[ALONE] = partial(contenders[OURS], threads=1)
            races[count] = race(contenders, settings.repeats)
            report.record(f"{title}; {count}", races[count])
        cells = [(races[count], *pairings[kind]) for count, kind in columns]
        report.add(title, *(f"{peer_cell(r, p, o)}, {millis(r.seconds[o])}" for r, p, o in cells))
        return [result.ratio(peer, ours) for result, peer, ours in cells]

    ratios = [add_clip(name) for name in settings.among(MAIN)]
    if len(ratios) == len(MAIN):
        means = map(statistics.geometric_mean, zip(*ratios, strict=True))
        report.add("**geometric mean of these six**", *(f"**{times(mean)}**" for mean in means))
    for name in settings.among(OTHERS):
        add_clip(name)
    return report


def jobs(settings: Settings) -> Report:
    """Iterating over every frame, resizing, and many short clips, against TorchCodec."""
    report = Report(["job", OURS, "speed-up"])

    def add(job: str, result: Race, ours: str = OURS) -> None:
        report.record(job, result)
        report.add(job, millis(result.seconds[ours]), peer_cell(result, TORCHCODEC, ours))

    path, request = clip("x264_g90"), {"count": 32}
    add("iterating over every frame", race(against_torchcodec(path, None), settings.repeats))

    resizing = {
        OURS: partial(readers.ours, path, {**request, "size": SMALL}),
        **readers.torchcodecs(path, selected(path, request), size=SMALL),
    }
    add("32 frames, resized to 448x252", race(resizing, settings.repeats))

    paths, request = short_clips(), {"count": 8}

    def each(read: Callable[[Path], Sequence[Any]]) -> Contender:
        return lambda: [read(path)[-1].copy() for path in paths]

    def pooled() -> list[Any]:
        batches: Iterator[Any] = framepick.sample_many(paths, 8)
        return [batch.data[-1].copy() for batch in batches]

    torchcodec = partial(readers.torchcodec, indices=selected(paths[0], request))
    contenders = {
        OURS: each(partial(readers.ours, request=request)),
        "pooled": pooled,
        **{f"{TORCHCODEC}, threads={n}": each(partial(torchcodec, threads=n)) for n in (1, 2, 0)},
    }
    result = race(contenders, settings.repeats)
    add("8 frames from each of 100 short clips, in a loop", result)
    add("the same with `sample_many`", result, "pooled")
    return report


def builds(settings: Settings) -> Report:
    """This build of framepick against the one given by --against."""
    report = Report(["clip", "frames", "this build", "the other", "speed-up", "on one thread"])
    ratios = []
    with process_with(settings.other_build) as move:
        for name, count in cases([*MAIN, *OTHERS], settings):
            read = partial(readers.ours, clip(name), {"count": count})
            alone = partial(read, threads=1)
            contenders = {OURS: read, "other": move(read), ALONE: alone, "alone": move(alone)}
            result = race(contenders, settings.repeats)
            ratios.append((result.ratio("other"), result.ratio("alone", ALONE)))
            seconds = (millis(result.seconds[build]) for build in (OURS, "other"))
            cells = (peer_cell(result, "other"), peer_cell(result, "alone", ALONE))
            report.add(CLIPS[name].title, count, *seconds, *cells)
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    report.add("geometric mean", "", "", "", *map(times, means))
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
    report = Report(["clip", "frames", "pictures decoded", OURS, "floor", "above it"])
    for name, count in cases(MAIN, settings):
        path, request, label = clip(name), {"count": count}, f"{CLIPS[name].title}; {count}"
        least = bare_decoding_seconds(path, count) / cores()
        taken = race({OURS: partial(readers.ours, path, request)}, settings.repeats).seconds[OURS]
        report.figures[label] = {OURS: taken, "floor": least}
        cells = (millis(taken), millis(least), f"{taken / least - 1:.0%}")
        report.add(CLIPS[name].title, count, planned_pictures(path, request), *cells)
    return report
