"""Dividing the frames of many videos among tasks that run on other machines."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import DamagedFrameError, Error
from ._index import Index
from ._video import Video

# What one file can cause. Anything else is a fault of the job.
_FILE_ERRORS = (Error, OSError, ValueError, IndexError)


@dataclass(frozen=True)
class Job:
    """What to do with every video."""

    opening: Mapping[str, Any]
    sampling: Mapping[str, Any]
    output: Mapping[str, Any]
    on_error: Callable[[str, Exception], object]
    folder: str = field(default_factory=os.getcwd)
    """Where relative paths start, since a task has another working directory."""

    def open(self, path: str, index: bytes | None = None) -> Video:
        """The video, with no cache: a task only ever moves forward."""
        return Video(
            path if "://" in path else os.path.join(self.folder, path),
            index=None if index is None else Index.from_bytes(index),
            cache_bytes=0,
            **self.opening,
        )

    def select(self, video: Video) -> NDArray[np.int64]:
        """The wanted frames: by default, all of them."""
        asked = self.sampling.get
        if asked("count") is None and asked("fps") is None and not asked("keyframes_only"):
            return video.select(**{**self.sampling, "count": len(video)})
        return video.select(**self.sampling)


@dataclass(frozen=True)
class Part:
    """Ascending frames of one video, with all that it takes to read them without a scan."""

    path: str
    index: bytes
    frames: NDArray[np.int64]
    frame_bytes: int

    @property
    def output_bytes(self) -> int:
        return self.frame_bytes * len(self.frames)


@dataclass(frozen=True)
class Survey(Part):
    """All the wanted frames of a video, in groups that share an entry point."""

    group_starts: NDArray[np.intp]
    """Positions in `frames`."""
    group_costs: NDArray[np.float64]
    """Nanoseconds to decode and convert, as the planner guesses them."""


def survey(path: str, job: Job) -> Survey | Exception:
    """Indexes a video and chooses its frames, or gives the reason why it cannot be read."""
    try:
        with job.open(path) as video:
            frames = job.select(video)
            empty = video.frames([], **job.output).data
            index = video.index.to_bytes()
            firsts, costs = video._handle.run_costs(video._numbered(frames))
    except _FILE_ERRORS as error:
        return error
    frame_bytes = int(np.prod(empty.shape[1:])) * empty.itemsize
    return Survey(path, index, frames, frame_bytes, np.searchsorted(frames, firsts), costs)


def deal(videos: list[Survey], tasks: int) -> list[list[Part]]:
    """At most `tasks` shares of about equal cost, in order.

    A video is cut only between groups, so no picture is decoded for two shares.
    """
    total = sum(video.group_costs.sum() for video in videos)
    shares: defaultdict[int, list[Part]] = defaultdict(list)
    dealt = 0.0
    for video in (video for video in videos if len(video.frames)):
        ends = dealt + np.cumsum(video.group_costs)
        dealt = ends[-1]
        owners = ((ends - video.group_costs / 2) / total * tasks).astype(np.int64)
        distinct, firsts = np.unique(owners, return_index=True)
        stretches = np.split(video.frames, video.group_starts[firsts[1:]])
        for owner, frames in zip(distinct, stretches, strict=True):
            shares[int(owner)].append(Part(video.path, video.index, frames, video.frame_bytes))
    return list(shares.values())


def read_parts(parts: list[Part], job: Job, block_bytes: int | None) -> Iterator[dict[str, Any]]:
    """The parts' rows, as columns of at most `block_bytes` or else of one frame."""
    for part in parts:
        rows = max(1, block_bytes // part.frame_bytes) if block_bytes else len(part.frames)
        # A column of text cannot hold the bytes of a name that is not UTF-8.
        path = os.fsencode(part.path).decode(errors="backslashreplace")
        errors: list[Exception] = []
        try:
            with job.open(part.path, part.index) as video:
                timestamps = video.timestamps
                for numbers, pixels in _blocks(video, part.frames, rows, job, errors):
                    yield {
                        "path": [path] * len(numbers),
                        "frame_index": numbers,
                        "timestamp": timestamps[numbers],
                        "frame": pixels,
                    }
        except _FILE_ERRORS as error:
            errors.append(error)
        for failure in errors:
            job.on_error(part.path, failure)


def _blocks(
    video: Video, frames: NDArray[np.int64], rows: int, job: Job, errors: list[Exception]
) -> Iterator[tuple[NDArray[np.int64], NDArray[Any]]]:
    """Frame numbers and pixels, at most `rows` at a time."""
    if len(frames) <= rows:
        with suppress(DamagedFrameError):
            yield frames, video.frames(frames, **job.output).data
            return
    # This costs a copy, but a call for each block would decode again from the entry point.
    pictures = _pictures(video, frames, job, errors)
    while block := list(islice(pictures, rows)):
        numbers, pixels = zip(*block, strict=True)
        yield np.array(numbers, np.int64), np.stack(pixels)


def _pictures(
    video: Video, frames: NDArray[np.int64], job: Job, errors: list[Exception]
) -> Iterator[tuple[int, NDArray[Any]]]:
    """Each frame that has a picture. The errors of the others are added to `errors`."""
    pictures = video.iter(frames, **job.output)
    for frame in frames:
        try:
            yield frame, next(pictures)
        except DamagedFrameError as error:
            errors.append(error)
