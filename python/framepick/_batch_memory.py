"""Memory for a DataLoader's batches that is used again once the training loop has let go of it.

New shared memory costs a page fault for every 4 KB, which is more than converting a frame does.
"""

from __future__ import annotations

import math
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

# A buffer's first byte is its state, which the process that holds the batch changes.
_FREE, _HELD, _RETIRED = range(3)
_HEADER_BYTES = 64
_MOST_SPARE = 4

# The states of the buffers whose tensors are alive in this process.
_held: dict[int, NDArray[np.uint8]] = {}


class Batch:
    """An array to fill, which then becomes a tensor: by `tensor`, or by being pickled."""

    def __init__(self, buffer: torch.Tensor, shape: tuple[int, ...], dtype: str) -> None:
        self._fields = (buffer, shape, dtype)
        self.array = _array(*self._fields)

    def tensor(self) -> torch.Tensor:
        function, fields = self.__reduce__()
        return function(*fields)

    def __reduce__(self) -> tuple[Callable[..., torch.Tensor], tuple[Any, ...]]:
        _state(self._fields[0])[0] = _HELD
        return _receive, self._fields


class BatchPool:
    """Buffers for one field of the batches. Each process has its own, so a pickle is empty."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._buffers: list[tuple[torch.Tensor, weakref.ref[Batch]]] = []

    def take(self, shape: tuple[int, ...], dtype: str, shared: bool) -> Batch:
        """A batch in memory that nothing else refers to."""
        if self._process != os.getpid():
            BatchPool.__init__(self)
        size = _HEADER_BYTES + math.prod(shape) * np.dtype(dtype).itemsize
        with self._lock:
            busy, spare = [], []
            for buffer, batch in self._buffers:
                # In this order, since another thread may be pickling the batch and then drop it.
                if batch() is not None or (state := _state(buffer)[0]) == _HELD:
                    busy.append((buffer, batch))
                elif state == _FREE and len(buffer) >= size:
                    spare.append((buffer, batch))
            buffer = spare.pop()[0] if spare else _new_buffer(size, shared)
            taken = Batch(buffer, shape, dtype)
            self._buffers = [*spare[-_MOST_SPARE:], *busy, (buffer, weakref.ref(taken))]
        return taken

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchPool, ()


class SmallTensor:
    """Pickles as a tensor's values. torch would make it shared memory and send that by a socket."""

    MOST_BYTES = 256 << 10

    def __init__(self, tensor: torch.Tensor) -> None:
        self._array = tensor.numpy()

    def __reduce__(self) -> tuple[Any, ...]:
        return torch.from_numpy, (self._array,)


def _new_buffer(size: int, shared: bool) -> torch.Tensor:
    buffer = torch.zeros(size, dtype=torch.uint8, device="cpu")
    return buffer.share_memory_() if shared else buffer


def _state(buffer: torch.Tensor) -> NDArray[np.uint8]:
    state: NDArray[np.uint8] = buffer.numpy()[:1]
    return state


def _array(buffer: torch.Tensor, shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    return np.ndarray(shape, dtype, buffer.numpy(), _HEADER_BYTES)


def _receive(buffer: torch.Tensor, shape: tuple[int, ...], dtype: str) -> torch.Tensor:
    # The tensor's storage keeps this array alive, and every view of the tensor keeps the storage.
    array = _array(buffer, shape, dtype)
    _held[id(array)] = _state(buffer)
    weakref.finalize(array, _release, id(array), os.getpid()).atexit = False
    return torch.from_numpy(array)


def _release(key: int, process: int) -> None:
    state = _held.pop(key)
    if process == os.getpid() and state[0] == _HELD:
        state[0] = _FREE


def _retire_held() -> None:
    """A forked child sees the batches that are held now, and cannot say when it has done."""
    for state in _held.copy().values():
        state[0] = _RETIRED


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_retire_held)
