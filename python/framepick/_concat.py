"""One video over many files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, SupportsIndex

from . import _native
from ._index import Index
from ._loans import Loans
from ._numbers import frame_number
from ._options import Progress, open_options
from ._reader import Reader
from ._source import SourceLike, StorageOptions, check_several, describe, is_url


class Concat(Reader):
    """Files read as one video, with continuous frame numbers and times. `concat` makes one.

    Only a few of the files are open at a time. It may be shared by threads, used after a fork and
    pickled.
    """

    def __init__(self) -> None:
        raise TypeError("a Concat comes from framepick.concat")

    def _open(
        self,
        sources: list[SourceLike],
        indexes: list[Index] | None = None,
        *,
        storage_options: StorageOptions | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> None:
        def source_of(number: int) -> _native.Source:
            described, again = describe(sources[number], storage_options)
            if again is None:
                raise TypeError(f"{described.name}: cannot join a stream, which is read only once")
            sources[number] = again
            return described

        loans = Loans()
        options = open_options(**settings, progress=progress, lend=loans.lend)
        known = [index._handle for index in indexes] if indexes else [None] * len(sources)
        self._handle = _native.concat(loans.lend(source_of), known, options)
        self._sources, self._storage_options = sources, storage_options
        super().__init__(self._handle.name, settings, loans)

    def locate(self, index: SupportsIndex) -> tuple[int, int]:
        """The number of the file that holds this frame, and the frame's number in that file."""
        return _native.locate(self._handle, frame_number(index))

    def __getstate__(self) -> dict[str, Any]:
        return {
            "sources": self._sources,
            "indexes": [Index._wrap(index) for index in _native.indexes(self._handle)],
            "storage_options": self._storage_options,
            "output": self._defaults,
            **self._settings,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        output = state.pop("output")
        self._open(**state)
        if output:
            self._adopt(output)


def concat(sources: Iterable[SourceLike] | str | os.PathLike[str], **open_options: Any) -> Concat:
    """One video over these sources, in this order, with the options of `open` but `index`.

    A folder or a pattern such as "day1/*.avi" gives its videos in natural order: 2 before 10.
    """
    listed: list[SourceLike]
    if isinstance(sources, str) and is_url(sources):
        listed = [sources]
    elif isinstance(sources, (str, os.PathLike)):
        listed = list(_native.videos_in(os.fsdecode(sources)))
    else:
        check_several(sources)
        listed = list(sources)
    video = object.__new__(Concat)
    video._open(listed, **open_options)
    return video
