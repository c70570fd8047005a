"""Full-size RGB is TorchCodec's, byte for byte, on the same FFmpeg."""

import numpy as np
import pytest
import torch
import torchcodec
from torchcodec.decoders import VideoDecoder

import framepick
from corpus.builders import source

pytestmark = pytest.mark.skipif(
    not framepick.ffmpeg_version().startswith(f"{torchcodec.ffmpeg_major_version}."),
    reason="the two libraries use different versions of FFmpeg",
)

SIZES = ["160:120", "150:66", "99:57", "96:57"]
TAGS = ["", "-colorspace bt709", "-colorspace bt2020nc -color_range pc"]


def clip(encode, pixel_format, size, tags):
    src = source(2, then=f"noise=alls=30,scale={size},format={pixel_format}")
    return encode("noise.mkv", f"-c:v ffv1 {tags}", src=src)


@pytest.mark.parametrize("tags", TAGS)
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "pixel_format",
    ["yuv420p", "yuv422p", "yuv444p", "yuva420p", "yuv420p10le", "gray", "gray12le", "bgr0"],
)
def test_bytes(encode, pixel_format, size, tags):
    path = clip(encode, pixel_format, size, tags)
    with framepick.open(path) as video:
        ours = video.frames([1], layout="NCHW").data[0]
    np.testing.assert_array_equal(ours, VideoDecoder(path)[1].numpy())


@pytest.mark.parametrize("size", SIZES)
def test_floats_of_a_deep_stream(encode, size):
    path = clip(encode, "yuv420p10le", size, TAGS[1])
    with framepick.open(path) as video:
        ours = video.frames([1], layout="NCHW", dtype="float32").data[0]
    theirs = VideoDecoder(path, output_dtype=torch.float32)[1].numpy()
    np.testing.assert_allclose(ours, theirs, atol=1e-7)
