"""Times held in torch's default float type find their frames."""

import pytest
import torch

import framepick


@pytest.mark.parametrize("rule", ["displayed", "nearest", "next"])
def test_float32_tensors(encode, rule):
    pictures = "-f lavfi -i testsrc2=s=16x16:r=3"
    video = framepick.open(encode("slow.mp4", "-frames:v 1800 -preset ultrafast", src=pictures))
    times = torch.arange(1800) / 3
    assert times.dtype == torch.float32
    for held in (times, list(times)):
        assert video.indices_at(held, rule=rule).tolist() == list(range(1800))
    for first in range(1700, 1710):
        span = video.select(9, start=times[first], end=times[first + 2])
        assert span.tolist() == [first, first + 1]
