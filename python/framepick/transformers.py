"""A video backend for Hugging Face transformers, with the results of its TorchCodec backend."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import torch
from transformers.video_processing_utils import BaseVideoProcessor
from transformers.video_utils import VIDEO_DECODERS, VideoMetadata, load_video

from . import _processor_steps
from ._deferred import Clip
from ._drop_in import Host
from ._operator import operator_limits, operator_settings
from ._slack import moved
from .torchcodec import VideoDecoder

__all__ = ["register"]

_NAME = "framepick"
_HOST = Host("transformers")
_host_preprocess = BaseVideoProcessor.preprocess


def register() -> None:
    """Add `backend="framepick"` to `load_video`, and make video processors decode with it.

    Those whose steps are known also resize, normalise and pack in framepick's single pass.
    """
    # A mistyped variable should be reported at the start, not with each video.
    operator_limits()
    operator_settings()
    VIDEO_DECODERS[_NAME] = _read_video
    # Processors name their backend in this method and offer no setting for it.
    BaseVideoProcessor.fetch_videos = _fetch_videos
    BaseVideoProcessor.preprocess = _preprocess
    _HOST.log_on()


def _read_video(
    source: Any, sample_indices_fn: Callable[..., Any], *, _defer: bool = False, **kwargs: Any
) -> tuple[Any, VideoMetadata]:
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
    indices = torch.as_tensor(metadata.frames_indices).long().tolist()
    if slack := operator_settings().slack:
        metadata.frames_indices = indices = moved(decoder._video, indices, slack)
    clip = Clip(decoder, indices)
    return clip if _defer else clip.read(layout="NCHW"), metadata


def _fetch_videos(
    self: BaseVideoProcessor,
    video_url_or_urls: Any,
    sample_indices_fn: Callable[..., Any] | None = None,
    **kwargs: Any,
) -> Any:
    if not isinstance(video_url_or_urls, list):
        return load_video(
            video_url_or_urls, backend=_NAME, sample_indices_fn=sample_indices_fn, **kwargs
        )
    pairs = [self.fetch_videos(one, sample_indices_fn, **kwargs) for one in video_url_or_urls]
    return list(zip(*pairs, strict=True))


@wraps(_host_preprocess)
def _preprocess(self: BaseVideoProcessor, videos: Any, **kwargs: Any) -> Any:
    fetches_with_ours = getattr(self.fetch_videos, "__func__", None) is _fetch_videos
    if not (fetches_with_ours and _processor_steps.has_known_steps(self)):
        if _names_a_file(videos):
            differs = "has steps" if fetches_with_ours else "has a decoder"
            _HOST.log_fallback(f"{type(self).__name__} {differs} of its own")
        return _host_preprocess(self, videos, **kwargs)
    # Other threads may be using the processor, so the steps are exchanged on a copy.
    deferring = copy.copy(self)
    deferring.sample_frames = self.sample_frames
    deferring.fetch_videos = partial(_fetch_videos, self, _defer=True)
    deferring._prepare_input_videos = partial(_prepare, self)
    deferring._preprocess = partial(_finish, self)
    return _host_preprocess(deferring, videos, **kwargs)


def _names_a_file(videos: Any) -> bool:
    while isinstance(videos, (list, tuple)) and videos:
        videos = videos[0]
    return isinstance(videos, str)


def _prepare(processor: BaseVideoProcessor, videos: Any, **options: Any) -> Any:
    if all(isinstance(video, Clip) for video in videos):
        if _processor_steps.leaves_in_place(options, "channels_first"):
            return videos
        _HOST.log_fallback("the options name a GPU, or another order of axes")
    videos = [video.read(layout="NCHW") if isinstance(video, Clip) else video for video in videos]
    return processor._prepare_input_videos(videos=videos, **options)


def _finish(processor: BaseVideoProcessor, videos: Any, **options: Any) -> Any:
    if isinstance(videos[0], Clip):
        return _processor_steps.preprocess(processor, videos, options, _HOST)
    return processor._preprocess(videos=videos, **options)
