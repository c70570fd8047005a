"""Paths, URLs, datasets' rows, archives' members, buffers and files, in the engine's terms."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Hashable, Mapping
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _fsspec, _native
from ._callbacks import Register, keep
from ._files import as_text, describe_file
from ._member import Member
from ._redact import without_secrets

SourceLike: TypeAlias = (
    str
    | os.PathLike[str]
    | bytes
    | bytearray
    | memoryview
    | NDArray[np.uint8]
    | IO[bytes]
    | io.IOBase
    | Mapping[str, Any]
    | Member
)
StorageOptions: TypeAlias = Mapping[str, Any]

# Also fsspec's chains, such as simplecache::gs://bucket/a.mp4.
_URL = re.compile(r"[a-z][a-z0-9+.-]*(::[a-z][a-z0-9+.-]*)*://", re.IGNORECASE)
_OWN_SCHEMES = ("http://", "https://", "s3://", "file://")


def describe(
    source: Any, storage_options: StorageOptions | None, register: Register = keep
) -> tuple[_native.Source, Any]:
    """The engine's source, and what another process could open instead: None if nothing."""
    if isinstance(source, Member):
        options = {**source._storage_options, **(storage_options or {})}
        archive, _ = describe(source._archive, options, register)
        return archive.member((source.name, source.offset, source.size, source._header)), source
    content, name = _from_row(source)
    if is_url(content):
        return _url(content, storage_options or {}, register), content
    if _is_path(content):
        return _path(os.fsdecode(content))
    described, again = _content(content, name, register)
    return described, again if name is None else {"path": name, "bytes": again}


def identity(source: Any) -> tuple[Hashable, Hashable]:
    """What tells a source from others, and what tells a file's versions apart."""
    if isinstance(source, Member):
        archive, version = identity(source._archive)
        return (archive, source.name, source.offset, source._header), version
    content, _ = _from_row(source)
    if is_url(content) or type(content) is bytes:
        return content, None
    if not _is_path(content):
        return id(content), None
    path = _absolute(os.fsdecode(content))
    try:
        facts = os.stat(path)
    except OSError:
        return path, None  # Opening names the cause.
    return path, (facts.st_ino, facts.st_size, facts.st_mtime_ns)


def check_several(sources: Any) -> None:
    """Refuses one source in place of many, since most kinds can be iterated too."""
    is_one = isinstance(sources, (str, bytes, bytearray, os.PathLike, Mapping))
    if is_one or hasattr(sources, "read"):
        raise TypeError("sources must be several videos, such as a list of paths")


def is_url(source: Any) -> bool:
    return isinstance(source, str) and bool(_URL.match(source)) and not os.path.exists(source)


def _is_path(source: Any) -> bool:
    # Some of fsspec's open files are path-like too, but their paths may mean nothing here.
    return isinstance(source, (str, os.PathLike)) and not isinstance(source, io.IOBase)


def _from_row(source: Any) -> tuple[Any, str | None]:
    """A Hugging Face dataset's row holds a path, or bytes that the path merely names."""
    if not isinstance(source, Mapping):
        return source, None
    path, data = source.get("path"), source.get("bytes")
    if data is None and path is None:
        raise TypeError(f'a row needs "bytes" or a "path"; its keys are {list(source)}')
    if data is None or path is None:
        return (path if data is None else data), None
    return data, without_secrets(path) if is_url(path) else as_text(path)


def _url(url: str, storage_options: StorageOptions, register: Register) -> _native.Source:
    if not url[:8].lower().startswith(_OWN_SCHEMES) and _fsspec.has_protocol(url):
        return _content(_fsspec.open_url(url, storage_options), without_secrets(url), register)[0]
    given = [(key, _setting(value)) for key, value in storage_options.items() if value is not None]
    return _native.Source.url(url, given)


def _content(source: Any, name: str | None, register: Register) -> tuple[_native.Source, Any]:
    if type(source) is io.BytesIO:
        source = source.getvalue()  # Shares the memory until someone writes.
    try:
        view = memoryview(source)
    except TypeError:
        return describe_file(source, name, register)
    data = np.frombuffer(view if view.c_contiguous and view.nbytes else view.tobytes(), np.uint8)
    return _native.Source.buffer(data, name), source if type(source) is bytes else data


def restore_filename(error: OSError, source: Any) -> None:
    """Gives an error the path as it was passed, since the engine's names are UTF-8 only."""
    is_path = isinstance(source, (str, os.PathLike))
    if is_path and error.filename == as_text(source):
        error.filename = os.fsdecode(source)


def _setting(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode()
    return str(value).lower() if isinstance(value, bool) else str(value)


def _path(path: str) -> tuple[_native.Source, str]:
    if "\0" in path:
        raise ValueError("a path cannot hold a null byte")
    return _native.Source.path(path), _absolute(path)


def _absolute(path: str) -> str:
    # Not abspath, which resolves ".." wrongly after a symbolic link.
    return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
