"""A folder of decoded frames."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _native, _output
from ._numbers import natural
from ._options import open_options, sampling, take_open_options
from ._source import SourceLike, check_several, describe

_SAMPLING: dict[str, Any] = {
    "min_frames": 1,
    "max_frames": None,
    "start": None,
    "end": None,
    "keyframes_only": False,
    "slack": 0.0,
}


class FrameCache:
    """A folder of decoded frames, which threads, processes and later runs share.

    Give it to `open` and the like as `frame_cache=`. A frame from it has the same bytes, flags and
    times as a decoded one. The folder may be deleted at any time. A pickle holds only the settings.
    """

    def __init__(self, folder: str | os.PathLike[str], max_bytes: int | None = None) -> None:
        """Without `max_bytes`, the budget is the folder's last one, or else 10 GiB."""
        self._given = None if max_bytes is None else natural(max_bytes, "max_bytes", 1)
        self._handle = _native.FrameCache(os.path.expanduser(os.fsdecode(folder)), self._given)

    @property
    def folder(self) -> Path:
        """The folder, as an absolute path."""
        return self._handle.folder()

    @property
    def max_bytes(self) -> int:
        """The budget."""
        return self._handle.max_bytes()

    @property
    def size_bytes(self) -> int:
        """The room that the entries take. This looks at every one."""
        return self._handle.size_bytes()

    def clear(self) -> None:
        """Deletes the entries, and nothing else."""
        self._handle.clear()

    def fill(
        self,
        sources: Iterable[SourceLike],
        *,
        count: int | None = None,
        fps: float | None = None,
        **options: Any,
    ) -> int:
        """Decodes every frame of each source ahead, or those that `sample` would take.

        It takes the options of `open` and `sample`, and the output options of the reads to come.
        It first says how much room they need, and stops when the cache is full. Returns how many of
        the frames the cache holds. A bad video raises once the others are done.
        """
        check_several(sources)
        listed = list(sources)
        opening, storage_options = take_open_options(options)
        if count is None and fps is None and not _SAMPLING.keys() & options.keys():
            selection = _native.Selection.slice(None, None, None)
        else:
            given = {name: options.pop(name, usual) for name, usual in _SAMPLING.items()}
            selection = sampling(count, fps, **given)
        opening["frame_cache"] = self
        frames, errors = _native.fill_cache(
            len(listed),
            lambda number: describe(listed[number], storage_options)[0],
            selection,
            _output.conversion(options),
            open_options(**opening),
            lambda line: print(f"framepick: {line}", file=sys.stderr),
        )
        for error in errors[1:]:
            print(f"framepick: left out: {error!r}", file=sys.stderr)
        if errors:
            raise errors[0]
        return frames

    def __reduce__(self) -> tuple[Any, ...]:
        return FrameCache, (str(self.folder), self._given)

    def __repr__(self) -> str:
        return f"<framepick.FrameCache {str(self.folder)!r}>"
