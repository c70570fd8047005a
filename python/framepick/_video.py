"""An open video."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from . import _native
from ._audio import Audio, AudioResults, Track, form
from ._callbacks import Callbacks
from ._index import Index
from ._numbers import Indices, Time, frame_number, time, times
from ._options import Cancel, OpenOptions, open_options
from ._reader import Reader
from ._results import Plan, Run, Verification
from ._source import SourceLike, describe, restore_filename

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Video(Reader):
    """A video's frames, as a lazy array and by time.

    It may be shared by threads, used after a fork and pickled.
    """

    def __init__(self, source: SourceLike, **options: Unpack[OpenOptions]) -> None:
        """Opens a path, a URL, a dataset's row, bytes (not copied) or a binary file (not closed).

        Args:
            stream: A stream number; by default the best video stream that is not cover art.
            threads: A cap on all threads; by default the usable cores, or 1 in a DataLoader worker.
            seek: "exact" takes the cheapest index that can be trusted, "verified" decodes
                everything to build it, and "approximate" never scans.
            frame_rate: The frames a second of a stream that records no rate.
            index: An `Index`, or the path of a saved one, which is written if missing.
            on_damage: For a frame with no picture, "raise" or give the "nearest" good one.
            geometry: "cropped" applies the container's crop, "display" also makes pixels square,
                and "stored" does neither.
            limits: What the video and each request may cost.
            cache_bytes: The budget for pictures kept by `video[i]`; by default 512 MiB.
            frame_cache: A `FrameCache`, in which frames are looked for and kept.
            storage_options: Credentials, endpoint and other settings for a URL.
            progress: Called with (stage, done, total) during long work; total is 0 if unknown.
        """
        self._open(source, dict(options))

    def _open(self, source: Any, options: dict[str, Any], beside: Any = None) -> None:
        callbacks, self._storage_options = (
            Callbacks(),
            dict(options.pop("storage_options", None) or {}),
        )
        checked = open_options(**options, register=callbacks.register, beside=beside)
        self._handle = self._open_sources(source, checked, callbacks)
        self._audio_results = AudioResults(self._handle.name)
        settings = {name: options[name] for name in options.keys() - {"index", "progress"}}
        super().__init__(self._handle.name, settings, callbacks)

    def _open_sources(
        self, source: Any, options: _native.Options, callbacks: Callbacks
    ) -> _native.Video:
        described, self._reopenable = describe(source, self._storage_options, callbacks.register)
        try:
            return _native.Video(described, options)
        except OSError as error:
            restore_filename(error, source)
            raise

    @property
    def index(self) -> Index:
        """The index, to save or to send with the video."""
        return Index._wrap(self._handle.indexes()[0])

    def locate(self, index: SupportsIndex) -> tuple[int, int]:
        """The number of the file that holds this frame, and the frame's number in that file."""
        return self._handle.locate(frame_number(index))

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
        return self._audio_results.make(clips, first)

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
        return self._audio_results.make(clips, np.array(firsts, np.float64))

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
        return {
            **self._pickled_sources(),
            "storage_options": self._storage_options,
            "output": self._defaults,
            **self._settings,
        }

    def _pickled_sources(self) -> dict[str, Any]:
        index = self.index
        if self._reopenable is None:
            raise TypeError(f"{self._name}: cannot pickle a video read from a stream")
        return {"source": self._reopenable, "index": index}

    def __setstate__(self, state: dict[str, Any]) -> None:
        output = state.pop("output", None)
        self._open(self._unpickled_sources(state), state)
        if output:
            self._adopt(output)

    def _unpickled_sources(self, state: dict[str, Any]) -> Any:
        return state.pop("source")


def open(source: SourceLike, **options: Unpack[OpenOptions]) -> Video:
    """Opens a path, a URL, a bytes-like object or a binary file. `Video` explains the options."""
    return Video(source, **options)
