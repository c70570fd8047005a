"""The other readers. Those in `APART` are installed on first use, each in a folder of its own."""

from __future__ import annotations

import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from . import readers
from .apart import process_with
from .clips import CACHE, CLIPS, clip
from .report import Report, Settings, millis
from .sampling import TORCHCODEC, against_torchcodec, peer_cell, selected
from .timing import OURS, race

COMPARED_ON = ["x264_g90", "x265", "svt"]
REQUEST = {"count": 32}
APART = {
    "decord2": ["decord2==3.4.0"],
    "tensorcodec": ["tensorcodec==0.4.1", "tensorcodec-av==0.4.1"],
    "video-reader-rs": ["video-reader-rs==0.4.5"],
}
# Each with the settings worth trying, of which the best counts.
READERS = {
    "decord": [readers.decord],
    "decord2": [readers.decord],
    "tensorcodec": [partial(readers.tensorcodec, threads=threads) for threads in (2, 0)],
    "video-reader-rs": [readers.video_reader_rs],
    "PyAV, one pass": [readers.pyav_serial],
    "PyAV, seeking": [readers.pyav_seeking],
}
# decord's own FFmpeg has no software decoder for AV1.
CANNOT = {("decord", "svt")}


def installed(requirements: list[str]) -> Path:
    folder = CACHE / requirements[0].replace("==", "-")
    if not folder.exists():
        print(f"Installing {requirements[0]} into {folder}", flush=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--no-deps", "--target", folder, *requirements], check=True)
    return folder


def rivals(settings: Settings) -> Report:
    """32 frames against decord, decord2, tensorcodec, video-reader-rs and PyAV."""
    labels = [APART[name][0].replace("==", " ") if name in APART else name for name in READERS]
    report = Report(["clip", OURS, TORCHCODEC, *labels])
    with ExitStack() as stack:
        moves = {
            reader: stack.enter_context(process_with(installed(requirements)))
            for reader, requirements in APART.items()
        }
        for name in settings.among(COMPARED_ON):
            path = clip(name)
            indices = selected(path, REQUEST)
            contenders = against_torchcodec(path, REQUEST)
            for reader, ways in READERS.items():
                for number, way in enumerate([] if (reader, name) in CANNOT else ways):
                    contender = partial(way, path, indices)
                    move = moves.get(reader)
                    contenders[f"{reader}: {number}"] = move(contender) if move else contender
            result = race(contenders, settings.repeats)
            report.record(name, result)
            cells = [peer_cell(result, peer) for peer in (TORCHCODEC, *(f"{r}:" for r in READERS))]
            report.add(CLIPS[name].title, millis(result.seconds[OURS]), *cells)
    return report
