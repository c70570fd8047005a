"""A video backend for Hugging Face transformers, with the results of its TorchCodec backend."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from transformers.video_processing_utils import BaseVideoProcessor
from transformers.video_utils import VIDEO_DECODERS, VideoMetadata, load_video

from framepick.torchcodec import VideoDecoder

if TYPE_CHECKING:
    import torch

__all__ = ["register"]

_NAME = "framepick"


def register() -> None:
    """Add `backend="framepick"` to `load_video`, and make video processors decode with it."""
    VIDEO_DECODERS[_NAME] = _read_video
    # Processors name their backend in this method and offer no setting for it.
    BaseVideoProcessor.fetch_videos = _fetch_videos


def _read_video(
    source: Any, sample_indices_fn: Callable[..., Any], **kwargs: Any
) -> tuple[torch.Tensor, VideoMetadata]:
    decoder = VideoDecoder(source, num_ffmpeg_threads=0, device=kwargs.get("device") or "cpu")
    stream = decoder.metadata
    metadata = VideoMetadata(
        total_num_frames=stream.num_frames,
        fps=stream.average_fps,
        duration=stream.duration_seconds,
        video_backend=_NAME,
        height=stream.height,
        width=stream.width,
    )
    metadata.frames_indices = sample_indices_fn(metadata=metadata, **kwargs)
    return decoder.get_frames_at(metadata.frames_indices).data.contiguous(), metadata


def _fetch_videos(
    self: BaseVideoProcessor,
    video_url_or_urls: Any,
    sample_indices_fn: Callable[..., Any] | None = None,
) -> Any:
    if not isinstance(video_url_or_urls, list):
        return load_video(video_url_or_urls, backend=_NAME, sample_indices_fn=sample_indices_fn)
    pairs = [self.fetch_videos(one, sample_indices_fn) for one in video_url_or_urls]
    return list(zip(*pairs, strict=True))
