"""Sound and tracks, as a video gives them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import warn_at_caller
from ._numbers import natural
from ._results import Stats


@dataclass(frozen=True)
class Track:
    """One of a file's streams. Fields that do not apply to it, or are unknown, are None."""

    index: int
    """Its number in the container, which `stream=` takes."""
    kind: Literal["video", "audio", "subtitle", "data", "attachment"]
    codec: str
    language: str | None
    width: int | None
    """As stored, so before rotation."""
    height: int | None
    sample_rate: int | None
    channels: int | None


@dataclass(frozen=True, eq=False, repr=False)
class Audio:
    """Decoded sound. Times are in seconds from frame 0."""

    data: NDArray[np.float32]
    """Shaped (channel, sample), or (clip, channel, sample). Full scale is 1."""
    sample_rate: int
    start: float | NDArray[np.float64]
    """The time of sample 0; for clips, of each."""
    damaged: list[tuple[float, float]]
    """The spans in which silence stands in for damaged sound."""
    stats: Stats

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `data`."""
        return tuple(self.data.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is None:
            return np.asarray(self.data, dtype)
        return np.array(self.data, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<framepick.Audio {self.shape} at {self.sample_rate} Hz>"


def form(
    sample_rate: int | None, channels: int | None, stream: int | None, unscaled_mix: bool = False
) -> _native.SoundForm:
    return (
        None if sample_rate is None else natural(sample_rate, "sample_rate", 1),
        None if channels is None else natural(channels, "channels", 1),
        None if stream is None else natural(stream, "stream"),
        unscaled_mix,
    )


class AudioResults:
    """Makes one source's results, and warns of the first damage in them."""

    def __init__(self, name: str) -> None:
        self._name, self._warned = name, False

    def make(self, clips: _native.SoundClips, start: float | NDArray[np.float64]) -> Audio:
        data, sample_rate, damaged, stats = clips
        if damaged and not self._warned:
            self._warned = True
            where = f"the sound is damaged at {damaged[0][0]:.3f} s"
            warn_at_caller(f"{self._name}: {where}; Audio.damaged lists the silences put there")
        one_or_all = data[0] if isinstance(start, float) else data
        return Audio(one_or_all, sample_rate, start, damaged, Stats(*stats))
