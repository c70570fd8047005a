"""decord's readers, done by framepick: `from framepick import decord`."""

from typing import NoReturn

from . import bridge
from ._array import NDArray, cpu, gpu
from ._audio import AudioReader, AVReader
from ._reader import DECORDError, DECORDLimitReachedError, VideoReader

__all__ = [
    "AVReader",
    "AudioReader",
    "DECORDError",
    "DECORDLimitReachedError",
    "NDArray",
    "VideoLoader",
    "VideoReader",
    "bridge",
    "cpu",
    "gpu",
]


def VideoLoader(*args: object, **kwargs: object) -> NoReturn:
    """Not supported."""
    raise NotImplementedError("framepick has no VideoLoader; use framepick.sample_many")
