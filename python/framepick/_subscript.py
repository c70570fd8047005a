"""NumPy's tuple indexing, decoding only the frames that the key names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._numbers import is_scalar

if TYPE_CHECKING:
    from ._reader import Reader


def subscript(video: Reader, key: tuple[Any, ...]) -> Any:
    key = _with_every_axis(key, video.ndim)
    position = next(i for i, part in enumerate(key) if part is not None)
    before, frames, after = key[:position], key[position], key[position + 1 :]
    if isinstance(frames, slice):
        if all(is_scalar(part) for part in after):
            return _cut_each(video, frames, after)[before]
        return video[frames][(*before, slice(None), *after)]
    if is_scalar(frames):
        return video[frames][np.newaxis][(*before, 0, *after)]
    # Keeping a list in the frames' place keeps NumPy's rules for combining it with other lists.
    data = video[frames]
    return data[(*before, np.arange(len(data)), *after)]


def _with_every_axis(key: tuple[Any, ...], ndim: int) -> tuple[Any, ...]:
    ellipses = [i for i, part in enumerate(key) if part is Ellipsis]
    if len(ellipses) > 1:
        raise IndexError("an index can have only one ellipsis")
    named = sum(_axes_taken(part) for part in key)
    if named > ndim:
        raise IndexError(f"too many indices: a video has {ndim} axes, but {named} were indexed")
    at = ellipses[0] if ellipses else len(key)
    return (*key[:at], *[slice(None)] * (ndim - named), *key[at + 1 :])


def _axes_taken(part: Any) -> int:
    if part is None or part is Ellipsis:
        return 0
    return part.ndim if isinstance(part, np.ndarray) and part.dtype == np.bool_ else 1


def _cut_each(video: Reader, frames: slice, key: tuple[Any, ...]) -> Any:
    """Cuts frame by frame, so that one row of a long video takes the memory of the rows alone."""
    num_frames, *frame_shape = video.shape
    count = len(range(num_frames)[frames])
    cut_shape = np.broadcast_to(np.uint8(0), frame_shape)[key].shape
    if count == 1 or list(cut_shape) == frame_shape:
        return video[frames][(slice(None), *key)]
    video._check_output_size(count * int(np.prod(cut_shape)) * video.dtype.itemsize)
    result = np.empty((count, *cut_shape), video.dtype)
    for row, frame in zip(range(count), video.iter(frames), strict=False):
        result[row] = frame[key]
    return result
