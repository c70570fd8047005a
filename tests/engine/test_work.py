"""Being exact must not mean decoding everything. Work is counted, never timed."""

import random

import pytest

import corpus
import framepick
from corpus.builders import H264, X264, source

from .checks import assert_same_frames, looped, random_request

INTRA_ONLY = [
    *(name for name in corpus.PLAIN if any(c in name for c in ("mjpeg", "huffyuv", "png"))),
    *("prores_422.mov", "raw_gray.avi", "raw_gray16.nut", "raw_yuv.y4m", "mjpeg_dropped.avi"),
]
ORDINARY = [
    *corpus.PLAIN,
    *("h264_moov_first_audio.mp4", "h264_fragmented.mp4", "h264_sidx.mp4", "h264_trim_start.mp4"),
    *("h264_trim_end.mp4", "h264_late_start.mp4", "h264_open_gop.mp4", "h264_vfr.mp4"),
    *("h264_rotated.mp4", "h264_cover_first.mp4", "h264_mbaff.mp4", "h264_no_cues.mkv"),
    *("h264_audio.ts", "h264_open_gop.ts", "h264_negative_ctts.mp4", "hevc_open_gop.mp4"),
    *("hevc_10bit_pq.mov", "hevc_fragmented.mp4", "hevc_open_gop_trim.mp4", "vp8_live.webm"),
    *("vp8_alt_ref.webm", "vp9_alt_ref.webm", "av1_svt_short_gop.mp4", "av1_aom_hidden.mkv"),
    *("av1_trim_start.mp4", "mpeg2_interlaced.ts", "mpeg2_sparse_pts.mpg"),
    "h264_trim_behind_audio.mp4",
]
# These may need a scan or a decode to index, but not to read from.
AWKWARD = [
    *("h264_no_ctts.mp4", "h264_no_stss.mp4", "h264_new_headers.mp4", "h264_new_headers.ts"),
    *("h264_paff.mp4", "h264_paff.ts", "h264_duplicate_pts.mkv", "h264_no_pts.avi"),
    *("h264_elementary.h264", "h264_mid_gop.ts", "h264_clock_restart.ts", "h264_resize.ts"),
    *("h264_wrap.ts", "h264_joined_gaps.mp4", "h264_edits_backwards.mp4", "hevc_resize.ts"),
    *("hevc_starts_on_cra.ts", "hevc_open_gop.hevc", "hevc_no_stss.mp4", "mpeg2_mid_gop.ts"),
    *("mpeg4_packed_b.avi", "mpeg4_false_keys.mp4", "mpeg4_nvop.avi", "vp9_no_stss.mp4"),
    *("vp9_resize.webm", "av1_no_stss.mp4", "box.mp4", "Megamind.avi"),
]


@pytest.mark.parametrize(
    ("seconds", "group", "count", "at_most"), [(12, 4, 8, 20), (30, 30, 8, 127), (30, 50, 16, 300)]
)
def test_pictures_decoded_without_b_frames(seconds, group, count, at_most):
    args = f"{X264} -bf 0 -g {group}"
    path = corpus.encode("ten_fps.mp4", args, src=source(seconds * 10, rate="10"))
    batch = framepick.open(path).sample(count)
    assert count <= batch.stats.pictures_decoded <= at_most


