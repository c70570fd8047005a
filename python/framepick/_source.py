"""Paths, URLs, datasets' rows, buffers and file objects, put in the engine's terms."""

from __future__ import annotations

import errno
import io
import os
import re
import stat
from collections.abc import Callable, Hashable, Mapping
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _fsspec, _native
from ._loans import Lend, keep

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
)
StorageOptions: TypeAlias = Mapping[str, Any]

# Also fsspec's chains, such as simplecache::gs://bucket/a.mp4.
_URL = re.compile(r"[a-z][a-z0-9+.-]*(::[a-z][a-z0-9+.-]*)*://", re.IGNORECASE)
_OWN_SCHEMES = ("http://", "https://", "s3://", "file://")


def describe(
    source: Any, storage_options: StorageOptions | None, lend: Lend = keep
) -> tuple[_native.Source, Any]:
    """The engine's source, and what another process could open instead: None if nothing."""
    content, name = _from_row(source)
    if is_url(content):
        return _url(content, storage_options or {}, lend), content
    if _is_path(content):
        return _path(os.fsdecode(content))
    described, again = _content(content, name, lend)
    return described, again if name is None else {"path": name, "bytes": again}


def identity(source: Any) -> tuple[Hashable, Hashable]:
    """What tells a source from others, and what tells a file's versions apart."""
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
    return data, _without_secrets(path) if is_url(path) else _as_text(path)


def _url(url: str, storage_options: StorageOptions, lend: Lend) -> _native.Source:
    if not url[:8].lower().startswith(_OWN_SCHEMES) and _fsspec.has_protocol(url):
        return _content(_fsspec.open_url(url, storage_options), _without_secrets(url), lend)[0]
    return _native.Source.url(url, [(k, _setting(value)) for k, value in storage_options.items()])


def _without_secrets(url: str) -> str:
    return "::".join(_native.Source.url(link, []).name for link in url.split("::"))


def _content(source: Any, name: str | None, lend: Lend) -> tuple[_native.Source, Any]:
    if type(source) is io.BytesIO:
        source = source.getvalue()  # Shares the memory until someone writes.
    try:
        view = memoryview(source)
    except TypeError:
        return _file(source, name, lend)
    data = np.frombuffer(view if view.c_contiguous and view.nbytes else view.tobytes(), np.uint8)
    return _native.Source.buffer(data, name), source if type(source) is bytes else data


def restore_filename(error: OSError, source: Any) -> None:
    """Gives an error the path as it was passed, since the engine's names are UTF-8 only."""
    is_path = isinstance(source, (str, os.PathLike))
    if is_path and error.filename == _as_text(source):
        error.filename = os.fsdecode(source)


def _setting(value: str | int | bool) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _path(path: str) -> tuple[_native.Source, str]:
    if "\0" in path:
        raise ValueError("a path cannot hold a null byte")
    return _native.Source.path(path), _absolute(path)


def _absolute(path: str) -> str:
    # Not abspath, which resolves ".." wrongly after a symbolic link.
    return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)


def _file(file: Any, name: str | None, lend: Lend) -> tuple[_native.Source, Any]:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode; open it with 'rb'")
    if not hasattr(file, "read") and not hasattr(file, "readinto"):
        kinds = "a path, a URL, a dataset's row, a bytes-like object or a binary file"
        raise TypeError(f"source must be {kinds}, not {type(file).__name__}")
    name = name or _name_of(file)
    if _is_plain_file(file) and (direct := _native.Source.descriptor(file.fileno(), name)):
        return direct, file
    read = _read_function(file)
    if not _can_seek(file):
        return _native.Source.stream(lend(read), name), None

    def read_at(offset: int, size: int) -> bytes:
        file.seek(offset, os.SEEK_SET)
        data = read(size)
        # Forked processes share a file's position, and bytes from elsewhere would decode wrongly.
        if hasattr(file, "tell") and file.tell() != offset + len(data):
            advice = "give each thread and process a file object of its own"
            raise OSError(f"{name}: something else moved the file during a read; {advice}")
        return data

    size = file.seek(0, os.SEEK_END)
    size = file.tell() if size is None else size
    return _native.Source.reader(lend(read_at), size, name), file


def _name_of(file: Any) -> str:
    name = getattr(file, "name", None) or getattr(file, "path", None)
    if not isinstance(name, (str, bytes, os.PathLike)):
        return f"<{type(file).__name__}>"
    return _as_text(name)


def _as_text(path: Any) -> str:
    return os.fsencode(path).decode(errors="replace")


def _is_plain_file(file: Any) -> bool:
    """Whether reading the descriptor gives what reading the object would.

    That needs no GIL and no file position, which a forked child would share with its parent.
    """
    raw = file.raw if type(file) is io.BufferedReader else file
    return (
        type(raw) is io.FileIO and raw.readable() and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)
    )


def _can_seek(file: Any) -> bool:
    if not hasattr(file, "seek"):
        return False
    try:
        return bool(file.seekable())
    except AttributeError:
        # Members of a streamed tar file have the method, but it asks an object that has not.
        return not hasattr(file, "seekable")


def _read_function(file: Any) -> Callable[[int], bytes]:
    def read_into(size: int) -> bytearray | None:
        buffer = bytearray(size)
        count = file.readinto(buffer)
        return None if count is None else buffer[:count]

    fetch = read_into if _implements_readinto(file) else file.read

    def read(size: int) -> bytes:
        data = fetch(size)
        if data is None:
            raise BlockingIOError(errno.EAGAIN, "the file is non-blocking and has no data ready")
        if isinstance(data, str):
            raise TypeError("the file is open in text mode; open it with 'rb'")
        return data if isinstance(data, bytes) else memoryview(data).tobytes()

    return read


def _implements_readinto(file: Any) -> bool:
    """The io base classes have both methods, and only the one that a subclass wrote may work."""
    for cls in type(file).__mro__:
        if "read" in vars(cls):
            return False
        if "readinto" in vars(cls):
            return True
    return not hasattr(file, "read")
