"""Frame numbers, counts and times, as people type them."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np

from . import _native
from ._errors import LimitError

Indices: TypeAlias = Iterable[SupportsIndex] | slice
Time: TypeAlias = SupportsFloat | str | timedelta

_INT64_MAX = (1 << 63) - 1


def is_scalar(value: object) -> bool:
    """Whether this is one value. Arrays and tensors are if they have no axes."""
    if isinstance(value, (int, float, str, bytes)):
        return True
    return getattr(value, "ndim", None) == 0 or not isinstance(value, Iterable)


def _plain(value: Any) -> Any:
    """The Python value in a NumPy or torch scalar, whose conversions let booleans through."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def integer(value: Any, name: str) -> int:
    if type(value) is int:
        return value
    value = _plain(value)
    if isinstance(value, bool) or not hasattr(value, "__index__") or not is_scalar(value):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    return operator.index(value)


def natural(value: Any, name: str, minimum: int = 0) -> int:
    """An integer of at least `minimum`. One too big for the engine is as good as its biggest."""
    number = integer(value, name)
    if number < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {number}")
    return min(number, _INT64_MAX)


def real(value: Any, name: str) -> float:
    value = _plain(value)
    if isinstance(value, bool) or not hasattr(value, "__float__") or not is_scalar(value):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    return float(value)


def time(value: Any, name: str) -> float:
    """Seconds, from a number, a `timedelta` or text such as "1:30"."""
    if isinstance(value, str):
        return _native.parse_time(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    return real(value, name)


def frame_number(value: Any) -> int:
    if type(value) is not int:
        value = _plain(value)
        if isinstance(value, bool):
            raise TypeError("a frame number cannot be a bool; for a mask, use np.flatnonzero(mask)")
        if isinstance(value, float):
            raise TypeError("a frame number must be an integer, not float; frames_at takes times")
    number = integer(value, "a frame number")
    if abs(number) > _INT64_MAX:
        raise IndexError(f"frame {number} is out of range")
    return number


def slice_fields(frames: slice) -> list[int | None]:
    """Start, stop and step. One too big for the engine is as good as its biggest."""
    return [
        None if field is None else max(-_INT64_MAX, min(operator.index(field), _INT64_MAX))
        for field in (frames.start, frames.stop, frames.step)
    ]


def frame_numbers(indices: Iterable[SupportsIndex], num_frames: int) -> list[int]:
    if is_scalar(indices):
        raise TypeError(f"expected a sequence of frame numbers, not {type(indices).__name__}")
    return [frame_number(index) for index in _bounded_list(indices, num_frames)]


def times(seconds: Any, num_frames: int) -> tuple[list[float], float]:
    """The times, and their `epsilon`."""
    values = [seconds] if is_scalar(seconds) else _bounded_list(seconds, num_frames)
    return [time(value, "a time") for value in values], epsilon([seconds, *values])


def epsilon(values: Iterable[Any]) -> float:
    """How precisely these times are held. A float32 misses a frame's time by microseconds."""
    dtypes = {getattr(value, "dtype", None) for value in values} - {None}
    is_single = any("float32" in str(getattr(dtype, "name", dtype)).lower() for dtype in dtypes)
    return float(np.finfo(np.float32).eps) if is_single else 0.0


def _bounded_list(values: Any, num_frames: int) -> list[Any]:
    """An endless generator must end in an error, not in swap."""
    longest = max(num_frames, _native.LONGEST_REQUEST)
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"expected one axis, not an array of shape {tuple(values.shape)}")
    if not (isinstance(values, range) and values[longest:]):
        # A tensor iterates slowly; NumPy's tolist would turn nanoseconds into plain integers.
        if hasattr(values, "tolist") and not isinstance(values, np.ndarray):
            values = values.tolist()
        items = list(islice(values, longest + 1))
        if len(items) <= longest:
            return items
    raise LimitError(f"a request may name at most {longest} frames")
