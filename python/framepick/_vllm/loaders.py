"""A twin of each of vLLM's video loaders: the same sampling policy, decoded by framepick."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from vllm import envs
from vllm.multimodal.video import VIDEO_LOADER_REGISTRY, Molmo2VideoBackend, VideoBackend
from vllm.multimodal.video_decoders import (
    VideoSourceMetadata,
    VideoTargetMetadata,
    charge_sampled_frames,
    check_frame_pixel_limit,
    resolve_video_backend_kwargs,
)

from .._operator import operator_limits, operator_settings
from .._options import Cancel, Limits
from .._slack import moved
from .._video import Video
from .sample import VLLM, Metadata, Sample, bad_request

NAME = "framepick"
# These hand on what they load. The others pad or reorder it, and so need real frames.
_PLAIN_POLICIES = ("DynamicVideoBackend", "Qwen2VLVideoBackend", "Qwen3VLVideoBackend")
_Loaded = tuple[Any, Metadata]


class Caller(NamedTuple):
    """What a loader's arguments do not tell it of its request."""

    cancel: Cancel | None = None
    takes_sample: bool = False
    """Whether a `Sample`, not yet decoded, may stand in for the frames."""
    budget: Any = None


caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def is_default() -> bool:
    return bool(envs.VLLM_VIDEO_LOADER_BACKEND == NAME)


def is_ours(name: object) -> bool:
    return str(name).partition("_")[0] == NAME


def twin_name(name: str) -> str:
    return name if is_ours(name) else f"{NAME}_{name}".replace("_opencv", "")


def register() -> None:
    registry = VIDEO_LOADER_REGISTRY
    for name, loader in list(registry.name2class.items()):
        twin = _twin(loader)
        if twin is None or registry.backend_requires_gpu(name):
            continue
        bound = [processor for processor, to in registry.processor2backend.items() if to == name]
        processors = tuple(bound) if is_default() else None
        registry.register(twin_name(name), video_processor=processors)(twin)
    registry.register(f"{NAME}_uniform")(_Loader)
    registry.register(f"{NAME}_keyframes")(_KeyframesLoader)


class _Loader(VideoBackend):
    """The uniform policy, and the decoding step under every policy that derives from it."""

    can_defer = True

    @classmethod
    def _adjust(cls, video: Video, wanted: list[int]) -> list[int]:
        return wanted

    @classmethod
    def load_bytes(
        cls,
        data: bytes,
        num_frames: int = -1,
        fps: float = -1,
        max_duration: float = 300,
        frame_recovery: bool = False,
        *,
        backend: str = "opencv",
        **kwargs: Any,
    ) -> _Loaded:
        # The policies pass "opencv" by default, so only another value is somebody's choice.
        if backend != "opencv":
            loaded: _Loaded = super().load_bytes(
                data, num_frames, fps, max_duration, frame_recovery, backend=backend, **kwargs
            )
            VLLM.log_fallback(f'the option "backend" asks for {backend}')
            return loaded
        options, _ = resolve_video_backend_kwargs(backend, kwargs)
        target = VideoTargetMetadata(num_frames, fps, max_duration)
        label = NAME + cls._sampling_suffix
        return _load(cls, data, target, options, frame_recovery, label, cls._adjust)


class _KeyframesLoader(_Loader):
    """The distinct keyframes nearest to the frames of the uniform policy."""

    _sampling_suffix = "_keyframes"

    @classmethod
    def _adjust(cls, video: Video, wanted: list[int]) -> list[int]:
        keyframes = video.keyframes
        halfway = (keyframes[:-1] + keyframes[1:]) / 2
        nearest: list[int] = np.unique(keyframes[np.searchsorted(halfway, wanted)]).tolist()
        # Models that take frames in pairs refuse a video of one.
        return nearest * 2 if len(nearest) == 1 < len(wanted) else nearest


class _Molmo2Loader(Molmo2VideoBackend):
    """Molmo2's loader is the one that does not derive from `VideoBackend`."""

    can_defer = False

    @classmethod
    def load_bytes_opencv(
        cls,
        data: bytes,
        frame_sample_mode: str | None = None,
        num_frames: int = -1,
        max_fps: int = 2,
        sampling_fps: int = 2,
        frame_recovery: bool = False,
        **kwargs: Any,
    ) -> _Loaded:
        target = VideoTargetMetadata(num_frames, sampling_fps, -1)
        options = {**kwargs, "frame_sample_mode": frame_sample_mode, "max_fps": max_fps}
        return _load(cls, data, target, options, frame_recovery, NAME, _Loader._adjust)


def _twin(loader: type) -> type | None:
    if loader is VideoBackend:
        return _Loader
    if loader is Molmo2VideoBackend:
        return _Molmo2Loader
    if loader.__module__ == VideoBackend.__module__ and issubclass(loader, VideoBackend):
        # `_Loader` comes between the policy and `VideoBackend`, so the policy's own `load_bytes`
        # still supplies its defaults and padding, and its call to `super()` arrives here.
        members = {"__module__": __name__, "can_defer": loader.__name__ in _PLAIN_POLICIES}
        return type(f"Framepick{loader.__name__}", (loader, _Loader), members)
    return None


def _load(
    policy: Any,
    data: bytes,
    target: VideoTargetMetadata,
    options: dict[str, Any],
    recover: bool,
    label: str,
    adjust: Callable[[Video, list[int]], list[int]],
) -> _Loaded:
    settings = operator_settings(options)
    with bad_request():
        video = VLLM.open(data, settings, on_damage="nearest", limits=_limits())
        _, height, width, _ = video.shape
        check_frame_pixel_limit(width, height)
        source = policy._prepare_source(_describe(video))
        wanted = policy.compute_frames_index_to_sample(source=source, target=target, **options)
        # Like vLLM's default decoder, give each frame once; policies repeat frames afterwards.
        wanted = adjust(video, moved(video, sorted(set(wanted)), settings.slack))
    describe = partial(policy.create_hf_metadata, source, video_backend=label)
    cancel, takes_sample, budget = caller.get() or Caller()
    sample = Sample(data, tuple(wanted), settings, recover, video, describe, budget)
    if takes_sample:
        if math.prod(sample.frames_shape) >= len(data):
            return sample, describe(wanted)
        VLLM.log_fallback("it hashes the pixels of frames that are smaller than their file")
    with video:
        charge_sampled_frames(len(wanted), width, height)
        frames, indices = sample.frames(cancel)
    return frames, describe(indices)


def _limits() -> Limits:
    """With vLLM's pixel limit, so that it also holds while opening and if the picture grows."""
    ceiling = envs.VLLM_MAX_IMAGE_PIXELS
    if ceiling <= 0:
        return operator_limits()
    limits = operator_limits(Limits(max_pixels=ceiling))
    return replace(limits, max_pixels=min(limits.max_pixels, ceiling))


def _describe(video: Video) -> VideoSourceMetadata:
    count, metadata = len(video), video.metadata
    # Containers round timestamps, so the header's rate is the more precise one, and the one that
    # vLLM's decoder reports. It is believed while it accounts for the frames that are there.
    fps = metadata.header_fps
    if not fps or abs(fps * metadata.duration - count) > 0.5:
        fps = metadata.fps
    return VideoSourceMetadata(count, fps, count / fps if fps > 0 else 0.0)
