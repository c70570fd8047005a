"""`flip=True` mirrors the finished frame, on every route."""

import numpy as np
import pytest

import framepick
from corpus.patches import display_matrix
from framepick import Patches
from framepick._output import Swscale
from output.test_conversion import noisy

OUTPUTS = [
    {},
    {"crop": (3, 5, 41, 77)},
    {"size": (37, 51), "center_crop": (20, 31)},
    {"size": (37, 51), "resampler": "torch", "normalize": (0.5, 0.25)},
    {"size": (37, 51), "resampler": "pillow", "format": "bgr"},
    {"size": (37, 51), "resampler": Swscale(bt709=True)},
    {"format": "rgba", "dtype": "uint16"},
    {"format": "gray", "dtype": "float16"},
]
KINDS = {
    "yuv420p": "",
    "yuv444p": "-colorspace ycgco",
    "yuv420p10le": "",
    "yuv422p10le": "-color_trc arib-std-b67",
    "gray": "",
    "bgr0": "",
}


@pytest.mark.parametrize("turn", [(1, 0, 0, 1), (0, 1, -1, 0), (-1, 0, 0, 1)])
@pytest.mark.parametrize("pixel_format", KINDS)
def test_a_flip_is_numpys(encode, pixel_format, turn):
    args, src = f"-c:v ffv1 {KINDS[pixel_format]}", noisy((98, 86), pixel_format)
    video = framepick.open(encode("flip.mov", args, display_matrix(*turn), src=src))
    for output in [*OUTPUTS, *[{"format": "raw"}] * (pixel_format != "bgr0")]:
        for layout in ("NHWC", "NCHW", "CNHW"):
            plain, flipped = (
                video.frames([0, 1], flip=flip, layout=layout, **output).data
                for flip in (False, True)
            )
            np.testing.assert_array_equal(flipped, np.flip(plain, layout.index("W")), str(output))


def test_patches_are_cut_from_the_flipped_frame(corpus):
    video = framepick.open(corpus("plain_h264.mp4"))
    frame = np.flip(video.frames([0], size=(32, 48)).data[0], 1)
    expected = frame.reshape(2, 16, 3, 16, 3).transpose(0, 2, 4, 1, 3).reshape(6, -1)
    patches = video.frames([0], size=(32, 48), flip=True, patches=Patches(16)).data
    np.testing.assert_array_equal(patches, expected)
