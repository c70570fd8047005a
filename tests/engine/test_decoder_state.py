"""What a decoder drops, keeps or rounds must not reach the frames."""

import struct
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import corpus
import framepick
from corpus.builders import AV1, H264, H264_NO_B, HEVC_CLOSED, VP9, encode, join_streams, source
from corpus.cache import cached
from corpus.lasting import hevc_message
from corpus.patches import TS_PACKET

from .checks import assert_sparse_equals_serial, ignore_damage_warnings

pytestmark = ignore_damage_warnings


def copy_of(path, name, args):
    return corpus.encode(name, f"-c copy {args}", src=f"-i '{path}'")


@pytest.mark.parametrize(
    "name", ["h264_loses_tags.ts", "h264_loses_range.ts", "hevc_loses_tags.ts"]
)
def test_a_clip_without_tags_does_not_inherit_those_of_the_one_before(name):
    args = corpus.builders.HEVC_OPEN if "hevc" in name else H264
    alone = framepick.open(corpus.encode("alone.ts", args, src=corpus.builders.SECOND_HALF))
    assert np.array_equal(framepick.open(corpus.path(name)).serial([75]).data[0], alone[25])


@pytest.mark.parametrize("args", [H264, HEVC_CLOSED, AV1, VP9])
@pytest.mark.parametrize("name", ["tagged.mp4", "tagged.mkv"])
def test_tags_that_only_the_container_has_decide_the_colours(args, name):
    plain = corpus.encode("plain.mp4", args, src=source(3))
    video = framepick.open(copy_of(plain, name, "-colorspace bt709 -movflags write_colr"))
    planes = b"".join(plane.tobytes() for plane in video.planes(1))
    assert video.metadata.color_space == "bt709"
    y, _, v = (plane.astype(float) for plane in video.planes(1))
    red = (y - 16) * 255 / 219 + (v - 128).repeat(2, 0).repeat(2, 1) * 1.5748 * 255 / 224
    assert np.abs(video[1][..., 0] - red.clip(0, 255)).max() < 4
    assert planes == b"".join(plane.tobytes() for plane in framepick.open(plain).planes(1))


@pytest.mark.parametrize(("codec", "args"), [("h264", H264), ("hevc", HEVC_CLOSED)])
@pytest.mark.parametrize("name", ["cut.ts", "cut.mp4"])
@pytest.mark.parametrize("left", [2, 16, 34])
def test_a_crop_on_the_left_is_exact(codec, args, name, left):
    whole = corpus.encode("whole.ts", args, src=source(5))
    video = framepick.open(copy_of(whole, name, f"-bsf:v {codec}_metadata=crop_left={left}"))
    assert np.array_equal(video.planes(2)[0], framepick.open(whole).planes(2)[0][:, left:])
    assert np.abs(video[2].astype(int) - framepick.open(whole)[2][:, left:]).mean() < 1


@pytest.mark.parametrize("name", ["turned.mp4", "turned.ts", "turned.hevc"])
def test_a_turn_in_the_bitstream_is_applied(name):
    if name.endswith(".hevc"):
        plain = corpus.encode("plain.hevc", HEVC_CLOSED, src=source(3))
        quarter = hevc_message(47, (0x4000 << 5 | 0b11000).to_bytes(3, "big"))
        turned = corpus.encode(name, HEVC_CLOSED, quarter, src=source(3))
    else:
        plain = corpus.encode("plain.mp4", H264, src=source(3))
        turned = copy_of(plain, name, "-bsf:v h264_metadata=display_orientation=insert:rotate=90")
    assert np.array_equal(framepick.open(turned)[2], np.rot90(framepick.open(plain)[2]))


@pytest.mark.parametrize("name", ["vp8_alpha.webm", "vp9_alpha.webm"])
@pytest.mark.parametrize("seek", ["exact", "approximate"])
def test_webm_keeps_its_transparency(name, seek):
    batch = framepick.open(corpus.path(name), seek=seek).frames([2, 45], format="rgba")
    for index, frame in zip(batch.indices, batch.data, strict=True):
        assert np.abs(frame[:, 20:140, 3] - (np.arange(20, 140) + 2 * index)).mean() < 2


@pytest.mark.parametrize("name", ["plain_h264.ts", "plain_hevc.ts", "plain_mpeg2.ts"])
@pytest.mark.parametrize("keyframe", [1, 2])
def test_a_repeated_transport_packet_in_a_keyframe(name, keyframe):
    path = corpus.path(name)
    keys = [packet for packet in corpus.probe.Probe(path).packets if "K" in packet["flags"]]
    frame = int(framepick.open(path).keyframes[keyframe])
    for nth in range(6):
        data, at = path.read_bytes(), int(keys[keyframe]["pos"]) + nth * TS_PACKET
        for index in range(frame - 2, frame + 4):
            video = framepick.open(data[: at + TS_PACKET] + data[at:])
            assert_sparse_equals_serial(video, [index])


