"""framepick inside its hosts, beside their own readers. Run it under scripts/isolate-ray.

The results join those of `python -m bench`, whose --write-docs puts them into the docs.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from importlib import metadata
from multiprocessing import get_context
from typing import Any

import framepick

from . import report
from .__main__ import RESULTS
from .clips import CLIPS, clip
from .hosts_cache import cache_entries, frame_cache
from .hosts_cluster import local_cluster
from .hosts_loader import clip_loader
from .hosts_one_core import qwen3_vl, qwen_vl_utils, random_clips
from .report import Report, cores, millis, times
from .timing import OURS, Race, agreement, medians

DEFAULT_CLIP = "x264_g90"
VLLM_DECODERS: dict[str, tuple[str, dict[str, Any]]] = {
    OURS: ("framepick", {}),
    "OpenCV": ("opencv", {}),
    "TorchCodec": ("opencv", {"backend": "torchcodec"}),
    "TorchCodec, 1 thread": ("opencv", {"backend": "torchcodec", "num_ffmpeg_threads": 1}),
}
VLLM_FRAMES = 32
VLLM_POOL = 8
RAY_FPS = 2
RAY_VIDEOS_A_CORE = 2


def vllm(name: str, repeats: int) -> Report:
    """Requests a second for vLLM's default of 32 frames, alone and from its pool of 8 threads."""
    from vllm.multimodal.video import VIDEO_LOADER_REGISTRY

    import framepick.vllm

    framepick.vllm.register()
    data = clip(name).read_bytes()

    def request(loader: str, options: dict[str, Any]) -> Any:
        return VIDEO_LOADER_REGISTRY.load(loader).load_bytes(data, VLLM_FRAMES, **options)[0]

    def at_once(one: Callable[[], Any], requests: int) -> list[int]:
        with ThreadPoolExecutor(requests) as pool:
            return list(pool.map(lambda _: len(one()), range(requests)))

    decoders = {label: partial(request, *how) for label, how in VLLM_DECODERS.items()}
    expected = decoders[OURS]()
    verdicts = {label: agreement(expected, one()) for label, one in decoders.items()}
    host = f"vLLM {metadata.version('vllm')}, requests a second"
    result = Report([host, *decoders, "over the best", "RGB"])
    # A round of eight takes eight times as long and averages as many requests, so it gets fewer.
    for requests, rounds in ((1, repeats), (VLLM_POOL, max(1, repeats - 1))):
        batches = {label: partial(at_once, one, requests) for label, one in decoders.items()}
        race = Race(medians(batches, rounds), verdicts)
        best = min((label for label in decoders if label != OURS), key=race.seconds.__getitem__)
        ratio = race.seconds[best] / race.seconds[OURS]
        label = f"{CLIPS[name].title}; {requests} at once"
        rates = (f"{requests / seconds:.2f}" for seconds in race.seconds.values())
        result.record(label, race)
        result.add(label, *rates, times(ratio), verdicts[best])
    return result


def ray_data(name: str, repeats: int) -> Report:
    """Full-size frames at 2 fps, read and iterated over on a local cluster with a CPU a core."""
    import ray

    import framepick.ray

    paths = [str(clip(name))] * (RAY_VIDEOS_A_CORE * cores())
    peer = "ray.data.read_videos"

    def rows(read: Callable[..., Any]) -> list[Any]:
        """Every row's frame number, and each block's first frame to check the pixels by."""
        batches = read(paths, fps=RAY_FPS).iter_batches(batch_size=None)
        return [(batch["frame_index"].copy(), batch["frame"][0].copy()) for batch in batches]

    readers = {
        OURS: partial(rows, framepick.ray.read_videos),
        peer: partial(rows, ray.data.read_videos),
    }
    with local_cluster([cores()], store_bytes=2**30 * cores()):
        warm_up = {label: read() for label, read in readers.items()}
        race = Race(
            medians(readers, repeats), {label: check(name, b) for label, b in warm_up.items()}
        )
    counts = [sum(len(indices) for indices, _ in batches) for batches in warm_up.values()]
    label = f"{len(paths)} videos, {CLIPS[name].title}"
    host = f"Ray {ray.__version__}, {RAY_FPS} fps"
    result = Report([host, "rows", OURS, peer, "speed-up", "RGB"])
    result.record(label, race)
    ratio = race.ratio(peer)
    seconds = map(millis, race.seconds.values())
    verdicts = " and ".join(race.agreement.values())
    rows_cell = " and ".join(map(str, counts))
    result.add(label, rows_cell, *seconds, times(ratio), verdicts)
    return result


def check(name: str, batches: list[Any]) -> str:
    """The two readers spread their frames differently, so each is held against a serial decode."""
    with framepick.open(clip(name)) as video:
        expected = video.serial([indices[0] for indices, _ in batches]).data
    return agreement(list(expected), [frame for _, frame in batches])


ON_ONE_CORE = {
    "qwen3-vl": qwen3_vl,
    "qwen-vl-utils": qwen_vl_utils,
    "random-clips": random_clips,
    "frame-cache": frame_cache,
    "cache-entries": cache_entries,
}
SECTIONS = {**ON_ONE_CORE, "clip-loader": clip_loader, "vllm": vllm, "ray": ray_data}


def run(section: str, name: str, repeats: int) -> Report:
    """Runs a section in a new process, since libraries count the cores once, as they start."""
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(everywhere)} if section in ON_ONE_CORE else everywhere)
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            result = process.submit(SECTIONS[section], name, repeats).result()
    finally:
        os.sched_setaffinity(0, everywhere)
    result.machine = report.describe_machine()
    return result


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.hosts", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--repeats", type=int, default=3, help="timed rounds (default: 3)")
    parser.add_argument("--clip", choices=CLIPS, help="instead of the usual one; not saved")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    os.environ.update(HF_HUB_OFFLINE="1", VLLM_NO_USAGE_STATS="1", VLLM_LOGGING_LEVEL="ERROR")
    fresh = {}
    for name in args.sections or SECTIONS:
        print(f"{name}: {SECTIONS[name].__doc__}", flush=True)
        fresh[name] = run(name, args.clip or DEFAULT_CLIP, args.repeats)
        if not args.clip:
            report.save(report.load(RESULTS) | fresh, RESULTS)
    for name, result in fresh.items():
        print(f"\n## {name}\n\n{result.markdown()}")
    return int(any(result.frames_differ for result in fresh.values()))


if __name__ == "__main__":
    sys.exit(main())
