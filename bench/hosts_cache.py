"""The frame cache: CPU time on one core, beside framepick without it."""

from __future__ import annotations

import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import framepick

from .clips import CACHE, FRAMES, clip, encoded
from .hosts_one_core import QWEN_SIZE
from .report import Report, millis, times

MODEL_SIZE = (252, 448)
RANDOM_FRAMES = 200
FEW, MANY = 1000, 1_000_000

Job = Callable[[framepick.FrameCache | None], Any]


def cpu_seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def sample(path: Path, cache: framepick.FrameCache | None) -> None:
    framepick.open(path, frame_cache=cache).sample(32, size=MODEL_SIZE)


def random_frames(path: Path, cache: framepick.FrameCache | None) -> None:
    video = framepick.open(path, frame_cache=cache)
    for frame in random.Random(0).sample(range(FRAMES), RANDOM_FRAMES):
        video.frames([frame])


def qwen3_vl(path: Path) -> Job:
    from transformers import Qwen3VLVideoProcessor

    import framepick.transformers

    framepick.transformers.register()
    processor = Qwen3VLVideoProcessor(size=QWEN_SIZE, cap_pixels_per_frame=False)

    def job(cache: framepick.FrameCache | None) -> None:
        with patch.dict(os.environ, FRAMEPICK_CACHE_DIR=str(cache.folder) if cache else ""):
            processor(str(path), num_frames=32, fps=None)

    return job


def elsewhere(job: Job, cache: framepick.FrameCache) -> float:
    """The job's first run in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(cpu_seconds, partial(job, cache)).result()


def drop_from_memory(cache: framepick.FrameCache) -> None:
    """As if the cache were larger than memory: the system forgets its pages."""
    os.sync()
    for path in cache.folder.glob("*/??/*"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def frame_cache(name: str, repeats: int) -> Report:
    """Reads with the frame cache, in CPU time, beside the same without it."""
    jobs: dict[str, Job] = {
        "32 of 900 frames of 720p H.264 at 448x252, in a new process": partial(sample, clip(name)),
        "Qwen3-VL's processor on that file": qwen3_vl(clip(name)),
        f"{RANDOM_FRAMES} random frames of 480p AV1, full size": partial(
            random_frames, clip("svt_g2")
        ),
    }
    columns = ["no cache", "first pass", "second pass", "speed-up", "from the disk"]
    result = Report(["frame cache, one core", *columns])
    for number, (label, job) in enumerate(jobs.items()):
        job(None)
        rounds = []
        for _ in range(repeats):
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                cache = framepick.FrameCache(folder)
                plain, first = cpu_seconds(partial(job, None)), cpu_seconds(partial(job, cache))
                second = elsewhere(job, cache) if number == 0 else cpu_seconds(partial(job, cache))
                drop_from_memory(cache)
                start = time.perf_counter()
                job(cache)
                rounds.append((plain, first, second, time.perf_counter() - start))
        plain, first, second, cold = map(statistics.median, zip(*rounds, strict=True))
        result.figures[label] = rounds
        cells = millis(plain), f"{first / plain - 1:+.0%}", millis(second), times(plain / second)
        result.add(label, *cells, times(plain / cold))
    return result


def cache_entries(_: str, repeats: int) -> Report:
    """A hit in a cache of a million entries, beside one in a cache of a thousand. It takes 5 GB."""
    pictures = f"-f lavfi -i testsrc2=s=16x16:r=25 -frames:v {FEW} -c:v rawvideo -pix_fmt gray"
    whole = encoded("tiny", ".avi", pictures)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        caches = {count: framepick.FrameCache(Path(folder, str(count))) for count in (FEW, MANY)}
        paths = [Path(folder, f"{number}.avi") for number in range(MANY // FEW)]
        for path in paths:
            path.write_bytes(whole.read_bytes())
        time.sleep(1)  # A file that has just been written is known by its content, which all share.
        for count, cache in caches.items():
            assert cache.fill(paths[: count // FEW]) == count

        def hit(count: int, chance: random.Random) -> float:
            video = framepick.open(chance.choice(paths[: count // FEW]), frame_cache=caches[count])
            frames = chance.sample(range(FEW), FEW // 2)
            seconds = cpu_seconds(lambda: [video.frames([frame]) for frame in frames])
            assert video.stats.frames_from_cache == len(frames)
            return seconds / len(frames)

        chance = random.Random(0)
        rounds = [[hit(count, chance) for count in caches] for _ in range(5 * repeats)]
    few, many = map(statistics.median, zip(*rounds, strict=True))
    result = Report(["a hit among", f"{FEW:,} entries", f"{MANY:,} entries", "ratio"])
    result.add("one 16x16 frame", f"{few * 1e6:.0f} µs", f"{many * 1e6:.0f} µs", times(many / few))
    return result
