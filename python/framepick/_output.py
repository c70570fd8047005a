"""The `**output` arguments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._numbers import is_scalar, natural


class Conversion(TypedDict, total=False):
    """What each frame is turned into."""

    size: int | Sequence[int] | None
    interpolation: Literal["bilinear", "bicubic", "area", "nearest"]
    crop: Sequence[int] | None
    format: Literal["rgb", "bgr", "rgba", "gray"]
    dtype: Any
    layout: Literal["NHWC", "NCHW"]


class Output(Conversion, total=False):
    """A conversion, and where to put its result."""

    out: Any


_CONVERSION_NAMES = tuple(Conversion.__annotations__)
DEFAULT = _native.Output()


def conversion(options: Mapping[str, Any]) -> _native.Output:
    if not options:
        return DEFAULT
    for name in options:
        if name not in _CONVERSION_NAMES:
            known = ", ".join(_CONVERSION_NAMES)
            raise TypeError(f"unexpected keyword argument {name!r}; the output options are {known}")
    given = {name: value for name, value in options.items() if value is not None}
    if "size" in given:
        size = given.pop("size")
        if is_scalar(size):
            given["short_side"] = natural(size, "size", 1)
        else:
            given["size"] = _fields(size, "size", ("height", "width"))
    if "crop" in given:
        given["crop"] = _fields(given["crop"], "crop", ("top", "left", "height", "width"))
    if "dtype" in given:
        given["dtype"] = _dtype_name(given["dtype"])
    return _native.Output(**given)


def _fields(values: Any, name: str, fields: tuple[str, ...]) -> tuple[int, ...]:
    expected = f"{name} must be ({', '.join(fields)}), not {values!r}"
    if is_scalar(values):
        raise TypeError(expected)
    if len(values) != len(fields):
        raise ValueError(expected)
    return tuple(natural(v, f"{name}'s {field}") for v, field in zip(values, fields, strict=True))


def _dtype_name(dtype: Any) -> str:
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    try:
        return str(np.dtype(dtype))
    except TypeError:
        return str(dtype)  # The engine's refusal lists the choices.


def destination(out: Any, shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    """`out` as a NumPy array over the same memory, if frames can be written straight into it."""
    if isinstance(out, np.ndarray):
        array = out
    elif hasattr(out, "is_cpu"):
        if not out.is_cpu:
            raise ValueError(f"out must be in main memory, not on {out.device}")
        array = out.numpy()
    else:
        raise TypeError(f"out must be a NumPy array or a torch tensor, not {type(out).__name__}")
    if array.shape != shape:
        raise ValueError(f"out must have shape {shape}, not {array.shape}")
    if array.dtype != dtype:
        raise ValueError(f"out must have dtype {dtype}, not {array.dtype}; dtype= picks another")
    if not array.flags.writeable:
        raise ValueError("out must be writable")
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ValueError("out must be C-contiguous and aligned")
    return array
