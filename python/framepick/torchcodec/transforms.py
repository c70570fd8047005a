"""What `VideoDecoder(transforms=...)` takes, beside TorchCodec's and torchvision's namesakes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

__all__ = ["CenterCrop", "RandomCrop", "Resize"]


@dataclass
class _Transform:
    size: Sequence[int]

    def __post_init__(self) -> None:
        _size_of(self)


class Resize(_Transform):
    """Scales to (height, width), bilinear and antialiased."""


class CenterCrop(_Transform):
    """Keeps the middle (height, width)."""


class RandomCrop(_Transform):
    """Keeps (height, width) at a place drawn once per decoder, from torch's generator."""


class _Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int


class _Geometry(NamedTuple):
    """A chain of transforms, as the engine's crop and size, then a cut of the result."""

    crop: _Box
    size: tuple[int, int] | None
    cut: _Box | None


def _combine(transforms: Sequence[Any], height: int, width: int) -> _Geometry:
    box = _Box(0, 0, height, width)
    resize: tuple[_Box, tuple[int, int]] | None = None
    for transform in transforms:
        kind = _kind_of(transform)
        size = _size_of(transform)
        if kind != "Resize":
            box = _crop(box, size, centred=kind == "CenterCrop")
        elif resize is None:
            resize, box = (box, size), _Box(0, 0, *size)
        else:
            raise NotImplementedError("framepick takes at most one Resize")
    if resize is None:
        return _Geometry(box, None, None)
    return _Geometry(*resize, None if box[2:] == resize[1] else box)


def _kind_of(transform: Any) -> str:
    # By name, so that neither library has to be installed.
    kind = type(transform).__name__
    if kind not in __all__:
        raise ValueError(f"a transform must be one of {', '.join(__all__)}, not {transform!r}")
    interpolation = getattr(transform, "interpolation", "bilinear")
    if getattr(interpolation, "value", interpolation) != "bilinear":
        raise ValueError("Resize must be bilinear")
    if getattr(transform, "antialias", True) is False:
        raise ValueError("Resize must be antialiased")
    if getattr(transform, "padding", None) or getattr(transform, "pad_if_needed", False):
        raise ValueError("RandomCrop cannot pad")
    return kind


def _size_of(transform: Any) -> tuple[int, int]:
    size = transform.size
    if not isinstance(size, Sequence) or len(size) != 2:
        raise ValueError(f"{type(transform).__name__} takes (height, width), not {size!r}")
    return size[0], size[1]


def _crop(box: _Box, size: tuple[int, int], centred: bool) -> _Box:
    spare = (box.height - size[0], box.width - size[1])
    if min(spare) < 0:
        raise ValueError(f"cannot crop {size} from frames of {box[2:]}")
    top, left = (round(n / 2) if centred else int(torch.randint(n + 1, ())) for n in spare)
    return _Box(box.top + top, box.left + left, *size)
