"""Loops over damaged videos, and what is said of the damage."""

import warnings

import numpy as np
import pytest

import framepick
from corpus.oracle import bar_number

LOOPS = {
    "list": list,
    "iter": lambda video: list(video.iter(format="rgb")),
    "reversed": lambda video: list(reversed(video))[::-1],
    "descending": lambda video: list(video.iter(slice(None, None, -1)))[::-1],
    "slice": lambda video: video[:],
    "array": np.asarray,
    "cut": lambda video: video[:, 90:],
    "view": lambda video: list(video.with_output(format="bgr")),
}


@pytest.fixture(params=[b"\0", b"\xff"])
def unfinished(encode, request):
    """A download that set its size first: the tables list frames that are still blank."""
    data = encode("a.mp4", "-c:v libx264 -preset veryfast -g 10 -movflags faststart").read_bytes()
    return data[: len(data) * 7 // 10].ljust(len(data), request.param)


@pytest.mark.filterwarnings("ignore::framepick.DamageWarning")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("loop", LOOPS.values(), ids=LOOPS)
def test_loops_end_where_an_unfinished_download_does(unfinished, loop, threads):
    right = framepick.open(unfinished, seek="verified", on_damage="nearest")[:]
    options = {"on_damage": "nearest", "threads": threads}
    assert 50 < len(right) < 100
    np.testing.assert_array_equal(loop(framepick.open(unfinished, **options)), loop_of(loop, right))
    joined = loop(framepick.concat([unfinished] * 2, **options))
    np.testing.assert_array_equal(joined, loop_of(loop, np.concatenate([right] * 2)))


def loop_of(loop, frames):
    changes = {LOOPS["cut"]: np.s_[:, 90:], LOOPS["view"]: np.s_[..., ::-1]}
    return frames[changes.get(loop, np.s_[:])]


@pytest.mark.parametrize("files", [0, 1], ids=["open", "concat"])
@pytest.mark.parametrize("frames", [slice(None), slice(5, -10, 3)], ids=str)
def test_an_iterator_is_not_moved_by_a_serial_decode_midway(corpus, files, frames):
    data = corpus("plain_h264.mkv").read_bytes()
    opening, source = (framepick.concat, [data]) if files else (framepick.open, data)
    video = opening(source, seek="approximate")
    estimate, pictures = len(video), video.iter(frames)
    seen = [bar_number(next(pictures)) for _ in range(3)]
    video.serial([0])
    assert len(video) == estimate
    seen += map(bar_number, pictures)
    assert seen == [bar_number(frame) for frame in framepick.open(data)[frames]]


@pytest.fixture
def holed(encode):
    """JPEGs, of which number 12 is zeroed."""
    data = bytearray(encode("a.mov", "-c:v mjpeg").read_bytes())
    starts = [at for at in range(len(data)) if data.startswith(b"\xff\xd8\xff", at)]
    data[starts[12] : starts[13]] = bytes(starts[13] - starts[12])
    return bytes(data)


@pytest.mark.parametrize("opening", [framepick.open, lambda data: framepick.concat([data])])
@pytest.mark.parametrize(("loop", "order"), [(iter, 1), (reversed, -1)])
def test_an_iterator_goes_on_after_a_frame_without_a_picture(holed, opening, loop, order):
    frames, seen = loop(opening(holed)), []
    for _ in range(100):
        try:
            seen.append(bar_number(next(frames)))
        except framepick.DamagedFrameError:
            seen.append(None)
    assert seen[::order] == [*range(12), None, *range(13, 100)]
    assert next(frames, "end") == "end"


@pytest.mark.parametrize(
    "read",
    [
        lambda video: video[12],
        lambda video: video[10:14],
        lambda video: video.serial([12]),
        lambda video: video.frames_at([12 / 25]),
        lambda video: video.planes(12),
        list,
    ],
)
def test_a_replaced_frame_is_announced_once(holed, read):
    video = framepick.open(holed, on_damage="nearest")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        video[11]
        assert not caught
        read(video), read(video)
    assert [warning.category for warning in caught] == [framepick.DamageWarning]
    assert video.frames([11, 12, 13]).damaged.tolist() == [False, True, False]


def test_sample_many_announces_it_too(holed):
    with pytest.warns(framepick.DamageWarning):
        list(framepick.sample_many([holed], 100, on_damage="nearest"))
