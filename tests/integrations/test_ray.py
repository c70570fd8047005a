"""Ray Data on a real local cluster of two nodes. Run it under scripts/isolate-ray."""

import os
import pickle
import shutil
import signal
import threading
import time

import manual
import numpy as np
import pytest
import ray
from bench.hosts_cluster import local_cluster

import framepick
from corpus.builders import MJPEG
from corpus.patches import blank_payload
from framepick.ray import read_videos


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with local_cluster(cpus_by_node=[2, 1]):
        yield


def in_order(rows):
    return sorted(rows, key=lambda row: (row["path"], row["frame_index"]))


def assert_rows_are(rows, paths, **options):
    rows = iter(in_order(rows))
    for path in sorted(map(str, paths)):
        frames = framepick.open(path).sample(**options or {"count": 10**6})
        for index, timestamp, frame in zip(
            frames.indices, frames.timestamps, frames.data, strict=True
        ):
            row = next(rows)
            assert (row["path"], row["frame_index"], row["timestamp"]) == (path, index, timestamp)
            assert not row["damaged"]
            assert row["frame"].dtype == frame.dtype
            assert np.array_equal(row["frame"], frame)
    assert next(rows, None) is None


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fps": 2},
        {"count": 5, "size": (30, 40), "layout": "NCHW", "dtype": np.float32},
        {"fps": 4, "start": 1, "end": "0:03", "format": "gray", "crop": (0, 0, 50, 60)},
        {"count": 3, "keyframes_only": True},
        {"count": 6, "slack": 0.5},
    ],
    ids=str,
)
def test_rows_are_what_sample_gives(corpus, talk, options):
    paths = [talk, corpus("h264_open_gop.mp4"), corpus("h264_plain.ts"), corpus("plain_av1.mkv")]
    rows = read_videos(paths, **options).take_all()
    assert list(rows[0]) == ["path", "frame_index", "timestamp", "frame", "damaged"]
    assert_rows_are(rows, paths, **options)


def test_one_long_video_is_read_on_both_nodes(talk, tmp_path):
    def note_node(batch):
        node = ray.get_runtime_context().get_node_id()
        # Ray runs one task at a time until it is granted its CPUs. So each task keeps its CPU
        # until the other node has one too.
        (tmp_path / node).touch()
        deadline = time.monotonic() + 45
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return {**batch, "node": [node] * len(batch["path"])}

    dataset = read_videos(talk, fps=5, override_num_blocks=4)
    dataset = dataset.map_batches(note_node, batch_size=None).materialize()
    assert "ReadFramepick->MapBatches(note_node): 4 tasks" in dataset.stats()  # In the read tasks.
    rows = dataset.take_all()
    assert len({row["node"] for row in rows}) == 2
    assert_rows_are(rows, [talk], fps=5)


@pytest.mark.parametrize("num_cpus", [0.5, 1, 2])
def test_a_task_has_as_many_threads_as_cpus(talk, num_cpus):
    dataset = read_videos(talk, 2, num_cpus=num_cpus)
    read = dataset._logical_plan.dag
    assert read.ray_remote_args["num_cpus"] == num_cpus
    assert read.datasource._job.open(str(talk)).threads == max(1, num_cpus)
    assert dataset.count() == 2


def test_a_killed_worker_loses_and_repeats_no_row(talk, tmp_path, monkeypatch):
    # Small blocks, so that the victim has handed some over by the time that it dies.
    context = ray.data.DataContext.get_current()
    monkeypatch.setattr(context, "target_max_block_size", 10 * 180 * 320 * 3)
    victim, finished, killed = tmp_path / "victim", threading.Event(), []

    # The read task calls this between the two good videos, when it finds the middle one gone.
    def wait_to_be_killed(path, error):
        if not victim.exists():
            (tmp_path / "pid").write_text(str(os.getpid()))
            (tmp_path / "pid").rename(victim)
            time.sleep(120)

    first, gone, last = (shutil.copy(talk, tmp_path / f"{name}.mp4") for name in "abc")
    dataset = read_videos(
        [first, gone, last], 40, on_error=wait_to_be_killed, override_num_blocks=1
    )
    gone.unlink()

    def kill_the_victim():
        while not killed and not finished.wait(0.05):
            if victim.exists():
                killed.append(int(victim.read_text()))
                os.kill(killed[0], signal.SIGKILL)

    killer = threading.Thread(target=kill_the_victim)
    killer.start()
    try:
        rows = dataset.take_all()
    finally:
        finished.set()
        killer.join()
    assert killed
    assert_rows_are(rows, [first, last], count=40)


