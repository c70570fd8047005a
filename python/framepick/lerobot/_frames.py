"""LeRobot's video frames, decoded from files that stay open."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from lerobot.datasets import video_utils
from numpy.typing import NDArray

from .._cache import VideoCache
from .._drop_in import FFMPEG_SCHEMES, Host, replace_everywhere
from .._operator import Settings, operator_limits, operator_settings
from .._options import Limits
from .._output import Conversion, Table
from .._video import Video

# LeRobot opens a file for TorchCodec through fsspec, and leaves PyAV to open its own.
HOST = Host("LeRobot", schemes=None)
_PYAV = Host("LeRobot's PyAV reader", FFMPEG_SCHEMES)
_PYAV_BACKENDS = ("pyav", "video_reader")
BACKENDS = (None, "torchcodec", *_PYAV_BACKENDS)

_host_decode = video_utils.decode_video_frames
# By a table, a deep stream too is rounded to bytes first, as LeRobot's readers round it.
_LEVELS = video_utils.normalize_rgb_frames(torch.arange(256, dtype=torch.uint8), False)
_FLOATS = Table(np.tile(_LEVELS.numpy(), (3, 1)))
_DEPTH: Conversion = {"layout": "NCHW", "format": "raw"}


def register() -> None:
    """Make LeRobot's `decode_video_frames`, and so its datasets, decode with framepick."""
    open_videos()  # A mistyped variable should be reported at the start.
    replace_everywhere("decode_video_frames", _host_decode, _decode)


def is_registered() -> bool:
    return video_utils.decode_video_frames is _decode


def open_videos() -> VideoCache:
    """The files that stay open, for as long as the operator's variables stay the same."""
    return _videos(operator_settings(), operator_limits())


@lru_cache(maxsize=1)
def _videos(settings: Settings, limits: Limits) -> VideoCache:
    max_open = video_utils.VideoDecoderCache().max_size or 1 << 30
    return VideoCache(max_open, **HOST.open_options(settings, limits=limits))


def rgb_output(as_bytes: bool) -> Conversion:
    tone_map = HOST.tone_maps(operator_settings())
    return {"layout": "NCHW", "normalize": None if as_bytes else _FLOATS, "tone_map": tone_map}


def frames_at(video: Video, timestamps: Any, tolerance: float) -> NDArray[np.int64]:
    """The numbers of the frames at LeRobot's times, which are the container's."""
    times = np.asarray(timestamps, np.float64).ravel() - video.metadata.start_time
    try:
        return video.indices_at(times, rule="nearest", tolerance=tolerance)
    except (IndexError, ValueError) as error:
        raise video_utils.FrameTimestampError(str(error)) from error


def _decode(
    video_path: str | os.PathLike[str],
    timestamps: Sequence[float],
    tolerance_s: float,
    backend: str | None = None,
    return_uint8: bool = False,
    is_depth: bool = False,
) -> torch.Tensor:
    request = (video_path, timestamps, tolerance_s, backend, return_uint8, is_depth)
    if backend not in BACKENDS:
        HOST.log_fallback(f"the video backend is {backend!r}")
        return _host_decode(*request)
    if is_depth or backend in _PYAV_BACKENDS:
        _PYAV.check_source(video_path)
    video = open_videos()[video_path]
    if is_depth and video.metadata.pixel_format != "gray12le":
        HOST.log_fallback("a depth video is not stored as gray12le")
        return _host_decode(*request)
    HOST.log_on()
    output = _DEPTH if is_depth else rgb_output(return_uint8)
    return torch.from_numpy(video.frames(frames_at(video, timestamps, tolerance_s), **output).data)
