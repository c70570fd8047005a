"""An open video."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._audio import Audio, Listener, Track, form
from ._index import Index
from ._loans import Loans
from ._numbers import Indices, Time, time, times
from ._options import Cancel, Geometry, IndexLike, Limits, OnDamage, Progress, Seek, open_options
from ._reader import Reader
from ._results import Plan, Run, Verification
from ._source import SourceLike, StorageOptions, describe, restore_filename


class Video(Reader):
    """A video's frames, as a lazy array and by time.

    It may be shared by threads, used after a fork and pickled.
    """

    def __init__(
        self,
        source: SourceLike,
        *,
        stream: int | None = None,
        threads: int | None = None,
        seek: Seek = "exact",
        index: IndexLike | None = None,
        on_damage: OnDamage = "raise",
        geometry: Geometry = "stored",
        limits: Limits | None = None,
        cache_bytes: int | None = None,
        storage_options: StorageOptions | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Opens a path, a URL, a dataset's row, bytes (not copied) or a binary file (not closed).

        Args:
            stream: A stream number; by default the best video stream that is not cover art.
            threads: A cap on all threads; by default the usable cores, or 1 in a DataLoader worker.
            seek: "exact" takes the cheapest index that can be trusted, "verified" decodes
                everything to build it, and "approximate" never scans.
            index: An `Index`, or the path of a saved one, which is written if missing.
            on_damage: For a frame with no picture, "raise" or give the "nearest" good one.
            geometry: "display" applies the container's crop and makes pixels square.
            limits: What the video and each request may cost.
            cache_bytes: The budget for pictures kept by `video[i]`; by default 512 MiB.
            storage_options: Credentials, endpoint and other settings for a URL.
            progress: Called with (stage, done, total) during long work; total is 0 if unknown.
        """
        settings: dict[str, Any] = {
            "stream": stream,
            "threads": threads,
            "seek": seek,
            "on_damage": on_damage,
            "geometry": geometry,
            "limits": limits,
            "cache_bytes": cache_bytes,
        }
        loans = Loans()
        options = open_options(**settings, index=index, progress=progress, lend=loans.lend)
        native_source, self._reopenable = describe(source, storage_options, loans.lend)
        self._storage_options = dict(storage_options or {})
        self._listener = Listener(native_source.name)
        super().__init__(native_source.name, settings, loans)
        try:
            self._handle = _native.Video(native_source, options)
        except OSError as error:
            restore_filename(error, source)
            raise

    @property
    def index(self) -> Index:
        """The index, to save or to send with the video."""
        return Index._wrap(self._handle.index())

    @property
    def tracks(self) -> list[Track]:
        """Every stream in the file."""
        return [Track(**track) for track in self._handle.tracks()]

    def audio(
        self,
        start: Time | None = None,
        end: Time | None = None,
        *,
        sample_rate: int | None = None,
        channels: int | None = None,
        stream: int | None = None,
        timeout: Time | None = None,
        cancel: Cancel | None = None,
    ) -> Audio:
        """The sound between two times on the frames' clock, with silence where there is none.

        By default it spans the video, and has the main sound track's own rate and channels.
        """
        first = 0.0 if start is None else time(start, "start")
        last = None if end is None else time(end, "end")
        clips = self._engine(timeout, cancel).audio(
            first, last, form(sample_rate, channels, stream)
        )
        return self._listener.audio(clips, first)

    def audio_clips(
        self,
        starts: Iterable[Time],
        duration: Time,
        *,
        sample_rate: int | None = None,
        channels: int | None = None,
        stream: int | None = None,
        timeout: Time | None = None,
        cancel: Cancel | None = None,
    ) -> Audio:
        """`duration` seconds of sound from each start, shaped (clip, channel, sample)."""
        (firsts, _), seconds = times(starts, len(self)), time(duration, "duration")
        engine = self._engine(timeout, cancel)
        clips = engine.audio_clips(firsts, seconds, form(sample_rate, channels, stream))
        return self._listener.audio(clips, np.array(firsts, np.float64))

    def plan(
        self, indices: Indices, *, timeout: Time | None = None, cancel: Cancel | None = None
    ) -> Plan:
        """What `frames(indices)` would decode and read, without decoding."""
        plan = self._engine(timeout, cancel).plan(self._numbered(indices))
        plan["runs"] = [Run(**run) for run in plan["runs"]]
        return Plan(**plan, _name=self._name)

    def verify(self, *, timeout: Time | None = None, cancel: Cancel | None = None) -> Verification:
        """Compares sparse decoding of this video with a serial decode."""
        return Verification(**self._engine(timeout, cancel).verify())

    def close(self) -> None:
        """Frees the decoders and files, once calls under way on other threads have ended."""
        super().close()
        self._reopenable = None

    def __getstate__(self) -> dict[str, Any]:
        index = self.index
        if self._reopenable is None:
            raise TypeError(f"{self._name}: cannot pickle a video read from a stream")
        return {
            "source": self._reopenable,
            "index": index,
            "storage_options": self._storage_options,
            "output": self._defaults,
            **self._settings,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        output = state.pop("output", None)
        Video.__init__(self, **state)
        if output:
            self._adopt(output)


def open(
    source: SourceLike,
    *,
    stream: int | None = None,
    threads: int | None = None,
    seek: Seek = "exact",
    index: IndexLike | None = None,
    on_damage: OnDamage = "raise",
    geometry: Geometry = "stored",
    limits: Limits | None = None,
    cache_bytes: int | None = None,
    storage_options: StorageOptions | None = None,
    progress: Progress | None = None,
) -> Video:
    """Opens a path, a URL, a bytes-like object or a binary file. `Video` explains the options."""
    return Video(
        source,
        stream=stream,
        threads=threads,
        seek=seek,
        index=index,
        on_damage=on_damage,
        geometry=geometry,
        limits=limits,
        cache_bytes=cache_bytes,
        storage_options=storage_options,
        progress=progress,
    )
