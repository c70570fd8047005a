"""TorchCodec's `VideoDecoder` and `AudioDecoder`."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .._drop_in import CACHE_BYTES, TORCHCODEC, raising
from .._errors import FormatError
from .._output import Conversion, Swscale
from .._results import Frames
from .._source import SourceLike
from ._audio import AudioDecoder, AudioStreamMetadata
from ._container import ContainerMetadata, get_container_metadata
from ._errors import DecodeError, NoStreamError
from ._frames import Frame, FrameBatch
from ._metadata import StreamMetadata, VideoStreamMetadata, on_ticks, stream_metadata
from .transforms import _combine

__all__ = [
    "AudioDecoder",
    "AudioStreamMetadata",
    "ContainerMetadata",
    "CpuFallbackStatus",
    "DecodeError",
    "SimpleVideoDecoder",
    "StreamMetadata",
    "VideoDecoder",
    "VideoStreamMetadata",
    "get_container_metadata",
]


@dataclass(frozen=True)
class CpuFallbackStatus:
    """Whether decoding fell back from a GPU to the CPU, which it never does here."""

    status_known: bool = True

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return "[CPU] Fallback status: No fallback required"


class VideoDecoder:
    """Frames as tensors, by number or by the container's time.

    The arguments are TorchCodec's. `num_ffmpeg_threads` defaults to the usable cores, or to 1 in a
    worker of a DataLoader or a pool. `custom_frame_mappings` is not read, since framepick builds
    its own index.
    """

    cpu_fallback = CpuFallbackStatus()

    def __init__(
        self,
        source: SourceLike | Tensor,
        *,
        stream_index: int | None = None,
        dimension_order: Literal["NCHW", "NHWC"] = "NCHW",
        num_ffmpeg_threads: int = 0,
        device: str | torch.device | None = None,
        seek_mode: Literal["exact", "approximate"] = "exact",
        transforms: Sequence[Any] | None = None,
        output_dtype: torch.dtype | Literal["auto"] = torch.uint8,
        custom_frame_mappings: object = None,
    ) -> None:
        _check_choice("seek_mode", seek_mode, ("exact", "approximate"))
        _check_choice("dimension_order", dimension_order, ("NCHW", "NHWC"))
        _check_choice("output_dtype", output_dtype, (torch.uint8, torch.float32, "auto"))
        if custom_frame_mappings is not None and seek_mode == "approximate":
            raise ValueError("custom_frame_mappings cannot be used with seek_mode='approximate'")
        if num_ffmpeg_threads is None:
            raise ValueError("num_ffmpeg_threads must be an integer, not None")
        if device is not None and torch.device(device).type != "cpu":
            raise NotImplementedError(f"framepick decodes on the CPU only, not on {device}")
        with raising(DecodeError):
            try:
                self._video = TORCHCODEC.open(
                    source.numpy() if isinstance(source, Tensor) else source,
                    stream=stream_index,
                    threads=num_ffmpeg_threads if num_ffmpeg_threads > 0 else None,
                    seek=seek_mode,
                    cache_bytes=CACHE_BYTES,
                )
            except FormatError as error:
                raise NoStreamError(str(error)) from error
        facts = self._video.metadata
        self.metadata = stream_metadata(facts, exact=seek_mode == "exact")
        self.stream_index = facts.stream
        self._begin = self.metadata.begin_stream_seconds
        self._end = self.metadata.end_stream_seconds
        self._time_base = facts.time_base
        self._channels_first = dimension_order == "NCHW"
        self._output: Conversion = {}
        if output_dtype == torch.float32 or (output_dtype == "auto" and facts.bit_depth > 8):
            self._output = {"dtype": "float32", "resampler": Swscale()}
        if transforms:
            self._output |= _combine(transforms, facts)

    def __len__(self) -> int:
        return len(self._video)

    def __getitem__(self, key: int | slice) -> Tensor:
        if isinstance(key, slice):
            return self.get_frames_at(range(*key.indices(len(self)))).data
        if not isinstance(key, numbers.Integral):
            raise TypeError(f"the key must be an integer or a slice, not {type(key).__name__}")
        with raising(DecodeError):
            return self._tensor(self._video.frame(int(key), **self._output).data[0])

    def __iter__(self) -> Iterator[Tensor]:
        with raising(DecodeError):
            yield from map(self._tensor, self._video.iter(**self._output))

    def get_frame_at(self, index: int) -> Frame:
        """The frame with this number."""
        with raising(DecodeError):
            batch = self._batch(self._video.frame(index, **self._output))
        return Frame(batch.data[0], batch.pts_seconds.item(), batch.duration_seconds.item())

    def get_frames_at(self, indices: Tensor | Sequence[int] | NDArray[Any]) -> FrameBatch:
        """The frames with these numbers, in this order."""
        if isinstance(indices, Tensor):
            indices = indices.to(torch.int64)  # TorchCodec truncates a tensor of floats.
        with raising(DecodeError):
            return self._batch(self._video.frames(indices, **self._output))

    def get_frames_in_range(self, start: int, stop: int, step: int = 1) -> FrameBatch:
        """The frames of `decoder[start:stop:step]`."""
        return self.get_frames_at(range(*slice(start, stop, step).indices(len(self))))

    def get_frame_played_at(self, seconds: float) -> Frame:
        """The frame on screen at this time."""
        if not self._begin <= seconds < self._end:
            raise IndexError(self._outside(seconds))
        return self.get_frame_at(int(self._on_screen(float(seconds))))

    def get_frames_played_at(self, seconds: Tensor | Sequence[float] | NDArray[Any]) -> FrameBatch:
        """The frame on screen at each time."""
        times = torch.as_tensor(seconds, dtype=torch.float64).numpy()
        outside = times[~((self._begin <= times) & (times < self._end))]
        if outside.size:
            raise DecodeError(self._outside(outside[0]))
        return self.get_frames_at(self._on_screen(times))

    def get_frames_played_in_range(
        self, start_seconds: float, stop_seconds: float, fps: float | None = None
    ) -> FrameBatch:
        """The frames on screen from the start until before the stop, or at `fps` a second."""
        if not start_seconds <= stop_seconds:
            raise ValueError(f"the start, {start_seconds} s, is after the stop, {stop_seconds} s")
        if not self._begin <= start_seconds < self._end:
            raise ValueError(self._outside(start_seconds))
        if stop_seconds > self._end:
            raise ValueError(self._outside(stop_seconds))
        if start_seconds == stop_seconds:
            return self.get_frames_at([])
        if fps is None:
            stop = int(np.searchsorted(self._starts, stop_seconds))
            return self.get_frames_at(range(int(self._on_screen(start_seconds)), stop))
        if not fps > 0:
            raise DecodeError(f"fps must be positive, not {fps}")
        count = math.floor((stop_seconds - start_seconds) * fps + 0.5)
        times = start_seconds + torch.arange(count, dtype=torch.float64) * (1 / fps)
        data = self.get_frames_played_at(times).data
        return FrameBatch(data, times, torch.full_like(times, 1 / fps))

    def get_all_frames(self, fps: float | None = None) -> FrameBatch:
        """Every frame, or the whole video at `fps` a second."""
        if fps is None:
            return self.get_frames_in_range(0, len(self))
        return self.get_frames_played_in_range(self._begin, self._end, fps)

    def _get_key_frame_indices(self) -> Tensor:
        """Private in TorchCodec too, but programs have no other way to the keyframes."""
        return torch.from_numpy(self._video.keyframes)

    @cached_property
    def _starts(self) -> NDArray[np.float64]:
        return on_ticks(self._video.timestamps + self._begin, self._time_base)

    def _on_screen(self, times: Any) -> Any:
        return np.searchsorted(self._starts, times, side="right") - 1

    def _outside(self, seconds: float) -> str:
        return f"{self._video.name}: {seconds} s is outside [{self._begin}, {self._end})"

    def _batch(self, frames: Frames) -> FrameBatch:
        starts = on_ticks(frames.timestamps + self._begin, self._time_base)
        durations = on_ticks(frames.durations, self._time_base)
        data = self._tensor(frames.data)
        return FrameBatch(data, torch.from_numpy(starts), torch.from_numpy(durations))

    def _tensor(self, data: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(data)
        # A view, channels last in memory, as TorchCodec's is.
        return tensor.movedim(-1, -3) if self._channels_first else tensor


SimpleVideoDecoder = VideoDecoder


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")
