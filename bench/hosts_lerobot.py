"""The real LeRobot's dataset behind torch's DataLoader and framepick's: `make bench-lerobot`.

The results join those of `python -m bench`, whose --write-docs puts them into the docs.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import cycle
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
import torch
from lerobot.datasets import LeRobotDataset

import framepick
import framepick.lerobot

from . import report
from .clips import CACHE, COCKATOO, STREET
from .report import RESULTS, Report, millis, times
from .timing import OURS, Race, medians

HOST, CACHED = "TorchCodec", f"{OURS}, from the frame cache"
NAME, SIZE = "local/two_cameras", (480, 640)
CAMERAS = {"observation.images.wrist": COCKATOO, "observation.images.top": STREET}
EPISODES, EPISODE_FRAMES = 4, 140


def recording() -> Path:
    """A dataset by LeRobot's own writer, with its default codec, made on first use."""
    folder = CACHE / "lerobot_two_cameras"
    if folder.exists():
        return folder
    unfinished = folder.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    camera = {"dtype": "video", "shape": (*SIZE, 3), "names": ["height", "width", "channels"]}
    vectors = ("observation.state", "action")
    features = {key: dict(camera) for key in CAMERAS}
    features |= {key: {"dtype": "float32", "shape": (6,), "names": None} for key in vectors}
    dataset = LeRobotDataset.create(NAME, fps=30, root=unfinished, features=features)
    footage = {key: cycle(framepick.open(path).iter(size=SIZE)) for key, path in CAMERAS.items()}
    chance = np.random.default_rng(0)
    for _ in range(EPISODES):
        for _ in range(EPISODE_FRAMES):
            frame = {key: next(frames) for key, frames in footage.items()}
            frame |= {key: chance.random(6, np.float32) for key in vectors}
            dataset.add_frame({**frame, "task": "look"})
        dataset.save_episode()
    dataset.finalize()
    return unfinished.rename(folder)


def cpu_seconds() -> float:
    """Of this process and all its workers, in user and system time."""
    me = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in [me, *me.children(recursive=True)])


class Epochs:
    """A loader that is set up as LeRobot's trainer sets it up, under these variables."""

    def __init__(
        self, kind: Callable[..., Any], batch_size: int, workers: int, **variables: str
    ) -> None:
        self._variables = variables
        dataset = LeRobotDataset(
            NAME, root=recording(), video_backend="torchcodec", return_uint8=True
        )
        self._device = torch.zeros((batch_size, 3, *SIZE), dtype=torch.uint8)
        self._loader = kind(
            dataset,
            batch_size,
            shuffle=True,
            generator=torch.Generator().manual_seed(0),
            num_workers=workers,
            persistent_workers=workers > 0,
            multiprocessing_context="spawn" if workers else None,
        )

    def digest(self) -> str:
        """Of an epoch's tensors."""
        digest = hashlib.sha256()
        with self._environment():
            for batch in self._loader:
                for value in batch.values():
                    if isinstance(value, torch.Tensor):
                        digest.update(value.contiguous().numpy())
        return digest.hexdigest()

    def seconds(self) -> float:
        """The CPU time for a sample. Every frame is copied once, as it would be to a GPU."""
        with self._environment():
            start = cpu_seconds()
            for batch in self._loader:
                for key in CAMERAS:
                    self._device[: len(batch[key])].copy_(batch[key])
            return (cpu_seconds() - start) / len(self._loader.dataset)

    def _environment(self) -> AbstractContextManager[Any]:
        # LeRobot gives TorchCodec one thread too.
        return patch.dict(os.environ, FRAMEPICK_THREADS="1", **self._variables)


def race(batch_size: int, workers: int, repeats: int) -> Race:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        loaders = {
            HOST: Epochs(torch.utils.data.DataLoader, batch_size, workers),
            OURS: Epochs(framepick.lerobot.DataLoader, batch_size, workers),
            CACHED: Epochs(
                framepick.lerobot.DataLoader, batch_size, workers, FRAMEPICK_CACHE_DIR=folder
            ),
        }
        # The first epoch starts the workers and fills the cache, and the second is compared.
        digests = {name: [one.digest(), one.digest()] for name, one in loaders.items()}
        verdicts = {
            name: "identical" if digest == digests[HOST] else "DIFFERENT"
            for name, digest in digests.items()
        }
        return Race(medians(loaders, repeats), verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.hosts_lerobot", description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="timed epochs (default: 3)")
    parser.add_argument("--batch-size", type=int, default=8, help="default: 8, as the trainer's")
    parser.add_argument("--workers", type=int, nargs="+", default=[2, 0], help="default: 2 and 0")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    torch.set_num_threads(1)  # Its idle threads spin, which would count as CPU time.
    CACHE.mkdir(parents=True, exist_ok=True)
    title = "LeRobot, 2 cameras of 640x480, uint8: CPU for a sample"
    result = Report([title, HOST, OURS, "speed-up", CACHED, "speed-up", "batches"])
    for workers in args.workers:
        label = f"batches of {args.batch_size}, {workers or 'no'} workers"
        raced = race(args.batch_size, workers, args.repeats)
        result.record(label, raced)
        cells = [millis(raced.seconds[HOST])]
        for name in (OURS, CACHED):
            cells += [millis(raced.seconds[name]), times(raced.ratio(HOST, name))]
        result.add(label, *cells, min(raced.agreement.values()))
    result.machine = report.describe_machine(("lerobot", "torch", "torchcodec"))
    report.save(report.load(RESULTS) | {"lerobot": result}, RESULTS)
    print(f"\n{result.markdown()}")
    return int(result.frames_differ)


if __name__ == "__main__":
    sys.exit(main())
