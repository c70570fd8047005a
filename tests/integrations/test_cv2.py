"""framepick.cv2 against OpenCV."""

import random
import subprocess
import sys

import cv2 as theirs
import numpy as np
import pytest

import framepick
from corpus.oracle import bar_number
from framepick import cv2 as ours

FRAMES, MSEC = theirs.CAP_PROP_POS_FRAMES, theirs.CAP_PROP_POS_MSEC


def outcome(capture, call, *arguments):
    """What a call gives, with a picture as the number drawn in it, and where it leaves off."""
    result = getattr(capture, call)(*arguments)
    if isinstance(result, tuple):
        result = result[0], None if result[1] is None else bar_number(result[1])
    return result, capture.get(FRAMES), round(capture.get(MSEC), 3)


def assert_same(path, calls):
    mine, other = ours.VideoCapture(str(path)), theirs.VideoCapture(str(path))
    for step, call in enumerate(calls):
        assert outcome(mine, *call) == outcome(other, *call), (step, call)


def decoded(capture):
    return capture._cursor.video.stats.pictures_decoded


def test_the_numbers_are_opencvs():
    names = [name for name in vars(ours) if name.startswith("CAP_")]
    assert {name: getattr(ours, name) for name in names} == {n: getattr(theirs, n) for n in names}


@pytest.mark.parametrize(
    "name",
    [
        "plain_h264.mp4",
        "plain_h264.mkv",
        "plain_hevc.mp4",
        "plain_mpeg4.avi",
        "plain_mjpeg.avi",
        "plain_vp9.webm",
        "h264_rotated.mp4",
        "h264_anamorphic.mp4",
    ],
)
def test_same_facts_and_pictures(corpus, name):
    path = str(corpus(name))
    mine, other = ours.VideoCapture(path), theirs.VideoCapture(path, theirs.CAP_FFMPEG)
    facts = "FRAME_WIDTH FRAME_HEIGHT FRAME_COUNT FPS FOURCC SAR_NUM SAR_DEN ORIENTATION_META GAIN"
    for fact in facts.split():
        number = getattr(theirs, f"CAP_PROP_{fact}")
        assert mine.get(number) == pytest.approx(other.get(number)), fact
    for _ in range(int(other.get(theirs.CAP_PROP_FRAME_COUNT))):
        picture, expected = mine.read()[1], other.read()[1]
        assert (picture.shape, picture.dtype) == (expected.shape, expected.dtype)
        assert picture.flags.c_contiguous and picture.flags.writeable
        assert np.abs(picture.astype(int) - expected).mean() < 2
    assert mine.read() == other.read() == (False, None)


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_mjpeg.avi"])
def test_a_trackers_calls(corpus, name):
    calls = [("retrieve",), ("isOpened",), *[("read",)] * 45, ("retrieve",), ("read",)]
    calls += [("grab",), ("grab",), ("retrieve",), ("set", theirs.CAP_PROP_FRAME_WIDTH, 80)]
    for place in [(FRAMES, 5.7), (FRAMES, -3), (MSEC, 410), (MSEC, 430), (FRAMES, 99), (MSEC, 9e3)]:
        calls += [("set", *place), ("read",), ("read",), ("retrieve",)]
    for number in random.Random(0).sample(range(105), 30):
        calls += [("set", FRAMES, number), ("read",), ("grab",), ("read",)]
    calls += [("release",), ("isOpened",), ("read",), ("grab",), ("set", FRAMES, 0), ("release",)]
    assert_same(corpus(name), [*calls, ("open", str(corpus(name))), ("read",)])


def test_what_does_not_open(tmp_path, caplog):
    (tmp_path / "notes.mp4").write_text("not a video")
    for name in ["missing.mp4", "notes.mp4"]:
        assert_same(tmp_path / name, [("isOpened",), ("read",), ("get", theirs.CAP_PROP_FPS)])
        assert name in caplog.text
    assert not ours.VideoCapture().isOpened()
    assert not ours.VideoCapture(0).isOpened()


def test_a_given_image_is_filled(corpus):
    for library in (ours, theirs):
        capture = library.VideoCapture(str(corpus("plain_h264.mp4")))
        image, small = np.zeros((120, 160, 3), np.uint8), np.zeros((2, 2, 3), np.uint8)
        assert capture.read(small)[1].shape == image.shape
        assert capture.read(image)[1] is image
        assert bar_number(image) == 1


@pytest.mark.parametrize("name", ["h264_vfr.mp4", "h264_open_gop.ts"])
def test_seeks_are_exact_where_opencv_estimates(corpus, name):
    video = framepick.open(corpus(name))
    with ours.VideoCapture(corpus(name)) as capture:
        assert capture.get(theirs.CAP_PROP_FRAME_COUNT) == len(video)
        for number in [70, 3, 41, len(video) - 1]:
            for place in [(FRAMES, number), (MSEC, video.timestamps[number] * 1000)]:
                capture.set(*place)
                expected = video.serial([number], format="bgr").data[0]
                np.testing.assert_array_equal(capture.read()[1], expected)


@pytest.mark.parametrize("sets", [False, True])
def test_reading_through_decodes_each_picture_about_once(corpus, sets):
    capture = ours.VideoCapture(corpus("plain_h264.mp4"))
    for number in range(100):
        if sets:
            capture.set(FRAMES, number)
        assert bar_number(capture.read()[1]) == number
    assert decoded(capture) <= 110


def test_grabbing_decodes_nothing(corpus):
    capture = ours.VideoCapture(corpus("plain_h264.mp4"))
    before = decoded(capture)
    assert sum(capture.grab() for _ in range(200)) == 100
    assert decoded(capture) == before


def test_a_frame_with_no_picture_is_black_and_keeps_its_number(corpus, caplog):
    capture = ours.VideoCapture(corpus("h264_blank_packet.mp4"))
    pictures = [capture.read()[1] for _ in range(100)]
    assert [number for number, picture in enumerate(pictures) if not picture.any()] == [50]
    assert bar_number(pictures[99]) == 99
    assert "frame 50" in caplog.text


def test_it_needs_no_opencv():
    code = "import framepick.cv2, sys; assert 'cv2' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
