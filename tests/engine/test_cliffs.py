"""Cost follows the frames asked for, and not the length of the video."""

import numpy as np
import pytest

import corpus
import framepick
from corpus.builders import AV1, H264, H264_NO_B, HEVC_CLOSED, MJPEG, MPEG2, MPEG4, VP9, source
from corpus.patches import TS_PACKET
from corpus.probe import Probe

from .checks import ignore_damage_warnings

pytestmark = ignore_damage_warnings

GROUP = 20


def pictures(video):
    return video.stats.pictures_decoded


def long_video(name, args, loops=10):
    short = corpus.encode("short.mov" if "prores" in args else "short.mp4", args)
    return corpus.encode(name, "-c copy", src=f"-stream_loop {loops - 1} -i '{short}'")


def with_packets_hurt(path, numbers, hurt):
    data, packets = bytearray(path.read_bytes()), Probe(path).packets
    for number in numbers:
        at, size = int(packets[number]["pos"]), int(packets[number]["size"])
        at, size = {"blank": (at, size), "tail": (at + size // 2, size - size // 2)}[hurt]
        data[at : at + size] = bytes(size)
    return bytes(data)


@pytest.mark.parametrize("args", [H264, HEVC_CLOSED, f"{MPEG2} -bf 2"])
def test_one_packet_lost_late_costs_its_own_group(args):
    path = long_video("long.ts", args)
    data, at = path.read_bytes(), int(Probe(path).packets[-12]["pos"])
    video = framepick.open(data[:at] + data[at + TS_PACKET :], on_damage="nearest")
    video.frames([-1])
    assert pictures(video) <= 7 * GROUP


@pytest.mark.parametrize("args", [H264_NO_B, HEVC_CLOSED, AV1, f"{VP9} -g 20", MPEG4])
@pytest.mark.parametrize("hurt", ["blank", "tail"])
@pytest.mark.parametrize("seek", ["exact", "verified"])
def test_damage_in_every_group_costs_a_few_passes(args, hurt, seek):
    data = with_packets_hurt(long_video("long.mp4", args), range(8, 1000, GROUP), hurt)
    video = framepick.open(data, threads=1, seek=seek, on_damage="nearest")
    before = pictures(video)
    video.frames([frame for frame in range(len(video)) if frame % GROUP in (3, 15)])
    assert pictures(video) - before <= 8 * 1000


@pytest.mark.parametrize(
    ("name", "args"), [("a.avi", MJPEG), ("a.mov", MJPEG), ("a.mov", "-c:v prores")]
)
@pytest.mark.parametrize("hurt", ["blank", "tail"])
def test_one_damaged_picture_among_keyframes_costs_a_few(name, args, hurt):
    video = framepick.open(
        with_packets_hurt(long_video(name, args), [950], hurt), on_damage="nearest"
    )
    assert video.frames([950]).stats.pictures_decoded <= 16


@pytest.mark.parametrize(
    "step",
    [
        lambda video, at: video[at : at + 1, :, :][0],
        lambda video, at: video.frames([at]).data[0],
        lambda video, at: video.frames([at, at + 1]).data[0],
        lambda video, at: video.frames_at([at / 25]).data[0],
    ],
)
@pytest.mark.parametrize("stride", [2, 10])
def test_a_loop_of_small_reads_does_not_start_the_group_again(step, stride):
    video = framepick.open(corpus.encode("one_group.mp4", f"{H264} -g 999", src=source(250)))
    for frame in range(50, 240, stride):
        assert corpus.oracle.bar_number(step(video, frame)) == frame
    assert pictures(video) <= 1.5 * 250


def test_a_backward_loop_of_slices_uses_the_cache():
    video = framepick.open(corpus.encode("one_group.mp4", f"{H264} -g 999", src=source(250)))
    for frame in range(240, 50, -1):
        assert corpus.oracle.bar_number(video[frame : frame + 1][0]) == frame
    assert pictures(video) <= 3 * 250


@pytest.mark.parametrize("threads", [1, 4])
def test_iterating_with_repeats_decodes_each_picture_once(threads):
    path = corpus.encode("one_group.mp4", f"{H264} -g 999", src=source(250))
    video, wanted = framepick.open(path, threads=threads), np.repeat(np.arange(250), 3)
    big = {"size": (1080, 1920), "interpolation": "nearest", "format": "gray"}
    seen = [corpus.oracle.bar_number(frame) for frame in video.iter(wanted, **big)]
    assert seen == wanted.tolist()
    assert pictures(video) == 250


@pytest.mark.parametrize(
    "name",
    [
        *("gif_partial_frames.gif", "tree.avi", "hevc_aom_grain.hevc", "h264_intra_refresh.ts"),
        *("h264_b_frames_blank_packet.mkv", "mpeg4_packed_b.avi", "h264_mid_gop.ts"),
    ],
)
@pytest.mark.parametrize("frames", [[0], [30, 55], [57]])
def test_a_plan_tells_the_cost_of_a_fallback(name, frames):
    video = framepick.open(corpus.path(name), on_damage="nearest")
    plan, stats = video.plan(frames), video.frames(frames).stats
    assert abs(plan.pictures - stats.pictures_decoded) <= 2
    assert set(plan.fallbacks) <= set(stats.fallbacks)
    assert bool(plan.fallbacks) == bool(stats.fallbacks)
