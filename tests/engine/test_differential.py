"""Sparse against serial, on files mutated as disks and networks do.

`make test-mutations` runs many more seeds.
"""

import os
import random

import pytest

import corpus
import framepick
from corpus.mutations import mutate

from .checks import assert_same_frames, ignore_damage_warnings, numbering_of, random_request

pytestmark = ignore_damage_warnings

SEEDS = int(os.environ.get("FRAMEPICK_SEEDS", "6"))
NAMES = [
    *("h264_moov_first_audio.mp4", "h264_open_gop.mp4", "h264_fragmented.mp4", "plain_h264.mkv"),
    *("plain_h264.ts", "h264_open_gop.ts", "plain_h264.flv", "h264_paff.ts", "plain_h264.h264"),
    *("hevc_open_gop.mp4", "hevc_fragmented.mp4", "plain_hevc.mkv", "plain_hevc.ts"),
    *("plain_av1.mp4", "av1_fragmented.mp4", "av1_aom_hidden.mkv", "plain_av1.mkv"),
    *("plain_vp8.webm", "vp9_alt_ref.webm", "vp9_alt_ref.mp4", "vp9_alpha.webm", "theora.ogv"),
    *("plain_mpeg2.mpg", "plain_mpeg2.mp4", "mpeg2_interlaced.ts", "plain_mpeg4.mp4"),
    *("plain_mpeg4.avi", "mpeg4_packed_b.avi", "mpeg4_nvop.avi", "plain_mjpeg.mov"),
    *("ffv1_gop.mkv", "prores_422.mov", "msmpeg4.avi", "msmpeg4v2.avi", "wmv1.wmv", "wmv2.wmv"),
    *("plain_mjpeg.avi", "raw_gray.avi", "ffv1_16bit.avi"),
    *("mpeg4_divx.avi", "mpeg4_unnamed.mp4", "ffv1_unchecked.mkv", "plain_vp9.ivf"),
    *("plain_hevc.hevc", "plain_h264.nut"),
    *("sorenson.flv", "h263.3gp", "h263_plus.avi", "wmv3.rcv", "vc1.vc1"),
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_way_of_reading_equals_the_serial_decode(name, seed):
    rng = random.Random(f"{name} {seed}")
    data = mutate(corpus.path(name).read_bytes(), rng)

    def fresh():
        return framepick.open(data, threads=rng.choice([1, 4]), on_damage="nearest")

    try:
        reference = fresh()
        numbering = numbering_of(reference)
        serial = reference.serial(slice(None))
    except (framepick.FormatError, framepick.DamagedFrameError) as refusal:
        with pytest.raises(type(refusal)):
            fresh().frames(slice(None))
        return
    assert numbering_of(reference) == numbering
    assert len(serial) == len(reference)
    count = len(serial)
    harmed = [row for row in range(count) if serial.damaged[row] or serial.indices[row] != row]
    near = [min(max(row + rng.randint(-4, 20), 0), count - 1) for row in harmed]
    lone = [*rng.sample(near, min(len(near), 6)), rng.randrange(count), count - 1]
    used = fresh()
    for rows in (*([row] for row in lone), *(random_request(rng, count) for _ in range(3))):
        for video in (fresh(), used, reference):
            assert_same_frames(video.frames(rows), serial, rows)
            assert numbering_of(video) == numbering
    assert_same_frames(fresh().frames(slice(None)), serial)
    video, start = fresh(), lone[0]
    for row in (*range(start, min(count, start + 6)), *range(start, max(-1, start - 6), -1)):
        assert_same_frames(video.frame(row), serial, [row])
    for row, frame in enumerate(fresh().iter(range(count))):
        assert (frame == serial.data[row]).all(), f"iterated frame {row}"
    assert numbering_of(video) == numbering


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        pytest.param("plain_av1.mkv", 19, id="a stale keyframe shown for a refused picture"),
        pytest.param("h264_paff.ts", 3, id="damage in a field"),
        pytest.param("mpeg4_nvop.avi", 13, id="damage that a used decoder does not report"),
        pytest.param("plain_mpeg4.avi", 36, id="leftover bits early in a run"),
        pytest.param("plain_mpeg4.avi", 39, id="damage that is taken for an encoder's bug"),
        pytest.param("ffv1_gop.mkv", 27, id="a slice that is copied from an earlier picture"),
        pytest.param("ffv1_gop.mkv", 168, id="a failed picture between two that share a coder"),
        pytest.param("plain_hevc.ts", 143, id="a slice that ends early, after a preamble"),
        pytest.param("hevc_fragmented.mp4", 96, id="a vast size in a fragment's header"),
        pytest.param("mpeg4_divx.avi", 86, id="damage that an earlier start notices sooner"),
        ("plain_av1.mkv", 115),  # dav1d's threads call this damage a lack of memory.
    ],
)
def test_rare_mutations(name, seed):
    test_every_way_of_reading_equals_the_serial_decode(name, seed)
