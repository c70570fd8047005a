"""The command's options for shaping frames give what Python's give."""

import numpy as np
import pytest
from PIL import Image

import framepick
from command.test_commands import run
from output.test_conversion import first


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--fit 9000,0,28 --resampler pillow",
            {"size": framepick.Fit(9000, 0, 28), "resampler": "pillow"},
        ),
        ("--size 64 --center-crop 50x40", {"size": 64, "center_crop": (40, 50)}),
        ("--normalize 0.4,0.5,0.6/1,2,3", {"normalize": ([0.4, 0.5, 0.6], [1, 2, 3])}),
        ("--dtype float16 --layout NCHW", {"dtype": "float16", "layout": "NCHW"}),
        ("--format raw --geometry display", {"format": "raw"}),
    ],
)
def test_arrays_are_pythons(corpus, tmp_path, flags, options):
    path, saved = corpus("h264_10bit.mkv"), tmp_path / "frames.npy"
    run(f"sample {path} --frames 0 {flags} -o {saved}")
    np.testing.assert_array_equal(np.load(saved)[0], first(path, **options), strict=True)


def test_deep_counts_go_into_a_png_and_not_a_jpeg(corpus, tmp_path):
    path = corpus("hevc_gray12.mp4")
    run(f"sample {path} --frames 0 --format raw -o {tmp_path / 'a.png'}")
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), first(path, format="raw")[..., 0])
    refusal = run(f"sample {path} --frames 0 --format raw -o {tmp_path / 'a.jpg'}", status=2)
    assert "cannot hold" in refusal.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--resampler torch --interpolation area", "only the interpolations"),
        ("--normalize 0.5/0.5 --dtype uint8", "dtype of floats"),
        ("--normalize 0.5", "expected MEAN/STD"),
        ("--fit 100 --size 10", "cannot be used with"),
    ],
)
def test_contradictions_are_usage_errors(corpus, tmp_path, flags, message):
    line = f"sample {corpus('plain_h264.mp4')} -n 1 {flags} -o {tmp_path / 'a.npy'}"
    assert message in run(line, status=2).stderr
