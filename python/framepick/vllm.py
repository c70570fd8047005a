"""A vLLM plugin: vLLM's own sampling policies, decoded by framepick.

vLLM finds `register` through the `vllm.general_plugins` entry point.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt
from vllm import envs
from vllm.multimodal.video import VIDEO_LOADER_REGISTRY, Molmo2VideoBackend, VideoBackend
from vllm.multimodal.video_decoders import (
    VideoSourceMetadata,
    VideoTargetMetadata,
    charge_sampled_frames,
    check_frame_pixel_limit,
    resolve_video_backend_kwargs,
)

import framepick

from ._operator import operator_limits

__all__ = ["register"]

_NAME = "framepick"
_Pixels = npt.NDArray[Any]
_Loaded = tuple[_Pixels, dict[str, Any]]
_logger = logging.getLogger(__name__)


def register() -> None:
    """Register a `framepick_NAME` twin of each of vLLM's loaders, and `framepick_keyframes`.

    Models such as Qwen and GLM name their own loader and ignore `VLLM_VIDEO_LOADER_BACKEND`. When
    that variable is `framepick` they are given their loader's twin, so each keeps its policy.
    """
    operator_limits()  # A mistyped limit should be reported at the start, not with each request.
    registry = VIDEO_LOADER_REGISTRY
    chosen = envs.VLLM_VIDEO_LOADER_BACKEND == _NAME
    for name, loader in list(registry.name2class.items()):
        twin = _twin(loader)
        if twin is None or registry.backend_requires_gpu(name):
            continue
        twin_name = f"{_NAME}_{name}".replace("_opencv", "")
        processors = tuple(p for p, bound in registry.processor2backend.items() if bound == name)
        registry.register(twin_name, video_processor=processors if chosen else None)(twin)
    registry.register(f"{_NAME}_keyframes")(_KeyframesLoader)


class _Loader(VideoBackend):
    """The uniform policy, and the decoding step under every policy that derives from it."""

    @classmethod
    def _adjust(cls, video: framepick.Video, wanted: list[int]) -> list[int]:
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
            return loaded
        sampling, _ = resolve_video_backend_kwargs(backend, kwargs)
        target = VideoTargetMetadata(num_frames, fps, max_duration)
        label = _NAME + cls._sampling_suffix
        return _load(cls, data, target, sampling, frame_recovery, label, cls._adjust)


class _KeyframesLoader(_Loader):
    """The distinct keyframes nearest to the frames of the uniform policy."""

    _sampling_suffix = "_keyframes"

    @classmethod
    def _adjust(cls, video: framepick.Video, wanted: list[int]) -> list[int]:
        keyframes = np.asarray(video.keyframes)
        halfway = (keyframes[:-1] + keyframes[1:]) / 2
        return [int(frame) for frame in keyframes[np.searchsorted(halfway, wanted)]]


class _Molmo2Loader(Molmo2VideoBackend):
    """Molmo2's loader is the one that does not derive from `VideoBackend`."""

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
        sampling = {"frame_sample_mode": frame_sample_mode, "max_fps": max_fps}
        return _load(cls, data, target, sampling, frame_recovery, _NAME)


def _twin(loader: type) -> type | None:
    if loader is VideoBackend:
        return _Loader
    if loader is Molmo2VideoBackend:
        return _Molmo2Loader
    if loader.__module__ == VideoBackend.__module__ and issubclass(loader, VideoBackend):
        # `_Loader` comes between the policy and `VideoBackend`, so the policy's own `load_bytes`
        # still supplies its defaults and padding, and its call to `super()` arrives here.
        return type(f"Framepick{loader.__name__}", (loader, _Loader), {"__module__": __name__})
    return None


def _load(
    policy: Any,
    data: bytes,
    target: VideoTargetMetadata,
    sampling: dict[str, Any],
    recover: bool,
    label: str,
    adjust: Callable[[framepick.Video, list[int]], list[int]] | None = None,
) -> _Loaded:
    try:
        with framepick.open(data, on_damage="nearest", limits=_limits()) as video:
            width, height = video.metadata.width, video.metadata.height
            check_frame_pixel_limit(width, height)
            source = policy._prepare_source(_describe(video))
            wanted = policy.compute_frames_index_to_sample(source=source, target=target, **sampling)
            # Like vLLM's default decoder, give each frame once; policies repeat frames afterwards.
            wanted = sorted(set(adjust(video, wanted) if adjust else wanted))
            charge_sampled_frames(len(wanted), width, height)
            frames, indices = _read(video, wanted, recover)
    except (framepick.Error, TimeoutError) as error:
        # vLLM answers a ValueError with "bad request" and anything else with "server error".
        variables = " (VLLM_MAX_IMAGE_PIXELS and FRAMEPICK_MAX_PIXELS set max_pixels)"
        hint = variables if "max_pixels" in str(error) else ""
        raise ValueError(f"Could not load the video: {error}{hint}") from error
    return frames, policy.create_hf_metadata(
        source=source, valid_frame_indices=indices, video_backend=label
    )


def _limits() -> framepick.Limits:
    """With vLLM's pixel limit, so that it also holds while opening and if the picture grows."""
    ceiling = envs.VLLM_MAX_IMAGE_PIXELS
    if ceiling <= 0:
        return operator_limits()
    limits = operator_limits(framepick.Limits(max_pixels=ceiling))
    return replace(limits, max_pixels=min(limits.max_pixels, ceiling))


def _describe(video: framepick.Video) -> VideoSourceMetadata:
    count, metadata = len(video), video.metadata
    # Containers round timestamps, so the header's rate is the more precise one, and the one that
    # vLLM's decoder reports. It is believed while it accounts for the frames that are there.
    fps = metadata.header_fps
    if not fps or abs(fps * metadata.duration - count) > 0.5:
        fps = metadata.fps
    return VideoSourceMetadata(count, fps, count / fps if fps > 0 else 0.0)


def _read(video: framepick.Video, wanted: list[int], recover: bool) -> tuple[_Pixels, list[int]]:
    """The wanted frames. One without a picture is dropped or, on request, replaced by the first
    good frame before the next wanted one."""
    batch = video.frames(wanted)
    lost = np.flatnonzero(batch.indices != np.asarray(wanted))
    if not lost.size:
        return batch.data, wanted
    found = dict(enumerate(wanted))
    window_ends = [*wanted[1:], len(video)]
    for slot in lost.tolist():
        good = _first_good(video, wanted[slot] + 1, window_ends[slot]) if recover else None
        if good is None:
            del found[slot]
        else:
            batch.data[slot], found[slot] = good.data[0], int(good.indices[0])
    _logger.warning(
        "%d of %d sampled frames are unreadable; %d were recovered.",
        lost.size,
        len(wanted),
        len(found) + lost.size - len(wanted),
    )
    return batch.data[list(found)], list(found.values())


def _first_good(video: framepick.Video, frame: int, end: int) -> framepick.Frames | None:
    while frame < end:
        nearest = video.frames([frame])
        got = int(nearest.indices[0])
        if got >= frame:
            return nearest if got < end else None
        # The nearest good frame lies behind, so there is none within that distance ahead.
        frame += frame - got
    return None