@pytest.mark.parametrize("name", [*ORDINARY, *AWKWARD])
def test_a_late_frame_decodes_from_a_nearby_entry_point(name):
    video = framepick.open(corpus.path(name))
    late = len(video) - 5
    batch = video.frames([late])
    # The groups are 20 frames long, or end that near to the frame; a few more may be reordered.
    assert 0 < batch.stats.pictures_decoded <= (late // 2 if name in corpus.REAL else 40)
    if name in corpus.PLAIN:
        assert batch.stats.pictures_decoded <= 20


@pytest.mark.parametrize("name", INTRA_ONLY)
def test_intra_only_video_decodes_only_what_is_wanted(name):
    assert framepick.open(corpus.path(name)).sample(8).stats.pictures_decoded == 8


@pytest.mark.parametrize("name", [*ORDINARY, "cockatoo.mp4", "cup.mp4"])
def test_ordinary_files_open_without_a_full_decode(name):
    video = framepick.open(corpus.path(name))
    assert video.index.kind in ("tables", "scanned")
    assert video.stats.pictures_decoded < len(video) / 2


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_files_decode_as_planned(name):
    rng = random.Random(name)
    video = framepick.open(corpus.path(name), threads=rng.choice([1, 2, 8]))
    for indices in ([0], [-1], *(random_request(rng, len(video)) for _ in range(8))):
        before = video.stats.pictures_decoded
        plan = video.plan(indices)
        assert video.stats.pictures_decoded == before
        stats = video.frames(indices, tone_map=False).stats
        assert stats.fallbacks == plan.fallbacks == [], indices
        assert stats.pictures_decoded == plan.pictures, indices
        assert video.stats.pictures_decoded == before + plan.pictures


def test_mapping_pq_decodes_the_first_frame_once_for_its_light_levels():
    video = framepick.open(corpus.path("hevc_10bit_pq.mov"))
    planned = video.plan([-1]).pictures
    assert [video.frames([-1]).stats.pictures_decoded for _ in range(2)] == [planned + 1, planned]


@pytest.mark.parametrize("name", ORDINARY)
@pytest.mark.parametrize("threads", [1, 8])
def test_dense_requests_cost_no_more_than_a_serial_pass(name, threads):
    video = framepick.open(corpus.path(name), threads=threads)
    everything = list(range(len(video)))
    serial = video.serial(everything).stats.pictures_decoded
    for indices in (everything, everything[::-2], everything * 2):
        assert video.frames(indices).stats.pictures_decoded <= serial


def test_a_plan_accounts_for_its_runs():
    path = corpus.path("h264_moov_last.mp4")
    plan = framepick.open(path, threads=1).plan([95, 5, 7, 50, 5])
    assert [run.wanted for run in sorted(plan.runs, key=lambda r: r.wanted)] == [[5, 7], [50], [95]]
    assert plan.pictures == sum(run.pictures for run in plan.runs) < plan.serial_pictures
    assert plan.bytes == sum(run.bytes for run in plan.runs) < path.stat().st_size
    for run in plan.runs:
        assert set(run.wanted) <= set(run.decoded)
        assert not set(run.decoded) & set(run.skipped)
        assert len(run.decoded) == run.pictures


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi", ".flv"])
def test_a_request_reads_little_of_a_long_file(suffix):
    path = looped("h264_moov_last.mp4", 300, suffix)
    batch = framepick.open(path).sample(8)
    assert batch.stats.fallbacks == []
    assert 0 < batch.stats.bytes_read < path.stat().st_size / 5


def test_spare_threads_go_to_a_long_run():
    path = corpus.encode("one_group.mp4", f"{H264} -g 999", src=source(250, then="scale=640:480"))
    (run,) = framepick.open(path, threads=8).plan([249]).runs
    assert 1 < run.threads <= 8
    (run,) = framepick.open(path, threads=1).plan([249]).runs
    assert run.threads == 1


def test_an_unproved_codec_says_why_it_is_decoded_serially():
    video = framepick.open(corpus.path("gif_partial_frames.gif"))
    batch = video.frames([60, 65])
    assert batch.stats.pictures_decoded >= 66
    assert any("gif" in reason.lower() for reason in video.stats.fallbacks)


@pytest.mark.filterwarnings("ignore::framepick.DamageWarning")
@pytest.mark.parametrize("suffix", [".mp4", ".ts"])
def test_runs_that_lanes_trade_cost_what_was_planned(suffix):
    """Three costly runs on two lanes, so that each is set aside more than once."""
    large = source(240, then="scale=1280:720")
    path = corpus.encode(f"three{suffix}", "-c:v libx264 -preset ultrafast -g 80", src=large)
    wanted, small = [30, 79, 100, 158, 161, 239], {"size": 90}
    video = framepick.open(path, threads=2)
    assert [run.threads for run in video.plan(wanted).runs] == [1, 1, 1]
    batch = video.frames(wanted, **small)
    assert (batch.stats.pictures_decoded, batch.stats.fallbacks) == (239, [])
    assert_same_frames(batch, video.serial(wanted, **small))

    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2 : len(damaged) // 2 + 300] = bytes(300)
    video = framepick.open(damaged, threads=2, on_damage="nearest")
    assert_same_frames(video.frames(wanted, **small), video.serial(wanted, **small))
