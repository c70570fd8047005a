"""Decoded frames with their times."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(repr=False)
class Frame:
    """One frame. It unpacks into its three fields."""

    data: Tensor
    pts_seconds: float
    duration_seconds: float

    def __post_init__(self) -> None:
        if self.data.ndim != 3:
            raise ValueError(f"a frame has 3 axes, not the shape {tuple(self.data.shape)}")
        self.pts_seconds = float(self.pts_seconds)
        self.duration_seconds = float(self.duration_seconds)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.data, self.pts_seconds, self.duration_seconds))

    def __repr__(self) -> str:
        return f"<Frame {tuple(self.data.shape)} at {self.pts_seconds} s>"


@dataclass(repr=False)
class FrameBatch:
    """Frames, or clips of them. Indexing applies to all three fields."""

    data: Tensor
    pts_seconds: Tensor
    duration_seconds: Tensor

    def __post_init__(self) -> None:
        shape = self.data.shape
        times = (self.pts_seconds.shape, self.duration_seconds.shape)
        if len(shape) < 3 or times != (shape[:-3], shape[:-3]):
            raise ValueError(f"data of shape {tuple(shape)} does not have one frame for each time")

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, key: Any) -> FrameBatch:
        return FrameBatch(self.data[key], self.pts_seconds[key], self.duration_seconds[key])

    def __iter__(self) -> Iterator[FrameBatch]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<FrameBatch {tuple(self.data.shape)} at {self.pts_seconds} s>"
