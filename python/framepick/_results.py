"""The plain data that a video gives."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._display import frames_png


@dataclass(frozen=True)
class Metadata:
    """Facts about a video stream. The `header_` ones are the file's claims, and may be false."""

    width: int
    """Of the frames as returned, so after rotation."""
    height: int
    num_frames: int
    fps: float
    """The average rate."""
    duration: float
    start_time: float
    """Frame 0's time in the container."""
    time_base: tuple[int, int]
    """The unit of the container's timestamps, as a fraction of a second."""
    codec: str
    container: str
    stream: int
    pixel_format: str
    bit_depth: int
    rotation: int
    """Degrees counter-clockwise. A right angle is already applied to the frames; no other is."""
    mirrored: bool
    pixel_aspect: tuple[int, int]
    color_range: str | None
    color_space: str | None
    color_primaries: str | None
    color_transfer: str | None
    bit_rate: int | None
    header_num_frames: int | None
    header_fps: float | None
    header_duration: float | None
    hdr: str | None
    """Either "PQ" or "HLG" for a video of high dynamic range."""
    truncated: bool
    """Whether the header describes more than the file holds, as after an unfinished download."""


@dataclass(frozen=True)
class Stats:
    """The work done."""

    pictures_decoded: int
    bytes_read: int
    fallbacks: list[str]
    """Why a slower way was taken, each time that one was."""
    frames_from_cache: int = 0
    """The distinct frames that came from the frame cache."""


class Origin(NamedTuple):
    """What drawing frames needs to know beyond their array."""

    name: str
    format: str
    layout: str
    normalize: tuple[list[float], list[float]] | None = None
    is_drawable: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class Frames:
    """Decoded frames. The arrays beside `data` have one value per frame."""

    data: NDArray[Any]
    indices: NDArray[np.int64]
    timestamps: NDArray[np.float64]
    durations: NDArray[np.float64]
    damaged: NDArray[np.bool_]
    stats: Stats
    _origin: Origin = field(default=Origin("", "rgb", "NHWC"))
    grid: tuple[int, int, int] | None = None
    """With `patches`: how many there are along time, height and width, in each clip."""

    def __len__(self) -> int:
        return len(self.indices)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is None:
            return np.asarray(self.data, dtype)
        return np.array(self.data, dtype, copy=copy)

    def __repr__(self) -> str:
        indices = np.array2string(self.indices.ravel(), 200, separator=", ", threshold=8)
        return f"<framepick.Frames {self.data.dtype} {self.data.shape}, indices {indices}>"

    def _repr_png_(self) -> bytes | None:
        return frames_png(self)


def assemble(
    result: _native.Frames, name: str, output: _native.Output, clips: tuple[int, int] | None = None
) -> Frames:
    """Frames from the engine's result. `clips` is the count and the length of clips."""
    data, (indices, timestamps, durations, damaged, stats, _), grid = result
    options, shape = output.options, clips or len(indices)
    is_drawable = not (grid or options.tables or options.dtype == "bfloat16")
    return Frames(
        data,
        indices.reshape(shape),
        timestamps.reshape(shape),
        durations.reshape(shape),
        damaged.reshape(shape),
        Stats(*stats),
        Origin(name, options.format, options.layout, options.normalize, is_drawable),
        grid,
    )


@dataclass(frozen=True)
class Run:
    """A stretch of packets that one decoder takes from an entry point."""

    packets: range
    wanted: list[int]
    decoded: list[int]
    skipped: list[int]
    pictures: int
    bytes: int
    threads: int


@dataclass(frozen=True, repr=False)
class Plan:
    """What reading some frames would take."""

    num_frames: int
    wanted: list[int]
    keyframes: list[int]
    runs: list[Run]
    pictures: int
    bytes: int
    serial_pictures: int
    """The pictures that a serial decode would take."""
    fallbacks: list[str]
    _name: str = field(default="", compare=False)

    def __repr__(self) -> str:
        return (
            f"<framepick.Plan for {len(self.wanted)} frames: {len(self.runs)} runs, "
            f"{self.pictures} pictures (serial: {self.serial_pictures}), {self.bytes} bytes>"
        )

    def _repr_svg_(self) -> str:
        return _native.plan_svg(os.path.basename(self._name), self)


@dataclass(frozen=True)
class Verification:
    """How sparse decoding compared with a serial decode."""

    frames: int
    requests: int
    mismatches: list[int]
    """The frames that differed: empty unless framepick has a fault."""
    damaged: list[int]
    fallbacks: list[str]
    sound_windows: int = 0
    """How many windows of the main sound track were compared with its serial decode."""
    sound_mismatches: list[float] = field(default_factory=list)
    """The starts of those that differed, in seconds: empty unless framepick has a fault."""
