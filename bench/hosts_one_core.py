"""The whole job on one core, from a file to a model's input, beside the host on TorchCodec."""

from __future__ import annotations

import ctypes
import os
import random
import re
import shlex
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import framepick

from .clips import CLIPS, FRAMES, clip, encoded
from .report import Report, millis, times
from .timing import OURS, Contender, Race, medians

HOST = "TorchCodec"
# As in the published checkpoints' video_preprocessor_config.json.
QWEN_SIZE = {"shortest_edge": 4096, "longest_edge": 25165824}
QWEN_JOBS = ((32, FRAMES), (128, FRAMES), (32, 180))
CLIP_COUNT, CLIP_LENGTH, CLIP_STRIDE, CLIP_SIZE, CLIP_SLACK = 24, 16, 2, (224, 224), 1.5


def sameness(ours: Any, theirs: Any) -> str:
    return "identical" if np.array_equal(ours, theirs) else "DIFFERENT"


def with_overhead(work: Callable[[], Any]) -> tuple[Any, float]:
    """A tensor, and the most megabytes that were resident beside it while it was made."""

    def resident(field: str) -> int:
        status = Path("/proc/self/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) * 1024

    ctypes.CDLL(None).malloc_trim(0)  # Or memory that earlier work has freed would hide the use.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident("VmRSS")
    result = work()
    return result, (resident("VmHWM") - before - result.nbytes) / 1e6


def noting_user_time(work: Contender, seconds: list[float]) -> Any:
    """It leaves out page faults, whose price differs most from one machine to the next."""
    before = os.times().user
    result = work()
    seconds.append(os.times().user - before)
    return result


def qwen3_vl(name: str, repeats: int) -> Report:
    """transformers' Qwen3-VL video processor, from a path to its patches."""
    from transformers import Qwen3VLVideoProcessor
    from transformers.video_processing_utils import BaseVideoProcessor as Base

    import framepick.transformers

    unchanged = patch.multiple(Base, preprocess=Base.preprocess, fetch_videos=Base.fetch_videos)
    framepick.transformers.register()
    processor = Qwen3VLVideoProcessor(size=QWEN_SIZE, cap_pixels_per_frame=False)

    def ours(path: Path, count: int) -> Any:
        return processor(str(path), num_frames=count, fps=None)["pixel_values_videos"]

    def theirs(path: Path, count: int) -> Any:
        with unchanged:
            return ours(path, count)

    columns = [OURS, HOST, "speed-up", "in user time", "memory above the result", "tensor"]
    result = Report([f"Qwen3-VL, {CLIPS[name].title}", *columns])
    ratios = []
    for count, length in QWEN_JOBS:
        path = clip(name)
        if length < FRAMES:
            cut = f"-i {shlex.quote(str(path))} -frames:v {length} -c copy"
            path = encoded(f"{name}_{length}", path.suffix, cut)
        jobs = {OURS: partial(ours, path, count), HOST: partial(theirs, path, count)}
        tensors, overheads = zip(*map(with_overhead, jobs.values()), strict=True)
        verdict = sameness(*tensors)
        del tensors
        user: dict[str, list[float]] = {reader: [] for reader in jobs}
        noted = {reader: partial(noting_user_time, jobs[reader], user[reader]) for reader in jobs}
        race = Race(medians(noted, repeats), {HOST: verdict})
        in_user_time = statistics.median(user[HOST]) / statistics.median(user[OURS])
        ratios.append((race.ratio(HOST), in_user_time))
        label = f"{count} of {length} frames"
        result.record(label, race)
        megabytes = "{:.0f} MB against {:.0f} MB".format(*overheads)
        cells = [*map(millis, race.seconds.values()), *map(times, ratios[-1])]
        result.add(label, *cells, megabytes, verdict)
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    result.add("geometric mean", "", "", *map(times, means), "", "")
    return result


def qwen_vl_utils(name: str, repeats: int) -> Report:
    """qwen-vl-utils' `fetch_video` at its defaults, for Qwen3-VL, in CPU time."""
    from qwen_vl_utils import vision_process

    import framepick.qwen_vl_utils

    def fetch(fused: bool | None) -> Any:
        framepick.qwen_vl_utils.register(fused=bool(fused))
        if fused is None:
            vision_process.FORCE_QWENVL_VIDEO_READER = "torchcodec"
        return vision_process.fetch_video({"video": str(clip(name))}, image_patch_size=16)

    ways = {HOST: None, "register()": False, "register(fused=True)": True}
    seconds: dict[str, list[float]] = {label: [] for label in ways}
    peaks, verdicts, expected = {}, {}, fetch(None)
    for label, fused in list(ways.items()) * repeats:
        before = time.process_time()
        frames, overhead = with_overhead(partial(fetch, fused))
        seconds[label].append(time.process_time() - before)
        peaks[label] = overhead + frames.nbytes / 1e6
        apart = frames.sub_(expected).abs_()
        levels = f"{apart.mean():.2f} levels apart on average, {apart.max():.0f} at most"
        verdicts[label] = levels if fused else sameness(apart.max(), 0)
        del frames, apart
    title = f"qwen-vl-utils, {CLIPS[name].title}"
    result = Report([title, "a sample", "speed-up", "peak memory", "tensor"], figures=seconds)
    for label in ways:
        ours, theirs = (statistics.median(seconds[way]) for way in (label, HOST))
        memory = f"{peaks[label]:.0f} MB"
        result.add(label, millis(ours), times(theirs / ours), memory, verdicts[label])
    return result


def random_clips(name: str, repeats: int) -> Report:
    """Opening a file, and taking 16 frames at a stride of 2 from a random place, at 224x224."""
    from torchcodec.decoders import VideoDecoder
    from torchvision.transforms.v2.functional import resize

    path, span = clip(name), CLIP_LENGTH * CLIP_STRIDE
    starts = random.Random(0).sample(range(FRAMES - span), CLIP_COUNT)

    def ours(start: int, **options: Any) -> Any:
        with framepick.open(path) as video:
            options.update(stride=CLIP_STRIDE, size=CLIP_SIZE, resampler="torch", layout="NCHW")
            return video.clips([start], CLIP_LENGTH, **options).data[0]

    def theirs(start: int) -> Any:
        decoder = VideoDecoder(path, seek_mode="approximate")
        return resize(decoder[start : start + span : CLIP_STRIDE], CLIP_SIZE)

    def each(one: Callable[..., Any], **options: Any) -> Contender:
        return lambda: [one(start, **options) for start in starts]

    slack = f"{OURS}, {CLIP_SLACK} s of slack"
    jobs = {
        OURS: each(ours),
        slack: each(ours, slack=CLIP_SLACK),
        f"{HOST}, then torchvision's resize": each(theirs),
    }
    exact, _, expected = (job() for job in jobs.values())
    race = Race(medians(jobs, repeats), {OURS: sameness(exact, expected)})
    result = Report([f"random clips, {CLIPS[name].title}", "a clip", "speed-up", "frames"])
    result.record(CLIPS[name].title, race)
    notes = {**race.agreement, slack: "of another start"}
    for label, seconds in race.seconds.items():
        ratio = times(race.ratio(HOST, label))
        result.add(label, millis(seconds / CLIP_COUNT), ratio, notes.get(label, ""))
    return result
