"""TorchCodec's decoding, done by framepick: put `framepick.` before `torchcodec` in imports.

It needs torch, but not TorchCodec.
"""

from . import decoders, samplers, transforms
from ._audio import AudioSamples
from ._frames import Frame, FrameBatch
from .decoders import VideoDecoder
from .samplers import (
    clips_at_random_indices,
    clips_at_random_timestamps,
    clips_at_regular_indices,
    clips_at_regular_timestamps,
)

__version__ = "1.0.0"
"""The version of TorchCodec that this stands in for, which is what programs check."""

__all__ = [
    "AudioSamples",
    "Frame",
    "FrameBatch",
    "VideoDecoder",
    "clips_at_random_indices",
    "clips_at_random_timestamps",
    "clips_at_regular_indices",
    "clips_at_regular_timestamps",
    "decoders",
    "samplers",
    "transforms",
]
