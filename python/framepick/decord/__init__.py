"""decord's video reading, done by framepick: `from framepick import decord`."""

from typing import NoReturn

from . import bridge
from ._array import NDArray, cpu, gpu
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


def AudioReader(*args: object, **kwargs: object) -> NoReturn:
    """Not supported."""
    raise NotImplementedError("framepick does not decode audio")


def AVReader(*args: object, **kwargs: object) -> NoReturn:
    """Not supported."""
    raise NotImplementedError("framepick does not decode audio; VideoReader reads the pictures")


def VideoLoader(*args: object, **kwargs: object) -> NoReturn:
    """Not supported."""
    raise NotImplementedError("framepick has no VideoLoader; use framepick.sample_many")
