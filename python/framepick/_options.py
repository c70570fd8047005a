"""The arguments of opening and of sampling, checked and put in the engine's terms."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict

from . import _native
from ._callbacks import Register, keep
from ._index import Index
from ._numbers import Time, epsilon, natural, real, time, times

if TYPE_CHECKING:
    from ._frame_cache import FrameCache

Seek: TypeAlias = Literal["exact", "verified", "approximate"]
Geometry: TypeAlias = Literal["cropped", "stored", "display"]
OnDamage: TypeAlias = Literal["raise", "nearest"]
IndexLike: TypeAlias = Index | str | os.PathLike[str]
Progress: TypeAlias = Callable[[str, int, int], object]
Rule: TypeAlias = Literal["displayed", "nearest", "next"]


class Cancel(Protocol):
    """An event, such as `threading.Event`."""

    def is_set(self) -> bool: ...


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
        object.__setattr__(self, "timeout", _timeout(self.timeout))


def _timeout(value: Time | None) -> float | None:
    seconds = None if value is None else time(value, "timeout")
    if seconds is not None and not seconds >= 0:
        raise ValueError(f"timeout must be at least 0 seconds, not {seconds}")
    return seconds


_DEFAULT_LIMITS = Limits()


def watching(timeout: Time | None, cancel: Cancel | None) -> _native.Watch:
    if cancel is not None and not hasattr(cancel, "is_set"):
        raise TypeError(f"cancel must be a threading.Event, not {type(cancel).__name__}")
    return _timeout(timeout), None if cancel is None else cancel.is_set


def in_data_loader_worker() -> bool:
    # In a worker torch is imported already; anywhere else it must not be.
    worker_info = getattr(sys.modules.get("torch.utils.data"), "get_worker_info", None)
    return worker_info is not None and worker_info() is not None


class OpenOptions(TypedDict, total=False):
    """The options of `open`."""

    stream: int | None
    threads: int | None
    seek: Seek
    frame_rate: float | None
    index: IndexLike | None
    on_damage: OnDamage
    geometry: Geometry
    limits: Limits | None
    cache_bytes: int | None
    frame_cache: FrameCache | None
    storage_options: Mapping[str, Any] | None
    progress: Progress | None


@dataclass
class _Checked:
    """The options of opening, in the types that the engine takes."""

    stream: int | None
    threads: int | None
    seek: str
    frame_rate: float | None
    on_damage: str
    geometry: str
    limits: Limits
    cache_bytes: int | None
    frame_cache: _native.FrameCache | None
    index: _native.Index | None
    index_path: str | None
    progress: Progress | None


def open_options(
    *,
    stream: int | None = None,
    threads: int | None = None,
    seek: Seek = "exact",
    frame_rate: float | None = None,
    on_damage: OnDamage = "raise",
    limits: Limits | None = None,
    geometry: Geometry = "cropped",
    cache_bytes: int | None = None,
    frame_cache: FrameCache | None = None,
    index: IndexLike | None = None,
    progress: Progress | None = None,
    register: Register = keep,
    beside: _native.Options | None = None,
) -> _native.Options:
    """Videos that are opened `beside` others share their `cache_bytes`."""
    if limits is not None and not isinstance(limits, Limits):
        raise TypeError(f"limits must be a framepick.Limits, not {type(limits).__name__}")
    if index is not None and not isinstance(index, (Index, str, os.PathLike)):
        raise TypeError(f"index must be an Index or a path, not {type(index).__name__}")
    if frame_cache and not isinstance(getattr(frame_cache, "_handle", None), _native.FrameCache):
        raise TypeError(f"frame_cache must be a FrameCache, not {type(frame_cache).__name__}")
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be callable, not {type(progress).__name__}")
    if threads is None and in_data_loader_worker():
        threads = 1
    checked = _Checked(
        stream=None if stream is None else natural(stream, "stream"),
        threads=None if threads is None else natural(threads, "threads", 1),
        seek=seek,
        frame_rate=None if frame_rate is None else real(frame_rate, "frame_rate"),
        on_damage=on_damage,
        geometry=geometry,
        limits=limits or _DEFAULT_LIMITS,
        cache_bytes=None if cache_bytes is None else natural(cache_bytes, "cache_bytes"),
        frame_cache=None if frame_cache is None else frame_cache._handle,
        index=index._handle if isinstance(index, Index) else None,
        index_path=None if index is None or isinstance(index, Index) else os.fsdecode(index),
        progress=None if progress is None else register(progress),
    )
    return _native.Options(checked, beside)


def take_open_options(options: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """Takes the options for opening several videos out of a call's, and their `storage_options`."""
    taken = {
        name: options.pop(name) for name in OpenOptions.__annotations__.keys() & options.keys()
    }
    if taken.get("index") is not None:
        raise ValueError("an index belongs to one video, not to several")
    return taken, taken.pop("storage_options", None)


def timing(
    seconds: Iterable[Time] | Time, rule: Rule, tolerance: Time | None, num_frames: int
) -> _native.Selection:
    values, precision = times(seconds, num_frames)
    within = None if tolerance is None else time(tolerance, "tolerance")
    return _native.Selection.times(values, rule, within, precision)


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
        epsilon=epsilon([start, end]),
    )
