"""A video reader for qwen-vl-utils, with the results of its TorchCodec reader."""

from __future__ import annotations

from typing import Any

import torch
from qwen_vl_utils import vision_process

from framepick.torchcodec import VideoDecoder

__all__ = ["register"]

_NAME = "framepick"


def register() -> None:
    """Make `process_vision_info` and `fetch_video` decode with framepick."""
    vision_process.VIDEO_READER_BACKENDS[_NAME] = _read_video
    # The library reads its environment variable once, on import, and then caches its choice.
    vision_process.FORCE_QWENVL_VIDEO_READER = _NAME
    vision_process.get_video_reader_backend.cache_clear()


def _read_video(element: dict[str, Any]) -> tuple[torch.Tensor, dict[str, Any], float]:
    decoder = VideoDecoder(element["video"].removeprefix("file://"), num_ffmpeg_threads=0)
    fps = decoder.metadata.average_fps
    first, last, span = vision_process.calculate_video_frame_range(
        element, decoder.metadata.num_frames, fps
    )
    count = vision_process.smart_nframes(element, total_frames=span, video_fps=fps)
    # The library's readers each spread the frames themselves, in torch's float32.
    indices = torch.linspace(first, last, count).round().long().tolist()
    metadata = {
        "fps": fps,
        "frames_indices": indices,
        "total_num_frames": span,
        "video_backend": _NAME,
    }
    return decoder.get_frames_at(indices).data, metadata, count / span * fps
