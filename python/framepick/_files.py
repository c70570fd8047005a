"""Python's file objects as sources.

A forked child shares each descriptor's position with its parent. So a file, or a member that is
stored in one as it is, is read by offset, and any other object over a descriptor stays with the
process that opened it.
"""

from __future__ import annotations

import errno
import gc
import io
import operator
import os
import socket
import stat
import sys
import types
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._callbacks import Register
from ._fsspec import PerProcess
from ._redact import call_redacted, without_secrets

T = TypeVar("T")

# A wrapper's own file is near it, and an owner that it refers to may hold a vast dataset.
_MOST_SEARCHED = 10_000


def describe_file(file: Any, name: str | None, register: Register) -> tuple[_native.Source, Any]:
    """The engine's source, and what to open it again from: None for a stream."""
    shared = file if isinstance(file, _Shared) else _Shared(file)
    file = shared.file
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode; open it with 'rb'")
    if not hasattr(file, "read") and not hasattr(file, "readinto"):
        kinds = "a path, a URL, a dataset's row, a bytes-like object or a binary file"
        raise TypeError(f"source must be {kinds}, not {type(file).__name__}")
    name = name or _name_of(file)
    holder, start, size = _stored_in(file)
    if direct := _descriptor(holder, name):
        return (direct if size is None else direct.part(start, size)), file
    if type(holder) is io.BytesIO and size is not None:
        whole = _native.Source.buffer(np.frombuffer(holder.getvalue(), np.uint8), name)
        return whole.part(start, size), file
    shared.check(name)
    if not _can_seek(file):
        return _native.Source.stream(
            register(partial(shared.call, _read_function(file))), name
        ), None
    # A zip locks its file to read a member. A tar does not, so that file's position is checked.
    if not _is_instance(file, "tarfile", "ExFileObject"):
        holder, start, size = file, 0, None
    read = _read_function(holder)

    def read_at(offset: int, count: int) -> bytes:
        shared.check(name)
        holder.seek(start + offset, os.SEEK_SET)
        data = read(count)
        if hasattr(holder, "tell") and holder.tell() != start + offset + len(data):
            advice = "give each thread and process a file object of its own"
            raise OSError(f"{name}: something else moved the file during a read; {advice}")
        return data

    if size is None:
        size = shared.call(file.seek, 0, os.SEEK_END)
        size = file.tell() if size is None else size
    return _native.Source.reader(register(partial(shared.call, read_at)), size, name), shared


def as_text(path: Any) -> str:
    return os.fsencode(path).decode(errors="replace")


class _Shared:
    """A file object, and the process that may read it. It pickles as the object itself."""

    def __init__(self, file: Any) -> None:
        self.file, self._process, self._url = file, _native.Source.process(), _url_of(file)

    def check(self, name: str) -> None:
        if self._process == (process := _native.Source.process()):
            return
        if not isinstance(self.file, PerProcess) and _wraps_descriptor(self.file):
            raise OSError(
                f"{name}: a forked child cannot read this file object, since it shares a position "
                "with its parent; open it in each process, or pass a path, a URL or bytes"
            )
        self._process = process

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        if self._url is None:
            return function(*arguments)
        return call_redacted(self._url, partial(function, *arguments))

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, ([self.file], 0)


def _url_of(file: Any) -> str | None:
    """Where a file of fsspec, or of a library like it, comes from."""
    if _is_instance(file, "fsspec.spec", "AbstractBufferedFile"):
        return str(file.path)
    name = getattr(file, "name", None) or getattr(file, "path", None)
    return name if isinstance(name, str) and "://" in name else None


def _name_of(file: Any) -> str:
    if url := _url_of(file):
        return without_secrets(as_text(url))
    name = getattr(file, "name", None) or getattr(file, "path", None)
    if not isinstance(name, (str, bytes, os.PathLike)):
        return f"<{type(file).__name__}>"
    return as_text(name)


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Imports nothing: a module that is not loaded has made no objects."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _stored_in(file: Any) -> tuple[Any, int, int | None]:
    """The file that holds a tar's or a zip's member as it is, with the member's offset and size.

    Anything else is its own holder, and has no size. Neither module makes these fields public.
    """
    try:
        if _is_instance(file, "tarfile", "ExFileObject") and not file.closed:
            holder, start, size = file.raw.fileobj, file.raw.offset, file.raw.size
            is_stored = file.raw.map == [(True, 0, size, start)]
        elif _is_instance(file, "zipfile", "ZipExtFile") and not file.closed:
            holder, start, size = (
                file._fileobj._file,
                file._orig_compress_start,
                file._orig_file_size,
            )
            is_stored = file._compress_type == 0 and file._decrypter is None
        else:
            is_stored = False
    except AttributeError:
        is_stored = False
    if not is_stored:
        return file, 0, None
    outermost, outer_start, _ = _stored_in(holder)
    return outermost, outer_start + start, size


def _descriptor(file: Any, name: str) -> _native.Source | None:
    """The descriptor, where reading it gives what reading the object would. That needs no GIL."""
    raw = file.raw if type(file) in (io.BufferedReader, io.BufferedRandom) else file
    if type(raw) is not io.FileIO or not raw.readable():
        return None
    if not stat.S_ISREG(os.fstat(raw.fileno()).st_mode):
        return None
    if raw.writable():
        file.flush()
    return _native.Source.descriptor(raw.fileno(), name)


def _wraps_descriptor(file: Any) -> bool:
    """Whether the object has a descriptor, or refers to an open file or connection."""
    # Asking a spooled file for its descriptor would make one.
    if not _is_instance(file, "tempfile", "SpooledTemporaryFile"):
        with suppress(AttributeError, OSError):
            return bool(file.fileno() >= 0)
    waiting, seen = deque([file]), {id(file)}
    while waiting:
        value = waiting.popleft()
        kind = type(value)
        if issubclass(kind, io.FileIO) and not value.closed and value.readable():
            return True
        if issubclass(kind, socket.socket):
            return True
        if issubclass(kind, (type, types.ModuleType, types.FrameType)):
            continue
        inner = (value.__closure__ or ()) if kind is types.FunctionType else gc.get_referents(value)
        for one in inner[: _MOST_SEARCHED - len(seen)]:
            if id(one) not in seen:
                seen.add(id(one))
                waiting.append(one)
    return False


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
