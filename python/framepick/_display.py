"""Contact sheets for notebooks. A name is drawn into the picture, so it can never be markup."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error

if TYPE_CHECKING:
    from ._reader import Reader
    from ._results import Frames, Origin

_MOST_TILES = 32
_PREVIEW_TILES = 8
_PREVIEW_SIDE = 240


def frames_png(frames: Frames) -> bytes | None:
    count = frames.indices.size
    origin = frames._origin
    if count == 0 or not origin.is_drawable:
        return None
    channel_axis = {"NCHW": -3, "CNHW": -4}.get(origin.layout, -1)
    pixels = np.moveaxis(frames.data, channel_axis, -1)
    shown = np.linspace(0, count - 1, min(count, _MOST_TILES)).astype(int)
    tiles = [
        (
            _as_rgb(pixels[at], origin),
            int(frames.indices[at]),
            float(frames.timestamps[at]),
            bool(frames.damaged[at]),
        )
        for at in zip(*np.unravel_index(shown, frames.indices.shape), strict=True)
    ]
    part = f"{len(shown)} of {count} frames: " if len(shown) < count else ""
    return _native.contact_sheet(part + os.path.basename(origin.name), tiles)


def video_png(video: Reader) -> bytes | None:
    """A few cheap frames. A video that cannot give them is shown as text."""
    if video.closed:
        return None
    facts = video.metadata
    sides = facts.height, facts.width * facts.pixel_aspect[0] / facts.pixel_aspect[1]
    scale = min(1, _PREVIEW_SIDE / max(sides))
    size = [max(1, round(side * scale)) for side in sides]
    plain: dict[str, Any] = {**dict.fromkeys(video._defaults), "size": size}
    slack = facts.duration / (4 * _PREVIEW_TILES)
    try:
        return frames_png(video.sample(_PREVIEW_TILES, slack=slack, **plain))
    except (Error, OSError):
        return None


def _as_rgb(frame: NDArray[Any], origin: Origin) -> NDArray[np.uint8]:
    if origin.normalize:
        mean, std = origin.normalize
        frame = frame * std + mean
    if origin.format == "raw" and frame.dtype == np.uint16:
        frame = frame / max(1, frame.max())  # Counts seldom fill their type.
    channels = {"bgr": [2, 1, 0], "gray": [0, 0, 0], "raw": [0, 0, 0]}.get(origin.format, [0, 1, 2])
    frame = frame[..., channels]
    if frame.dtype == np.uint16:
        frame = frame >> 8
    elif frame.dtype.kind == "f":
        frame = np.rint(frame.clip(0, 1) * 255)
    return np.ascontiguousarray(frame, np.uint8)
