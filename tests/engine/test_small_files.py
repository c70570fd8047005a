"""Under the default limits, a small file opens cheaply or is refused, whatever it describes."""

import struct
import zlib

import numpy as np
import pytest

import corpus
import framepick
from framepick import Limits

from .isolation import MIB, isolated, memory
from .test_claims import changed, words


def gif(side, frames):
    """A dot in each frame, on a screen of `side` by `side`."""
    head = b"GIF89a" + struct.pack("<2H3B", side, side, 0x80, 0, 0) + b"\0\0\0\xff\xff\xff"
    dot = b"\x21\xf9\4\x08\1\0\0\0\x2c" + struct.pack("<4HB", 0, 0, 1, 1, 0) + b"\2\2\x44\1\0"
    return head + dot * frames + b";"


def apng(side, frames):
    """A black canvas, and then a pixel in each frame whose value is that frame's number."""

    def chunk(kind, body):
        return words(len(body)) + kind + body + words(zlib.crc32(kind + body))

    def control(number, side):
        return chunk(b"fcTL", words(number, side, side, 0, 0) + struct.pack(">2H2B", 1, 25, 0, 0))

    head = chunk(b"IHDR", words(side, side) + b"\x08\0\0\0\0") + chunk(b"acTL", words(frames, 0))
    first = control(0, side) + chunk(b"IDAT", zlib.compress(bytes((side + 1) * side)))
    rest = b"".join(
        control(2 * n - 1, 1) + chunk(b"fdAT", words(2 * n) + zlib.compress(bytes([0, n % 256])))
        for n in range(1, frames)
    )
    return b"\x89PNG\r\n\x1a\n" + head + first + rest + chunk(b"IEND", b"")


def repeated(times, args="-c:v libx264", name="a.mp4", picture="color=s=16x16:r=30:d=100"):
    """An edit list that plays all of a video over and over."""
    data = corpus.encode(name, args, src=f"-f lavfi -i {picture}").read_bytes()
    return changed(data, "moov/trak/edts/elst", lambda body: words(0, times) + body[8:20] * times)


def cost_of_opening(path):
    """The number of frames or the error's name, the pictures decoded, and the memory added."""
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    before = memory()
    try:
        video = framepick.open(path)
        outcome, pictures = len(video), video.stats.pictures_decoded
    except framepick.Error as error:
        outcome, pictures = type(error).__name__, 0
    return outcome, pictures, memory("VmHWM") - before


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        pytest.param(lambda: repeated(10_000), "FormatError", id="edits"),
        pytest.param(lambda: repeated(100), 300_000, id="a loop of three hours"),
        pytest.param(lambda: gif(16_000, 3), "LimitError", id="vast GIF"),
        pytest.param(lambda: gif(4000, 20_000), 20_000, id="long GIF"),
        pytest.param(lambda: apng(4000, 5000), 5000, id="long APNG"),
        pytest.param(lambda: apng(4000, 5000)[:-20], "LimitError", id="long APNG, cut off"),
        pytest.param(
            lambda: repeated(5000, "-c:v qtrle", "a.mov", "color=s=2000x2000:d=0.2"),
            "LimitError",
            id="a codec that is decoded to be indexed",
        ),
    ],
)
def test_a_small_file_opens_cheaply_or_is_refused(make, expected, tmp_path):
    path = tmp_path / "small"
    assert path.write_bytes(make()) < MIB
    outcome, pictures, added = isolated(cost_of_opening, path, address_space=1024 * MIB)
    assert outcome == expected
    assert pictures <= 50
    assert added < 200 * MIB


def test_an_animation_that_was_counted_has_the_frames_of_one_that_was_decoded():
    for data in (apng(8, 40), gif(8, 40), gif(8, 40)[:-1] + b"!\xfe\4note\0;"):
        counted, decoded = (framepick.open(data, seek=seek)[:] for seek in ("exact", "verified"))
        assert len(counted) == 40
        np.testing.assert_array_equal(counted, decoded)
    assert framepick.open(apng(8, 40))[[39, 7]][:, 0, 0, 0].tolist() == [39, 7]


def test_the_default_limits_hold_8k_by_8k_and_a_week():
    assert Limits().max_pixels == 8192 * 8192
    assert 7 * 86_400 * 30 < Limits().max_frames < 1 << 25
