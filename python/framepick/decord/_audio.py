"""decord's `AudioReader` and `AVReader`."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt

from .._audio import form
from .._drop_in import DECORD, raising
from .._sound_file import SoundFile
from .._source import SourceLike
from ._array import Context
from ._reader import _CPU, DECORDError, VideoReader, _bridged, check_device, checked


class AudioReader:
    """A whole sound track, by sample number. It is decoded when it is first indexed.

    Args:
        uri: Anything that `framepick.open` takes, or a file with sound only.
        ctx: `cpu()`.
        sample_rate: -1 keeps the track's.
        mono: Whether to mix the channels into one.
    """

    def __init__(
        self, uri: SourceLike, ctx: Context = _CPU, sample_rate: int = -1, mono: bool = True
    ) -> None:
        check_device(ctx)
        with raising(DECORDError):
            DECORD.check_source(uri)
            self._file = SoundFile(uri, None, *_rate_and_channels(sample_rate, mono))
        self.sample_rate = self._file.sample_rate
        self._padding = 0

    def __len__(self) -> int:
        """The number of channels, as in decord."""
        return self.shape[0]

    @property
    def shape(self) -> tuple[int, int]:
        """(channels, samples)."""
        return self._file.channels, self._padding + self._file.length

    def __getitem__(self, idx: int | slice) -> Any:
        key = idx if isinstance(idx, slice) else int(checked(idx, self.shape[1], "sample"))
        return _own(self._array[:, key])

    def get_batch(self, indices: npt.ArrayLike) -> Any:
        """These samples, shaped (channel, sample)."""
        return _own(self._array.take(checked(indices, self.shape[1], "sample").ravel(), axis=1))

    def duration(self) -> float:
        """In seconds."""
        return self.shape[1] / self.sample_rate

    def add_padding(self) -> int:
        """Starts the sound at the container's time 0, and returns the samples of silence added."""
        self._padding = math.ceil(max(self._file.facts["start_time"], 0) * self.sample_rate)
        self.__dict__.pop("_array", None)
        return self._padding

    def get_info(self) -> None:
        """Prints what the track is."""
        for name, value in self._file.facts.items():
            print(f"{name}: {value}")

    @cached_property
    def _array(self) -> npt.NDArray[np.float32]:
        # Under decord's own name for it, which its users reach for.
        with raising(DECORDError):
            return self._file.read(-self._padding, self._file.length)


class AVReader:
    """Frames, each with the sound that plays while it is shown.

    The arguments are those of `AudioReader` and `VideoReader`.
    """

    def __init__(
        self,
        uri: SourceLike,
        ctx: Context = _CPU,
        sample_rate: int = 44100,
        mono: bool = True,
        width: int = -1,
        height: int = -1,
        num_threads: int = 0,
        fault_tol: float = -1,
    ) -> None:
        self._frames = VideoReader(uri, ctx, width, height, num_threads, fault_tol)
        video = self._frames._video
        self._form = form(*_rate_and_channels(sample_rate, mono), None, unscaled_mix=True)
        with raising(DECORDError):
            self._rate = video._engine().audio_clips([], 0.0, self._form)[1]
        times = np.append(video.timestamps, video.metadata.duration)
        # The first sample of each frame. Without the rounding, a float's last bit would add one.
        self._edges = np.ceil(np.round(times * self._rate, 6)).astype(np.int64)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, idx: int | slice) -> tuple[Any, Any]:
        if isinstance(idx, slice):
            return self.get_batch(range(*idx.indices(len(self))))
        return self._sounds(checked([idx], len(self), "frame"))[0], self._frames[idx]

    def get_batch(self, indices: npt.ArrayLike) -> tuple[list[Any], Any]:
        """A list with each frame's sound, shaped (channel, sample), and the frames."""
        numbers = checked(indices, len(self), "frame").ravel()
        return self._sounds(numbers), self._frames.get_batch(numbers)

    def _sounds(self, numbers: npt.NDArray[np.int64]) -> list[Any]:
        video, sounds = self._frames._video, []
        runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1) if len(numbers) else []
        for run in runs:
            edges = self._edges[run[0] : run[-1] + 2]
            start, duration = float(edges[0] / self._rate), (edges[-1] - edges[0]) / self._rate
            with raising(DECORDError):
                clips = video._engine().audio_clips([start], duration, self._form)
            data = video._audio_results.make(clips, start).data
            sounds += [_own(part) for part in np.split(data, edges[1:-1] - edges[0], axis=1)]
        return sounds


def _rate_and_channels(sample_rate: int, mono: bool) -> tuple[int | None, int | None]:
    return None if sample_rate == -1 else sample_rate, 1 if mono else None


def _own(samples: npt.NDArray[np.float32]) -> Any:
    """A copy, since the caller may change it."""
    return _bridged(samples.copy(), samples.copy)
