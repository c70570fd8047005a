"""A stream's facts and times, in TorchCodec's terms."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._results import Metadata


@dataclass
class StreamMetadata:
    """What streams of every kind have."""

    duration_seconds_from_header: float | None
    begin_stream_seconds_from_header: float | None
    bit_rate: float | None
    codec: str
    time_base: Fraction | None
    stream_index: int
    media_type: str


@dataclass
class VideoStreamMetadata(StreamMetadata):
    """Times are the container's, so the first frame's need not be 0."""

    time_base: Fraction
    width: int
    height: int
    num_frames_from_header: int | None
    average_fps_from_header: float | None
    pixel_aspect_ratio: Fraction
    rotation: float | None
    color_primaries: str | None
    color_space: str | None
    color_transfer_characteristic: str | None
    pixel_format: str
    begin_stream_seconds_from_content: float | None
    end_stream_seconds_from_content: float | None
    num_frames_from_content: int | None
    duration_seconds: float
    begin_stream_seconds: float
    end_stream_seconds: float
    num_frames: int
    average_fps: float


def on_ticks(seconds: ArrayLike, time_base: tuple[int, int]) -> NDArray[np.float64]:
    """Times computed as TorchCodec does, from whole ticks.

    A sum of floats is off in its last bit, which picks another frame when a time is looked up.
    """
    numerator, denominator = time_base
    given = np.asarray(seconds, np.float64)
    exact = np.rint(given * denominator / numerator) * numerator / denominator
    return np.where(np.abs(exact - given) < 1e-9, exact, given)


def _start_time(facts: Metadata) -> float:
    """Frame 0's time on TorchCodec's clock.

    An AVI records only when each picture is decoded, and TorchCodec shows it then. framepick adds
    the delay that B-frames cause, so its video ends that much later than the header's.
    """
    if facts.container != "avi":
        return facts.start_time
    start = (facts.header_duration or 0) - facts.duration
    # The header of a file that was cut short says nothing of the delay, but nearly all begin at 0.
    return min(start, facts.start_time) if 1e-9 < start < facts.start_time + 1e-9 else 0.0


def stream_metadata(facts: Metadata, exact: bool) -> VideoStreamMetadata:
    start = _start_time(facts)
    begin, end = on_ticks([start, start + facts.duration], facts.time_base).tolist()
    measured_fps = facts.num_frames / (end - begin) if end > begin else facts.fps
    # TorchCodec reports the aspect of the stored pixel.
    is_on_its_side = abs(facts.rotation) == 90
    return VideoStreamMetadata(
        duration_seconds_from_header=facts.header_duration,
        begin_stream_seconds_from_header=begin,
        bit_rate=facts.bit_rate or 0,
        codec=facts.codec,
        time_base=Fraction(*facts.time_base),
        stream_index=facts.stream,
        media_type="video",
        width=facts.width,
        height=facts.height,
        num_frames_from_header=facts.header_num_frames,
        average_fps_from_header=facts.header_fps,
        pixel_aspect_ratio=Fraction(*facts.pixel_aspect) ** (-1 if is_on_its_side else 1),
        rotation=float(facts.rotation) or None,
        color_primaries=facts.color_primaries,
        color_space=facts.color_space,
        color_transfer_characteristic=facts.color_transfer,
        pixel_format=facts.pixel_format,
        begin_stream_seconds_from_content=begin if exact else None,
        end_stream_seconds_from_content=end if exact else None,
        num_frames_from_content=facts.num_frames if exact else None,
        duration_seconds=end - begin,
        begin_stream_seconds=begin,
        end_stream_seconds=end,
        num_frames=facts.num_frames,
        average_fps=measured_fps if exact else facts.header_fps or measured_fps,
    )
