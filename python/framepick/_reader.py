"""The calls that read frames."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native, _numbers, _output
from ._callbacks import Callbacks
from ._display import video_png
from ._errors import DamagedFrameError, LimitError, warn_of_damage
from ._numbers import Indices, Time
from ._options import Cancel, Limits, Rule, in_data_loader_worker, sampling, timing, watching
from ._results import Frames, Metadata, Stats, assemble
from ._subscript import subscript

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_ONE_PIXEL = _output.conversion({"crop": (0, 0, 1, 1), "tone_map": False})
_Step: TypeAlias = "_native.Frames | DamagedFrameError"
_Steps: TypeAlias = Generator[_Step, None, None]
_Item = TypeVar("_Item")


class _FrameIterator(Iterator[_Item]):
    """Raises the errors that a generator yields, since one that raised them would be over."""

    def __init__(self, steps: _Steps, finish: Callable[[_native.Frames], _Item]) -> None:
        self._steps, self._finish = steps, finish

    def __next__(self) -> _Item:
        step = next(self._steps)
        if isinstance(step, DamagedFrameError):
            raise step
        return self._finish(step)

    def close(self) -> None:
        self._steps.close()


def _only_frame(result: _native.Frames) -> NDArray[Any]:
    frame: NDArray[Any] = result[0][0]
    return frame


def _for_each_clip(output: _output.Output, name: Literal["crop", "flip"], axes: int) -> Any:
    """Takes out an option that is a list with an item for each clip, each of so many axes."""
    value: Any = output.get(name)
    if _numbers.is_scalar(value) or (axes and len(value) and _numbers.is_scalar(value[0])):
        return None
    return output.pop(name)


class Reader:
    """The part of `Video` that reads frames.

    Every read takes `timeout`, the seconds that it may take, and `cancel`, a `threading.Event`
    that ends it with `CancelledError`.
    """

    ndim = 4
    dtype: np.dtype[Any] = np.dtype(np.uint8)
    _handle: _native.Video

    def __init__(self, name: str, settings: dict[str, Any], callbacks: Callbacks) -> None:
        self._name, self._settings, self._callbacks = name, settings, callbacks
        self._defaults: _output.Conversion = {}
        self._conversion = _output.DEFAULT
        self._warned = False
        self._iterators: set[weakref.ref[_native.FrameIter]] = set()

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
    def stats(self) -> Stats:
        """The work done so far, opening included."""
        return Stats(*self._handle.stats())

    @property
    def threads(self) -> int:
        """The most threads that a call uses."""
        return self._engine().threads()

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """(frames, height, width, 3), unless `with_output` says otherwise."""
        _, a, b, c = self._handle.array_type(self._numbered([]), self._conversion)[0]
        return len(self), a, b, c

    @property
    def closed(self) -> bool:
        """Whether `close` was called."""
        return self._handle.closed()

    def with_output(self, **output: Unpack[_output.Conversion]) -> Self:
        """A view of this video whose reads, `shape` and `dtype` follow these output options.

        It shares the index, the decoders and the file: closing either closes both.
        """
        view = object.__new__(type(self))
        vars(view).update(vars(self))
        view._adopt(output)
        return view

    def frame(
        self,
        index: SupportsIndex,
        *,
        timeout: Time | None = None,
        cancel: Cancel | None = None,
        **output: Unpack[_output.Conversion],
    ) -> Frames:
        """One frame, as `video[i]` reads it: from a decoder that stays open, with a cache."""
        conversion = self._converting(output)
        result = self._engine(timeout, cancel).frame(_numbers.frame_number(index), conversion)
        self._notice_damage(result[1])
        return assemble(result, self._name, conversion)

    def frames(
        self,
        indices: Indices,
        *,
        timeout: Time | None = None,
        cancel: Cancel | None = None,
        **output: Unpack[_output.Output],
    ) -> Frames:
        """These frames, in this order. Negative numbers count from the end."""
        return self._read(self._engine(timeout, cancel), self._numbered(indices), output)

    def frames_at(
        self,
        seconds: Iterable[Time] | Time,
        *,
        rule: Rule = "displayed",
        tolerance: Time | None = None,
        timeout: Time | None = None,
        cancel: Cancel | None = None,
        **output: Unpack[_output.Output],
    ) -> Frames:
        """A frame for each time: the one on screen, the nearest, or the first at or after it."""
        selection = timing(seconds, rule, tolerance, len(self))
        return self._read(self._engine(timeout, cancel), selection, output)

    def indices_at(
        self,
        seconds: Iterable[Time] | Time,
        *,
        rule: Rule = "displayed",
        tolerance: Time | None = None,
    ) -> NDArray[np.int64]:
        """The numbers of the frames that `frames_at` would give, without decoding."""
        return self._handle.select(timing(seconds, rule, tolerance, len(self)))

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
        timeout: Time | None = None,
        cancel: Cancel | None = None,
        **output: Unpack[_output.Output],
    ) -> Frames:
        """Evenly spread frames, first and last included: `count` of them, or `fps` a second.

        Frames repeat only to reach `min_frames`. `keyframes_only` takes the distinct keyframes
        nearest to the targets; `slack` lets each move by that many seconds to a cheaper frame.
        """
        selection = sampling(count, fps, min_frames, max_frames, start, end, keyframes_only, slack)
        return self._read(self._engine(timeout, cancel), selection, output)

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
        self,
        starts: Indices,
        length: int,
        *,
        stride: int = 1,
        fps: float | None = None,
        slack: Time = 0.0,
        short: Literal["raise", "repeat", "wrap"] = "raise",
        timeout: Time | None = None,
        cancel: Cancel | None = None,
        **output: Unpack[_output.Output],
    ) -> Frames:
        """`length` frames from each start, `stride` apart or at `fps`, shaped (clip, frame, ...).

        `crop` and `flip` may be lists, with an item for each clip.
        `slack` lets each clip move by that many seconds to where it is cheapest. One that runs past
        the end can "repeat" the video's last frame, or "wrap" around to its first.
        """
        firsts = self._handle.select(self._numbered(starts)).tolist()
        length, stride = (
            _numbers.natural(length, "length", 1),
            _numbers.natural(stride, "stride", 1),
        )
        crops, flips = _for_each_clip(output, "crop", 1), _for_each_clip(output, "flip", 0)
        selection = _native.Selection.clips(
            firsts,
            length,
            stride,
            _numbers.time(slack, "slack"),
            short,
            None if fps is None else _numbers.real(fps, "fps"),
            None if crops is None else [_output.rectangle(crop) for crop in crops],
            None if flips is None else [_output.switch(flip, "flip") for flip in flips],
        )
        engine = self._engine(timeout, cancel)
        return self._read(engine, selection, output, clips=(len(firsts), length))

    def serial(
        self,
        indices: Indices,
        *,
        timeout: Time | None = None,
        cancel: Cancel | None = None,
        **output: Unpack[_output.Output],
    ) -> Frames:
        """What `frames` gives, by one decode from the start: the reference."""
        engine = self._engine(timeout, cancel)
        return self._read(engine, self._numbered(indices), output, serial=True)

    def iter(
        self,
        indices: Indices | None = None,
        *,
        timeout: Time | None = None,
        cancel: Cancel | None = None,
        **output: Unpack[_output.Conversion],
    ) -> Iterator[NDArray[Any]]:
        """Yields these frames, or all, one array each, decoding ahead in bounded memory.

        After a `DamagedFrameError` it goes on with the next frame. `timeout` bounds the sum of the
        waits for its frames.
        """
        steps = self._forwards(self._engine(timeout, cancel), indices, self._converting(output))
        return _FrameIterator(steps, _only_frame)

    def planes(
        self, index: SupportsIndex, *, timeout: Time | None = None, cancel: Cancel | None = None
    ) -> tuple[NDArray[Any], ...]:
        """The decoder's own planes for one frame, unpadded and unrotated."""
        engine, number = self._engine(timeout, cancel), _numbers.frame_number(index)
        planes = engine.planes(number)
        if self._settings.get("on_damage") == "nearest" and not self._warned:
            # Planes come with no flags. The picture is still at hand, so one pixel costs little.
            self._notice_damage(engine.frame(number, _ONE_PIXEL)[1])
        return tuple(planes)

    def refresh(self, *, timeout: Time | None = None, cancel: Cancel | None = None) -> int:
        """Takes in what was appended to a growing file, and returns the number of new frames."""
        return self._engine(timeout, cancel).refresh()

    def close(self) -> None:
        """Frees the decoders and files, once calls under way on other threads have ended."""
        self._handle.close()
        self._callbacks.hand_over()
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

    def __getitem__(self, key: Any) -> NDArray[Any]:
        if isinstance(key, tuple) or key is None or key is Ellipsis:
            cut: NDArray[Any] = subscript(self, key if isinstance(key, tuple) else (key,))
            return cut
        if isinstance(key, slice) or not _numbers.is_scalar(key):
            return self.frames(key).data
        result = self._engine().frame(_numbers.frame_number(key), self._conversion)
        self._notice_damage(result[1])
        return _only_frame(result)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return self.iter()

    def __reversed__(self) -> Iterator[NDArray[Any]]:
        return _FrameIterator(self._backwards(), _only_frame)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a video cannot become an array without being decoded into one")
        return np.asarray(self[:], dtype)

    def __repr__(self) -> str:
        kind = type(self).__name__
        if self.closed:
            return f"<framepick.{kind} {self._name!r}, closed>"
        facts = self.metadata
        return (
            f"<framepick.{kind} {self._name!r}: {facts.num_frames} frames, "
            f"{facts.width}x{facts.height}, {facts.fps:.4g} fps, {facts.codec}>"
        )

    def _repr_png_(self) -> bytes | None:
        return video_png(self)

    def _adopt(self, output: _output.Conversion) -> None:
        """Makes these options the defaults of every read."""
        self._conversion = self._converting(output)
        self._defaults = self._defaults | copy.deepcopy(output)
        self._conversion.check_frames_apart()
        self.dtype = np.dtype(self._handle.array_type(self._numbered([]), self._conversion)[1])

    def _converting(self, output: _output.Conversion, out: Any = None) -> _native.Output:
        if not output and out is None:
            return self._conversion
        return _output.conversion(self._defaults | output, out)

    def _engine(self, timeout: Time | None = None, cancel: Cancel | None = None) -> _native.Video:
        """The handle for one request. A video may reach a DataLoader worker already open."""
        if self._settings.get("threads") is None and in_data_loader_worker():
            self._handle.use_one_thread()
        if timeout is None and cancel is None:
            return self._handle
        return self._handle.watched(watching(timeout, cancel))

    def _numbered(self, indices: Indices) -> _native.Selection:
        if isinstance(indices, slice):
            return _native.Selection.slice(*_numbers.slice_fields(indices))
        return self._handle.numbered(_numbers.frame_numbers(indices, len(self)))

    def _read(
        self,
        engine: _native.Video,
        selection: _native.Selection,
        options: _output.Output,
        *,
        serial: bool = False,
        clips: tuple[int, int] | None = None,
    ) -> Frames:
        out = options.pop("out", None)
        output = self._converting(options, out)
        if out is None:
            result = engine.read(selection, output, serial)
        else:
            shape, dtype, grid = engine.array_type(selection, output)
            data = _output.destination(out, tuple(shape), dtype)
            memory = np.asarray(data).reshape(-1).view(np.uint8)
            result = data, engine.read_into(selection, output, serial, memory), grid
        self._notice_damage(result[1])
        return assemble(result, self._name, output, clips)

    def _iter_frames(
        self, indices: Indices | None = None, **output: Unpack[_output.Conversion]
    ) -> Iterator[Frames]:
        """As `iter`, with each frame's number, time and flag."""
        conversion = self._converting(output)
        steps = self._forwards(self._engine(), indices, conversion)
        return _FrameIterator(steps, lambda result: assemble(result, self._name, conversion))

    def _forwards(
        self, engine: _native.Video, indices: Indices | None, conversion: _native.Output
    ) -> _Steps:
        iterator = engine.iter(
            self._numbered(slice(None) if indices is None else indices), conversion
        )
        # Not a WeakSet, which one thread cannot walk while another adds to it.
        self._iterators.add(weakref.ref(iterator, self._iterators.discard))

        def steps() -> _Steps:
            try:
                while not self.closed and (step := self._step(iterator.next)) is not None:
                    yield step
                self._handle.check_open()
            finally:
                iterator.close()

        return steps()

    def _backwards(self) -> _Steps:
        for number in reversed(range(len(self))):
            if step := self._step(partial(self._engine().frame, number, self._conversion)):
                yield step

    def _step(self, read: Callable[[], _native.Frames | None]) -> _Step | None:
        try:
            result = read()
        except DamagedFrameError as error:
            return error
        if result is not None:
            self._notice_damage(result[1])
        return result

    def _notice_damage(self, info: _native.FrameInfo) -> None:
        self._warned = self._warned or warn_of_damage(self._name, info)

    def _check_output_size(self, size: int) -> None:
        limit = (self._settings.get("limits") or Limits()).max_output_bytes
        if size > limit:
            raise LimitError(f"{self._name}: {size} bytes exceed max_output_bytes ({limit})")
