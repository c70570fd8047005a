"""Video frames as a Ray Data dataset.

Tasks on the cluster first index every video and choose its frames. The driver then deals those
frames out among read tasks, which get the indexes with them.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import ray
from ray.data import DataContext, Dataset, Datasource, ReadTask
from ray.data.block import BlockAccessor, BlockMetadata

from ._native import VIDEO_EXTENSIONS
from ._numbers import Time
from ._operator import operator_limits, operator_settings
from ._options import Geometry, Limits, sampling
from ._output import Conversion, check_frames_apart, conversion
from ._shards import HOST, Job, Part, Survey, deal, read_parts, survey
from ._source import StorageOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["read_videos"]

_Path = str | os.PathLike[str]
_MAX_SURVEY_TASKS = 1000
_TASKS_A_CPU = 4
_NANOSECONDS_A_TASK = 2e9
_VIDEO_SUFFIXES = {f".{extension}" for extension in VIDEO_EXTENSIONS}


def read_videos(
    paths: _Path | Iterable[_Path],
    count: int | None = None,
    *,
    fps: float | None = None,
    min_frames: int = 1,
    max_frames: int | None = None,
    start: Time | None = None,
    end: Time | None = None,
    keyframes_only: bool = False,
    slack: Time | None = None,
    stream: int | None = None,
    seek: Literal["exact", "verified"] = "exact",
    geometry: Geometry = "cropped",
    frame_rate: float | None = None,
    limits: Limits | None = None,
    storage_options: StorageOptions | None = None,
    on_error: Callable[[str, Exception], object] | None = None,
    num_cpus: float = 1,
    concurrency: int | None = None,
    override_num_blocks: int | None = None,
    **output: Unpack[Conversion],
) -> Dataset:
    """A dataset with a row per frame: `path`, `frame_index`, `timestamp`, `frame` and `damaged`.

    The sampling and output arguments are those of `Video.sample`; with neither `count` nor `fps`,
    every frame is read. `stream`, `seek`, `geometry`, `frame_rate`, `limits` and `storage_options`
    are those of `open`. `damaged` marks a picture that the decoder had to conceal.

    Args:
        paths: Files, URLs, or folders to search for video files. Every node must reach them.
        on_error: Without it, a bad file or a frame with no picture fails the job. With it, what
            cannot be read is left out, and it is called with the path and the error: here for a
            file that does not open, and in the read task for one that fails later.
        num_cpus: The CPUs that each task reserves, and so the threads that it may use.
        concurrency: The most read tasks to run at once.
        override_num_blocks: How many read tasks to aim for.
    """
    if seek not in ("exact", "verified"):
        raise ValueError(f'seek must be "exact" or "verified", not {seek!r}')
    settings = operator_settings()
    sample: dict[str, Any] = {
        "count": count,
        "fps": fps,
        "min_frames": min_frames,
        "max_frames": max_frames,
        "start": start,
        "end": end,
        "keyframes_only": keyframes_only,
        "slack": settings.slack if slack is None else slack,
    }
    opening = {
        "stream": stream,
        "seek": seek,
        "geometry": geometry,
        "frame_rate": frame_rate,
        "limits": limits or operator_limits(),
        "storage_options": storage_options,
        "threads": max(1, int(num_cpus)),
    }
    if on_error is print:
        # Ray's progress bars replace `print` at some moment, after which the old one cannot pickle.
        on_error = _print
    job = Job(opening, sample, output, on_error, settings)
    # A wrong argument should fail here and now, not be reported as a fault of every file.
    sampling(**job.sampling_of(1))
    check_frames_apart(conversion(output))
    HOST.log_on()
    videos = _survey_on_cluster(_expand(paths), job, num_cpus)
    shares = deal(videos, override_num_blocks or _task_count(videos))
    return ray.data.read_datasource(
        FramepickDatasource(shares, job),
        num_cpus=num_cpus,
        concurrency=concurrency,
        # Left to itself Ray wants 200 blocks, and gets them by cutting ours into single frames.
        override_num_blocks=override_num_blocks or max(1, len(shares)),
    )


def _print(path: str, error: Exception) -> None:
    print(path, error)


def _expand(paths: _Path | Iterable[_Path]) -> list[str]:
    files: list[str] = []
    for path in map(os.fsdecode, [paths] if isinstance(paths, (str, os.PathLike)) else paths):
        if os.path.isdir(path):
            inside = (p for p in Path(path).rglob("*") if p.suffix.lower() in _VIDEO_SUFFIXES)
            files += sorted(str(p) for p in inside if not p.is_dir())
        else:
            files.append(path)
    if not files:
        raise ValueError("paths names no video files")
    return files


def _survey_on_cluster(paths: list[str], job: Job, num_cpus: float) -> list[Survey]:
    step = -(-len(paths) // _MAX_SURVEY_TASKS)
    task = ray.remote(num_cpus=num_cpus)(_survey_each)
    tasks = [task.remote(paths[at : at + step], job) for at in range(0, len(paths), step)]
    results = [result for batch in ray.get(tasks) for result in batch]
    videos = [result for result in results if isinstance(result, Survey)]
    misfit = next((result for result in results if isinstance(result, ValueError)), None)
    if misfit and not videos:
        raise misfit  # An argument that suits no video, such as a crop, is the caller's fault.
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, Exception):
            job.report(path, result)
    return videos


def _survey_each(paths: list[str], job: Job) -> list[Survey | Exception]:
    return [survey(path, job) for path in paths]


def _task_count(videos: list[Survey]) -> int:
    """Enough to even out the load, and to keep each task to a block and a few seconds."""
    block_bytes = DataContext.get_current().target_max_block_size or math.inf
    by_size = sum(video.output_bytes for video in videos) / block_bytes
    by_work = sum(video.group_costs.sum() for video in videos) / _NANOSECONDS_A_TASK
    by_cpus = _TASKS_A_CPU * ray.cluster_resources().get("CPU", 1)
    return math.ceil(max(by_size, by_work, by_cpus, 1))


class FramepickDatasource(Datasource):
    """Ray names the read stage after this class."""

    def __init__(self, shares: list[list[Part]], job: Job) -> None:
        super().__init__()
        self._shares, self._job = shares, job

    def estimate_inmemory_data_size(self) -> int:
        return sum(part.output_bytes for parts in self._shares for part in parts)

    def get_read_tasks(
        self,
        parallelism: int,
        per_task_row_limit: int | None = None,
        data_context: DataContext | None = None,
    ) -> list[ReadTask]:
        block_bytes = (data_context or DataContext.get_current()).target_max_block_size
        return [
            ReadTask(
                partial(_read_blocks, parts, self._job, block_bytes),
                # Ray would answer `count()` from a row count, which damage could make untrue.
                BlockMetadata(
                    num_rows=None,
                    size_bytes=sum(part.output_bytes for part in parts),
                    input_files=tuple(part.path for part in parts),
                    exec_stats=None,
                ),
                per_task_row_limit=per_task_row_limit,
            )
            for parts in self._shares
        ]


def _read_blocks(parts: list[Part], job: Job, block_bytes: int | None) -> Iterable[Any]:
    return map(BlockAccessor.batch_to_block, read_parts(parts, job, block_bytes))
