"""Frame i is the i-th picture of a serial decode, however it is asked for."""

import random
from functools import lru_cache

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle

from .checks import (
    SOUND,
    assert_same_frames,
    ignore_damage_warnings,
    random_request,
    skip_unless_comparable,
)

pytestmark = ignore_damage_warnings


@pytest.fixture(scope="module", params=SOUND)
def path(request):
    return corpus.path(request.param)


@lru_cache(maxsize=1)
def reference(path) -> framepick.Frames:
    """Every frame by serial decode; of a large video, both ends and a scattering between."""
    with framepick.open(path) as video:
        last = len(video) - 1
        if path.name not in corpus.REAL:
            return video.serial(range(last + 1))
        between = random.Random(0).sample(range(last), 16)
        return video.serial(sorted({0, 1, *between, last - 2, last - 1, last}))


def wrong_planes(video, order, path) -> list[int]:
    expected = oracle.plane_hashes(path)
    wrong = [i for i in order if oracle.hash_planes(video.planes(i)) != expected[i]]
    if path.name == "hevc_open_gop_edits.mov":
        # Its jump makes the decoder report errors, so that group is a fresh decoder's, and flagged.
        return [i for i in wrong if not video.frame(i).damaged[0]]
    return wrong


def test_every_frame_hashes_as_in_ffmpeg(path):
    skip_unless_comparable(path)
    expected = oracle.plane_hashes(path)
    with framepick.open(path) as video:
        assert len(video) == len(expected)
        assert wrong_planes(video, range(len(video)), path) == []
        assert len(video) == len(expected)


@pytest.mark.parametrize(("threads", "cache_bytes"), [(1, 0), (4, None)])
def test_frames_hash_as_in_ffmpeg_in_any_order(path, threads, cache_bytes):
    skip_unless_comparable(path)
    expected = oracle.plane_hashes(path)
    jumps = 4 if path.name in corpus.REAL else 30
    order = [-1, *random.Random(threads).choices(range(len(expected)), k=jumps), 0]
    with framepick.open(path, threads=threads, cache_bytes=cache_bytes) as video:
        assert wrong_planes(video, order, path) == []


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_batches_equal_the_serial_decode(path, threads):
    serial = reference(path)
    rng = random.Random(threads)
    count = 1 if path.name in corpus.REAL else 6
    requests = [random_request(rng, len(serial)) for _ in range(count)]
    with framepick.open(path, threads=threads) as video:
        for rows in ([-1], *requests, slice(None)):
            assert_same_frames(video.frames(serial.indices[rows]), serial, rows)


def test_each_frame_alone_equals_the_serial_decode(path):
    serial = reference(path)
    step = 5 if path.name in corpus.REAL else 1
    data, index = path.read_bytes(), framepick.open(path).index
    for row in range(len(serial) - 1, -1, -step):
        # A fresh reader, since a loop of reads on one steps and does not plan.
        with framepick.open(data, threads=1, index=index) as video:
            assert_same_frames(video.frames([serial.indices[row]]), serial, [row])


def test_iteration_and_indexing_equal_the_serial_decode(path):
    serial = reference(path)
    with framepick.open(path, threads=3) as video:
        frames = video.iter(serial.indices)
        for index, iterated, expected in zip(serial.indices, frames, serial.data, strict=True):
            assert np.array_equal(iterated, expected), f"iterated frame {index}"
            assert np.array_equal(video[index], expected), f"video[{index}]"


def test_cockatoo_is_right_from_each_keyframe_on_a_fresh_decoder():
    """It decodes wrongly, with no error, unless the decoder has seen the first packet's SEI."""
    path = corpus.path("cockatoo.mp4")
    keyframes = framepick.open(path).keyframes.tolist()
    assert len(keyframes) > 1
    for keyframe in keyframes:
        with framepick.open(path) as video:
            assert wrong_planes(video, [keyframe, keyframe + 3], path) == []


@pytest.mark.parametrize("name", ["h264_open_gop.mp4", "av1_aom_hidden.mkv", "mpeg4_packed_b.avi"])
def test_verify_finds_no_mismatch(name):
    video = framepick.open(corpus.path(name))
    result = video.verify()
    assert (result.frames, result.mismatches, result.damaged) == (len(video), [], [])
    assert result.requests > 0
