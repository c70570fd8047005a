"""The `**output` arguments."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._numbers import is_scalar, natural, real


@dataclass(frozen=True)
class Fit:
    """A `size` that keeps the proportions within a budget of pixels per frame, as Qwen-VL does."""

    max_pixels: int
    min_pixels: int = 0
    multiple_of: int = 1
    """Of each side."""


@dataclass(frozen=True)
class Patches:
    """One row per patch, as Qwen-VL models take them. Its axes are channel, frame, row, column."""

    size: int
    """Pixels a side."""
    frames: int = 1
    """The frames in a patch. The last frame is repeated to fill its patches."""
    merge: int = 1
    """The patches in a square of this many a side follow each other."""


@dataclass(frozen=True)
class Table:
    """An adapter's `normalize`: for each channel, the host's own value for each of 256 bytes."""

    values: ArrayLike


@dataclass(frozen=True)
class Swscale:
    """The TorchCodec stand-in's `resampler`: libswscale's bilinear filter on its own RGB."""

    bt709: bool = False
    """Whether the filter works in BT.709's YUV, not in BT.601's."""


class Window(NamedTuple):
    """An adapter's `center_crop`: any part of the resized frame."""

    top: int
    left: int
    height: int
    width: int


class Conversion(TypedDict, total=False):
    """What each frame is turned into."""

    size: int | Sequence[int] | Fit | None
    interpolation: Literal["bilinear", "bicubic", "area", "nearest"]
    resampler: Literal["fast", "torch", "pillow"] | Swscale
    crop: Sequence[int] | Sequence[Sequence[int]] | None
    center_crop: int | Sequence[int] | None
    normalize: Sequence[float | Sequence[float]] | Table | None
    format: Literal["rgb", "bgr", "rgba", "gray", "raw"]
    dtype: Any
    layout: Literal["NHWC", "NCHW", "CNHW"]
    patches: Patches | None
    tone_map: bool | None
    flip: Any


class Output(Conversion, total=False):
    """A conversion, and where to put its result."""

    out: Any


@dataclass
class _Checked:
    """A conversion in the types that the engine takes."""

    size: tuple[int, ...] | None = None
    short_side: int | None = None
    fit: tuple[int, ...] | None = None
    crop: tuple[int, ...] | None = None
    center_crop: tuple[int, ...] | None = None
    window: Window | None = None
    normalize: tuple[list[float], list[float]] | None = None
    tables: list[list[float]] | None = None
    patches: tuple[int, ...] | None = None
    interpolation: str = "bilinear"
    resampler: str = "fast"
    format: str = "rgb"
    dtype: str | None = None
    layout: str = "NHWC"
    tone_map: bool = True
    flip: bool = False
    swscale: bool | None = None


_CONVERSION_NAMES = tuple(Conversion.__annotations__)
_SIDES = ("height", "width")
DEFAULT = _native.Output(_Checked())


def conversion(options: Mapping[str, Any], out: Any = None) -> _native.Output:
    """Checks the options of a read whose result goes into `out`, if there is one."""
    checked = _Checked()
    for name, value in options.items():
        if name not in _CONVERSION_NAMES:
            known = ", ".join(_CONVERSION_NAMES)
            raise TypeError(f"unexpected keyword argument {name!r}; the output options are {known}")
        if value is not None:
            setattr(checked, *_check(name, value))
    if checked.dtype is None and _holds_bfloat16(out):
        checked.dtype = "bfloat16"
    elif checked.dtype == "bfloat16" and out is None:
        raise ValueError("NumPy has no bfloat16, so that dtype needs a tensor as out")
    if checked.patches and checked.layout != "NHWC":
        raise ValueError("patches and layout cannot both be given")
    return _native.Output(checked)


def check_frames_apart(output: _native.Output) -> None:
    output.check_frames_apart()


def rectangle(value: Any) -> tuple[int, ...]:
    return _fields(value, "crop", Window._fields)


def switch(value: Any, name: str) -> bool:
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be a bool, not {type(value).__name__}")
    return value


def _check(name: str, value: Any) -> tuple[str, Any]:
    """The field of `_Checked` that an option sets, and its value there."""
    match name, value:
        case "size", Fit():
            return "fit", _counts(value)
        case "size", _ if is_scalar(value):
            return "short_side", natural(value, name, 1)
        case "center_crop", Window():
            return "window", value
        case "center_crop", _ if is_scalar(value):
            return name, (natural(value, name, 1),) * 2
        case "size" | "center_crop", _:
            return name, _fields(value, name, _SIDES)
        case "crop", _:
            return name, rectangle(value)
        case "normalize", Table():
            return "tables", np.asarray(value.values, np.float32).tolist()
        case "normalize", _:
            return name, _mean_and_std(value)
        case "patches", Patches():
            return name, _counts(value)
        case "resampler", Swscale():
            return "swscale", value.bt709
        case "tone_map" | "flip", _:
            return name, switch(value, name)
        case "dtype", _:
            return name, _dtype_name(value)
    expected = Patches if name == "patches" else str
    if not isinstance(value, expected):
        raise TypeError(f"{name} must be a {expected.__name__}, not {type(value).__name__}")
    return name, value


def _counts(record: Fit | Patches) -> tuple[int, ...]:
    return tuple(natural(value, name) for name, value in asdict(record).items())


def _mean_and_std(pair: Any) -> tuple[list[float], list[float]]:
    if is_scalar(pair) or len(pair) != 2:
        raise ValueError(f"normalize must be (mean, std), not {pair!r}")
    mean, std = (
        [real(value, "a value of normalize") for value in ([part] if is_scalar(part) else part)]
        for part in pair
    )
    return mean, std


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


def _holds_bfloat16(out: Any) -> bool:
    return str(getattr(out, "dtype", "")).removeprefix("torch.") == "bfloat16"


def destination(out: Any, shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    """`out` as a NumPy array over the same memory, if frames can be written straight into it."""
    if isinstance(out, np.ndarray):
        array = out
    elif hasattr(out, "is_cpu"):
        if not out.is_cpu:
            raise ValueError(f"out must be in main memory, not on {out.device}")
        array = (out.view(sys.modules["torch"].uint16) if _holds_bfloat16(out) else out).numpy()
    else:
        raise TypeError(f"out must be a NumPy array or a torch tensor, not {type(out).__name__}")
    if array.shape != shape:
        raise ValueError(f"out must have shape {shape}, not {array.shape}")
    if (given := "bfloat16" if _holds_bfloat16(out) else array.dtype) != dtype:
        raise ValueError(f"out must have dtype {dtype}, not {given}; dtype= picks another")
    if not array.flags.writeable:
        raise ValueError("out must be writable")
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ValueError("out must be C-contiguous and aligned")
    return array
