"""How `framepick.ray` divides its work, checked by counters and with no cluster."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from manual import ROOT
from thread_count import most_new_threads

import framepick
from corpus.builders import source
from framepick._shards import Job, deal, read_parts, survey


def job(threads=1, **sampling):
    return Job({"threads": threads}, sampling, {})


def column(name, path, job, block_bytes=None):
    blocks = read_parts([survey(str(path), job)], job, block_bytes)
    return np.concatenate([block[name] for block in blocks])


@pytest.mark.parametrize("tasks", [1, 2, 3, 4, 200])
@pytest.mark.parametrize("sampling", [{}, {"fps": 2}, {"count": 3}], ids=str)
def test_splitting_decodes_no_picture_twice(talk, tasks, sampling):
    video, whole = framepick.open(talk), survey(str(talk), job(**sampling))
    parts = [part for share in deal([whole], tasks) for part in share]
    assert np.array_equal(np.concatenate([part.frames for part in parts]), whole.frames)
    assert sum(video.plan(part.frames).pictures for part in parts) == (
        video.plan(whole.frames).pictures
    )
    if "count" not in sampling:
        assert len(parts) == min(tasks, len(video.keyframes))


def test_short_videos_are_bundled_and_long_ones_split(talk, corpus):
    short, long = survey(str(corpus("h264_one_frame.mp4")), job()), survey(str(talk), job())
    shares = deal([short] * 10 + [long], 2)
    assert [[len(part.frames) for part in share] for share in shares] == [[1] * 10 + [180], [180]]


def test_a_task_reads_its_share_of_the_file_and_does_not_scan(encode):
    noise = "-f lavfi -i testsrc2=320x180:rate=30:duration=40,noise=alls=30:allf=t"
    path = encode("long.mkv", "-c:v libx264 -preset ultrafast -g 30", src=noise)
    [part] = deal([survey(str(path), job(fps=2))], 40)[20]
    with job().open(part.path, part.index) as video:
        video.frames(part.frames)
        assert video.stats.bytes_read < path.stat().st_size / 10
    assert framepick.open(path).stats.bytes_read > path.stat().st_size / 2


@pytest.mark.parametrize(("block_bytes", "rows"), [(1, 1), (50 * 172800 + 9, 50), (None, 360)])
def test_blocks_stay_within_their_size(talk, block_bytes, rows):
    blocks = [len(b["frame"]) for b in read_parts([survey(str(talk), job())], job(), block_bytes)]
    assert (max(blocks), sum(blocks)) == (rows, 360)


@pytest.mark.filterwarnings("ignore::framepick.DamageWarning")
@pytest.mark.parametrize("block_bytes", [None, 7 * 57600])
def test_rows_say_which_frames_are_damaged(corpus, block_bytes):
    path = corpus("mpeg2_noise.mkv")
    expected = framepick.open(path).frames(slice(None)).damaged
    assert 0 < expected.sum() < len(expected)
    assert column("damaged", path, job(), block_bytes).tolist() == expected.tolist()


@pytest.mark.parametrize("block_bytes", [None, 7 * 57600])
def test_a_frame_with_no_picture_is_left_out_only_with_on_error(corpus, block_bytes):
    path, errors = corpus("mjpeg_blank_packet.mov"), []
    with pytest.raises(framepick.DamagedFrameError, match="frame 50"):
        column("frame_index", path, job(), block_bytes)
    lenient = replace(job(), on_error=lambda _, error: errors.append(type(error)))
    assert {*range(100)} - {*column("frame_index", path, lenient, block_bytes)} == {50}
    assert errors == [framepick.DamagedFrameError]


@pytest.mark.parametrize("output", [{}, {"tone_map": False}, {"format": "raw"}, {"size": 30}])
def test_frames_follow_framepicks_own_defaults(encode, output):
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    args = f"-pix_fmt yuv420p10le {tags} -c:v ffv1"
    path = encode("wide_hlg.mkv", args, src=source(2, then="setsar=3/2"))
    expected = framepick.open(path).frames([0, 1], **output).data
    assert np.array_equal(column("frame", path, replace(job(), output=output)), expected)


def test_a_rate_is_not_guessed(encode):
    path = encode("no_rate.mjpeg", "-c:v mjpeg", src=source(30))
    assert "frame_rate" in str(survey(str(path), job(fps=5)))
    told = replace(job(fps=5), opening={"frame_rate": 10})
    assert len(column("frame_index", path, told)) == 15
    assert len(column("frame_index", path, job())) == 30


@pytest.mark.parametrize("threads", [1, 2])
def test_a_task_starts_no_more_threads_than_it_has_cpus(talk, threads):
    parts = [survey(str(talk), job())]
    assert most_new_threads(lambda: list(read_parts(parts, job(threads), None))) <= threads


def test_the_cluster_refuses_to_start_unless_isolated():
    check = "from bench.hosts_cluster import require_isolation; require_isolation()"
    environment = {**os.environ, "RAY_USAGE_STATS_ENABLED": "1"}
    result = subprocess.run(
        [sys.executable, "-c", check], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "scripts/isolate-ray" in result.stderr
