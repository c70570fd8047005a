"""decord's `VideoReader`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import numpy.typing as npt

from .._drop_in import CACHE_BYTES, DECORD, raising
from .._errors import Error
from .._numbers import frame_number
from .._output import Conversion
from .._results import Frames
from .._source import SourceLike
from . import bridge
from ._array import Context, NDArray, cpu

_CPU = cpu()


class DECORDError(Error, RuntimeError):
    """The video cannot be read. decord raises this or a `RuntimeError`, so this is both."""


class DECORDLimitReachedError(DECORDError):
    """More frames had to be replaced than `fault_tol` allows."""


class VideoReader:
    """Frames by number, and from a cursor.

    Args:
        uri: A path, an HTTP URL, bytes or a binary file.
        ctx: `cpu()`.
        width: The frames' width; -1 keeps the video's.
        height: The frames' height; -1 keeps the video's.
        num_threads: 0 for the usable cores, or for 1 in a worker of a DataLoader or a pool.
        fault_tol: How many frames with no picture may be replaced by a neighbour: a count, a
            fraction of the video, or -1 for any number.
    """

    def __init__(
        self,
        uri: SourceLike,
        ctx: Context = _CPU,
        width: int = -1,
        height: int = -1,
        num_threads: int = 0,
        fault_tol: float = -1,
    ) -> None:
        check_device(ctx)
        threads = num_threads if num_threads > 0 else None
        with raising(DECORDError):
            self._video = DECORD.open(
                uri, threads=threads, on_damage="nearest", cache_bytes=CACHE_BYTES
            )
        self._output: Conversion = {}
        if width > 0 or height > 0:
            _, own_height, own_width, _ = self._video.shape
            size = (height if height > 0 else own_height, width if width > 0 else own_width)
            self._output = {"size": size}
        self._tolerated = fault_tol * len(self) if 0 < fault_tol < 1 else fault_tol
        self._replaced: set[int] = set()
        self._cursor = 0

    def __len__(self) -> int:
        return len(self._video)

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return self.get_batch(range(*idx.indices(len(self))))
        number = int(self._checked(frame_number(idx)))
        self._cursor = number + 1
        return _bridged(self._decode_one(number), partial(self._decode_one, number))

    def __iter__(self) -> Iterator[Any]:
        if self._tolerated >= 0:  # Only numbered reads tell which frames were replaced.
            yield from map(self.__getitem__, range(len(self)))
            return
        with raising(DECORDError):
            for number, data in enumerate(self._video.iter(**self._output)):
                self._cursor = number + 1
                yield _bridged(data, partial(self._decode_one, number))

    def get_batch(self, indices: npt.ArrayLike) -> Any:
        """These frames, shaped (frame, height, width, 3)."""
        numbers = self._checked(indices).ravel()
        if len(numbers):
            self._cursor = int(numbers[-1]) + 1
        return _bridged(self._decode(numbers), partial(self._decode, numbers))

    def next(self) -> Any:
        """The frame at the cursor, which moves on."""
        if self._cursor >= len(self):
            raise StopIteration
        return self[self._cursor]

    def seek(self, pos: int) -> None:
        """Moves the cursor to this frame, and on in the same direction to a keyframe."""
        start = self._cursor
        self.seek_accurate(pos)
        keyframes = self._video.keyframes
        later = keyframes[keyframes >= pos]
        if pos > start and later.size:
            self._cursor = int(later[0])
        elif pos != start:
            self._cursor = int(keyframes[keyframes <= pos].max(initial=0))

    def seek_accurate(self, pos: int) -> None:
        """Moves the cursor to this frame."""
        if not 0 <= pos < len(self):
            raise AssertionError(f"frame {pos} is outside the video's {len(self)} frames")
        self._cursor = frame_number(pos)

    def skip_frames(self, num: int = 1) -> None:
        """Moves the cursor on."""
        if num <= 0:
            raise AssertionError(f"num must be at least 1, not {num}")
        self._cursor = min(self._cursor + frame_number(num), len(self))

    def get_avg_fps(self) -> float:
        """The header's average rate, or else the measured one."""
        facts = self._video.metadata
        return facts.header_fps or facts.fps

    def get_key_indices(self) -> list[int]:
        """The frame numbers where decoding can start."""
        return [int(number) for number in self._video.keyframes]

    def get_frame_timestamp(self, idx: npt.ArrayLike | slice) -> npt.NDArray[np.float32]:
        """The (start, end) of each frame, in seconds from frame 0."""
        numbers = np.arange(len(self))[idx] if isinstance(idx, slice) else self._checked(idx)
        return self._spans.take(numbers, axis=0)

    @cached_property
    def _spans(self) -> npt.NDArray[np.float32]:
        starts = self._video.timestamps
        return np.stack([starts, starts + self._video.durations], axis=1).astype(np.float32)

    def _checked(self, indices: npt.ArrayLike) -> npt.NDArray[np.int64]:
        return checked(indices, len(self), "frame")

    def _decode(self, numbers: npt.NDArray[np.int64]) -> npt.NDArray[np.uint8]:
        with raising(DECORDError):
            return self._tolerate(numbers, self._video.frames(numbers, **self._output))

    def _decode_one(self, number: int) -> npt.NDArray[np.uint8]:
        with raising(DECORDError):
            data = self._tolerate(np.array([number]), self._video.frame(number, **self._output))
        return data.squeeze(0)

    def _tolerate(self, wanted: npt.NDArray[np.int64], frames: Frames) -> npt.NDArray[np.uint8]:
        replaced = wanted[frames.indices != wanted].tolist()
        self._replaced.update(replaced)
        if replaced and 0 <= self._tolerated < len(self._replaced):
            message = f"{len(self._replaced)} frames have no picture, more than fault_tol allows"
            raise DECORDLimitReachedError(f"{self._video.name}: {message}")
        return frames.data


def check_device(ctx: Context) -> None:
    if not repr(ctx).startswith("cpu("):  # Which lets decord's own cpu() through too.
        raise DECORDError(f"framepick decodes on the CPU only, not on {ctx!r}")


def checked(indices: npt.ArrayLike, count: int, unit: str) -> npt.NDArray[np.int64]:
    # decord truncates floats, and its users pass np.linspace's.
    numbers = np.asarray(indices).astype(np.int64)
    outside = numbers[(numbers < -count) | (numbers >= count)]
    if outside.size:
        raise IndexError(f"{unit} {outside[0]} is outside the video's {count} {unit}s")
    return np.where(numbers < 0, numbers + count, numbers)


def _bridged(data: npt.NDArray[Any], again: Callable[[], npt.NDArray[Any]]) -> Any:
    if bridge._choice.name == "native":
        return NDArray(data, again)
    import torch

    return torch.from_numpy(data)
