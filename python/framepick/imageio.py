"""An imageio v3 plugin. After `register()`, `plugin="framepick"` reads videos."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from types import EllipsisType
from typing import Any, SupportsIndex

from imageio.config import PluginConfig, known_plugins
from imageio.core.request import InitializationError, IOMode, Request
from imageio.core.v3_plugin_api import ImageProperties, PluginV3
from numpy.typing import NDArray

from ._drop_in import Host
from ._errors import FormatError
from ._numbers import frame_number
from ._video import Video

__all__ = ["Plugin", "register"]

_HOST = Host("imageio", ("http", "https"))

# The names that code written for imageio's pyav plugin passes.
_PYAV_FORMATS = {"rgb24": "rgb", "bgr24": "bgr"}
_APPLIED = ("rotation", "mirrored")


def register() -> None:
    """Makes the name "framepick" known. imageio's own choice for a video stays as it was."""
    known_plugins["framepick"] = PluginConfig("framepick", Plugin.__name__, __name__)


class Plugin(PluginV3):  # type: ignore[misc]
    """Reads a video as imageio's pyav plugin does: all frames, or the one at `index`.

    `imopen` passes on the options of `framepick.open`, and the reading calls take the output
    options. A frame of one channel has no axis for it, as is usual in imageio.
    """

    _video: Video

    def __init__(self, request: Request, **options: Any) -> None:
        if request.mode.io_mode != IOMode.read:
            raise InitializationError("framepick reads videos, and writes none")
        # imageio would download a URL from its start, where framepick asks for ranges.
        is_url = request.filename.startswith(("http://", "https://"))
        try:
            self._video = _HOST.open(request.filename if is_url else request.get_file(), **options)
        except FormatError as error:
            raise InitializationError(str(error)) from error
        super().__init__(request)

    def read(self, *, index: SupportsIndex | EllipsisType = ..., **output: Any) -> NDArray[Any]:
        if index is ...:
            return _squeezed(self._video.frames(slice(None), **_translated(output)).data)
        return _squeezed(self._video.frame(self._number(index), **_translated(output)).data[0])

    def iter(self, **output: Any) -> Iterator[NDArray[Any]]:
        return map(_squeezed, self._video.iter(**_translated(output)))

    def properties(
        self, index: SupportsIndex | EllipsisType = ..., **output: Any
    ) -> ImageProperties:
        none = _squeezed(self._video.frames([], **_translated(output)).data)
        if index is ...:
            count = len(self._video)
            return ImageProperties((count, *none.shape[1:]), none.dtype, count, is_batch=True)
        self._number(index)
        return ImageProperties(none.shape[1:], none.dtype)

    def metadata(
        self, index: SupportsIndex | EllipsisType = ..., exclude_applied: bool = True
    ) -> dict[str, Any]:
        """The fields of `Metadata`, or one frame's `time` in the container and `key_frame`."""
        facts = self._video.metadata
        if index is ...:
            fields = {**dataclasses.asdict(facts), "video_format": facts.pixel_format}
            return {k: v for k, v in fields.items() if not (exclude_applied and k in _APPLIED)}
        number = self._number(index)
        return {
            "time": facts.start_time + float(self._video.timestamps[number]),
            "key_frame": number in self._video.keyframes,
        }

    def close(self) -> None:
        # imageio also closes a plugin that refused a request, which is then another plugin's.
        if hasattr(self, "_video"):
            self._video.close()
            super().close()

    def _number(self, index: SupportsIndex) -> int:
        number, count = frame_number(index), len(self._video)
        if not -count <= number < count:
            raise _OutOfRangeError(f"{self._video.name}: no frame {number} among its {count}")
        return number % count


class _OutOfRangeError(IndexError, ValueError):
    """imageio documents a `ValueError`, and its own plugins raise `IndexError` too."""


def _translated(output: dict[str, Any]) -> dict[str, Any]:
    name = output.get("format")
    return {**output, "format": _PYAV_FORMATS[name]} if name in _PYAV_FORMATS else output


def _squeezed(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels[..., 0] if pixels.shape[-1] == 1 else pixels
