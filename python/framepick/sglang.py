"""An SGLang plugin, which SGLang finds through the `sglang.srt.plugins` entry point."""

from __future__ import annotations

import os
from typing import Any

from . import decord
from ._operator import operator_limits

__all__ = ["register"]

_WRAPPER = "sglang.srt.utils.video_decoder.VideoDecoderWrapper"


def register() -> None:
    """If `SGLANG_VIDEO_BACKEND` is `framepick`, make SGLang decode videos with it."""
    if os.environ.get("SGLANG_VIDEO_BACKEND") != "framepick":
        return
    from sglang.srt.plugins.hook_registry import HookRegistry, HookType

    operator_limits()  # A mistyped limit should be reported at the start, not with each request.
    # `load_video` and the models that open videos themselves all construct this class. Its other
    # methods stay, and with them SGLang's own budget for decoded bytes.
    HookRegistry.register(f"{_WRAPPER}.__init__", _open, HookType.REPLACE)


def _open(wrapper: Any, source: Any, device: str = "cpu", num_decode_threads: int = 0) -> None:
    from sglang.srt.multimodal.media_io import get_video_bytes
    from sglang.srt.utils.video_decoder import _BACKEND

    from .torchcodec import VideoDecoder

    if isinstance(source, str) and source.startswith(("http://", "https://")):
        source = get_video_bytes(source)  # SGLang has its own rules on what may be fetched.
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
