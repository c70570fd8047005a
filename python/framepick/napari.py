"""A napari reader, which `napari.yaml` declares. It imports nothing of napari."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._concat import concat
from ._drop_in import Host
from ._video import Video

__all__ = ["get_reader"]

_HOST = Host("napari", schemes=None, tone_map=True, geometry="cropped", frame_rate=None)

_Paths: TypeAlias = str | list[str]
_Layer: TypeAlias = tuple["_Stack", dict[str, Any], str]


def get_reader(path: _Paths) -> Callable[[_Paths], list[_Layer]] | None:
    """Takes a video, or a folder or a stack of them as one recording."""
    if isinstance(path, str) and os.path.isdir(path):
        try:
            _native.videos_in(path)
        except FileNotFoundError:
            return None  # It may be another reader's, such as a Zarr store.
        except ValueError:
            pass  # It holds videos that cannot be joined, and reading says why.
    return _read


def _read(path: _Paths) -> list[_Layer]:
    is_one = isinstance(path, str) and not os.path.isdir(path)
    video = _HOST.open(path, opener=Video if is_one else concat)
    facts = video.metadata
    is_grey = facts.pixel_format.startswith("gray")
    stack = _Stack(video.with_output(format="raw") if is_grey else video)
    settings: dict[str, Any] = {"rgb": not is_grey, "metadata": {"video": stack.video}}
    # The viewer stretches the picture, so the layer's values and coordinates stay the file's.
    settings["scale"] = (1, 1, facts.pixel_aspect[0] / facts.pixel_aspect[1])
    if stack.dtype != np.uint8:
        # napari would read the video to find them, and cameras store 10 or 12 bits as 16.
        bits = max(int(stack[0].max()).bit_length(), 8)
        settings["contrast_limits"] = (0, 2**bits - 1)
    return [(stack, settings, "image")]


class _Stack:
    """A video as napari's lazy array, in which grey frames have no channel axis."""

    def __init__(self, video: Video) -> None:
        self.video = video
        self.dtype = video.dtype
        self.ndim = 3 if video.shape[-1] == 1 else 4

    @property
    def shape(self) -> tuple[int, ...]:
        return self.video.shape[: self.ndim]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return len(self.video)

    def __getitem__(self, key: Any) -> NDArray[Any]:
        if self.ndim == self.video.ndim:
            return self.video[key]
        parts = key if isinstance(key, tuple) else (key,)
        return self.video[(*parts, slice(None))][..., 0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.video.__array__(dtype, copy).reshape(self.shape)
