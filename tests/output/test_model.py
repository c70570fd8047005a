"""The options that make a model's input, against Pillow and NumPy."""

import math
import random

import numpy as np
import pytest

import framepick
from corpus.builders import source
from corpus.patches import display_matrix
from framepick import Fit, Patches
from framepick._output import Table, Window
from output.test_conversion import RAW, RIGHT_ANGLES, first, noisy, write_raw
from output.test_resize import FILTERS, by_pillow

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
PIXEL_FORMATS = ["yuv420p", "yuv444p", "yuv420p10le", "gray", "gray12le", "rgb24"]


@pytest.fixture(scope="module")
def video(corpus):
    with framepick.open(corpus("plain_h264.mp4"), threads=3) as video:
        yield video


def random_resizes(seed, height, width, count):
    """Crops and sizes: up, down, far down, and with an axis that keeps its length."""
    chance = random.Random(seed)
    for _ in range(count):
        top, left = chance.randrange(height // 3), chance.randrange(width // 3)
        kept = chance.randint(1, height - top), chance.randint(1, width - left)
        crop = chance.choice([(0, 0, height, width), (top, left, *kept)])
        size = [
            chance.choice(
                [side, chance.randint(1, 9), *chance.choices(range(1, 2 * side + 9), k=4)]
            )
            for side in crop[2:]
        ]
        yield crop, tuple(size)


def cropped(frame, crop):
    top, left, height, width = crop
    return frame[top : top + height, left : left + width]


@pytest.mark.parametrize("interpolation", FILTERS)
@pytest.mark.parametrize("pixel_format", PIXEL_FORMATS)
@pytest.mark.parametrize("stored", [(150, 66), (99, 157)])
def test_pillow_is_matched_byte_for_byte(encode, stored, pixel_format, interpolation):
    with framepick.open(encode("raw.nut", RAW, src=noisy(stored, pixel_format))) as video:
        full = video[0]
        for crop, size in random_resizes(pixel_format + interpolation, *full.shape[:2], 40):
            options = {"crop": crop, "size": size, "interpolation": interpolation}
            ours = video.frames([0], resampler="pillow", **options).data[0]
            theirs = by_pillow(cropped(full, crop), size, interpolation)
            np.testing.assert_array_equal(ours, theirs, err_msg=str(options))


@pytest.mark.parametrize("matrix", RIGHT_ANGLES)
def test_the_turned_frame_is_what_is_resized_and_cut(encode, matrix):
    path = encode("turned.mp4", "-c:v libx264", display_matrix(*matrix), src=source(2))
    whole = first(path, size=(71, 53), resampler="pillow")
    np.testing.assert_array_equal(whole, by_pillow(first(path), (71, 53)))
    for resampler in ["fast", "torch", "pillow"]:
        for size in [None, (71, 53), (120, 200)]:
            options = {"size": size, "resampler": resampler}
            part = first(path, center_crop=Window(3, 9, 40, 31), **options)
            np.testing.assert_array_equal(part, first(path, **options)[3:43, 9:40])


def test_a_change_of_size_is_resized_from_the_full_size_frame(corpus):
    with framepick.open(corpus("h264_resize.mkv")) as video:
        ours = video.frames([70], size=(50, 77), interpolation="bicubic", resampler="pillow")
        np.testing.assert_array_equal(ours.data[0], by_pillow(video[70], (50, 77), "bicubic"))


@pytest.mark.parametrize("pixel_format", PIXEL_FORMATS)
def test_grey_is_resized_as_bytes_too(encode, pixel_format):
    path = encode("raw.nut", RAW, src=noisy((150, 66), pixel_format))
    theirs = by_pillow(first(path, format="gray")[..., 0], (31, 70))
    ours = first(path, format="gray", size=(31, 70), resampler="pillow", dtype="float32")
    np.testing.assert_array_equal(ours[..., 0], theirs / np.float32(255))


def test_a_short_side_rounds_as_the_library_does(video):
    assert video.frames([0], size=50).data.shape == (1, 50, 67, 3)
    assert video.frames([0], size=50, resampler="torch").data.shape == (1, 50, 66, 3)


@pytest.mark.parametrize(
    ("fit", "crop", "expected"),
    [
        (Fit(10**6), None, (120, 160)),
        (Fit(4800), None, (60, 80)),
        (Fit(10**6, multiple_of=28), None, (112, 168)),
        (Fit(9000, multiple_of=28), None, (56, 84)),
        (Fit(10**6, 76800), None, (240, 320)),
        (Fit(1000, multiple_of=16), (0, 0, 2, 160), (16, 48)),
    ],
)
def test_fit_keeps_the_proportions_within_its_budget(video, fit, crop, expected):
    assert video.frames([], size=fit, crop=crop).data.shape[1:3] == expected


def test_fit_never_exceeds_its_budget(video):
    chance = random.Random(1)
    for crop, _ in random_resizes(0, 120, 160, 300):
        step = chance.choice([1, 2, 14, 32])
        most = chance.randint(step * step, 40000)
        fit = Fit(most, chance.choice([0, most // 2, most]), step)
        size = video.frames([], size=fit, crop=crop).data.shape[1:3]
        assert 0 < math.prod(size) <= most
        assert size[0] % step == size[1] % step == 0


def test_center_crop_takes_the_middle(video):
    whole = video.frames([3], size=(61, 83)).data
    middle = video.frames([3], size=(61, 83), center_crop=(58, 78)).data
    np.testing.assert_array_equal(middle, whole[:, 2:60, 2:80])
    np.testing.assert_array_equal(
        video.frames([3], center_crop=100).data[0], video[3][10:110, 30:130]
    )


@pytest.mark.parametrize("pixel_format", PIXEL_FORMATS)
@pytest.mark.parametrize("shaping", [{}, {"size": 37}, {"size": 37, "resampler": "torch"}])
def test_normalize_and_float16_follow_from_float32(encode, pixel_format, shaping):
    path = encode("raw.nut", RAW, src=noisy((150, 66), pixel_format))
    floats = first(path, dtype="float32", **shaping)
    for normalize, expected in [(None, floats), ((MEAN, STD), (floats - MEAN) / STD)]:
        for dtype in ["float32", "float16"]:
            options = {"normalize": normalize, "dtype": dtype, **shaping}
            np.testing.assert_array_equal(
                first(path, **options), expected.astype(dtype), strict=True
            )
            planar = first(path, layout="NCHW", **options)
            np.testing.assert_array_equal(planar, expected.astype(dtype).transpose(2, 0, 1))
    np.testing.assert_array_equal(first(path, normalize=(0.5, 2), **shaping), (floats - 0.5) / 2)


@pytest.mark.parametrize("std", [1e-6, 1e-2, 1, 3e3, 1e7])
def test_float16_rounds_as_numpy_does(tmp_path, std):
    path = write_raw(tmp_path / "all.nut", np.arange(65536, dtype="<u2"), "gray16le", "256x256")
    options = {"format": "gray", "normalize": (0.3, std)}
    with np.errstate(over="ignore"):
        expected = first(path, **options).astype(np.float16)
    assert first(path, dtype="float16", **options).tobytes() == expected.tobytes()


@pytest.mark.parametrize("pixel_format", PIXEL_FORMATS)
def test_a_table_gives_each_bytes_value(encode, pixel_format):
    path = encode("raw.nut", RAW, src=noisy((150, 66), pixel_format))
    values = np.random.default_rng(0).standard_normal((3, 256), np.float32)
    np.testing.assert_array_equal(
        first(path, normalize=Table(values)), values[range(3), first(path)]
    )


@pytest.mark.parametrize(
    "options", [{}, {"size": 40, "normalize": (MEAN, STD)}, {"format": "gray"}]
)
def test_channels_come_first_within_each_clip(video, options):
    for indices in [[9, 2, 9, 30], []]:
        frames = video.frames(indices, layout="CNHW", **options)
        expected = video.frames(indices, **options).data.transpose(3, 0, 1, 2)
        np.testing.assert_array_equal(frames.data, expected, strict=True)
        assert (frames.indices.tolist(), len(frames)) == (indices, len(indices))
    expected = video.clips([0, 1], 5, **options).data.transpose(0, 4, 1, 2, 3)
    clips = video.clips([0, 1], 5, layout="CNHW", **options)
    np.testing.assert_array_equal(clips.data, expected, strict=True)
    out = np.zeros(expected.shape, expected.dtype)
    assert video.clips([0, 1], 5, layout="CNHW", out=out, **options).indices.shape == (2, 5)
    np.testing.assert_array_equal(out, expected)


def patched(frames, patches):
    size, depth, merge = patches.size, patches.frames, patches.merge
    frames = np.concatenate([frames, frames[-1:].repeat(-len(frames) % depth, axis=0)])
    _, height, width, channels = frames.shape
    axes = (-1, depth, height // size // merge, merge, size, width // size // merge, merge, size)
    cut = frames.reshape(*axes, channels).transpose(0, 2, 5, 3, 6, 8, 1, 4, 7)
    return cut.reshape(-1, channels * depth * size * size)


@pytest.mark.parametrize(
    "patches", [Patches(14, 2, 2), Patches(16), Patches(1, 3, 4), Patches(4, 4)]
)
@pytest.mark.parametrize("options", [{}, {"resampler": "torch", "normalize": (MEAN, STD)}])
def test_patches_are_rows_in_qwens_order(video, patches, options):
    options = {"size": (112, 224), **options}
    indices = [7, 0, 7, 7, 31, 2, 0]
    frames = video.frames(indices, patches=patches, **options)
    expected = patched(video.frames(indices, **options).data, patches)
    np.testing.assert_array_equal(frames.data, expected, strict=True)
    assert frames.grid == (math.ceil(7 / patches.frames), 112 // patches.size, 224 // patches.size)
    assert frames.indices.tolist() == indices

    expected = [patched(clip, patches) for clip in video.clips([0, 1], 3, **options).data]
    out = np.zeros_like(expected)
    video.clips([0, 1], 3, patches=patches, out=out, **options)
    np.testing.assert_array_equal(out, expected)
    single = video.frame(5, patches=patches, **options).data
    np.testing.assert_array_equal(single, patched(video.frames([5], **options).data, patches))
    assert video.frames([], patches=patches, **options).data.shape == (0, out.shape[-1])


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"resampler": "cv2"}, "resampler must be one of"),
        ({"resampler": "torch", "interpolation": "area"}, "only the interpolations"),
        ({"resampler": "pillow", "format": "rgba"}, "does not take"),
        ({"normalize": (MEAN, STD), "dtype": "uint8"}, "dtype of floats"),
        ({"normalize": (MEAN, STD), "format": "gray"}, "each of the format's channels"),
        ({"normalize": (MEAN, STD[:2])}, "as many means"),
        ({"normalize": (0.5, 0)}, "no deviation 0"),
        ({"normalize": (math.nan, 1)}, "finite"),
        ({"normalize": MEAN}, r"must be \(mean, std\)"),
        ({"dtype": "bfloat16"}, "needs a tensor as out"),
        ({"size": 50, "center_crop": 51}, "center_crop .* outside the frame"),
        ({"size": Fit(100, 200)}, "no size has"),
        ({"size": Fit(100, multiple_of=11)}, "no size has"),
        ({"patches": Patches(0)}, "must be positive"),
        ({"patches": Patches(8, merge=2)}, r"multiples of 16, not \(120, 160\)"),
        ({"patches": Patches(8), "layout": "NCHW"}, "cannot both be given"),
    ],
)
def test_contradictions_are_refused_before_decoding(video, output, message):
    before = video.stats.pictures_decoded
    with pytest.raises(ValueError, match=message):
        video.frames([0], **output)
    assert video.stats.pictures_decoded == before


@pytest.mark.parametrize("output", [{"layout": "CNHW"}, {"patches": Patches(8)}])
def test_joined_frames_do_not_come_one_by_one(video, output):
    with pytest.raises(ValueError, match="one by one"):
        video.iter(**output)


@pytest.mark.parametrize(
    "output",
    [
        {"patches": Patches(8, 2**40)},
        {"patches": Patches(8, 2**62)},
        {"size": (1, 2**20), "resampler": "torch"},
    ],
)
def test_huge_requests_meet_a_limit(video, output):
    with pytest.raises(framepick.LimitError):
        video.frames([0], **output)


@pytest.mark.parametrize("output", [{"layout": "CNHW"}, {"normalize": (MEAN, STD)}])
def test_a_notebook_shows_the_frames_themselves(video, output):
    assert video.frames([0, 5], **output)._repr_png_() == video.frames([0, 5])._repr_png_()
    assert video.frames([0], patches=Patches(8))._repr_png_() is None
