"""Dividing the frames of many videos among tasks that run on other machines."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._drop_in import Host
from ._errors import DamagedFrameError, Error
from ._index import Index
from ._operator import Settings
from ._results import Frames
from ._video import Video

HOST = Host("Ray Data", schemes=None, tone_map=True, geometry="cropped", frame_rate=None)

# What one file can cause. Anything else is a fault of the job.
_FILE_ERRORS = (Error, OSError, ValueError, IndexError)


@dataclass(frozen=True)
class Job:
    """What to do with every video."""

    opening: Mapping[str, Any]
    sampling: Mapping[str, Any]
    output: Mapping[str, Any]
    on_error: Callable[[str, Exception], object] | None = None
    settings: Settings = field(default_factory=Settings)
    """The driver's, since a task may have another environment."""
    folder: str = field(default_factory=os.getcwd)
    """Where relative paths start, since a task has another working directory."""

    def open(self, path: str, index: bytes | None = None) -> Video:
        """The video, with no cache: a task only ever moves forward."""
        return HOST.open(
            path if "://" in path else os.path.join(self.folder, path),
            self.settings,
            index=None if index is None else Index.from_bytes(index),
            cache_bytes=0,
            **self.opening,
        )

    def report(self, path: str, error: Exception) -> None:
        """Fails the job, unless its owner has chosen to go on without what cannot be read."""
        if self.on_error is None:
            raise error
        self.on_error(path, error)

    def sampling_of(self, num_frames: int) -> dict[str, Any]:
        """The arguments of `select` for a video of this length. By default they take all frames."""
        asked = self.sampling.get
        if asked("count") is None and asked("fps") is None and not asked("keyframes_only"):
            return {**self.sampling, "count": num_frames}
        return dict(self.sampling)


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
            frames = video.select(**job.sampling_of(len(video)))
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
                for block in _blocks(video, part.frames, rows, job, errors):
                    yield {"path": [path] * len(block["frame"]), **block}
        except _FILE_ERRORS as error:
            errors.append(error)
        # Not within the `try`, which would take an error of the handler's for the file's.
        for failure in errors:
            job.report(part.path, failure)


def _blocks(
    video: Video, frames: NDArray[np.int64], rows: int, job: Job, errors: list[Exception]
) -> Iterator[dict[str, NDArray[Any]]]:
    """The frames' columns, at most `rows` at a time."""
    if len(frames) <= rows:
        try:
            yield _columns(video.frames(frames, **job.output))
            return
        except DamagedFrameError:
            if job.on_error is None:
                raise
    # This costs a copy, but a call for each block would decode again from the entry point.
    singles = map(_columns, _pictures(video, frames, job, errors))
    while block := list(islice(singles, rows)):
        yield {name: np.concatenate([single[name] for single in block]) for name in block[0]}


def _columns(frames: Frames) -> dict[str, NDArray[Any]]:
    return {
        "frame_index": frames.indices,
        "timestamp": frames.timestamps,
        "frame": frames.data,
        "damaged": frames.damaged,
    }


def _pictures(
    video: Video, frames: NDArray[np.int64], job: Job, errors: list[Exception]
) -> Iterator[Frames]:
    """Each frame that has a picture. With `on_error`, the others' errors are added to `errors`."""
    pictures = video._iter_frames(frames, **job.output)
    for _ in frames:
        try:
            yield next(pictures)
        except DamagedFrameError as error:
            if job.on_error is None:
                raise
            errors.append(error)
