"""How many of the corpus's undamaged files each reader gets right.

The truth is the `ffmpeg` command's serial decode. Only the count and which picture comes back are
judged: a reader may round colours differently, and may turn or mirror frames as it likes.
"""

from __future__ import annotations

import importlib
import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tests import corpus
from tests.corpus import oracle
from tests.corpus.cache import cached

from .report import Report, Settings, cores

NAMES = [*corpus.INTACT, *corpus.REAL]
RIGHT, WRONG_FRAME, WRONG_COUNT, ERROR, DIED = OUTCOMES = (
    "right",
    "wrong frame",
    "wrong count only",
    "error",
    "hang or crash",
)
PROBES = 12
Opened = tuple[int, Callable[[int], Any]]


def open_framepick(module: Any, path: str) -> Opened:
    video = module.open(path)
    return len(video), lambda i: video.frames([i]).data[0]


def open_torchcodec(module: Any, path: str) -> Opened:
    decoder = module.VideoDecoder(path, seek_mode="exact", dimension_order="NHWC")
    return len(decoder), lambda i: decoder[i].numpy()


def open_decord(module: Any, path: str) -> Opened:
    reader = module.VideoReader(path)
    return len(reader), lambda i: reader[i].asnumpy()


def open_opencv(module: Any, path: str) -> Opened:
    capture = module.VideoCapture(path)

    def read(index: int) -> Any:
        capture.set(module.CAP_PROP_POS_FRAMES, index)
        return capture.read()[1][..., ::-1]

    return int(capture.get(module.CAP_PROP_FRAME_COUNT)), read


def open_pims(module: Any, path: str) -> Opened:
    reader = module.PyAVReaderIndexed(path)
    return len(reader), lambda i: np.asarray(reader[i])


READERS = {
    "framepick": ("framepick", open_framepick),
    "TorchCodec": ("torchcodec.decoders", open_torchcodec),
    "decord": ("decord", open_decord),
    "OpenCV": ("cv2", open_opencv),
    "pims": ("pims", open_pims),
}


def thumbnail(frame: Any) -> Any:
    """Small, grey and of unit contrast, so that range and matrix hardly matter."""
    if frame.dtype != np.uint8:
        frame = (frame / max(frame.max(), 1e-9) * 255).astype(np.uint8)
    grey = Image.fromarray(np.ascontiguousarray(frame)).convert("L")
    pixels = np.asarray(grey.resize((40, 30), Image.Resampling.BOX), np.float32)
    return (pixels - pixels.mean()) / max(pixels.std(), 16)


def truth(name: str) -> Path:
    """A file of thumbnails shaped (orientation, frame, height, width)."""
    path = corpus.path(name)

    def decode(*options: str) -> Any:
        command = ["ffmpeg", "-v", "quiet", "-threads", "1", *options, "-i", str(path)]
        command += ["-map", "0:V:0", "-fps_mode", "passthrough", "-pix_fmt", "rgb24"]
        command += ["-c:v", "ppm", "-f", "image2pipe", "-"]
        frames = []
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdout
            while ffmpeg.stdout.readline():
                width, height = map(int, ffmpeg.stdout.readline().split())
                ffmpeg.stdout.readline()
                pixels = np.frombuffer(ffmpeg.stdout.read(width * height * 3), np.uint8)
                frames.append(thumbnail(pixels.reshape(height, width, 3)))
        # The oracle knows of the lead-ins that FFmpeg 5.1 wrongly shows.
        return frames[-len(oracle.plane_hashes(path)) :]

    def build(out: Path) -> None:
        ways = [decode()]
        if "displaymatrix" in str(oracle.stream_info(path)):
            turns = (np.array(ways[0]), np.array(decode("-noautorotate")))
            ways = [np.flip(turn, axes) for turn in turns for axes in ((), 1, 2, (1, 2))]
        np.save(out, ways)

    return cached("thumbnails.npy", build)


def shows(frame: Any, index: int, expected: Any) -> bool:
    """Whether `frame` is near to frame `index`, and not clearly nearer to another."""
    distances = np.sqrt(((expected - thumbnail(frame)) ** 2).mean(axis=(2, 3))).min(axis=0)
    return bool(distances[index] < 0.5 and distances[index] <= distances.min() * 1.1 + 0.002)


def judge(opened: Opened, expected: Any) -> str:
    (length, read), true_length = opened, expected.shape[1]
    both = min(length, true_length)
    indices = [*random.Random(0).choices(range(both), k=PROBES), both - 1, 0] if both > 0 else []
    if not all(shows(read(index), index, expected) for index in indices):
        return WRONG_FRAME
    return RIGHT if length == true_length else WRONG_COUNT


def outcomes_of(reader: str, files: dict[str, list[str]]) -> dict[str, str]:
    """Judge each file in a child of its own, which may hang or crash."""
    module_name, opener = READERS[reader]
    module = importlib.import_module(module_name)
    outcomes = {}
    for name, (video, thumbnails) in files.items():
        if (child := os.fork()) == 0:
            signal.alarm(90 if name in corpus.REAL else 10)
            outcome = ERROR
            try:
                outcome = judge(opener(module, video), np.load(thumbnails))
            finally:
                os._exit(100 + OUTCOMES.index(outcome))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        outcomes[name] = OUTCOMES[status - 100] if status in range(100, 105) else DIED
    return outcomes


def scoreboard(settings: Settings) -> Report:
    """Files of the corpus that framepick, TorchCodec, decord, OpenCV and pims read correctly."""
    names = settings.among(NAMES)

    def run(reader: str) -> dict[str, str]:
        command = [sys.executable, "-m", __name__, reader]
        result = subprocess.run(command, input=files, capture_output=True, text=True, check=False)
        if result.returncode:
            raise RuntimeError(f"{reader} could not be scored:\n{result.stderr[-2000:]}")
        outcomes: dict[str, str] = json.loads(result.stdout.splitlines()[-1])
        return outcomes

    report = Report(["reader", f"right, of {len(names)}", *OUTCOMES[1:]])
    with ThreadPoolExecutor(cores()) as pool:
        truths = zip(names, pool.map(truth, names), strict=True)
        files = json.dumps({name: [str(corpus.path(name)), str(found)] for name, found in truths})
        for reader, outcomes in zip(READERS, pool.map(run, READERS), strict=True):
            report.figures[reader] = {name: o for name, o in outcomes.items() if o != RIGHT}
            counts = Counter(outcomes.values())
            report.add(reader, *(counts[outcome] for outcome in OUTCOMES))
    return report


if __name__ == "__main__":
    print("\n" + json.dumps(outcomes_of(sys.argv[1], json.load(sys.stdin))))
