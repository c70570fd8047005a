"""Paths, URLs, buffers and file objects, put in the engine's terms."""

from __future__ import annotations

import errno
import io
import os
import stat
from collections.abc import Callable, Mapping
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

SourceLike: TypeAlias = (
    str
    | os.PathLike[str]
    | bytes
    | bytearray
    | memoryview
    | NDArray[np.uint8]
    | IO[bytes]
    | io.IOBase
)
StorageOptions: TypeAlias = Mapping[str, str | int | bool]

_URL_PREFIXES = ("http://", "https://", "s3://")


def describe(source: Any, storage_options: StorageOptions | None) -> tuple[_native.Source, Any]:
    """The engine's source, and what another process could open instead: None if nothing."""
    if isinstance(source, str) and source[:8].lower().startswith(_URL_PREFIXES):
        settings = [(key, _setting(value)) for key, value in (storage_options or {}).items()]
        return _native.Source.url(source, settings), source
    # Some of fsspec's open files are path-like too, but their paths may mean nothing here.
    if isinstance(source, (str, os.PathLike)) and not isinstance(source, io.IOBase):
        return _path(os.fsdecode(source))
    if type(source) is io.BytesIO:
        source = source.getvalue()  # Shares the memory until someone writes.
    try:
        view = memoryview(source)
    except TypeError:
        return _file(source)
    data = np.frombuffer(view if view.c_contiguous and view.nbytes else view.tobytes(), np.uint8)
    return _native.Source.buffer(data), source if type(source) is bytes else data


def restore_filename(error: OSError, source: Any) -> None:
    """Gives an error the path as it was passed, since the engine's names are UTF-8 only."""
    is_path = isinstance(source, (str, os.PathLike))
    if is_path and error.filename == os.fsencode(source).decode(errors="replace"):
        error.filename = os.fsdecode(source)


def _setting(value: str | int | bool) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _path(path: str) -> tuple[_native.Source, str]:
    if "\0" in path:
        raise ValueError("a path cannot hold a null byte")
    # Not abspath, which resolves ".." wrongly after a symbolic link.
    absolute = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    return _native.Source.path(path), absolute


def _file(file: Any) -> tuple[_native.Source, Any]:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode; open it with 'rb'")
    if not hasattr(file, "read") and not hasattr(file, "readinto"):
        kinds = "a path, a URL, a bytes-like object or a binary file"
        raise TypeError(f"source must be {kinds}, not {type(file).__name__}")
    name = _name_of(file)
    if _is_plain_file(file):
        return _native.Source.descriptor(file.fileno(), name), file
    read = _read_function(file)
    if not _can_seek(file):
        return _native.Source.stream(read, name), None

    def read_at(offset: int, size: int) -> bytes:
        file.seek(offset, os.SEEK_SET)
        data = read(size)
        # Forked processes share a file's position, and bytes from elsewhere would decode wrongly.
        if hasattr(file, "tell") and file.tell() != offset + len(data):
            advice = "give each thread and process a file object of its own"
            raise OSError(f"{name}: something else moved the file during a read; {advice}")
        return data

    size = file.seek(0, os.SEEK_END)
    return _native.Source.reader(read_at, file.tell() if size is None else size, name), file


def _name_of(file: Any) -> str:
    name = getattr(file, "name", None) or getattr(file, "path", None)
    if not isinstance(name, (str, bytes, os.PathLike)):
        return f"<{type(file).__name__}>"
    return os.fsencode(name).decode(errors="replace")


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
