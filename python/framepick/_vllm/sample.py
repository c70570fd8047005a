"""The frames that a loader has chosen from a video, and how they are decoded."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._drop_in import Host
from .._errors import Error
from .._operator import Settings
from .._options import Cancel
from .._results import Frames
from .._video import Video

# vLLM's default decoder is OpenCV, which turns HDR into SDR since version 5.
VLLM = Host("vLLM", tone_map=True, logger="vllm.framepick")
Metadata = dict[str, Any]


@contextmanager
def bad_request() -> Iterator[None]:
    """vLLM answers a ValueError with "bad request", and anything else with "server error"."""
    try:
        yield
    except (Error, TimeoutError) as error:
        variables = " (VLLM_MAX_IMAGE_PIXELS and FRAMEPICK_MAX_PIXELS set max_pixels)"
        hint = variables if "max_pixels" in str(error) else ""
        raise ValueError(f"Could not load the video: {error}{hint}") from error


@dataclass(frozen=True)
class Sample:
    """Samples that are equal give the same frames.

    It has no `shape`, or vLLM would charge it to the request's budget as if it were decoded.
    """

    data: bytes = field(repr=False, hash=False)  # Comparing is quicker than hashing.
    indices: tuple[int, ...]
    settings: Settings
    recover: bool
    video: Video = field(compare=False)
    describe: Callable[[list[int]], Metadata] = field(compare=False)
    """The loader's metadata for these frame numbers."""
    budget: Any = field(compare=False)
    """vLLM's count of the bytes that the request has decoded, if it keeps one."""

    @property
    def frames_shape(self) -> tuple[int, int, int, int]:
        return (len(self.indices), *self.video.shape[1:])

    def frames(self, cancel: Cancel | None) -> tuple[NDArray[Any], list[int]]:
        """The frames at full size, and their numbers.

        One without a picture is dropped or, on request, replaced by the first good frame before
        the next wanted one.
        """
        wanted = list(self.indices)
        batch = self._read(wanted, cancel)
        lost = np.flatnonzero(batch.indices != np.asarray(wanted))
        if not lost.size:
            return batch.data, wanted
        found = dict(enumerate(wanted))
        window_ends = [*wanted[1:], len(self.video)]
        for slot in lost.tolist():
            window = range(wanted[slot] + 1, window_ends[slot])
            good = self._first_good(window, cancel) if self.recover else None
            if good is None:
                del found[slot]
            else:
                batch.data[slot], found[slot] = good.data[0], int(good.indices[0])
        logging.getLogger(VLLM.logger).warning(
            "%d of %d sampled frames are unreadable; %d were recovered.",
            lost.size,
            len(wanted),
            len(found) + lost.size - len(wanted),
        )
        return batch.data[list(found)], list(found.values())

    def read_into(self, out: Any, cancel: Cancel | None, **output: Any) -> bool:
        """Fills `out`, and says whether every frame had a picture."""
        batch = self._read(list(self.indices), cancel, out=out, **output)
        return tuple(batch.indices.tolist()) == self.indices

    def _read(self, indices: list[int], cancel: Cancel | None, **output: Any) -> Frames:
        with bad_request():
            return self.video.frames(indices, cancel=cancel, **output)

    def _first_good(self, window: range, cancel: Cancel | None) -> Frames | None:
        frame = window.start
        while frame in window:
            nearest = self._read([frame], cancel)
            got = int(nearest.indices[0])
            if got >= frame:
                return nearest if got in window else None
            # The nearest good frame lies behind, so there is none within that distance ahead.
            frame += frame - got
        return None
