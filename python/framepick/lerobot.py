"""LeRobot's video frames, decoded by framepick from files that stay open."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from lerobot.datasets import video_utils

from . import VideoCache
from ._drop_in import replace_everywhere
from ._operator import operator_limits
from ._output import Conversion, Table

__all__ = ["register"]

_host_decode = video_utils.decode_video_frames
_BACKENDS = (None, "torchcodec", "pyav", "video_reader")
# By a table, a deep stream too is rounded to bytes first, as LeRobot's readers round it.
_LEVELS = video_utils.normalize_rgb_frames(torch.arange(256, dtype=torch.uint8), False)
_BYTES: Conversion = {"layout": "NCHW"}
_DEPTH: Conversion = {**_BYTES, "format": "raw"}
_FLOATS: Conversion = {**_BYTES, "normalize": Table(np.tile(_LEVELS.numpy(), (3, 1)))}


def register() -> None:
    """Make LeRobot's `decode_video_frames`, and so its datasets, decode with framepick."""
    _videos.cache_clear()
    _videos()
    replace_everywhere("decode_video_frames", _host_decode, _decode)


@cache
def _videos() -> VideoCache:
    max_open = video_utils.VideoDecoderCache().max_size or 1 << 30
    return VideoCache(max_open, limits=operator_limits())


def _decode(
    video_path: str | os.PathLike[str],
    timestamps: Sequence[float],
    tolerance_s: float,
    backend: str | None = None,
    return_uint8: bool = False,
    is_depth: bool = False,
) -> torch.Tensor:
    video = _videos()[video_path]
    facts = video.metadata
    if backend not in _BACKENDS or (is_depth and facts.pixel_format != "gray12le"):
        return _host_decode(video_path, timestamps, tolerance_s, backend, return_uint8, is_depth)
    output = _DEPTH if is_depth else _BYTES if return_uint8 else _FLOATS
    # LeRobot's times are the container's; framepick's count from frame 0.
    times = np.asarray(timestamps, np.float64) - facts.start_time
    try:
        indices = video.indices_at(times, rule="nearest", tolerance=tolerance_s)
    except (IndexError, ValueError) as error:
        raise video_utils.FrameTimestampError(str(error)) from error
    return torch.from_numpy(video.frames(indices, **output).data)
