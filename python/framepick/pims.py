"""A pims reader. Once this module is imported, `pims.open` prefers it for videos."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pims
from numpy.typing import DTypeLike, NDArray

from ._drop_in import FFMPEG_SCHEMES, Host
from ._errors import StaleIndexError
from ._native import VIDEO_EXTENSIONS
from ._output import Conversion
from ._source import SourceLike

__all__ = ["Reader"]

_HOST = Host("pims", FFMPEG_SCHEMES)


class Reader(pims.FramesSequence):  # type: ignore[misc]
    """A video as a `FramesSequence`, in place of `PyAVReaderIndexed`.

    Args:
        file: A path, an HTTP URL, bytes or a binary file.
        toc: A table of contents saved from this reader or `PyAVReaderIndexed`. It is only checked
            against the frame count; what saves a scan here is `index=`.
        format: Ignored, since the format comes from the content.
        as_grey: Gives (height, width) frames of luma.
        dtype: uint8, uint16 or float32.
        options: Passed to `framepick.open`.
    """

    class_priority = 11  # pims gives 10 to a reader that names none.

    @classmethod
    def class_exts(cls) -> set[str]:
        # pims' own reader of Phantom cameras gives their counts and their clock.
        return set(VIDEO_EXTENSIONS) - {"cine"}

    def __init__(
        self,
        file: SourceLike,
        toc: dict[str, list[int]] | None = None,
        format: str | None = None,
        *,
        as_grey: bool = False,
        dtype: DTypeLike = np.uint8,
        **options: Any,
    ) -> None:
        self.video = _HOST.open(file, **options)
        self._as_grey = as_grey
        self._output: Conversion = {"format": "gray" if as_grey else "rgb", "dtype": dtype}
        self.video.frames([], **self._output)  # A bad dtype should fail here, not at a frame.
        if toc is not None:
            if (listed := sum(toc["lengths"])) != len(self):
                name = self.video.name
                raise StaleIndexError(f"{name}: the toc lists {listed} frames, not {len(self)}")
            self.toc = copy.deepcopy(toc)

    @cached_property
    def toc(self) -> dict[str, list[int]]:
        """The frames per entry, and each entry's timestamp in the container's units."""
        return {"lengths": [1] * len(self), "ts": self._ticks.tolist()}

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return self.video.shape[1:3] if self._as_grey else self.video.shape[1:]

    @property
    def pixel_type(self) -> type[np.generic]:
        scalar: type[np.generic] = np.dtype(self._output["dtype"]).type
        return scalar

    @property
    def frame_rate(self) -> float:
        return self.video.metadata.fps

    @property
    def duration(self) -> float:
        return self.video.metadata.duration

    def get_frame(self, ind: int) -> pims.Frame:
        frames = self.video.frame(ind, **self._output)
        return self._frame(frames.data[0], int(frames.indices[0]))

    def close(self) -> None:
        self.video.close()

    def __len__(self) -> int:
        return len(self.video)

    def __iter__(self) -> Iterator[pims.Frame]:
        for number, data in enumerate(self.video.iter(**self._output)):
            yield self._frame(data, number)

    def __repr__(self) -> str:
        return f"<framepick.pims.Reader of {self.video!r}>"

    @cached_property
    def _times(self) -> NDArray[np.float64]:
        return self.video.timestamps

    @cached_property
    def _ticks(self) -> NDArray[np.int64]:
        facts = self.video.metadata
        numerator, denominator = facts.time_base
        return np.rint((self._times + facts.start_time) * denominator / numerator).astype(np.int64)

    def _frame(self, data: NDArray[Any], number: int) -> pims.Frame:
        metadata = {"t": float(self._times[number]), "timestamp": int(self._ticks[number])}
        return pims.Frame(data[..., 0] if self._as_grey else data, number, metadata)
