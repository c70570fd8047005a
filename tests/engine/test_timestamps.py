"""Time counts from frame 0, never decreases, and is repaired where the file's is not usable."""

import pickle

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import AV1, H264, MJPEG, MPEG2

from .checks import SOUND, ignore_damage_warnings, skip_unless_comparable

pytestmark = ignore_damage_warnings

# All show 25 frames a second.
NEEDING_REPAIR = [
    "mpeg4_divx.avi",
    "h264_no_ctts.mp4",
    "hevc_no_ctts.mp4",
    "h264_no_pts.avi",
    "h264_open_gop.avi",
    "h264_elementary.h264",
    "h264_paff.h264",
    "hevc_open_gop.hevc",
    "hevc_new_headers.hevc",
    "h264_clock_restart.ts",
    "hevc_clock_restart.ts",
    "mpeg2_clock_restart.mpg",
    "h264_wrap.ts",
    "hevc_wrap.ts",
    "mpeg2_wrap.mpg",
    "mpeg2_sparse_pts.mpg",
    "mpeg4_packed_b.avi",
    "mpeg1.mpg",
    *("h264_loses_tags.ts", "h264_loses_range.ts", "hevc_loses_tags.ts", "mpeg2_loses_tags.ts"),
    *("hevc_aom_grain.hevc", "hevc_decodable_leading.hevc", "h264_before_idr.h264"),
    *("wmv3.rcv", "vc1.vc1"),
]
# The container's times are partly missing, repeated or misordered, with no single right repair.
UNTIDY = {
    "h264_duplicate_pts.mkv",
    "hevc_open_gop_edits.mov",
    "mpeg4_packed_b.mkv",
    "box.mp4",
    "Megamind.avi",
    "Megamind_bugy.avi",
}
PLAIN_WITHOUT_TIMES = [
    *("plain_h264.avi", "plain_h264.mpg", "plain_h264.h264", "plain_hevc.hevc"),
    *("plain_mpeg2.avi", "plain_mpeg2.m2v", "plain_mpeg4.avi"),
]
TRUSTWORTHY = [n for n in SOUND if n not in {*NEEDING_REPAIR, *UNTIDY, *PLAIN_WITHOUT_TIMES}]


@pytest.mark.parametrize("name", [*SOUND, *corpus.DAMAGED])
def test_time_starts_at_zero_and_never_decreases(name):
    video = framepick.open(corpus.path(name))
    times, facts = video.timestamps, video.metadata
    assert times.dtype == np.float64
    assert len(times) == len(video.durations) == len(video) == facts.num_frames
    assert times[0] == 0
    assert (np.diff(times) >= 0).all()
    assert (video.durations >= 0).all()
    assert facts.duration == pytest.approx(times[-1] + video.durations[-1])
    assert facts.duration > times[-1]


@pytest.mark.parametrize("name", TRUSTWORTHY)
def test_sound_times_are_the_containers(name):
    path = corpus.path(name)
    skip_unless_comparable(path)
    expected = np.array(oracle.frame_times(path), dtype=float)
    video = framepick.open(path)
    np.testing.assert_allclose(video.timestamps, expected - expected[0], atol=2e-6)
    assert video.metadata.start_time == pytest.approx(expected[0], abs=1e-6)


@pytest.mark.parametrize("name", [*NEEDING_REPAIR, *PLAIN_WITHOUT_TIMES])
def test_unusable_times_are_repaired_from_order_and_durations(name):
    video = framepick.open(corpus.path(name))
    np.testing.assert_allclose(video.timestamps, np.arange(len(video)) / 25, atol=1e-4)
    assert video.metadata.fps == pytest.approx(25, rel=1e-3)


@pytest.mark.parametrize("name", sorted(UNTIDY))
def test_untidy_times_stay_within_a_few_frames_of_the_containers(name):
    path = corpus.path(name)
    skip_unless_comparable(path)
    claimed = np.array(oracle.frame_times(path), dtype=float)
    video = framepick.open(path)
    assert np.nanmax(abs(video.timestamps - (claimed - claimed[0]))) < 4 / video.metadata.fps


def test_a_frame_lasts_until_the_next():
    video = framepick.open(corpus.path("h264_vfr.mp4"))
    np.testing.assert_allclose(video.durations[:-1], np.diff(video.timestamps), atol=1e-9)


def test_a_batch_carries_its_frames_times():
    video = framepick.open(corpus.path("h264_vfr.mp4"))
    batch = video.frames([70, 3, 45, 3])
    np.testing.assert_allclose(batch.timestamps, [4.0, 0.06, 2.1, 0.06])
    np.testing.assert_allclose(batch.durations, [0.04, 0.02, 0.1, 0.02])


@pytest.mark.parametrize("first_offset", [30, 100, 50_000, 95_000, 95_400])
@pytest.mark.parametrize(("name", "args"), [("a.ts", H264), ("a.mpg", f"{MPEG2} -f vob")])
def test_a_clock_that_restarts_much_earlier_keeps_the_true_length(name, args, first_offset):
    parts = (corpus.encode(name, f"{args} -output_ts_offset {at}") for at in (first_offset, 0))
    video = framepick.open(b"".join(part.read_bytes() for part in parts))
    np.testing.assert_allclose(video.timestamps, np.arange(200) / 25, atol=1e-4)


WITHOUT_RATE = {"a.mjpeg": MJPEG, "parts.bin": f"{MJPEG} -f mpjpeg", "a.obu": AV1}


@pytest.mark.parametrize("name", WITHOUT_RATE)
def test_a_rate_is_never_guessed_for_a_request_by_time(name):
    path = corpus.encode(name, WITHOUT_RATE[name])
    given = framepick.open(path, frame_rate=60)
    for video in (framepick.open(path, index=given.index), framepick.concat([path, path])):
        for request in (
            lambda video: video.indices_at([0.5]),
            lambda video: video.frames_at([0.5]),
            lambda video: video.sample(fps=2),
            lambda video: video.sample(4, start=1),
            lambda video: video.sample(4, end=1),
        ):
            with pytest.raises(ValueError, match="frame_rate"):
                request(video)
        assert video.sample(4, slack=1).indices.tolist() == video.sample(4).indices.tolist()
        assert oracle.bar_number(video[30]) == 30
    for video in (
        given,
        pickle.loads(pickle.dumps(given)),
        framepick.open(path, frame_rate=60, index=framepick.open(path).index),
        framepick.open(path, frame_rate=60, seek="approximate"),
        framepick.concat([path, path], frame_rate=60),
    ):
        assert (video.indices_at([0.5]).tolist(), video.metadata.fps) == ([30], 60)
        assert video.timestamps[99] == pytest.approx(99 / 60)


def test_a_given_rate_outlasts_a_refresh(tmp_path):
    data, path = corpus.encode("a.mjpeg", MJPEG).read_bytes(), tmp_path / "a.mjpeg"
    path.write_bytes(data)
    video = framepick.open(path, frame_rate=30000 / 1001)
    with path.open("ab") as file:
        file.write(data)
    assert video.refresh() == 100
    assert (video.metadata.time_base, video.indices_at([6.007]).tolist()) == ((1001, 30000), [180])


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_h264.h264", "plain_mpeg2.m2v"])
def test_a_stream_that_records_its_rate_keeps_it(name):
    assert framepick.open(corpus.path(name), frame_rate=60).indices_at([1]).tolist() == [25]


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_a_frame_rate_must_be_above_zero(rate):
    with pytest.raises(ValueError, match="frame_rate"):
        framepick.open(corpus.path("plain_h264.mp4"), frame_rate=rate)
