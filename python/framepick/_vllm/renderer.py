"""Decodes a chat's videos only once vLLM has missed its cache and chosen their size.

vLLM does both on its one multimodal thread, after the loader has run. So the loader returns a
`Sample`, and the request visits that thread with placeholders. If the videos are cached, that is
all. If not, it comes back with a recipe for each, decodes on the loaders' pool, and visits again.
"""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial, wraps
from typing import Any

from vllm.multimodal.media.base import MediaWithBytes
from vllm.multimodal.media.connector import global_thread_pool
from vllm.renderers.base import BaseRenderer

from . import connector, loaders, patches
from .patches import Placeholder, UndecodedError
from .sample import VLLM, Sample
from .sharing import SharedWork

_decodes = SharedWork(global_thread_pool)


def install() -> None:
    if getattr(BaseRenderer, "_has_framepick", False):
        return
    BaseRenderer._has_framepick = True
    host_init = BaseRenderer.__init__

    @wraps(host_init)
    def init(renderer: Any, *args: Any, **kwargs: Any) -> None:
        host_init(renderer, *args, **kwargs)
        _attach(renderer)

    BaseRenderer.__init__ = init


def _attach(renderer: Any) -> None:
    """Changes the renderer of a server that was started with one of framepick's loaders."""
    if (processor := renderer.mm_processor) is None:
        return
    options = (renderer._get_default_media_io_kwargs() or {}).get("video", {})
    if not (loaders.is_default() or loaders.is_ours(options.get("video_backend"))):
        return
    VLLM.log_on()
    objection = ""
    if patches.is_known(processor):
        processor._apply_hf_processor_main = partial(patches.apply, processor)
        renderer._process_multimodal = partial(_process, renderer._process_multimodal)
        renderer._process_multimodal_async = partial(
            _process_async, renderer._process_multimodal_async
        )
    else:
        objection = f"the model has the processor {type(processor).__name__}"
    renderer.render_chat = partial(_render, objection, renderer.render_chat)
    renderer.render_chat_async = partial(_render_async, objection, renderer.render_chat_async)


@contextmanager
def _telling_loaders(objection: str) -> Iterator[None]:
    token = connector.objection.set(objection)
    try:
        yield
    finally:
        connector.objection.reset(token)


def _render(objection: str, render: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with _telling_loaders(objection):
        return render(*args, **kwargs)


async def _render_async(
    objection: str, render: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    with _telling_loaders(objection):
        return await render(*args, **kwargs)


def _process(
    process: Callable[..., Any], prompt: Any, mm_data: Any, *args: Any, **kwargs: Any
) -> Any:
    with _Videos(mm_data) as videos:
        while True:
            try:
                return process(prompt, videos.mm_data(), *args, **kwargs)
            except UndecodedError as undecoded:
                decodes = videos.start(undecoded.placeholders)
            videos.take(decodes)


async def _process_async(
    process: Callable[..., Any], prompt: Any, mm_data: Any, *args: Any, **kwargs: Any
) -> Any:
    # When a client hangs up vLLM cancels this task, and leaving the block stops its decodes.
    with _Videos(mm_data) as videos:
        while True:
            try:
                return await process(prompt, videos.mm_data(), *args, **kwargs)
            except UndecodedError as undecoded:
                decodes = videos.start(undecoded.placeholders)
            # Unlike a plain await, this does not cancel a decode that others may share.
            await asyncio.wait([_ending(decode) for decode in decodes.values()])
            videos.take(decodes)


def _ending(decode: Future[Any]) -> asyncio.Future[Any]:
    ending = asyncio.wrap_future(decode)
    # A failure is raised from `decode`, or nobody waits for it. asyncio need not log it.
    ending.add_done_callback(lambda done: done.cancelled() or done.exception())
    return ending


class _Videos(ExitStack):
    """A prompt's videos, on their way from samples to patches or frames."""

    def __init__(self, mm_data: Any) -> None:
        super().__init__()
        self._mm_data = mm_data
        items = mm_data.get("video")
        self._items = list(items) if isinstance(items, list) else []
        self._places = {
            Placeholder(item.media[0]): place
            for place, item in enumerate(self._items)
            if isinstance(item, MediaWithBytes)
            and isinstance(item.media, tuple)
            and isinstance(item.media[0], Sample)
        }
        self._charged = dict.fromkeys(self._places, 0)

    def mm_data(self) -> Any:
        """What vLLM's processor is given."""
        items = list(self._items)
        for placeholder, place in self._places.items():
            items[place] = replace(items[place], media=(placeholder.blank(), items[place].media[1]))
        return {**self._mm_data, "video": items} if self._charged else self._mm_data

    def start(self, placeholders: Sequence[Placeholder]) -> dict[Placeholder, Future[Any]]:
        """Starts or joins the decodes, if the request's budget has room for them all."""
        for placeholder in placeholders:
            self._charge(placeholder)
        decodes = {}
        for placeholder in placeholders:
            sample, recipe = placeholder.sample, placeholder.recipe
            work = partial(recipe.patches, sample) if recipe else sample.frames
            decodes[placeholder] = self.enter_context(_decodes.join((sample, recipe), work))
        return decodes

    def take(self, decodes: dict[Placeholder, Future[Any]]) -> None:
        for placeholder, decode in decodes.items():
            if placeholder.recipe:
                placeholder.patches = decode.result()
                placeholder.has_lost_frames = placeholder.patches is None
            else:
                frames, indices = decode.result()
                place = self._places.pop(placeholder)
                media = (frames, placeholder.sample.describe(list(indices)))
                self._items[place] = replace(self._items[place], media=media)

    def _charge(self, placeholder: Placeholder) -> None:
        size = math.prod(placeholder.sample.frames_shape)
        if placeholder.recipe:
            # Never more than the default loader is charged, or it would serve what this refuses.
            size = min(size, placeholder.recipe.blank.nbytes)
        if placeholder.sample.budget is not None:
            placeholder.sample.budget.charge(size - self._charged[placeholder])
        self._charged[placeholder] = size
