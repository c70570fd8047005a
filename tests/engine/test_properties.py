"""Random encoders, settings, containers, requests and threads: sparse always equals serial.

Set FRAMEPICK_TEST_SEEDS to try more than the default number of videos.
"""

import os
import random

import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import KEEP_TIMES, UNEVEN, source

from .checks import assert_same_frames, random_request, skip_unless_comparable

SEEDS = int(os.environ.get("FRAMEPICK_TEST_SEEDS", "60"))


def settings(rng, **choices) -> str:
    return ":".join(f"{key.replace('_', '-')}={rng.choice(of)}" for key, of in choices.items())


def x264(rng, group):
    params = settings(
        rng,
        keyint=[group],
        bframes=[0, 1, 3, 8, 16],
        b_pyramid=["none", "strict", "normal"],
        b_adapt=[0, 0, 1],
        ref=[1, 3, 16],
        open_gop=[0, 1],
        interlaced=[0, 0, 0, 1],
        intra_refresh=[0, 0, 0, 0, 1],
        slices=[1, 3],
        weightp=[0, 2],
        direct=["spatial", "temporal"],
    )
    return f"-c:v libx264 -preset veryfast -x264-params {params}", "mp4 mov mkv ts flv avi h264"


def x265(rng, group):
    params = settings(
        rng,
        keyint=[group],
        bframes=[0, 2, 4, 7],
        b_pyramid=[0, 1],
        b_adapt=[0, 0, 2],
        ref=[1, 4],
        open_gop=[0, 1],
        temporal_layers=[0, 1],
        weightb=[0, 1],
    )
    fixed = "log-level=none:pools=none:rc-lookahead=10"
    return f"-c:v libx265 -preset superfast -x265-params {fixed}:{params}", "mp4 mkv ts hevc"


def svt_av1(rng, group):
    params = settings(rng, lp=[1], hierarchical_levels=[3, 4], film_grain=[0, 0, 10])
    args = f"-c:v libsvtav1 -preset {rng.randint(8, 12)} -g {group} -svtav1-params {params}"
    return args, "mp4 mkv webm ivf"


def aom(rng, group):
    lag = rng.choice([0, 8, 19])
    return f"-c:v libaom-av1 -cpu-used 8 -crf 40 -g {group} -lag-in-frames {lag}", "mp4 mkv ivf"


def vpx(rng, group):
    codec, containers = rng.choice([("libvpx", "webm ivf"), ("libvpx-vp9", "webm mp4 ivf")])
    tools = f"-error-resilient {rng.randint(0, 1)} -auto-alt-ref {rng.randint(0, 1)}"
    return f"-c:v {codec} -cpu-used 5 -b:v 200k -g {group} {tools}", containers


def mpeg(rng, group):
    codec, containers = rng.choice(
        [("mpeg2video", "ts mpg mkv mov"), ("mpeg4", "mp4 avi mkv ts"), ("libxvid", "avi")]
    )
    closed = rng.choice(["", "-flags +cgop -sc_threshold 1000000000"])
    return f"-c:v {codec} -q:v 6 -g {group} -bf {rng.randint(0, 3)} {closed}", containers


def random_video(rng):
    encoder = rng.choice([x264, x264, x264, x265, x265, svt_av1, aom, vpx, mpeg, mpeg])
    args, containers = encoder(rng, rng.choice([2, 5, 12, 30, 250]))
    suffix, frames = rng.choice(containers.split()), rng.randint(20, 90)
    uneven = suffix in ("mp4", "mkv", "webm") and encoder is not mpeg and rng.random() < 0.3
    pictures = source(frames, then=UNEVEN if uneven else "null")
    path = corpus.encode(f"random.{suffix}", f"{args} {KEEP_TIMES * uneven}", src=pictures)
    if suffix in ("mp4", "mov") and rng.random() < 0.4:
        start = rng.randrange(frames // 2) * 0.02
        path = corpus.encode(f"trimmed.{suffix}", "-c copy", src=f"-ss {start:.2f} -i '{path}'")
    print(f"{path}: {args}")
    return path


@pytest.mark.parametrize("seed", range(SEEDS))
def test_sparse_equals_serial(seed):
    rng = random.Random(seed)
    path = random_video(rng)
    video = framepick.open(path)
    serial = video.serial(range(len(video)))
    for _ in range(4):
        video = framepick.open(path, threads=rng.choice([1, 2, 3, 8, 64]))
        for _ in range(5):
            indices = random_request(rng, len(video))
            assert_same_frames(video.frames(indices), serial, indices)
            assert (video[indices[0]] == serial.data[indices[0]]).all()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_frames_equal_ffmpegs(seed):
    path = random_video(random.Random(seed))
    skip_unless_comparable(path)
    video = framepick.open(path)
    backwards = [oracle.hash_planes(video.planes(i)) for i in reversed(range(len(video)))]
    assert backwards[::-1] == oracle.plane_hashes(path)
