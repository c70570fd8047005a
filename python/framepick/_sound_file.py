"""A sound track for the stand-ins, whose originals also read files that have no video."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._audio import AudioResults, form
from ._callbacks import Callbacks
from ._operator import operator_limits
from ._options import open_options
from ._source import SourceLike, describe


class SoundFile:
    """Samples by number, from the track's first one, mixed as loudly as the originals mix."""

    def __init__(
        self, source: SourceLike, stream: int | None, sample_rate: int | None, channels: int | None
    ) -> None:
        self._callbacks = Callbacks()
        native_source, reopenable = describe(source, None, self._callbacks.register)
        self._arguments = (reopenable, stream, sample_rate, channels)
        self.name = native_source.name
        self._results = AudioResults(self.name)
        self._form = form(sample_rate, channels, stream, unscaled_mix=True)
        options = open_options(
            stream=None, threads=1, seek="exact", on_damage="raise", limits=operator_limits()
        )
        self._handle = _native.SoundFile(native_source, options)
        self.facts = self._handle.facts(self._form[2])
        # Reading nothing checks the rate and the mix.
        nothing, self.sample_rate, _, _ = self._handle.audio_clips([], 0.0, self._form)
        self.channels: int = nothing.shape[1]
        self.length: int = round(self.facts["duration"] * self.sample_rate)

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        """Shaped (channel, sample)."""
        seconds, duration = start / self.sample_rate, (stop - start) / self.sample_rate
        clips = self._handle.audio_clips([seconds], duration, self._form)
        return self._results.make(clips, seconds).data

    def __reduce__(self) -> tuple[Any, ...]:
        if self._arguments[0] is None:
            raise TypeError(f"{self.name}: cannot pickle sound read from a stream")
        return SoundFile, self._arguments
