"""An open video."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _native, _numbers, _output
from ._display import video_png
from ._errors import LimitError, warn_of_damage
from ._index import Index
from ._numbers import Indices, Time
from ._options import (
    IndexLike,
    Limits,
    OnDamage,
    Progress,
    Seek,
    in_data_loader_worker,
    open_options,
    sampling,
)
from ._results import Frames, Metadata, Plan, Run, Stats, Verification, assemble
from ._source import SourceLike, StorageOptions, describe, restore_filename
from ._subscript import subscript

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Video:
    """A video's frames, as a lazy array and by time.

    It may be shared by threads, used after a fork and pickled.
    """

    ndim = 4
    dtype = np.dtype(np.uint8)

    def __init__(
        self,
        source: SourceLike,
        *,
        stream: int | None = None,
        threads: int | None = None,
        seek: Seek = "exact",
        index: IndexLike | None = None,
        on_damage: OnDamage = "raise",
        limits: Limits | None = None,
        cache_bytes: int | None = None,
        storage_options: StorageOptions | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Opens a path, a URL, a bytes-like object (not copied) or a binary file (not closed).

        Args:
            stream: A stream number; by default the best video stream that is not cover art.
            threads: A cap on all threads; by default the usable cores, or 1 in a DataLoader worker.
            seek: "exact" takes the cheapest index that can be trusted, "verified" decodes
                everything to build it, and "approximate" never scans.
            index: An `Index`, or the path of a saved one, which is written if missing.
            on_damage: For a frame with no picture, "raise" or give the "nearest" good one.
            limits: What the video and each request may cost.
            cache_bytes: The budget for pictures kept by `video[i]`; by default 512 MiB.
            storage_options: Credentials, endpoint and other settings for a URL.
            progress: Called with (stage, done, total) during long work; total is 0 if unknown.
        """
        self._settings: dict[str, Any] = {
            "stream": stream,
            "threads": threads,
            "seek": seek,
            "on_damage": on_damage,
            "limits": limits,
            "cache_bytes": cache_bytes,
        }
        options = open_options(**self._settings, index=index, progress=progress)
        native_source, self._reopenable = describe(source, storage_options)
        self._storage_options = dict(storage_options or {})
        self._name = native_source.name
        self._warned = False
        self._iterators: set[weakref.ref[_native.FrameIter]] = set()
        try:
            self._handle = _native.Video(native_source, options)
        except OSError as error:
            restore_filename(error, source)
            raise

    @property
    def name(self) -> str:
        """How messages name the source. A URL's secrets are left out."""
        return self._name

    @property
    def metadata(self) -> Metadata:
        """Size, rate, duration, codec and colour."""
        return Metadata(**self._handle.metadata())

    @property
    def timestamps(self) -> NDArray[np.float64]:
        """Each frame's time in seconds from frame 0."""
        return self._handle.timestamps()

    @property
    def durations(self) -> NDArray[np.float64]:
        """The seconds for which each frame is shown."""
        return self._handle.durations()

    @property
    def keyframes(self) -> NDArray[np.int64]:
        """The frame numbers where decoding can start."""
        return self._handle.keyframes()

    @property
    def index(self) -> Index:
        """The index, to save or to send with the video."""
        return Index._wrap(self._handle.index())

    @property
    def stats(self) -> Stats:
        """The work done so far, opening included."""
        return Stats(*self._handle.stats())

    @property
    def threads(self) -> int:
        """The most threads that a call uses."""
        return self._engine().threads()

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """(frames, height, width, 3)."""
        return (len(self), *self._handle.frame_shape(_output.DEFAULT))

    @property
    def closed(self) -> bool:
        """Whether `close` was called."""
        return self._handle.closed()

    def frame(self, index: SupportsIndex, **output: Unpack[_output.Conversion]) -> Frames:
        """One frame, as `video[i]` reads it: from a decoder that stays open, with a cache."""
        conversion = _output.conversion(output)
        data, info = self._engine().frame(_numbers.frame_number(index), conversion)
        self._notice_damage(info)
        return assemble(data, info, self._name, conversion)

    def frames(self, indices: Indices, **output: Unpack[_output.Output]) -> Frames:
        """These frames, in this order. Negative numbers count from the end."""
        return self._read(self._numbered(indices), output)

    def frames_at(
        self,
        seconds: Iterable[Time] | Time,
        *,
        rule: Literal["displayed", "nearest", "next"] = "displayed",
        tolerance: Time | None = None,
        **output: Unpack[_output.Output],
    ) -> Frames:
        """A frame for each time: the one on screen, the nearest, or the first at or after it."""
        within = None if tolerance is None else _numbers.time(tolerance, "tolerance")
        selection = _native.Selection.times(_numbers.times(seconds, len(self)), rule, within)
        return self._read(selection, output)

    def sample(
        self,
        count: int | None = None,
        *,
        fps: float | None = None,
        min_frames: int = 1,
        max_frames: int | None = None,
        start: Time | None = None,
        end: Time | None = None,
        keyframes_only: bool = False,
        slack: Time = 0.0,
        **output: Unpack[_output.Output],
    ) -> Frames:
        """Evenly spread frames, first and last included: `count` of them, or `fps` a second.

        Frames repeat only to reach `min_frames`. `keyframes_only` takes the distinct keyframes
        nearest to the targets; `slack` lets each move by that many seconds to a cheaper frame.
        """
        selection = sampling(count, fps, min_frames, max_frames, start, end, keyframes_only, slack)
        return self._read(selection, output)

    def select(
        self,
        count: int | None = None,
        *,
        fps: float | None = None,
        min_frames: int = 1,
        max_frames: int | None = None,
        start: Time | None = None,
        end: Time | None = None,
        keyframes_only: bool = False,
        slack: Time = 0.0,
    ) -> NDArray[np.int64]:
        """The numbers of the frames that `sample` would give, without decoding."""
        selection = sampling(count, fps, min_frames, max_frames, start, end, keyframes_only, slack)
        return self._engine().select(selection)

    def clips(
        self, starts: Indices, length: int, *, stride: int = 1, **output: Unpack[_output.Output]
    ) -> Frames:
        """`length` frames from each start, `stride` apart, shaped (clip, frame, ...)."""
        firsts = _numbers.frame_numbers(starts, len(self))
        length = _numbers.natural(length, "length", 1)
        selection = _native.Selection.clips(firsts, length, _numbers.natural(stride, "stride", 1))
        return self._read(selection, output, leading=(len(firsts), length))

    def serial(self, indices: Indices, **output: Unpack[_output.Output]) -> Frames:
        """What `frames` gives, by one decode from the start: the reference."""
        return self._read(self._numbered(indices), output, serial=True)

    def iter(
        self, indices: Indices | None = None, **output: Unpack[_output.Conversion]
    ) -> Iterator[NDArray[Any]]:
        """Yields these frames, or all, one array each, decoding ahead in bounded memory."""
        selection = self._numbered(slice(None) if indices is None else indices)
        iterator = self._engine().iter(selection, _output.conversion(output))
        # Not a WeakSet, which one thread cannot walk while another adds to it.
        self._iterators.add(weakref.ref(iterator, self._iterators.discard))
        return self._drain(iterator)

    def planes(self, index: SupportsIndex) -> tuple[NDArray[Any], ...]:
        """The decoder's own planes for one frame, unpadded and unrotated."""
        return tuple(self._engine().planes(_numbers.frame_number(index)))

    def plan(self, indices: Indices) -> Plan:
        """What `frames(indices)` would decode and read, without decoding."""
        plan = self._engine().plan(self._numbered(indices))
        plan["runs"] = [Run(**run) for run in plan["runs"]]
        return Plan(**plan, _name=self._name)

    def verify(self) -> Verification:
        """Compares sparse decoding of this video with a serial decode."""
        return Verification(**self._engine().verify())

    def close(self) -> None:
        """Frees the decoders and files, once calls under way on other threads have ended."""
        self._handle.close()
        self._reopenable = None
        for reference in self._iterators.copy():
            if iterator := reference():
                iterator.close()

    def __enter__(self) -> Self:
        self._handle.check_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self._handle)

    def __getitem__(self, key: Any) -> NDArray[np.uint8]:
        if isinstance(key, tuple) or key is None or key is Ellipsis:
            cut: NDArray[np.uint8] = subscript(self, key if isinstance(key, tuple) else (key,))
            return cut
        if isinstance(key, slice) or not _numbers.is_scalar(key):
            return self.frames(key).data
        return self._only_frame(*self._engine().frame(_numbers.frame_number(key), _output.DEFAULT))

    def __iter__(self) -> Iterator[NDArray[np.uint8]]:
        return self.iter()

    def __reversed__(self) -> Iterator[NDArray[np.uint8]]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a video cannot become an array without being decoded into one")
        return np.asarray(self[:], dtype)

    def __getstate__(self) -> dict[str, Any]:
        index = self.index
        if self._reopenable is None:
            raise TypeError(f"{self._name}: cannot pickle a video read from a stream")
        return {
            "source": self._reopenable,
            "index": index,
            "storage_options": self._storage_options,
            **self._settings,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Video.__init__(self, **state)

    def __repr__(self) -> str:
        if self.closed:
            return f"<framepick.Video {self._name!r}, closed>"
        facts = self.metadata
        return (
            f"<framepick.Video {self._name!r}: {facts.num_frames} frames, "
            f"{facts.width}x{facts.height}, {facts.fps:.4g} fps, {facts.codec}>"
        )

    def _repr_png_(self) -> bytes | None:
        return video_png(self)

    def _engine(self) -> _native.Video:
        """The handle to decode with. A video may reach a DataLoader worker already open."""
        if self._settings["threads"] is None and in_data_loader_worker():
            self._handle.use_one_thread()
        return self._handle

    def _numbered(self, indices: Indices) -> _native.Selection:
        return _native.Selection.frames(_numbers.frame_numbers(indices, len(self)))

    def _read(
        self,
        selection: _native.Selection,
        options: _output.Output,
        *,
        serial: bool = False,
        leading: tuple[int, ...] | None = None,
    ) -> Frames:
        out = options.pop("out", None)
        output = _output.conversion(options)
        engine = self._engine()
        if out is None:
            data, info = engine.read(selection, output, serial)
            if leading:
                data = data.reshape(leading + data.shape[1:])
        else:
            shape = (leading or (len(engine.select(selection)),)) + engine.frame_shape(output)
            data = _output.destination(out, shape, output.dtype)
            memory = np.asarray(data).reshape(-1).view(np.uint8)
            info = engine.read_into(selection, output, serial, memory)
        self._notice_damage(info)
        return assemble(data, info, self._name, output)

    def _drain(self, iterator: _native.FrameIter) -> Iterator[NDArray[Any]]:
        try:
            while not self.closed and (result := iterator.next()) is not None:
                yield self._only_frame(*result)
            self._handle.check_open()
        finally:
            iterator.close()

    def _only_frame(self, data: NDArray[Any], info: _native.FrameInfo) -> NDArray[Any]:
        self._notice_damage(info)
        frame: NDArray[Any] = data[0]
        return frame

    def _notice_damage(self, info: _native.FrameInfo) -> None:
        indices, _, _, damaged, _ = info
        if not self._warned and np.count_nonzero(damaged):
            self._warned = True
            warn_of_damage(self._name, indices[damaged][0])

    def _check_output_size(self, size: int) -> None:
        limit = (self._settings["limits"] or Limits()).max_output_bytes
        if size > limit:
            raise LimitError(f"{self._name}: {size} bytes exceed max_output_bytes ({limit})")


def open(
    source: SourceLike,
    *,
    stream: int | None = None,
    threads: int | None = None,
    seek: Seek = "exact",
    index: IndexLike | None = None,
    on_damage: OnDamage = "raise",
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
        limits=limits,
        cache_bytes=cache_bytes,
        storage_options=storage_options,
        progress=progress,
    )
