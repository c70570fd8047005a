"""OpenCV's `VideoCapture` for files and URLs, with exact seeks. It needs no OpenCV."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._drop_in import CACHE_BYTES, FFMPEG_SCHEMES, Host
from ._errors import DamagedFrameError, Error
from ._source import SourceLike
from ._video import Video

if TYPE_CHECKING:
    from typing_extensions import Self

CAP_ANY = 0
CAP_FFMPEG = 1900

CAP_PROP_UNKNOWN = -1
CAP_PROP_POS_MSEC = 0
CAP_PROP_POS_FRAMES = 1
CAP_PROP_POS_AVI_RATIO = 2
CAP_PROP_FRAME_WIDTH = 3
CAP_PROP_FRAME_HEIGHT = 4
CAP_PROP_FPS = 5
CAP_PROP_FOURCC = 6
CAP_PROP_FRAME_COUNT = 7
CAP_PROP_CONVERT_RGB = 16
CAP_PROP_SAR_NUM = 40
CAP_PROP_SAR_DEN = 41
CAP_PROP_BACKEND = 42
CAP_PROP_BITRATE = 47
CAP_PROP_ORIENTATION_META = 48
CAP_PROP_ORIENTATION_AUTO = 49
CAP_PROP_N_THREADS = 70

# OpenCV gives a codec's name if that has four letters, and else its usual tag.
_TAGS = {"av1": "AV01", "mjpeg": "MJPG", "mpeg4": "FMP4", "vp8": "VP80", "vp9": "VP90"}

# After this many frames in a row, the caller is taken to be playing the video through.
_PLAYING_AFTER = 16

_HOST = Host("OpenCV", FFMPEG_SCHEMES, tone_map=True)
_log = logging.getLogger(__name__)


class VideoCapture:
    """As in OpenCV, a call that fails returns `False`. The cause is logged as a warning."""

    def __init__(
        self,
        filename: SourceLike | int | None = None,
        apiPreference: int = CAP_ANY,
        params: Sequence[int] = (),
    ) -> None:
        self._cursor: _Cursor | None = None
        if filename is not None:
            self.open(filename, apiPreference, params)

    def open(
        self, filename: SourceLike | int, apiPreference: int = CAP_ANY, params: Sequence[int] = ()
    ) -> bool:
        """Opens a path, an HTTP URL, bytes or a file. Of `params`, only the threads matter."""
        self.release()
        if isinstance(filename, int):
            _log.warning("camera %d: framepick reads files and URLs only", filename)
            return False
        settings = dict(zip(params[::2], params[1::2], strict=True))
        threads = settings.get(CAP_PROP_N_THREADS) or None
        try:
            video = _HOST.open(filename, threads=threads, cache_bytes=CACHE_BYTES)
        except (Error, OSError, ValueError) as error:
            _log.warning("%s", error)
            return False
        self._cursor = _Cursor(video)
        return True

    def isOpened(self) -> bool:
        return self._cursor is not None

    def release(self) -> None:
        cursor, self._cursor = self._cursor, None
        if cursor is not None:
            cursor.video.close()

    def grab(self) -> bool:
        """Moves on by one frame. Nothing is decoded until `retrieve`, so skipping is cheap."""
        return self._cursor is not None and self._cursor.advance()

    def retrieve(
        self, image: NDArray[Any] | None = None, flag: int = 0
    ) -> tuple[bool, NDArray[np.uint8] | None]:
        """The frame last grabbed, in BGR. `image` is filled if it has the right shape and type."""
        if self._cursor is None or self._cursor.grabbed is None:
            return False, None
        try:
            frame = self._cursor.decode(self._cursor.grabbed)
        except DamagedFrameError as error:
            # It must neither end a tracker's loop nor pass for a measurement.
            _log.warning("%s; it is given as black", error)
            frame = np.zeros(self._cursor.video.shape[1:], np.uint8)
        except (Error, OSError, IndexError) as error:
            _log.warning("%s", error)
            return False, None
        if image is None or (image.shape, image.dtype) != (frame.shape, frame.dtype):
            return True, frame
        image[...] = frame
        return True, image

    def read(self, image: NDArray[Any] | None = None) -> tuple[bool, NDArray[np.uint8] | None]:
        return self.retrieve(image) if self.grab() else (False, None)

    def get(self, propId: int) -> float:
        """A property, or `CAP_PROP_UNKNOWN`."""
        cursor = self._cursor
        if cursor is None:
            return float(CAP_PROP_UNKNOWN)
        if propId == CAP_PROP_POS_MSEC:
            return 0.0 if cursor.grabbed is None else float(cursor.milliseconds[cursor.grabbed])
        if propId == CAP_PROP_POS_FRAMES:
            return float(cursor.position)
        if propId == CAP_PROP_POS_AVI_RATIO:
            return cursor.position / len(cursor.video)
        if propId == CAP_PROP_FRAME_COUNT:
            return float(len(cursor.video))
        return float(cursor.facts.get(propId, CAP_PROP_UNKNOWN))

    def set(self, propId: int, value: float) -> bool:
        """Seeks. A time goes to the nearest frame. No other property can be changed."""
        cursor = self._cursor
        if cursor is None or not math.isfinite(value):
            return False
        if propId == CAP_PROP_POS_MSEC:
            cursor.seek(int(np.searchsorted(cursor.midpoints, value, side="right")))
        elif propId == CAP_PROP_POS_FRAMES:
            cursor.seek(int(value))
        elif propId == CAP_PROP_POS_AVI_RATIO:
            cursor.seek(round(value * len(cursor.video)))
        else:
            return propId in (CAP_PROP_CONVERT_RGB, CAP_PROP_ORIENTATION_AUTO) and bool(value)
        return True

    def getBackendName(self) -> str:
        return "FFMPEG"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


class _Cursor:
    """A place in an open video."""

    def __init__(self, video: Video) -> None:
        self.video = video
        self.position = 0
        self.grabbed: int | None = None
        self._in_a_row = range(0)
        self._ahead: Iterator[NDArray[np.uint8]] | None = None

    def advance(self) -> bool:
        if self.position >= len(self.video):
            self.grabbed = None
            return False
        self.seek(self.position + 1)
        return True

    def seek(self, position: int) -> None:
        self.position = min(max(position, 0), len(self.video))
        self.grabbed = self.position - 1 if self.position else None

    def decode(self, number: int) -> NDArray[np.uint8]:
        # Taken out, so that an iterator that has raised is not asked again.
        ahead, self._ahead = self._ahead, None
        first = self._in_a_row.start
        if number != self._in_a_row.stop:
            ahead, first = None, number
        self._in_a_row = range(first, number + 1)
        # Decoding ahead uses all cores. Begun at a keyframe, it repeats no picture.
        if ahead is None and number - first >= _PLAYING_AFTER and number in self._keyframes:
            ahead = self.video.iter(slice(number, None), format="bgr")
        frame = self.video.frame(number, format="bgr").data[0] if ahead is None else next(ahead)
        self._ahead = ahead
        return frame

    @cached_property
    def _keyframes(self) -> frozenset[int]:
        return frozenset(self.video.keyframes.tolist())

    @cached_property
    def milliseconds(self) -> NDArray[np.float64]:
        return self.video.timestamps * 1000

    @cached_property
    def midpoints(self) -> NDArray[np.float64]:
        return self.milliseconds + self.video.durations * 500

    @cached_property
    def facts(self) -> dict[int, float]:
        facts = self.video.metadata
        tag = _TAGS.get(facts.codec, facts.codec).encode()
        return {
            CAP_PROP_FRAME_WIDTH: facts.width,
            CAP_PROP_FRAME_HEIGHT: facts.height,
            CAP_PROP_FPS: facts.fps,
            CAP_PROP_FOURCC: int.from_bytes(tag, "little") if len(tag) == 4 else 0,
            CAP_PROP_CONVERT_RGB: 1,
            CAP_PROP_SAR_NUM: facts.pixel_aspect[0],
            CAP_PROP_SAR_DEN: facts.pixel_aspect[1],
            CAP_PROP_BACKEND: CAP_FFMPEG,
            CAP_PROP_BITRATE: (facts.bit_rate or 0) // 1000,
            CAP_PROP_ORIENTATION_META: -facts.rotation % 360,
            CAP_PROP_ORIENTATION_AUTO: 1,
            CAP_PROP_N_THREADS: self.video.threads,
        }
