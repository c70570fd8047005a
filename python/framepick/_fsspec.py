"""URLs that only fsspec can open, such as hf://, gs:// and zip://a.mp4::videos.zip."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._redact import call_redacted

# fsspec reads 5 MB or more ahead by default, which is many groups of pictures.
_BLOCK_BYTES = 1 << 20


def has_protocol(url: str) -> bool:
    """Whether fsspec is installed and knows the URL's scheme."""
    try:
        import fsspec
    except ModuleNotFoundError:
        return False
    scheme = url.split(":", 1)[0]
    return scheme in fsspec.registry or scheme in fsspec.available_protocols()


def open_url(url: str, storage_options: Mapping[str, Any]) -> Any:
    """The content as bytes, as a stream, or as a file that can seek."""
    from fsspec.archive import AbstractArchiveFileSystem
    from fsspec.core import url_to_fs

    def open_file() -> tuple[Any, Any]:
        system, path = url_to_fs(url, **storage_options)
        return system, system.open(path, "rb", block_size=_BLOCK_BYTES)

    system, file = call_redacted(url, open_file)
    if isinstance(file, io.BytesIO):
        return file.getvalue()  # memory:// gives every caller the same object.
    if isinstance(system, AbstractArchiveFileSystem):
        return _Member(url, system, file)
    return PerProcess(url, file, lambda: open_file()[1])


class _Member:
    """A file in an archive. It is read through once, since each step back would unpack it anew."""

    def __init__(self, url: str, archive: Any, file: Any) -> None:
        self._url = url
        self._archive, self._file = archive, file  # The archive closes when it is dropped.

    def read(self, size: int) -> Any:
        data = call_redacted(self._url, lambda: self._file.read(size))
        if not data:
            self._archive, self._file = None, io.BytesIO()
        return data


class PerProcess:
    """A file that a forked child opens again, so as to share no connection or position."""

    def __init__(self, url: str, file: Any, reopen: Callable[[], Any]) -> None:
        # A child keeps its parent's file, since closing that could end the parent's connection.
        self._url, self._files, self._reopen = url, {_native.Source.process(): file}, reopen

    def read(self, size: int) -> Any:
        return self._call("read", size)

    def seek(self, offset: int, whence: int) -> Any:
        return self._call("seek", offset, whence)

    def seekable(self) -> Any:
        return self._call("seekable")

    def tell(self) -> Any:
        return self._call("tell")

    def _call(self, method: str, *arguments: int) -> Any:
        if (process := _native.Source.process()) not in self._files:
            self._files[process] = call_redacted(self._url, self._reopen)
        return call_redacted(self._url, lambda: getattr(self._files[process], method)(*arguments))
