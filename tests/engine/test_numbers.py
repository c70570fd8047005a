"""A frame keeps its number, its time and its picture, whatever is read and however."""

import random
import struct

import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import H264, HEVC_OPEN, MPEG2, MPEG4, encode, join_streams, remux
from corpus.cache import cached
from corpus.probe import Probe

from .checks import assert_same_frames, ignore_damage_warnings, numbering_of

pytestmark = ignore_damage_warnings

CODECS = {
    "hevc": HEVC_OPEN,
    "h264": f"{H264} -x264-params open-gop=1",
    "mpeg4": f"{MPEG4} -bf 2",
    "mpeg2": f"{MPEG2} -bf 2",
}


def cut(args, after=""):
    return remux(encode(args), ".mp4", before="-ss 1.3", after=f"-t 1.5 {after}")


def lossy(args, first, last):
    return remux(encode(args), ".mp4", after=f"-bsf:v 'noise=drop=between(n\\,{first}\\,{last})'")


EDITS = {
    "looped cut": lambda args: remux(cut(args), ".mp4", before="-stream_loop 2"),
    "joined": lambda args: join_streams(
        encode(args), cut(args, "-avoid_negative_ts make_zero"), each=4.2
    ),
    "overlapping": lambda args: join_streams(encode(args), cut(args), each=4),
    "lost packets": lambda args: lossy(args, 48, 52),
    "lost keyframe": lambda args: lossy(args, 52, 66),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("codec", CODECS)
def test_a_cut_joined_or_lossy_mp4_keeps_its_numbers(codec, edit):
    data = cached("edited.mp4", EDITS[edit](CODECS[codec])).read_bytes()

    def fresh(**options):
        return framepick.open(data, on_damage="nearest", threads=2, **options)

    used, verified = fresh(), fresh(seek="verified")
    numbering, count = numbering_of(used), len(used)
    assert (verified.index.kind, len(verified)) == ("decoded", count)
    assert verified.timestamps.tolist() == used.timestamps.tolist()
    serial = fresh().serial(slice(None))
    assert serial.damaged.mean() < 0.5
    for row in random.Random(0).sample(range(count), 25):
        for video in (fresh(), used):
            assert_same_frames(video.frames([row]), serial, [row])
    for video in (used, fresh(), fresh(index=used.index)):
        assert_same_frames(video.frames(slice(None)), serial)
        assert numbering_of(video) == numbering
    for video in (verified, fresh(seek="verified", index=verified.index)):
        batch = video.frames(slice(None))
        assert_same_frames(batch, video.serial(slice(None)))
        intact = ~batch.damaged & ~serial.damaged
        assert (batch.data[intact] == serial.data[intact]).all()
        assert len(video) == count


def test_every_lap_of_a_looped_cut_shows_the_cuts_pictures():
    """The `ffmpeg` command drops many of them, since their order counts repeat."""
    video = framepick.open(
        cached("edited.mp4", EDITS["looped cut"](HEVC_OPEN)), on_damage="nearest"
    )
    batch = video.frames(slice(None))
    shown = [oracle.bar_number(frame) for frame in batch.data[~batch.damaged]]
    assert [shown.count(number) for number in range(33, 66)] == [3] * 33


@pytest.mark.parametrize("name", ["hevc_vfr.mkv", "h264_open_gop.ts", "vp8_live.webm"])
def test_a_serial_decode_leaves_an_estimate_as_it_is(name):
    video = framepick.open(corpus.path(name), seek="approximate")
    numbering, before = numbering_of(video), video.frames(slice(None, None, 7))
    assert_same_frames(video.serial(before.indices), before)
    result = video.verify()
    assert (result.frames, result.mismatches) == (len(video), [])
    assert (video.index.kind, numbering_of(video)) == ("estimated", numbering)


def test_b_pictures_that_repeat_their_references_number_are_intact():
    path = corpus.encode(
        "flat.mp4", f"{H264} -bf 2 -x264-params b-pyramid=none:b-adapt=0:keyint=14"
    )
    data = bytearray(path.read_bytes())
    starts = [int(packet["pos"]) + 4 for packet in Probe(path).packets]
    for at in (at for at in starts if data[at] == 1):
        # The four bits of frame_num follow seven others.
        (bits,) = struct.unpack_from(">H", data, at + 1)
        struct.pack_into(">H", data, at + 1, bits - (1 << 5))
    assert data != path.read_bytes()
    video = framepick.open(bytes(data))
    for rows in (slice(None), [4, 12, 30]):
        assert_same_frames(video.frames(rows), framepick.open(path).frames(rows))
    assert not video.stats.fallbacks
