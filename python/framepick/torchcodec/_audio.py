"""TorchCodec's `AudioDecoder`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor

from .._drop_in import TORCHCODEC, raising
from .._errors import FormatError
from .._sound_file import SoundFile
from .._source import SourceLike
from ._errors import DecodeError, NoStreamError
from ._metadata import StreamMetadata


@dataclass(repr=False)
class AudioSamples:
    """Sound, shaped (channel, sample). It unpacks into its four fields."""

    data: Tensor
    pts_seconds: float
    duration_seconds: float
    sample_rate: int

    def __post_init__(self) -> None:
        if self.data.ndim != 2:
            raise ValueError(f"sound has 2 axes, not the shape {tuple(self.data.shape)}")
        self.pts_seconds, self.sample_rate = float(self.pts_seconds), int(self.sample_rate)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.data, self.pts_seconds, self.duration_seconds, self.sample_rate))

    def __repr__(self) -> str:
        return f"<AudioSamples {tuple(self.data.shape)} at {self.pts_seconds} s>"


@dataclass
class AudioStreamMetadata(StreamMetadata):
    """The track as it is stored. Its span is measured, also in the `_from_header` fields."""

    sample_rate: int
    num_channels: int
    sample_format: str
    duration_seconds: float
    begin_stream_seconds: float


class AudioDecoder:
    """Sound as tensors, by the container's time. The arguments are TorchCodec's."""

    def __init__(
        self,
        source: SourceLike | Tensor,
        *,
        stream_index: int | None = None,
        sample_rate: int | None = None,
        num_channels: int | None = None,
    ) -> None:
        content = source.numpy() if isinstance(source, Tensor) else source
        with raising(DecodeError):
            TORCHCODEC.check_source(content)
            try:
                self._file = SoundFile(content, stream_index, sample_rate, num_channels)
            except (FormatError, ValueError) as error:
                raise NoStreamError(str(error)) from error
        facts = self._file.facts
        self.stream_index = facts["stream"]
        self.metadata = AudioStreamMetadata(
            duration_seconds_from_header=facts["duration"],
            begin_stream_seconds_from_header=facts["start_time"],
            bit_rate=facts["bit_rate"] or 0,
            codec=facts["codec"],
            time_base=Fraction(*facts["time_base"]),
            stream_index=facts["stream"],
            media_type="audio",
            sample_rate=facts["sample_rate"],
            num_channels=facts["channels"],
            sample_format=facts["sample_format"],
            duration_seconds=facts["duration"],
            begin_stream_seconds=facts["start_time"],
        )

    def get_all_samples(self) -> AudioSamples:
        """The whole track."""
        return self.get_samples_played_in_range()

    def get_samples_played_in_range(
        self, start_seconds: float = 0.0, stop_seconds: float | None = None
    ) -> AudioSamples:
        """The part of the track from the start until before the stop."""
        if stop_seconds is not None and not start_seconds <= stop_seconds:
            raise ValueError(f"the start, {start_seconds} s, is after the stop, {stop_seconds} s")
        file, begin = self._file, self._file.facts["start_time"]
        first = self._sample_at(start_seconds)
        stop = file.length if stop_seconds is None else self._sample_at(stop_seconds)
        is_before = stop_seconds is not None and stop_seconds <= begin
        if (is_before or first == file.length) and start_seconds != stop_seconds:
            span = f"[{begin}, {begin + file.facts['duration']})"
            raise DecodeError(f"{file.name}: no sound at {start_seconds} s; it spans {span}")
        with raising(DecodeError):
            data = torch.from_numpy(file.read(first, stop))
        duration = (stop - first) / file.sample_rate
        return AudioSamples(data, max(start_seconds, begin), duration, file.sample_rate)

    def _sample_at(self, seconds: float) -> int:
        file = self._file
        position = (seconds - file.facts["start_time"]) * file.sample_rate
        return math.floor(min(max(position, 0), file.length) + 0.5)
