"""TorchCodec's clip samplers. With the same torch seed they draw the same clips.

Each returns a `FrameBatch` shaped (clip, frame, ...). The sampling range bounds where clips start;
by default it ends where a whole clip still fits. For a clip that runs past the video's end,
`policy` repeats its last frame, wraps to its first, or raises an error.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

import torch
from torch import Tensor

from ._frames import FrameBatch
from .decoders import VideoDecoder

__all__ = [
    "clips_at_random_indices",
    "clips_at_random_timestamps",
    "clips_at_regular_indices",
    "clips_at_regular_timestamps",
]

_Policy: TypeAlias = Literal["repeat_last", "wrap", "error"]


def clips_at_random_indices(
    decoder: VideoDecoder,
    *,
    num_clips: int = 1,
    num_frames_per_clip: int = 1,
    num_indices_between_frames: int = 1,
    sampling_range_start: int = 0,
    sampling_range_end: int | None = None,
    policy: _Policy = "repeat_last",
) -> FrameBatch:
    """Clips that start at random frames."""
    _check_positive(num_clips=num_clips)
    offsets = _index_offsets(num_frames_per_clip, num_indices_between_frames)
    low, high = _index_range(len(decoder), offsets, sampling_range_start, sampling_range_end)
    return _at_indices(decoder, torch.randint(low, high, (num_clips,)), offsets, policy)


def clips_at_regular_indices(
    decoder: VideoDecoder,
    *,
    num_clips: int = 1,
    num_frames_per_clip: int = 1,
    num_indices_between_frames: int = 1,
    sampling_range_start: int = 0,
    sampling_range_end: int | None = None,
    policy: _Policy = "repeat_last",
) -> FrameBatch:
    """Clips that start at evenly spread frames."""
    _check_positive(num_clips=num_clips)
    offsets = _index_offsets(num_frames_per_clip, num_indices_between_frames)
    low, high = _index_range(len(decoder), offsets, sampling_range_start, sampling_range_end)
    starts = torch.linspace(low, high - 1, num_clips, dtype=torch.int32)
    return _at_indices(decoder, starts, offsets, policy)


def clips_at_random_timestamps(
    decoder: VideoDecoder,
    *,
    num_clips: int = 1,
    num_frames_per_clip: int = 1,
    seconds_between_frames: float | None = None,
    sampling_range_start: float | None = None,
    sampling_range_end: float | None = None,
    policy: _Policy = "repeat_last",
) -> FrameBatch:
    """Clips that start at random times."""
    _check_positive(num_clips=num_clips)
    offsets = _time_offsets(decoder, num_frames_per_clip, seconds_between_frames)
    low, high = _time_range(decoder, offsets, sampling_range_start, sampling_range_end)
    starts = low + (high - low) * torch.rand(num_clips, dtype=torch.float64)
    return _at_times(decoder, starts, offsets, policy)


def clips_at_regular_timestamps(
    decoder: VideoDecoder,
    *,
    seconds_between_clip_starts: float,
    num_frames_per_clip: int = 1,
    seconds_between_frames: float | None = None,
    sampling_range_start: float | None = None,
    sampling_range_end: float | None = None,
    policy: _Policy = "repeat_last",
) -> FrameBatch:
    """Clips that start a fixed time apart."""
    _check_positive(seconds_between_clip_starts=seconds_between_clip_starts)
    offsets = _time_offsets(decoder, num_frames_per_clip, seconds_between_frames)
    low, high = _time_range(decoder, offsets, sampling_range_start, sampling_range_end)
    starts = torch.arange(low, high, seconds_between_clip_starts, dtype=torch.float64)
    # Rounding can put arange's last value on its end.
    return _at_times(decoder, starts[starts < high], offsets, policy)


def _check_positive(**values: float) -> None:
    for name, value in values.items():
        if not value > 0:
            raise ValueError(f"{name} must be positive, not {value}")


def _index_offsets(length: int, step: int) -> Tensor:
    _check_positive(num_frames_per_clip=length, num_indices_between_frames=step)
    return torch.arange(length) * step


def _time_offsets(decoder: VideoDecoder, length: int, step: float | None) -> Tensor:
    step = 1 / decoder.metadata.average_fps if step is None else step
    _check_positive(num_frames_per_clip=length, seconds_between_frames=step)
    return torch.arange(length, dtype=torch.float64) * step


def _index_range(count: int, offsets: Tensor, start: int, end: int | None) -> tuple[int, int]:
    if end is None:
        end = max(count - int(offsets[-1]), 1)
    low, high = (bound + count if bound < 0 else min(bound, count) for bound in (start, end))
    if low >= high:
        raise ValueError(f"no clip can start in frames [{low}, {high}) of {count}")
    return low, high


def _time_range(
    decoder: VideoDecoder, offsets: Tensor, start: float | None, end: float | None
) -> tuple[float, float]:
    first, last = decoder.metadata.begin_stream_seconds, decoder.metadata.end_stream_seconds
    low = first if start is None else start
    high = last - float(offsets[-1]) if end is None else min(end, last)
    if not first <= low < high:
        raise ValueError(f"no clip can start in [{low}, {high}) s of a video of [{first}, {last})")
    return low, high


def _at_indices(
    decoder: VideoDecoder, starts: Tensor, offsets: Tensor, policy: _Policy
) -> FrameBatch:
    grid = _kept_before(len(decoder), starts[:, None] + offsets, policy)
    return _as_clips(decoder.get_frames_at(grid.flatten()), grid)


def _at_times(
    decoder: VideoDecoder, starts: Tensor, offsets: Tensor, policy: _Policy
) -> FrameBatch:
    grid = _kept_before(decoder.metadata.end_stream_seconds, starts[:, None] + offsets, policy)
    return _as_clips(decoder.get_frames_played_at(grid.flatten()), grid)


def _kept_before(end: float, grid: Tensor, policy: _Policy) -> Tensor:
    """Replaces each clip's positions at or after `end` with some of its own before it."""
    inside = (grid < end).sum(dim=1, keepdim=True)
    columns = torch.arange(grid.shape[1])
    if policy == "repeat_last":
        return grid.gather(1, torch.minimum(columns, inside - 1))
    if policy == "wrap":
        return grid.gather(1, columns % inside)
    if policy != "error":
        raise ValueError(f"policy must be 'repeat_last', 'wrap' or 'error', not {policy!r}")
    if (inside < len(columns)).any():
        raise ValueError("a clip runs past the end of the video, and the policy is 'error'")
    return grid


def _as_clips(batch: FrameBatch, grid: Tensor) -> FrameBatch:
    fields = (batch.data, batch.pts_seconds, batch.duration_seconds)
    return FrameBatch(*(field.unflatten(0, grid.shape) for field in fields))
