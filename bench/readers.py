"""The same job done by framepick and by each peer, as its own documentation recommends.

Every function opens the video itself. `indices` of None means iterating over every frame, of
which only one in `KEPT` is returned, for checking.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import framepick

from .timing import Contender

KEPT = 50
Indices = Sequence[int] | None


def some_of(frames: Iterable[Any]) -> list[Any]:
    return [frame for number, frame in enumerate(frames) if number % KEPT == 0]


def ours(path: Path | str, request: dict[str, Any] | None, **options: Any) -> Sequence[Any]:
    """`request` holds the arguments of `sample`."""
    with framepick.open(path, **options) as video:
        return some_of(video) if request is None else list(video.sample(**request).data)


def torchcodec(
    path: Path, indices: Indices, threads: int, size: tuple[int, int] | None = None
) -> Sequence[Any]:
    from torchcodec.decoders import VideoDecoder
    from torchcodec.transforms import Resize

    decoder = VideoDecoder(
        path,
        seek_mode="exact",
        num_ffmpeg_threads=threads,
        dimension_order="NHWC",
        transforms=[Resize(size)] if size else None,
    )
    if indices is None:
        return some_of(decoder[i].numpy() for i in range(len(decoder)))
    return list(decoder.get_frames_at(list(indices)).data.numpy())


def torchcodecs(path: Path, indices: Indices, **options: Any) -> dict[str, Contender]:
    """TorchCodec at each thread setting worth trying."""
    return {
        f"TorchCodec, threads={label}": partial(torchcodec, path, indices, threads, **options)
        for label, threads in (("1", 1), ("2", 2), ("auto", 0))
    }


def tensorcodec(path: Path, indices: Sequence[int], threads: int) -> Sequence[Any]:
    from tensorcodec.decoders import VideoDecoder

    with VideoDecoder(path, num_ffmpeg_threads=threads, dimension_order="NHWC") as decoder:
        return list(decoder.get_frames_at(list(indices)).data)


def video_reader_rs(path: Path, indices: Sequence[int]) -> Sequence[Any]:
    from video_reader import PyVideoReader

    return list(PyVideoReader(str(path), threads=0).get_batch(list(indices)))


def decord(path: Path, indices: Sequence[int]) -> Sequence[Any]:
    from decord import VideoReader

    return list(VideoReader(str(path)).get_batch(list(indices)).asnumpy())


def pyav_serial(path: Path, indices: Sequence[int]) -> Sequence[Any]:
    import av

    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        frames = container.decode(video=0)
        wanted = set(indices)
        return [frame.to_ndarray(format="rgb24") for i, frame in enumerate(frames) if i in wanted]


def pyav_seeking(path: Path, indices: Sequence[int]) -> Sequence[Any]:
    """One seek for each frame, which is right only at a constant rate."""
    import av

    frames = []
    with av.open(str(path)) as container:
        stream: Any = container.streams.video[0]
        stream.thread_type = "AUTO"
        for index in indices:
            time = round(index / stream.average_rate / stream.time_base) + stream.start_time
            container.seek(time, stream=stream)
            frame = next(frame for frame in container.decode(stream) if frame.pts >= time)
            frames.append(frame.to_ndarray(format="rgb24"))
    return frames
