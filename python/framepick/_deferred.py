"""Frames that are decoded only once a host has shown how it would resize them."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

from ._drop_in import raising
from .torchcodec.decoders import DecodeError, VideoDecoder


class UnsupportedError(Exception):
    """Says why framepick cannot do a step of the host's."""


def reason_of(error: BaseException) -> str:
    """What went wrong, for a log that tells each reason once. So it leaves out the particulars."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, UnsupportedError):
            return str(cause)
        error, cause = cause, cause.__cause__
    places = [frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)]
    return f"{places[-1] if places else 'a step'} raised {type(error).__name__}"


@dataclass(frozen=True)
class Clip:
    """Chosen frames of an open video."""

    decoder: VideoDecoder
    indices: Any

    @property
    def size(self) -> tuple[int, int]:
        return self.decoder.metadata.height, self.decoder.metadata.width

    def blank(self, size: tuple[int, int] | None = None) -> torch.Tensor:
        """A tensor of the frames' shape that has no memory, for the host's own code to work on."""
        shape = (len(self.indices), 3, *(size or self.size))
        return torch.empty(shape, dtype=torch.uint8, device="meta")

    def read(self, **output: Any) -> torch.Tensor:
        """The frames, with these output options."""
        with raising(DecodeError):
            frames = self.decoder._video.frames(self.indices, **output)
        return torch.from_numpy(frames.data)

    def each(self, result_bytes: int) -> Iterator[torch.Tensor]:
        """The frames one by one, channels first, for a result of this size."""
        video = self.decoder._video
        with raising(DecodeError):
            video._check_output_size(result_bytes)
            for frame in video.iter(self.indices):
                yield torch.from_numpy(frame).movedim(-1, -3)


class Resize(NamedTuple):
    """One call of torch's `interpolate`."""

    dtype: torch.dtype
    size: tuple[int, int]
    mode: str
    antialias: bool


class _ResizeRecorder(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Resize] = []

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        if function is torch.nn.functional.interpolate:
            size = (result.shape[-2], result.shape[-1])
            self.calls.append(Resize(result.dtype, size, kwargs["mode"], kwargs["antialias"]))
        return result


def resizes_in(work: Callable[[], Any]) -> tuple[Any, list[Resize]]:
    """The result of `work`, and the resizes that it asked torch for on this thread."""
    with _ResizeRecorder() as recorder:
        return work(), recorder.calls
