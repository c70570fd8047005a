"""Videos kept open between the samples of a dataset."""

from __future__ import annotations

import os
import threading
from collections import OrderedDict
from collections.abc import Hashable
from functools import partial
from typing import Any

from . import _options
from ._numbers import natural
from ._source import SourceLike, identity
from ._video import Video

# Held only around the bookkeeping, and by a fork, so that no child finds it taken.
_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


class VideoCache:
    """`cache[source]` is an open `Video`. Beyond `max_open`, the least recently used is let go.

    A video that is let go closes once nothing else refers to it. A file that has changed is opened
    again. The cache may be shared by threads and used after a fork; a pickle of it is empty.
    All its videos share one `cache_bytes`.
    """

    def __init__(self, max_open: int = 128, **open_options: Any) -> None:
        self._max_open = natural(max_open, "max_open", 1)
        if open_options.get("index") is not None:
            raise ValueError("an index belongs to one video, and a cache holds many")
        self._options = open_options
        self._shared = _options.open_options(cache_bytes=open_options.get("cache_bytes"))
        # The source is kept too, since some are known by their address.
        self._entries: OrderedDict[Hashable, tuple[Video, Hashable, SourceLike]] = OrderedDict()

    def __getitem__(self, source: SourceLike) -> Video:
        key, version = identity(source)
        with _LOCK:
            video = self._current(key, version)
        if video is not None:
            return video
        opened = object.__new__(Video)
        opened._open(source, dict(self._options), beside=self._shared)
        with _LOCK:
            # Another thread may have opened it meanwhile.
            if (video := self._current(key, version)) is not None:
                return video
            # Dropping a video may wait for its threads, so that is left until the lock is free.
            dropped = [self._entries.pop(key, None)]
            self._entries[key] = opened, version, source
            if len(self._entries) > self._max_open:
                dropped.append(self._entries.popitem(last=False)[1])
        return opened

    def __contains__(self, source: SourceLike) -> bool:
        return identity(source)[0] in self._entries

    def __len__(self) -> int:
        return len(self._entries)

    # Python would otherwise iterate by asking for cache[0].
    __iter__ = None

    def clear(self) -> None:
        """Lets every video go."""
        with _LOCK:
            dropped, self._entries = self._entries, OrderedDict()
        dropped.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self._max_open, **self._options | {"progress": None}), ()

    def __repr__(self) -> str:
        return f"<framepick.VideoCache: {len(self)} of {self._max_open} open>"

    def _current(self, key: Hashable, version: Hashable) -> Video | None:
        entry = self._entries.get(key)
        if entry is None or entry[0].closed or entry[1] != version:
            return None
        self._entries.move_to_end(key)
        return entry[0]
