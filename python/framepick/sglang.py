"""An SGLang plugin, which SGLang finds through the `sglang.srt.plugins` entry point."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from . import decord
from ._drop_in import Host
from ._operator import operator_limits, operator_settings
from ._slack import moved

__all__ = ["register"]

_WRAPPER = "sglang.srt.utils.video_decoder.VideoDecoderWrapper"
_QWEN = "sglang.srt.multimodal.qwen_vl_media_processing"
_HOST = Host("SGLang")


def register() -> None:
    """If `SGLANG_VIDEO_BACKEND` is `framepick`, make SGLang decode videos with it."""
    if os.environ.get("SGLANG_VIDEO_BACKEND") != "framepick":
        return
    from sglang.srt.plugins.hook_registry import HookRegistry, HookType

    operator_limits()  # A mistyped limit should be reported at the start, not with each request.
    # `load_video` and the models that open videos themselves all construct this class. Its other
    # methods stay, and with them SGLang's own budget for decoded bytes.
    HookRegistry.register(f"{_WRAPPER}.__init__", _open, HookType.REPLACE)
    if operator_settings().slack:
        # Each model writes its own metadata, so frames may move only where that can be corrected.
        HookRegistry.register(f"{_QWEN}._decode_frames", _decode_moved, HookType.AROUND)
        for name in ("preprocess_video_sync", "preprocess_qwen3_vl_video_sync"):
            HookRegistry.register(f"{_QWEN}.{name}", _name_moved, HookType.AFTER)
        for name in ("get_frames_at", "get_frames_as_tensor"):
            HookRegistry.register(f"{_WRAPPER}.{name}", _notice_unmoved, HookType.BEFORE)


def _open(wrapper: Any, source: Any, device: str = "cpu", num_decode_threads: int = 0) -> None:
    from sglang.srt.multimodal.media_io import get_video_bytes
    from sglang.srt.utils.video_decoder import _BACKEND

    from .torchcodec import VideoDecoder

    if isinstance(source, str) and source.startswith(("http://", "https://")):
        source = get_video_bytes(source)  # SGLang has its own rules on what may be fetched.
    _HOST.log_on()  # Not in `register`, which runs before SGLang sets up its logging.
    wrapper._framepick_moved = None
    wrapper._source = source
    wrapper._source_bytes = source if isinstance(source, bytes) else None
    wrapper._source_path = source if isinstance(source, str) else None
    wrapper._tmp_path = None
    wrapper._tc_kwargs = {}
    # Any other number makes the wrapper deal the frames out among decoders of TorchCodec's.
    wrapper._num_decode_threads = 1
    # The wrapper calls its decoder as the library that it found at import.
    if _BACKEND == "torchcodec":
        threads = num_decode_threads
        wrapper._decoder = VideoDecoder(source, dimension_order="NHWC", num_ffmpeg_threads=threads)
    else:
        wrapper._decoder = decord.VideoReader(source, num_threads=num_decode_threads)


def _decode_moved(
    decode: Callable[..., Any], vr: Any, indices: list[int], *args: Any, **kwargs: Any
) -> Any:
    vr._framepick_moved = moved(vr._decoder._video, indices, operator_settings().slack)
    return decode(vr, vr._framepick_moved, *args, **kwargs)


def _name_moved(result: Any, vr: Any, *args: Any, **kwargs: Any) -> None:
    if (metadata := result[1]) is not None:
        kind: Any = list if isinstance(metadata["frames_indices"], list) else np.array
        metadata["frames_indices"] = kind(vr._framepick_moved)


def _notice_unmoved(wrapper: Any, *args: Any, **kwargs: Any) -> None:
    if wrapper._framepick_moved is None:
        _HOST.log_fallback("FRAMEPICK_SLACK moves only the frames of Qwen models")
