"""`ClipLoader` beside torch's `DataLoader` on TorchCodec, in the CPU time of all processes."""

from __future__ import annotations

import os
import shlex
import statistics
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import framepick

from .clips import CACHE, FPS, clip, encoded, footage, x264
from .report import Report, millis, times

LENGTH, STRIDE, SIDE, BATCH = 16, 4, 224, 8
SCALE, RATIO = (0.3, 1.0), (3 / 4, 4 / 3)
MEAN, STD = (0.45, 0.45, 0.45), (0.225, 0.225, 0.225)
# As Kinetics is: clips of ten seconds.
SECONDS = 10


def videos(whole: Path, count: int) -> list[Path]:
    cut = f"-i {shlex.quote(str(whole))} -frames:v {SECONDS * FPS} -c copy"
    parts = [encoded("ten_seconds", ".mp4", f"-ss {start} {cut}") for start in (0, 9, 18)]
    return [parts[number % len(parts)] for number in range(count)]


@dataclass
class TorchCodecClips:
    """The same job, written as TorchCodec's manual advises."""

    paths: list[Path]
    clips: int
    seek_mode: str

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, item: int) -> Any:
        import torch
        from torchcodec.decoders import VideoDecoder
        from torchcodec.samplers import clips_at_random_indices
        from torchvision.transforms import v2

        augment = v2.Compose(
            [
                v2.RandomResizedCrop(SIDE, SCALE, RATIO),
                v2.RandomHorizontalFlip(),
                v2.ToDtype(torch.float32, scale=True),
                v2.Normalize(MEAN, STD, inplace=True),
            ]
        )
        decoder = VideoDecoder(self.paths[item], seek_mode=self.seek_mode, num_ffmpeg_threads=1)
        sampled = clips_at_random_indices(
            decoder,
            num_clips=self.clips,
            num_frames_per_clip=LENGTH,
            num_indices_between_frames=STRIDE,
        )
        return [augment(frames) for frames in sampled.data]


def collate(items: list[Any]) -> Any:
    from torch.utils.data import default_collate

    return default_collate([frames for item in items for frames in item])


def theirs(paths: list[Path], clips: int, workers: int, seek_mode: str) -> Iterable[Any]:
    import torch

    torch.manual_seed(0)
    dataset = TorchCodecClips(paths, clips, seek_mode)
    return torch.utils.data.DataLoader(
        dataset, BATCH // clips, True, num_workers=workers, collate_fn=collate
    )


def ours(paths: list[Path], clips: int, **options: Any) -> Iterable[Any]:
    from framepick.torch import ClipLoader, RandomCrop

    output = {"size": (SIDE, SIDE), "layout": "NCHW", "normalize": (MEAN, STD)} | options
    crop = RandomCrop(SCALE, RATIO)
    loader = ClipLoader(
        paths, BATCH, LENGTH, stride=STRIDE, clips_per_video=clips, crop=crop, flip=0.5, **output
    )
    return (batch.data for batch in loader)


def seconds_for_a_clip(batches: Callable[[], Iterable[Any]]) -> float:
    """Workers count once they have ended. Every value is read, as a copy to a GPU would."""
    start, clips = sum(os.times()[:4]), 0
    for batch in batches():
        batch.max()
        clips += len(batch)
    return (sum(os.times()[:4]) - start) / clips


def clip_loader(name: str, repeats: int) -> Report:
    """16 frames at stride 4, a random crop to 224, a flip and float32, beside TorchCodec."""
    small = encoded("kinetics", ".mp4", f"{footage(340, 256)} {x264(90)}")
    result = Report(
        ["clips of 16 frames, CPU time for each", "framepick", "TorchCodec", "speed-up"]
    )
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        cache = framepick.FrameCache(folder)
        cache.fill(videos(small, 3))
        jobs: dict[str, tuple[list[Path], int, dict[str, Any]]] = {
            "340x256 H.264": (videos(small, 128), 1, {}),
            "720p H.264": (videos(clip(name), 48), 1, {}),
            "340x256, 4 clips of each video": (videos(small, 48), 4, {}),
            "340x256, every frame in the cache": (videos(small, 128), 1, {"frame_cache": cache}),
        }
        # Imports are not timed.
        for warm_up in (ours(videos(small, 1), 1), theirs(videos(small, 1), 1, 0, "approximate")):
            next(iter(warm_up))
        for label, (paths, clips, options) in jobs.items():
            contenders = {"framepick": partial(ours, paths, clips, **options)}
            # Without workers it pays for no shared memory, though it then stalls the loop.
            for workers in (0, 2):
                contenders[f"{workers} workers"] = partial(
                    theirs, paths, clips, workers, "approximate"
                )
            rounds = [list(map(seconds_for_a_clip, contenders.values())) for _ in range(repeats)]
            own, *peers = map(statistics.median, zip(*rounds, strict=True))
            result.figures[label] = dict(zip(contenders, [own, *peers], strict=True))
            result.add(label, millis(own), millis(min(peers)), times(min(peers) / own))
    return result
