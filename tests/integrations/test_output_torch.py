"""`resampler="torch"` and bfloat16, against torch and torchvision."""

import pytest
import torch
from torchvision.transforms import v2

import framepick
from output.test_conversion import RAW, noisy
from output.test_model import MEAN, PIXEL_FORMATS, STD, cropped, random_resizes


def by_torch(frame, size, mode):
    planes = torch.from_numpy(frame).permute(2, 0, 1)[None]
    return torch.nn.functional.interpolate(planes, size, mode=mode, antialias=True)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("pixel_format", PIXEL_FORMATS)
@pytest.mark.parametrize("stored", [(150, 66), (99, 157), (640, 360)])
def test_torch_is_matched_byte_for_byte(encode, stored, pixel_format, mode):
    with framepick.open(encode("raw.nut", RAW, src=noisy(stored, pixel_format))) as video:
        full = video[0]
        for crop, size in random_resizes(pixel_format + mode, *full.shape[:2], 40):
            options = {"crop": crop, "size": size, "interpolation": mode, "layout": "NCHW"}
            ours = torch.from_numpy(video.frames([0], resampler="torch", **options).data)
            assert torch.equal(ours, by_torch(cropped(full, crop), size, mode)), options


@pytest.mark.parametrize("side", range(50, 58))
def test_resize_and_center_crop_are_torchvisions(corpus, side):
    with framepick.open(corpus("plain_h264.mp4")) as video:
        full = torch.from_numpy(video.frames([0], layout="NCHW").data)
        ours = video.frames([0], size=side, center_crop=47, resampler="torch", layout="NCHW")
    assert torch.equal(torch.from_numpy(ours.data), v2.CenterCrop(47)(v2.Resize(side)(full)))


@pytest.mark.parametrize("name", ["plain_h264.mp4", "h264_10bit.mkv"])
@pytest.mark.parametrize("dtype", [None, torch.bfloat16])
def test_bfloat16_goes_into_a_tensor(corpus, name, dtype):
    with framepick.open(corpus(name)) as video:
        expected = torch.from_numpy(video.frames([0, 4], normalize=(MEAN, STD)).data).bfloat16()
        out = torch.empty_like(expected)
        video.frames([0, 4], normalize=(MEAN, STD), dtype=dtype, out=out)
    assert torch.equal(out, expected)
