"""What `VideoDecoder(transforms=...)` takes, beside TorchCodec's and torchvision's namesakes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .._output import Conversion, Swscale, Window
from .._results import Metadata

__all__ = ["CenterCrop", "DecoderTransform", "RandomCrop", "Resize"]

_KINDS = ("CenterCrop", "RandomCrop", "Resize")


@dataclass
class DecoderTransform:
    """The base of the three transforms."""

    size: Sequence[int]

    def __post_init__(self) -> None:
        _size_of(self)


class Resize(DecoderTransform):
    """Scales to (height, width), bilinear and antialiased."""


class CenterCrop(DecoderTransform):
    """Keeps the middle (height, width)."""


class RandomCrop(DecoderTransform):
    """Keeps (height, width) at a place drawn once per decoder, from torch's generator."""


def _combine(transforms: Sequence[Any], facts: Metadata) -> Conversion:
    """A chain of transforms, as a crop, a resize and a crop of the result."""
    whole = box = Window(0, 0, facts.height, facts.width)
    output: Conversion = {}
    for transform in transforms:
        kind = _kind_of(transform)
        size = _size_of(transform)
        if kind != "Resize":
            box = _crop(box, size, centred=kind == "CenterCrop")
        elif output:
            raise NotImplementedError("framepick takes at most one Resize")
        else:
            # TorchCodec sets libswscale up itself in this case, and otherwise has a filter do it.
            alone = len(transforms) == 1 and not facts.rotation
            resampler = Swscale(bt709=alone and facts.width % 32 == size[1] % 32 == 0)
            output = {"crop": None if box == whole else box, "size": size, "resampler": resampler}
            whole = box = Window(0, 0, *size)
    if box == whole:
        return output
    return {**output, "center_crop": box} if output else {"crop": box}


def _kind_of(transform: Any) -> str:
    # By name, so that neither library has to be installed.
    kind = next((base.__name__ for base in type(transform).__mro__ if base.__name__ in _KINDS), "")
    if not kind:
        raise ValueError(f"a transform must be one of {', '.join(_KINDS)}, not {transform!r}")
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


def _crop(box: Window, size: tuple[int, int], centred: bool) -> Window:
    spare = (box.height - size[0], box.width - size[1])
    if min(spare) < 0:
        raise ValueError(f"cannot crop {size} from frames of {box[2:]}")
    top, left = (round(n / 2) if centred else int(torch.randint(n + 1, ())) for n in spare)
    return Window(box.top + top, box.left + left, *size)
