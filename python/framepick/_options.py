"""The arguments of opening and of sampling, checked and put in the engine's terms."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from . import _native
from ._index import Index
from ._numbers import Time, natural, real, time

Seek: TypeAlias = Literal["exact", "verified", "approximate"]
OnDamage: TypeAlias = Literal["raise", "nearest"]
IndexLike: TypeAlias = Index | str | os.PathLike[str]
Progress: TypeAlias = Callable[[str, int, int], object]


@dataclass(frozen=True)
class Limits:
    """What a video or a request may cost before it is refused."""

    max_pixels: int = _native.DEFAULT_LIMITS["max_pixels"]
    """Pixels in one picture."""
    max_frames: int = _native.DEFAULT_LIMITS["max_frames"]
    """Frames in the video."""
    max_output_bytes: int = _native.DEFAULT_LIMITS["max_output_bytes"]
    """Bytes that one call returns."""
    timeout: float | None = None
    """Seconds that one call may take."""
    max_spool_bytes: int = _native.DEFAULT_LIMITS["max_spool_bytes"]
    """Bytes copied to a temporary file from a source that cannot seek."""

    def __post_init__(self) -> None:
        for name in _native.DEFAULT_LIMITS:
            object.__setattr__(self, name, natural(getattr(self, name), name))
        if self.timeout is not None:
            seconds = time(self.timeout, "timeout")
            if not seconds >= 0:
                raise ValueError(f"timeout must be at least 0 seconds, not {seconds}")
            object.__setattr__(self, "timeout", seconds)


def in_data_loader_worker() -> bool:
    # In a worker torch is imported already; anywhere else it must not be.
    worker_info = getattr(sys.modules.get("torch.utils.data"), "get_worker_info", None)
    return worker_info is not None and worker_info() is not None


def open_options(
    *,
    stream: int | None,
    threads: int | None,
    seek: Seek,
    on_damage: OnDamage,
    limits: Limits | None,
    cache_bytes: int | None = None,
    index: IndexLike | None = None,
    progress: Progress | None = None,
) -> _native.Options:
    if limits is not None and not isinstance(limits, Limits):
        raise TypeError(f"limits must be a framepick.Limits, not {type(limits).__name__}")
    if index is not None and not isinstance(index, (Index, str, os.PathLike)):
        raise TypeError(f"index must be an Index or a path, not {type(index).__name__}")
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be callable, not {type(progress).__name__}")
    if threads is None and in_data_loader_worker():
        threads = 1
    return _native.Options(
        stream=None if stream is None else natural(stream, "stream"),
        threads=None if threads is None else natural(threads, "threads", 1),
        seek=seek,
        on_damage=on_damage,
        limits=limits,
        cache_bytes=None if cache_bytes is None else natural(cache_bytes, "cache_bytes"),
        index=index._handle if isinstance(index, Index) else None,
        index_path=None if index is None or isinstance(index, Index) else os.fsdecode(index),
        progress=progress,
    )


def sampling(
    count: int | None,
    fps: float | None,
    min_frames: int,
    max_frames: int | None,
    start: Time | None,
    end: Time | None,
    keyframes_only: bool,
    slack: Time,
) -> _native.Selection:
    return _native.Selection.sample(
        count=None if count is None else natural(count, "count"),
        fps=None if fps is None else real(fps, "fps"),
        min_frames=natural(min_frames, "min_frames"),
        max_frames=None if max_frames is None else natural(max_frames, "max_frames"),
        start=None if start is None else time(start, "start"),
        end=None if end is None else time(end, "end"),
        keyframes_only=bool(keyframes_only),
        slack=time(slack, "slack"),
    )
