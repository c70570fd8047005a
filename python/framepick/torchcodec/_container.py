"""TorchCodec's `get_container_metadata`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from .._audio import Track
from .._drop_in import TORCHCODEC, raising
from .._errors import FormatError
from .._source import SourceLike
from .._video import Video
from ._audio import AudioDecoder
from ._errors import DecodeError, NoStreamError
from ._metadata import StreamMetadata, stream_metadata


@dataclass
class ContainerMetadata:
    """A file and its streams, which are listed by their numbers."""

    duration_seconds_from_header: float | None
    """That of the longest stream."""
    bit_rate_from_header: float | None
    """The sum of the streams' rates."""
    best_video_stream_index: int | None
    best_audio_stream_index: int | None
    streams: list[StreamMetadata]


def get_container_metadata(source: SourceLike | Tensor) -> ContainerMetadata:
    """Describes a file and every stream in it."""
    content = source.numpy() if isinstance(source, Tensor) else source
    with raising(DecodeError):
        video, audio = (_describe(content, kind, None) for kind in ("video", "audio"))
        streams = [
            _describe(content, track.kind, track.index)
            or StreamMetadata(None, None, 0, track.codec, None, track.index, track.kind)
            for track in _tracks(content, has_video=video is not None)
        ]
    return ContainerMetadata(
        max(stream.duration_seconds_from_header or 0 for stream in streams) or None,
        sum(stream.bit_rate or 0 for stream in streams) or None,
        video.stream_index if video else None,
        audio.stream_index if audio else None,
        streams,
    )


def _open(source: Any, number: int | None) -> Video:
    return TORCHCODEC.open(source, stream=number, seek="approximate")


def _tracks(source: Any, has_video: bool) -> Sequence[Track]:
    if not has_video:
        return [Track(**track) for track in AudioDecoder(source)._file._handle.tracks()]
    with _open(source, None) as video:
        return video.tracks


def _describe(source: Any, kind: str, number: int | None) -> StreamMetadata | None:
    """The stream with this number, or the best of its kind. None if it cannot be decoded."""
    with suppress(FormatError, NoStreamError):
        if kind == "audio":
            return AudioDecoder(source, stream_index=number).metadata
        if kind == "video":
            with _open(source, number) as video:
                return stream_metadata(video.metadata, exact=False)
    return None
