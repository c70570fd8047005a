"""Sampling many videos on one pool of threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from . import _native, _output
from ._callbacks import Callbacks
from ._errors import CancelledError, warn_of_damage
from ._frame_cache import FrameCache
from ._numbers import Time
from ._options import Cancel, Geometry, Limits, OnDamage, Seek, open_options, sampling, watching
from ._results import Frames, assemble
from ._source import SourceLike, StorageOptions, check_several, describe

if TYPE_CHECKING:
    from typing_extensions import Unpack


def sample_many(
    sources: Iterable[SourceLike],
    count: int | None = None,
    *,
    fps: float | None = None,
    min_frames: int = 1,
    max_frames: int | None = None,
    start: Time | None = None,
    end: Time | None = None,
    keyframes_only: bool = False,
    slack: Time = 0.0,
    stream: int | None = None,
    threads: int | None = None,
    seek: Seek = "exact",
    frame_rate: float | None = None,
    on_damage: OnDamage = "raise",
    geometry: Geometry = "cropped",
    limits: Limits | None = None,
    frame_cache: FrameCache | None = None,
    storage_options: StorageOptions | None = None,
    timeout: Time | None = None,
    cancel: Cancel | None = None,
    **output: Unpack[_output.Conversion],
) -> Iterator[Frames | Exception]:
    """Yields, in order, each video's `Frames` or its error. Options are as in `open` and `sample`.

    Only a few sources are taken ahead, so `sources` may be endless. `timeout` is for each video,
    and `cancel` ends the whole loop.
    """
    check_several(sources)
    selection = sampling(count, fps, min_frames, max_frames, start, end, keyframes_only, slack)
    conversion = _output.conversion(output)
    options = open_options(
        stream=stream,
        threads=threads,
        seek=seek,
        frame_rate=frame_rate,
        on_damage=on_damage,
        geometry=geometry,
        limits=limits,
        frame_cache=frame_cache,
    )
    feed = _Feed(iter(sources), storage_options)
    callbacks = Callbacks()
    watch = watching(timeout, cancel)
    engine = _native.SampleMany(
        callbacks.register(feed.take), selection, conversion, options, watch
    )
    return _results(engine, feed, callbacks, conversion)


class _Feed:
    """Hands sources to the engine, and keeps the place of each one that it cannot hand over."""

    def __init__(self, sources: Iterator[SourceLike], storage_options: StorageOptions | None):
        self._sources = sources
        self._storage_options = storage_options
        self.taken: deque[str | Exception] = deque()
        self.failure: Exception | None = None

    def take(self) -> _native.Source | None:
        try:
            for source in self._sources:
                try:
                    described, _ = describe(source, self._storage_options)
                except Exception as error:
                    self.taken.append(error)
                else:
                    self.taken.append(described.name)
                    return described
        except Exception as error:
            # The videos before it still get their turn, as in a plain loop.
            self.failure = error
        return None


def _results(
    engine: _native.SampleMany, feed: _Feed, callbacks: Callbacks, output: _native.Output
) -> Iterator[Frames | Exception]:
    try:
        while (result := engine.next()) is not None:
            if isinstance(result, CancelledError):
                raise result
            while isinstance(name := feed.taken.popleft(), Exception):
                yield name
            if isinstance(result, Exception):
                yield result
                continue
            if isinstance(result, BaseException):
                raise result  # Such as Ctrl-C inside a file's read.
            warn_of_damage(name, result[1])
            yield assemble(result, name, output)
    finally:
        engine.close()
        callbacks.hand_over()
    yield from (error for error in feed.taken if isinstance(error, Exception))
    if feed.failure is not None:
        raise feed.failure
