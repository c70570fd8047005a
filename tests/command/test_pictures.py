"""Saved pictures and sheets look as a player shows the video."""

import json

import numpy as np
import pytest
from PIL import Image

import framepick
from command.test_commands import clip, manifest, run
from corpus.builders import H264, source

__all__ = ["clip"]


@pytest.fixture
def wide(encode):
    """Stored as 160x120, and shown as 320x120."""
    return encode("wide_pixels.mp4", f"-vf setsar=2 {H264}", src=source(2))


def test_hdr_is_tone_mapped_unless_declined(encode):
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    path = encode("hlg.mkv", f"-c:v ffv1 -pix_fmt yuv420p10le {tags}", src=source(1))
    with framepick.open(path) as video:
        mapped, signal = (video.frame(0, tone_map=choice).data[0] for choice in (True, False))
    assert not np.array_equal(mapped, signal)
    for flag, expected in [("", mapped), ("--tone-map", mapped), ("--no-tone-map", signal)]:
        run(f"sample {path} -n 1 {flag} -o a.png")
        np.testing.assert_array_equal(Image.open("a.png"), expected)
        run(f"sheet {path} -n 1 {flag} -o a.png")
        np.testing.assert_array_equal(np.asarray(Image.open("a.png"))[36:156, 8:168], expected)


@pytest.mark.parametrize(
    ("flags", "size", "aspect"),
    [
        ("", (160, 120), 2),
        ("--crop 40x40+0+0", (40, 40), 2),
        ("--size 60", (160, 60), 1),
        ("--size 60 --center-crop 50", (50, 50), 1),
        ("--size 60 --geometry stored", (80, 60), 2),
        ("--geometry display", (320, 120), 1),
        ("--size 80x120", (80, 120), 1),
    ],
)
def test_a_picture_records_its_pixel_aspect(wide, flags, size, aspect):
    for name, field in [("a.png", "aspect"), ("a.jpg", "jfif_density")]:
        run(f"sample {wide} -n 1 {flags} -o {name}")
        with Image.open(name) as picture:
            across, down = picture.info.get(field, (1, 1))
            assert (picture.size, down / across) == (size, aspect)


@pytest.mark.parametrize(
    ("flags", "same"),
    [("", "320x120"), ("--size 90", "240x90"), ("--center-crop 100", "320x120 --center-crop 100")],
)
def test_a_sheet_has_the_displayed_proportions(wide, flags, same):
    run(f"sheet {wide} -n 1 {flags} -o a.png")
    run(f"sheet {wide} -n 1 --size {same} -o b.png")
    np.testing.assert_array_equal(Image.open("a.png"), Image.open("b.png"))


def test_flip_mirrors_the_frame():
    run("sample clip.mp4 --frames 9 --crop 90x70+11+5 --flip -o a.png")
    expected = framepick.open("clip.mp4")[9][5:75, 11:101][:, ::-1]
    np.testing.assert_array_equal(Image.open("a.png"), expected)


def test_a_stream_without_a_rate_needs_one_for_times(encode):
    path = encode("no_rate.mjpeg", "-c:v mjpeg", src=source(40))
    assert "--frame-rate" in run(f"sample {path} --at 0.5 -o out", status=2).stderr
    run(f"sample {path} --at 0.5 --frame-rate 60 -o out")
    assert [frame["index"] for frame in manifest("out")] == [30]
    facts = json.loads(run(f"info {path} --json --frame-rate 30000/1001").stdout)
    assert facts["fps"] == pytest.approx(30000 / 1001)
