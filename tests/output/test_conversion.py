"""Colour, depth, orientation, crops, channel order and layout, against FFmpeg and NumPy."""

import itertools
import subprocess

import numpy as np
import pytest

import framepick
from corpus import oracle
from corpus.builders import source
from corpus.patches import display_matrix

RAW = "-c:v rawvideo"
RIGHT_ANGLES = [(a, 0, 0, d) for a in (1, -1) for d in (1, -1)]
RIGHT_ANGLES += [(0, b, c, 0) for b in (1, -1) for c in (1, -1)]


def noisy(size, pixel_format):
    width, height = size
    return source(2, then=f"noise=alls=30,scale={width}:{height},format={pixel_format}")


def first(path, **output):
    with framepick.open(path) as video:
        return video.frames([0], **output).data[0]


def by_ffmpeg(path, pixel_format, dtype, shape):
    command = ["ffmpeg", "-v", "error", "-i", path, "-frames:v", "1", "-pix_fmt", pixel_format]
    pixels = subprocess.check_output([*command, "-f", "rawvideo", "-"])
    return np.frombuffer(pixels, dtype).reshape(*shape[:2], -1)


def assert_like_ffmpeg(ours, theirs):
    """Byte for byte, unless the package has another FFmpeg than the command."""
    command = subprocess.check_output(["ffmpeg", "-version"], text=True).split()[2]
    assert ours.shape == theirs.shape
    if framepick.ffmpeg_version() == command:
        np.testing.assert_array_equal(ours, theirs)
    else:
        assert np.abs(ours.astype(int) - theirs).mean() < 1.5


def write_raw(path, array, pixel_format, size):
    command = ["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", pixel_format, "-s", size]
    subprocess.run([*command, "-i", "-", "-c", "copy", path], input=array.tobytes(), check=True)
    return path


@pytest.mark.parametrize("size", [(160, 120), (150, 66), (99, 57)])
@pytest.mark.parametrize(
    "pixel_format",
    [
        "yuv420p",
        "yuv422p",
        "yuv444p",
        "yuv411p",
        "yuva420p",
        "yuv420p10le",
        "yuv444p12be",
        "yuyv422",
        "nv12",
        "gray",
        "gray12le",
        "monow",
        "pal8",
        "rgb24",
        "bgra",
        "gbrp",
        "gbrp10le",
        "rgb48be",
    ],
)
def test_rgb_is_ffmpegs(encode, pixel_format, size):
    path = encode("raw.nut", RAW, src=noisy(size, pixel_format))
    frame = first(path)
    assert_like_ffmpeg(frame, oracle.rgb_frames(path, size[1], size[0])[0])


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv444p", "yuv422p10le"])
@pytest.mark.parametrize("color_range", ["tv", "pc"])
@pytest.mark.parametrize("matrix", ["bt470bg", "bt709", "bt2020nc", "smpte240m"])
def test_the_streams_matrix_and_range_are_used(encode, pixel_format, color_range, matrix):
    tags = f"-c:v ffv1 -colorspace {matrix} -color_range {color_range}"
    path = encode("tagged.mkv", tags, src=noisy((160, 120), pixel_format))
    full = first(path)
    assert_like_ffmpeg(full, oracle.rgb_frames(path, 120, 160)[0])
    # Resizing has colour arithmetic of its own.
    mean = first(path, size=(60, 80), interpolation="area").mean((0, 1))
    np.testing.assert_allclose(mean, full.mean((0, 1)), atol=4)


