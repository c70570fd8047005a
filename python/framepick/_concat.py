"""One video over many files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native
from ._callbacks import Callbacks
from ._index import Index
from ._options import OpenOptions
from ._source import SourceLike, check_several, describe, is_url
from ._video import Video

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Concat(Video):
    """A `Video` over many files, with continuous frame numbers and times. `concat` makes one.

    Only a few of the files are open at a time.
    """

    def __init__(self) -> None:
        raise TypeError("a Concat comes from framepick.concat")

    @property
    def index(self) -> Index:
        """There is none, since each file has its own."""
        raise AttributeError("a Concat has no index, since each of its files has its own")

    def _open_sources(
        self, source: Any, options: _native.Options, callbacks: Callbacks
    ) -> _native.Video:
        sources, indexes = source
        self._sources, storage_options = sources, self._storage_options

        def source_of(number: int) -> _native.Source:
            described, again = describe(sources[number], storage_options)
            if again is None:
                raise TypeError(f"{described.name}: cannot join a stream, which is read only once")
            sources[number] = again
            return described

        known = [None if index is None else index._handle for index in indexes]
        return _native.Video.concat(callbacks.register(source_of), known, options)

    def _pickled_sources(self) -> dict[str, Any]:
        indexes = [Index._wrap(index) for index in self._handle.indexes()]
        return {"sources": self._sources, "indexes": indexes}

    def _unpickled_sources(self, state: dict[str, Any]) -> Any:
        return state.pop("sources"), state.pop("indexes")


def concat(
    sources: Iterable[SourceLike] | str | os.PathLike[str], **options: Unpack[OpenOptions]
) -> Concat:
    """One video over these sources, in this order, with the options of `open` but `index`.

    A folder or a pattern such as "day1/*.avi" gives its videos in natural order: 2 before 10.
    """
    if options.get("index") is not None:
        raise ValueError("an index belongs to one file, not to several")
    listed: list[SourceLike]
    if isinstance(sources, str) and is_url(sources):
        listed = [sources]
    elif isinstance(sources, (str, os.PathLike)):
        listed = list(_native.videos_in(os.fsdecode(sources)))
    else:
        check_several(sources)
        listed = list(sources)
    video = object.__new__(Concat)
    video._open((listed, [None] * len(listed)), dict(options))
    return video
