"""Comparisons and videos that several topics share."""

import random
from pathlib import Path

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle
from corpus.cache import ffmpeg_version

SOUND = [*corpus.INTACT, *corpus.REAL]
"""Every video that has a picture for each of its frames."""

ignore_damage_warnings = pytest.mark.filterwarnings("ignore::framepick.DamageWarning")

BIT_EXACT_CODECS = {"h264", "hevc", "vp8", "vp9", "av1", "ffv1", "huffyuv", "png", "rawvideo"}
# FFmpeg versions disagree on which pictures these show.
VERSION_DEPENDENT = {"hevc_open_gop_edits.mov", "hevc_aom_grain.hevc", *corpus.DAMAGED}


def skip_unless_comparable(path: Path) -> None:
    """Skip if the `ffmpeg` command and the linked FFmpeg may rightly differ on this file."""
    if framepick.ffmpeg_version() == ffmpeg_version():
        return
    codec = oracle.stream_info(path)["codec_name"]
    if codec not in BIT_EXACT_CODECS or path.name in VERSION_DEPENDENT:
        pytest.skip("the ffmpeg command is another version, which decodes this file differently")


def assert_same_frames(actual: framepick.Frames, expected: framepick.Frames, rows=slice(None)):
    """`actual` is those rows of `expected`, in pixels and in everything said about them."""
    assert actual.indices.tolist() == expected.indices[rows].tolist()
    pairs = zip(actual.indices.tolist(), actual.data, expected.data[rows], strict=True)
    wrong = [index for index, a, b in pairs if not np.array_equal(a, b)]
    assert not wrong, f"frames {wrong} of the request {actual.indices.tolist()} differ"
    assert actual.timestamps.tolist() == expected.timestamps[rows].tolist()
    assert actual.durations.tolist() == expected.durations[rows].tolist()
    assert actual.damaged.tolist() == expected.damaged[rows].tolist()


def numbering_of(video: framepick.Video):
    """All that no read may change."""
    times = video.timestamps.tolist(), video.durations.tolist()
    return len(video), times, video.keyframes.tolist(), video.metadata, video.index.to_bytes()


def outcome(read, indices):
    """The frames that `read` gives, or the type of framepick error that it raises."""
    try:
        return read(indices)
    except framepick.Error as error:
        return type(error)


def assert_sparse_equals_serial(video: framepick.Video, indices) -> None:
    """Both give the same frames, or both raise the same error."""
    sparse, serial = outcome(video.frames, indices), outcome(video.serial, indices)
    if isinstance(sparse, type) or isinstance(serial, type):
        assert sparse is serial, f"for {indices}: sparse gave {sparse}, serial {serial}"
    else:
        assert_same_frames(sparse, serial)


def random_request(rng: random.Random, length: int) -> list[int]:
    """Scattered frames with repeats, a dense stretch, or a stride."""
    start = rng.randrange(length)
    return rng.choice(
        [
            rng.choices(range(length), k=rng.randint(2, 12)),
            list(range(start, min(length, start + rng.randint(2, 30)))),
            list(range(start, -1, -rng.randint(2, 25))),
        ]
    )


def looped(name: str, times: int, suffix: str | None = None) -> Path:
    """A long video, made cheaply by copying a corpus file's packets over and over."""
    source = f"-stream_loop {times - 1} -i '{corpus.path(name)}'"
    return corpus.encode(f"looped{suffix or Path(name).suffix}", "-c copy", src=source)


def slow_to_decode(suffix: str = ".mp4") -> Path:
    """200,000 blank 1080p frames: a small file that takes minutes to decode."""
    blank = "-f lavfi -i color=s=1920x1080:d=4"
    group = corpus.encode("blank.mp4", "-c:v libx264 -preset veryfast -bf 0", src=blank)
    return corpus.encode(f"slow{suffix}", "-c copy", src=f"-stream_loop 1999 -i '{group}'")