@pytest.mark.parametrize("matrix", RIGHT_ANGLES)
def test_orientation_is_ffmpegs(encode, matrix):
    upright = encode("turned.mp4", "-c:v libx264", src=source(2))
    path = encode("turned.mp4", "-c:v libx264", display_matrix(*matrix), src=source(2))
    frame = first(path)
    assert_like_ffmpeg(frame, oracle.rgb_frames(path, *frame.shape[:2])[0])
    with framepick.open(path) as video:
        facts = video.metadata
    assert (facts.height, facts.width) == frame.shape[:2]
    probed = oracle.stream_info(path).get("side_data_list", [{"rotation": 0}])[0]["rotation"]
    assert (facts.rotation - probed) % 360 == 0

    def turn(picture):
        return np.rot90(picture[::-1] if facts.mirrored else picture, facts.rotation // 90)

    np.testing.assert_array_equal(frame, turn(first(upright)))
    np.testing.assert_array_equal(first(path, size=45), turn(first(upright, size=45)))
    np.testing.assert_array_equal(first(path, crop=(3, 7, 70, 81)), frame[3:73, 7:88])


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv444p", "yuv420p10le", "gray", "rgb24"])
@pytest.mark.parametrize("shaping", [{}, {"size": (37, 70)}, {"crop": (5, 9, 41, 77)}])
def test_format_layout_and_type_only_rearrange_rgb(encode, pixel_format, shaping):
    path = encode("raw.nut", RAW, src=noisy((150, 66), pixel_format))
    for dtype, opaque in [("uint8", 255), ("uint16", 65535), ("float32", 1)]:
        rgb = first(path, dtype=dtype, **shaping)
        rgba = np.dstack([rgb, np.full(rgb.shape[:2], opaque, dtype)])
        forms = {"rgb": rgb, "bgr": rgb[..., ::-1], "rgba": rgba}
        for name, layout in itertools.product(forms, ["NHWC", "NCHW"]):
            frame = first(path, format=name, layout=layout, dtype=dtype, **shaping)
            expected = forms[name].transpose(2, 0, 1) if layout == "NCHW" else forms[name]
            np.testing.assert_array_equal(frame, expected, strict=True)


def test_wider_types_of_an_8_bit_stream_are_exact_multiples(corpus):
    path = corpus("plain_h264.mp4")
    frame = first(path)
    np.testing.assert_array_equal(first(path, dtype="uint16"), frame.astype(np.uint16) * 257)
    np.testing.assert_array_equal(first(path, dtype="float32"), frame / np.float32(255))


@pytest.mark.parametrize("size", [None, (2, 700)])
@pytest.mark.parametrize("channels", ["rgb", "gray"])
def test_ten_bits_survive(tmp_path, size, channels):
    luma = np.tile(np.arange(64, 940, dtype="<u2"), 4)
    planes = np.concatenate([luma, np.full(len(luma) // 2, 512, "<u2")])
    path = write_raw(tmp_path / "ramp.nut", planes, "yuv420p10le", "876x4")
    deep = first(path, dtype="uint16", size=size, format=channels)
    assert len(np.unique(deep[0, :, 0])) == deep.shape[1]
    np.testing.assert_allclose(deep / 257, first(path, size=size, format=channels), atol=3)
    floats = first(path, dtype="float32", size=size, format=channels)
    np.testing.assert_array_equal(floats, deep / np.float32(65535))


@pytest.mark.parametrize(
    ("pixel_format", "dtype", "bits"),
    [
        ("gray", "u1", 8),
        ("gray10le", "<u2", 10),
        ("gray12le", "<u2", 12),
        ("gray12be", ">u2", 12),
        ("gray16le", "<u2", 16),
        ("gray16be", ">u2", 16),
    ],
)
def test_grey_values_are_kept(tmp_path, pixel_format, dtype, bits):
    values = np.resize(np.arange(1 << bits), (255, 259, 1)).astype(dtype)
    path = write_raw(tmp_path / "grey.nut", values, pixel_format, "259x255")
    wide = first(path, format="gray", dtype="uint16")
    np.testing.assert_array_equal(wide >> (16 - bits), values)
    assert wide.max() == 65535
    np.testing.assert_array_equal(first(path, dtype="uint16"), wide.repeat(3, axis=2))
    np.testing.assert_array_equal(first(path, format="gray"), np.round(wide / 257))


def test_grey_from_hevc_keeps_its_values(corpus):
    with framepick.open(corpus("hevc_gray12.mp4")) as video:
        frame = video.frames([5], format="gray", dtype="uint16").data[0, ..., 0]
        np.testing.assert_array_equal(frame >> 4, video.planes(5)[0])


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv422p10le", "yuyv422", "rgb24", "pal8"])
def test_gray_is_full_range_luma(encode, pixel_format):
    path = encode("raw.nut", RAW, src=source(2, then=f"format={pixel_format}"))
    gray = first(path, format="gray")
    assert gray.shape == (120, 160, 1)
    assert np.abs(gray[..., 0] - first(path) @ [0.299, 0.587, 0.114]).mean() < 2


@pytest.mark.parametrize("pixel_format", ["yuva420p", "yuva444p10le", "rgba", "gbrap", "ya8"])
def test_alpha_is_returned(encode, pixel_format):
    fade = f"format=yuva444p,geq=lum='p(X,Y)':a='X+Y/2',format={pixel_format}"
    path = encode("alpha.nut", RAW, src=source(1, then=fade))
    rgba = first(path, format="rgba")
    np.testing.assert_array_equal(rgba[..., :3], first(path))
    rows, columns = np.mgrid[:120, :160]
    np.testing.assert_allclose(rgba[..., 3], columns + rows // 2, atol=1)
    small = first(path, format="rgba", size=(60, 80), dtype="float32")
    np.testing.assert_allclose(small[..., 3] * 255, rgba[::2, ::2, 3], atol=3)


def test_deep_rgb_is_untouched(corpus):
    frame = first(corpus("png_rgb48.mov"), dtype="uint16")
    expected = by_ffmpeg(corpus("png_rgb48.mov"), "rgb48le", "<u2", frame.shape)
    np.testing.assert_array_equal(frame, expected)


@pytest.mark.parametrize(("pixel_format", "unit"), [("bayer_rggb8", 1), ("bayer_rggb16le", 257)])
def test_a_bayer_mosaic_is_coloured(tmp_path, pixel_format, unit):
    mosaic = (np.tile([[200, 100], [100, 50]], (10, 17)) * unit).astype("<u2" if unit > 1 else "u1")
    path = write_raw(tmp_path / "mosaic.nut", mosaic, pixel_format, "34x20")
    for output in [{}, {"size": 7}]:
        assert (first(path, **output) == [200, 100, 50]).all()
        assert (first(path, dtype="uint16", **output) // 257 == [200, 100, 50]).all()


@pytest.mark.parametrize("name", ["vp9_odd_size.webm", "plain_h264.mp4", "h264_10bit.mkv"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_out_is_filled_and_never_overrun(corpus, name, dtype):
    with framepick.open(corpus(name)) as video:
        expected = video.frames([0, 9], dtype=dtype).data
        memory = np.full(expected.size + 201, 77, dtype)
        video.frames([0, 9], dtype=dtype, out=memory[101:-100].reshape(expected.shape))
    np.testing.assert_array_equal(memory[101:-100], expected.ravel())
    assert (memory[:101] == 77).all()
    assert (memory[-100:] == 77).all()


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"crop": (100, 0, 21, 10)}, "outside the frame, which is 120 high and 160 wide"),
        ({"crop": (0, 0, 0, 10)}, "empty"),
        ({"size": (0, 10)}, "size must be positive"),
        ({"interpolation": "lanczos"}, '"bilinear", "bicubic", "area", "nearest"'),
        ({"format": "yuv"}, "format must be one of"),
        ({"dtype": "float64"}, "dtype must be one of"),
        ({"layout": "CHW"}, "layout must be one of"),
    ],
)
def test_bad_options_are_explained(corpus, output, message):
    with pytest.raises(ValueError, match=message):
        first(corpus("plain_h264.mp4"), **output)
