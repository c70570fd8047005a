"""Passes on what vLLM's media connector knows of a request, but does not tell a loader."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any

from vllm.multimodal.media import MediaConnector
from vllm.multimodal.video import VIDEO_LOADER_REGISTRY

from . import loaders
from .sample import VLLM

# What the renderer that is at work does with a `Sample`: "" if it takes one, or else why not.
# Outside a renderer it is None, and whoever fetches a video gets its frames.
objection: ContextVar[str | None] = ContextVar("objection", default=None)


def install() -> None:
    if getattr(MediaConnector, "_has_framepick", False):
        return
    MediaConnector._has_framepick = True
    for name in ("fetch_video", "fetch_video_async"):
        setattr(MediaConnector, name, _keeping_policy(getattr(MediaConnector, name)))
    MediaConnector.load_from_url = _loading(MediaConnector.load_from_url)
    MediaConnector.load_from_url_async = _loading_async(MediaConnector.load_from_url_async)


def _keeping_policy(fetch: Callable[..., Any]) -> Callable[..., Any]:
    """Makes `framepick` as a `video_backend` mean what it means as the variable."""

    @wraps(fetch)
    def fetch_video(connector: Any, *args: Any, **kwargs: Any) -> Any:
        options = connector.media_io_kwargs.get("video", {})
        own = VIDEO_LOADER_REGISTRY.get_backend_for_video_processor(kwargs.get("video_processor"))
        if own and options.get("video_backend") == loaders.NAME:
            name = loaders.twin_name(own)
            if name not in VIDEO_LOADER_REGISTRY.name2class:
                name = own
                VLLM.log_fallback(f"its loader {own} has no framepick twin")
            connector = copy.copy(connector)
            video = {**options, "video_backend": name}
            connector.media_io_kwargs = {**connector.media_io_kwargs, "video": video}
        return fetch(connector, *args, **kwargs)

    return fetch_video


def _loading(load: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(load)
    def load_from_url(connector: Any, url: str, media_io: Any, **kwargs: Any) -> Any:
        return load(connector, url, _informed(media_io, None), **kwargs)

    return load_from_url


def _loading_async(load: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(load)
    async def load_from_url_async(connector: Any, url: str, media_io: Any, **kwargs: Any) -> Any:
        # When a client hangs up vLLM cancels this task, but not the thread that it waits for.
        over = threading.Event()
        try:
            return await load(connector, url, _informed(media_io, over), **kwargs)
        finally:
            over.set()

    return load_from_url_async


def _informed(media_io: Any, cancel: threading.Event | None) -> Any:
    """`media_io`, with a loader that knows its caller if it is one of framepick's."""
    if (loader := getattr(media_io, "video_loader", None)) is None:
        return media_io
    name = type(loader).__name__
    if type(loader).__module__ != loaders.__name__:
        if loaders.is_default():
            VLLM.log_fallback(f"the model or the options name the loader {name}")
        return media_io
    reason = objection.get()
    if reason == "" and not loader.can_defer:
        reason = f"the loader {name} needs real frames"
    if reason:
        VLLM.log_fallback(f"frames are decoded at full size, since {reason}")
    media_io = copy.copy(media_io)
    budget = getattr(media_io.image_io, "decoded_budget", None)
    caller = loaders.Caller(cancel, reason == "", budget)
    media_io.video_loader = _InformedLoader(loader, caller)
    return media_io


@dataclass(frozen=True)
class _InformedLoader:
    """Takes the caller along to the pool's thread, where the task's context does not reach."""

    loader: Any
    caller: loaders.Caller

    def load_bytes(self, data: bytes, **options: Any) -> Any:
        token = loaders.caller.set(self.caller)
        try:
            return self.loader.load_bytes(data, **options)
        finally:
            loaders.caller.reset(token)
