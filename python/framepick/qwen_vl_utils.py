"""A video reader for qwen-vl-utils, with the results of its TorchCodec reader."""

from __future__ import annotations

from functools import wraps
from typing import Any

import numpy as np
import torch
from qwen_vl_utils import vision_process
from torchvision.transforms import InterpolationMode
from torchvision.transforms.functional import resize

from ._deferred import Clip, reason_of, resizes_in
from ._drop_in import Host, replace_everywhere
from ._errors import LimitError
from ._operator import operator_limits, operator_settings
from ._output import Table
from ._slack import moved
from .torchcodec import VideoDecoder

__all__ = ["register"]

_NAME = "framepick"
_ANSWER = "_framepick_answer"
_host_fetch = vision_process.fetch_video
_Element = dict[str, Any]
_HOST = Host("qwen-vl-utils")
_AS_FLOATS = Table(np.tile(np.arange(256), (3, 1)))
_fused = False


def register(*, fused: bool = False) -> None:
    """Make `process_vision_info` and `fetch_video` decode with framepick.

    Args:
        fused: Also resize in the pass that decodes, which is much faster. It resizes bytes where
            the library resizes floats, so values can differ slightly from the library's.
    """
    global _fused
    # A mistyped variable should be reported at the start, not with each video.
    operator_limits()
    operator_settings()
    _fused = fused
    vision_process.VIDEO_READER_BACKENDS[_NAME] = _read_video
    # The library reads its environment variable once, on import, and then caches its choice.
    vision_process.FORCE_QWENVL_VIDEO_READER = _NAME
    vision_process.get_video_reader_backend.cache_clear()
    replace_everywhere("fetch_video", _host_fetch, _fetch_video)
    _HOST.log_on()


def _read_video(element: _Element) -> Any:
    if _ANSWER in element:
        return element[_ANSWER]
    clip, *facts = _choose(element)
    return clip.read().movedim(-1, -3), *facts


def _choose(element: _Element) -> tuple[Clip, dict[str, Any], float]:
    decoder = VideoDecoder(element["video"].removeprefix("file://"), num_ffmpeg_threads=0)
    fps = decoder.metadata.average_fps
    first, last, span = vision_process.calculate_video_frame_range(
        element, decoder.metadata.num_frames, fps
    )
    count = vision_process.smart_nframes(element, total_frames=span, video_fps=fps)
    # The library's readers each spread the frames themselves, in torch's float32.
    indices = torch.linspace(first, last, count).round().long().tolist()
    indices = moved(decoder._video, indices, operator_settings().slack)
    metadata = {
        "fps": fps,
        "frames_indices": indices,
        "total_num_frames": span,
        "video_backend": _NAME,
    }
    return Clip(decoder, indices), metadata, count / span * fps


@wraps(_host_fetch)
def _fetch_video(ele: _Element, *args: Any, **kwargs: Any) -> Any:
    if isinstance(ele["video"], str) and vision_process.get_video_reader_backend() == _NAME:
        try:
            return _fetch_resized(ele, *args, **kwargs)
        except Exception as error:
            # The library answers any failure by trying another decoder, which has no limits.
            if isinstance(error.__cause__, (LimitError, TimeoutError)):
                raise
            _HOST.log_fallback(reason_of(error))
    return _host_fetch(ele, *args, **kwargs)


def _fetch_resized(element: _Element, *args: Any, **kwargs: Any) -> Any:
    """Resizes each frame as it is decoded, so that only one at a time exists at full size.

    The library resizes in floats, where the last bit depends on how torch was compiled, so no
    other code can be sure to round alike. That is why the fused way must be asked for.
    """
    clip, *facts = _choose(element)
    blanked = {**element, _ANSWER: (clip.blank(), *facts)}
    result, calls = resizes_in(lambda: _host_fetch(blanked, *args, **kwargs))
    size, mode, antialias = clip.size, "bicubic", True
    if calls:
        [(_, size, mode, antialias)] = calls
    if _fused:
        resizing = {"size": size, "interpolation": mode, "resampler": "torch"} if calls else {}
        return _with_frames(result, clip.read(**resizing, normalize=_AS_FLOATS).movedim(-1, -3))
    video = torch.from_numpy(np.empty((len(clip.indices), *size, 3), np.float32)).movedim(-1, -3)
    for place, frame in zip(video, clip.each(video.nbytes), strict=True):
        place[None] = resize(frame[None], list(size), InterpolationMode(mode), antialias=antialias)
    return _with_frames(result, video)


def _with_frames(result: Any, video: torch.Tensor) -> Any:
    """The frames come first, within up to two tuples."""
    return (_with_frames(result[0], video), *result[1:]) if isinstance(result, tuple) else video