@pytest.mark.parametrize("args", [H264_NO_B, f"{HEVC_CLOSED}:bframes=0", "-c:v mpeg2video -g 20"])
def test_frames_that_inherit_damage_are_flagged_up_to_the_next_keyframe(args):
    path = corpus.encode("hurt.mp4", args, corpus.patches.blank_payload(45))
    batch = framepick.open(path, on_damage="nearest").frames(range(100))
    # Newer versions of the HEVC decoder give no picture whose reference is missing.
    is_harmed = batch.damaged | (batch.indices != np.arange(100))
    assert np.flatnonzero(is_harmed).tolist() == list(range(45, 60))


def test_damage_in_a_picture_that_no_other_needs_spoils_no_other():
    clean = corpus.path("plain_h264.mp4")
    times = corpus.probe.Probe(clean).pts
    frame = sorted(times).index(times[43])
    assert frame not in framepick.open(clean).plan([59]).runs[0].decoded
    path = corpus.encode("hurt.mp4", H264, corpus.patches.scribble(43))
    serial = framepick.open(path).serial(range(100))
    assert set(np.flatnonzero(serial.damaged)) <= {frame}
    assert (serial.data != framepick.open(clean)[:]).any(axis=(1, 2, 3)).nonzero()[0] == [frame]


def test_threads_do_not_let_a_failed_ffv1_picture_spoil_the_one_before():
    """With a thread for each picture, frame 9 would use the coder while frame 7 still does."""
    noisy = source(24, then="scale=640:480,noise=alls=20:allf=t")
    path = corpus.encode("noisy.mkv", "-c:v ffv1 -level 3 -g 40", src=noisy)
    packet, data = corpus.probe.Probe(path).packets[8], bytearray(path.read_bytes())
    # The sizes of its slices come last, and the block's header takes 4 bytes.
    end = int(packet["pos"]) + 4 + int(packet["size"])
    data[end - 16 : end] = b"\xff" * 16
    right = framepick.open(path)[7]
    for _ in range(10):
        batch = framepick.open(data, threads=4, on_damage="nearest").frames([7, 20])
        assert np.array_equal(batch.data[0], right)
        assert batch.damaged.tolist() == [False, True]


@pytest.mark.parametrize("hidden", [False, True])
def test_a_packet_with_thousands_of_pictures_is_refused(hidden):
    data = corpus.encode("few.ivf", AV1, src=source(20)).read_bytes()
    (first,) = struct.unpack_from("<I", data, 32)
    (second,) = struct.unpack_from("<I", data, 44 + first)
    key, rest = data[44 : 44 + first], data[56 + first : 56 + first + second]
    body = key + (rest if hidden else key) * 4000
    with pytest.raises(framepick.LimitError, match="more than 64 pictures"):
        framepick.open(data[:32] + struct.pack("<IQ", len(body), 0) + body)


def test_threads_that_meet_new_parameter_sets_read_the_headers_once():
    parts = encode(H264, src=source(250)), encode(f"{H264} -coder cavlc", src=source(250))
    path = cached("changes.mp4", join_streams(*parts, each=10))
    scans = []

    def count(stage, done, total):
        scans.extend([stage] * (stage == "scanning" and done == total))
        time.sleep(0.01)

    video = framepick.open(path, progress=count)
    assert video.index.kind == "tables"
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: video.frames([260]), range(8)))
    assert video.index.kind == "tables"
    assert len(scans) == 1


@pytest.mark.parametrize("change", ["colours", "planes"])
def test_verify_catches_other_colours_as_well_as_other_planes(change):
    """The file changes behind the reader's back, once the serial decode has been through it."""
    args = f"{H264_NO_B} -g 1 -colorspace bt709"
    one = corpus.encode("one.h264", args, src=source(8)).read_bytes()
    file = bytearray(one)
    if change == "planes":
        other = one[:-600] + bytes(byte ^ 1 for byte in one[-600:-590]) + one[-590:]
    else:
        other = corpus.encode(
            "other.h264", f"{args} -colorspace bt470bg", src=source(8)
        ).read_bytes()
    assert len(other) == len(one)

    def swap(stage, done, total):
        if stage == "verifying" and done == total:
            file[:] = other

    assert framepick.open(file).verify().mismatches == []
    assert 7 in framepick.open(file, progress=swap).verify().mismatches


def test_pictures_shown_before_their_idr_picture_are_frames():
    video = framepick.open(corpus.path("h264_before_idr.h264"))
    stored = [(int(video.planes(frame)[0][0, 0]) - 40) // 20 for frame in range(len(video))]
    assert stored == [0, 2, 3, 1, 5, 6, 4]


def test_a_keyframe_with_padding_is_not_trusted_to_reset_the_rounding():
    """FFmpeg looks for the rounding rule at the very end of the packet."""
    path = corpus.path("msmpeg4.avi")
    packet, data = corpus.probe.Probe(path).packets[20], path.read_bytes()
    at, size = int(packet["pos"]), int(packet["size"])
    assert data[at - 8 : at - 4] == b"00dc"
    padded = data[: at - 4] + struct.pack("<I", size + 8) + data[at : at + size] + bytes(8)
    video = framepick.open(padded + data[at + size : data.rindex(b"idx1")])
    batch = video.frames([25])
    assert np.array_equal(batch.data[0], framepick.open(path)[25])
    assert not batch.damaged.any()
