"""The three ways to an index agree, and each costs what it says."""

from pathlib import Path

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import H264, H264_NO_B, HEVC_OPEN, MPEG2
from corpus.patches import blank_payload, lose_one_ts_packet, scribble

from .checks import SOUND, assert_same_frames, ignore_damage_warnings, looped

pytestmark = ignore_damage_warnings

ORDINARY_MP4 = [
    *(name for name in corpus.PLAIN if Path(name).suffix in (".mp4", ".mov")),
    *("h264_moov_first_audio.mp4", "h264_trim_start.mp4", "h264_trim_end.mp4", "h264_vfr.mp4"),
    *("h264_late_start.mp4", "h264_two_edits.mp4", "h264_negative_ctts.mp4", "h264_open_gop.mp4"),
    *("h264_fragmented.mp4", "h264_sidx.mp4", "h264_sidx_each.mp4", "h264_cmaf.mp4"),
    *("h264_table_then_fragments.mp4", "hevc_open_gop.mp4", "cockatoo.mp4"),
]


@pytest.mark.parametrize("name", SOUND)
def test_the_cheap_index_equals_the_one_from_decoding(name):
    exact = framepick.open(corpus.path(name))
    verified = framepick.open(corpus.path(name), seek="verified", threads=4)
    assert verified.index.kind == "decoded"
    assert verified.stats.pictures_decoded >= len(verified)
    assert exact.timestamps.tolist() == verified.timestamps.tolist()
    assert exact.keyframes.tolist() == verified.keyframes.tolist()
    assert exact.metadata == verified.metadata
    assert_same_frames(verified.sample(5), exact.sample(5))


@pytest.mark.parametrize("name", corpus.DAMAGED)
def test_frame_numbers_do_not_depend_on_how_a_damaged_file_was_indexed(name):
    exact = framepick.open(corpus.path(name))
    verified = framepick.open(corpus.path(name), seek="verified", threads=4)
    assert exact.timestamps.tolist() == verified.timestamps.tolist()


@pytest.mark.parametrize("name", ORDINARY_MP4)
@pytest.mark.parametrize("seek", ["exact", "approximate"])
def test_mp4_is_indexed_from_its_tables(name, seek):
    video = framepick.open(corpus.path(name), seek=seek)
    assert (video.index.kind, len(video)) == ("tables", len(oracle.plane_hashes(corpus.path(name))))


@pytest.mark.parametrize("flags", ["", "-movflags faststart"])
def test_opening_a_long_mp4_reads_its_tables_and_little_else(flags):
    copies = f"-stream_loop 99 -i '{corpus.path('cockatoo.mp4')}'"
    path = corpus.encode("long.mp4", f"-an -c copy {flags}", src=copies)
    video = framepick.open(path)
    assert len(video) == 28_000
    assert video.stats.bytes_read < path.stat().st_size * 0.02


@pytest.mark.parametrize("suffix", [".mkv", ".ts"])
def test_other_containers_are_read_once(suffix):
    path = looped("h264_moov_last.mp4", 1000, suffix)
    video = framepick.open(path)
    assert (video.index.kind, len(video)) == ("scanned", 100_000)
    assert video.stats.bytes_read < path.stat().st_size * 1.2


@pytest.mark.parametrize(("suffix", "seek"), [(".ts", "exact"), (".mp4", "verified")])
def test_long_work_reports_progress(suffix, seek):
    reports = []
    path = looped("h264_moov_last.mp4", 1000 if seek == "exact" else 100, suffix)
    framepick.open(path, seek=seek, progress=lambda *report: reports.append(report))
    last_stage = [(done, total) for stage, done, total in reports if stage == reports[-1][0]]
    assert last_stage
    assert last_stage == sorted(last_stage)
    assert all(done <= total for done, total in last_stage if total)


@pytest.mark.parametrize("suffix", [".mkv", ".ts", ".flv", ".nut"])
def test_approximate_never_scans_and_tells_true_times(suffix):
    path = looped("h264_moov_last.mp4", 1000, suffix)
    video = framepick.open(path, seek="approximate")
    assert len(video) == pytest.approx(100_000, rel=0.01)
    batch = video.sample(8)
    assert video.stats.bytes_read < path.stat().st_size / 4
    assert [oracle.bar_number(frame) for frame in batch.data] == [
        round(time * 25) % 100 for time in batch.timestamps
    ]
    assert abs(batch.timestamps - np.linspace(0, 4000, 8)).max() < 40


@pytest.mark.parametrize(
    "name",
    [
        *("hevc_vfr.mkv", "h264_cues.mkv", "h264_no_cues.mkv", "h264_open_gop.ts"),
        *("vp8_live.webm", "h264_b_frames.flv", "mjpeg_dropped.avi", "mpeg2_interlaced.ts"),
    ],
)
def test_approximate_frames_are_real_frames_at_their_real_times(name):
    exact = framepick.open(corpus.path(name))
    batch = framepick.open(corpus.path(name), seek="approximate").sample(8)
    assert batch.timestamps[-1] > exact.metadata.duration * 0.8
    assert np.array_equal(
        batch.data, exact.frames_at(batch.timestamps, rule="nearest", tolerance=1e-6).data
    )


@pytest.mark.parametrize(
    ("name", "args", "harm"),
    [
        ("hurt.mkv", H264, scribble(20)),
        ("hurt.flv", H264_NO_B, scribble(40)),
        ("hurt.ts", f"{H264} -x264-params open-gop=1", lose_one_ts_packet(18)),
        ("hurt.mkv", HEVC_OPEN, blank_payload(25)),
        ("hurt.mkv", f"{MPEG2} -bf 2", scribble(13)),
        ("hurt.mkv", "-c:v ffv1 -level 3 -g 20", scribble(20)),
    ],
)
def test_approximate_frames_near_damage_do_not_depend_on_earlier_reads(name, args, harm):
    path = corpus.encode(name, args, harm)
    video = framepick.open(path, seek="approximate")
    serial = video.serial(slice(None))
    assert video.index.kind == "estimated"
    assert 0 < serial.damaged.sum() <= 25
    assert_same_frames(video.frames(slice(None)), serial)
    for frame in range(0, len(video), 3):
        alone = framepick.open(path, seek="approximate").frames([frame])
        assert_same_frames(alone, serial, [frame])