def test_bad_files_are_reported_and_the_rest_is_read(talk, encode, tmp_path):
    def report(path, error):
        (tmp_path / f"{os.path.basename(path)}.report").write_bytes(pickle.dumps(error))

    (tmp_path / "text.mp4").write_text("not a video")
    holes = encode("holes.mov", MJPEG, blank_payload(33))
    deleted = shutil.copy(talk, tmp_path / "deleted.mp4")
    paths = [tmp_path / "text.mp4", holes, tmp_path / "missing.mp4", deleted, talk]
    dataset = read_videos(paths, 4, on_error=report)
    deleted.unlink()
    rows = dataset.take_all()
    assert [row["frame_index"] for row in in_order(rows) if row["path"] == str(holes)] == [
        0,
        66,
        99,
    ]
    assert_rows_are([row for row in rows if row["path"] != str(holes)], [talk], count=4)
    assert {p.stem: type(pickle.loads(p.read_bytes())) for p in tmp_path.glob("*.report")} == {
        "text.mp4": framepick.FormatError,
        "holes.mov": framepick.DamagedFrameError,
        "missing.mp4": FileNotFoundError,
        "deleted.mp4": FileNotFoundError,
    }
    assert dataset.count() == 7


def test_a_bad_file_or_frame_fails_the_job_by_default(talk, encode, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.mp4"):
        read_videos([talk, tmp_path / "missing.mp4"])
    dataset = read_videos(encode("holes.mov", MJPEG, blank_payload(33)), 4)
    with pytest.raises(Exception, match="frame 33"):
        dataset.take_all()


def test_only_bad_files_give_no_rows_with_on_error(tmp_path):
    reported = []
    dataset = read_videos(tmp_path / "missing.mp4", on_error=lambda path, _: reported.append(path))
    assert (dataset.take_all(), reported) == ([], [str(tmp_path / "missing.mp4")])


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"resize": (2, 2)}, TypeError),
        ({"format": "cmyk"}, ValueError),
        ({"layout": "CNHW"}, ValueError),
        ({"fps": -1}, ValueError),
        ({"crop": (0, 0, 999, 999)}, ValueError),
        ({"seek": "approximate"}, ValueError),
    ],
)
def test_a_wrong_argument_fails_at_once(talk, options, error):
    with pytest.raises(error):
        read_videos([talk, "missing.mp4"], on_error=print, **options)


def test_the_drivers_variables_reach_the_tasks(talk, monkeypatch):
    monkeypatch.setenv("FRAMEPICK_SLACK", "1")
    assert_rows_are(read_videos(talk, 5).take_all(), [talk], count=5, slack=1)
    monkeypatch.setenv("FRAMEPICK_MAX_FRAMES", "359")
    with pytest.raises(framepick.LimitError, match="max_frames"):
        read_videos(talk)


def test_a_folder_is_searched_for_videos_whatever_their_names(talk, tmp_path):
    with pytest.raises(ValueError, match="no video files"):
        read_videos(tmp_path)
    (tmp_path / "deeper").mkdir()
    (tmp_path / "labels.json").write_text("{}")
    for name in ("deeper/é %d.MP4", os.fsdecode(b"\xff.mp4")):
        shutil.copy(talk, tmp_path / name)
    rows = read_videos(tmp_path, 1, on_error=lambda path, error: 1 / 0).take_all()
    names = [os.path.relpath(row["path"], tmp_path) for row in in_order(rows)]
    assert names == ["\\xff.mp4", "deeper/é %d.MP4"]


def test_the_manuals_lines(readers_folder, monkeypatch, capsys):
    monkeypatch.chdir(readers_folder)
    names = {}
    exec("".join(manual.blocks("Ray Data")), names)
    assert_rows_are(names["frames"].take_all(), ["videos/talk.mp4"], fps=2, size=(224, 224))
    assert "broken.mp4" in capsys.readouterr().out
