"""`concat`: many files as one video."""

import io
import os
import pickle
import shutil
import textwrap
import threading

import numpy as np
import pytest

import framepick
from api.test_lifetime import run
from corpus.builders import H264, source
from corpus.oracle import bar_number
from engine.checks import assert_same_frames

CUTS = {"cam2.mp4": (0, 30), "cam10.mkv": (30, 1), "cam11.ts": (31, 45), "cam100.mp4": (76, 24)}


@pytest.fixture
def paths(encode, tmp_path):
    (tmp_path / "cam1.csv").write_text("time\n")
    return [
        shutil.copy(encode(name, H264, src=source(count, first)), tmp_path / name)
        for name, (first, count) in CUTS.items()
    ]


@pytest.fixture
def video(paths):
    with framepick.concat(paths) as video:
        yield video


def numbers(frames):
    return [bar_number(frame) for frame in frames]


def test_numbers_and_times_run_on(video):
    assert (video.shape, video.metadata.fps, video.metadata.duration) == ((100, 120, 160, 3), 25, 4)
    np.testing.assert_allclose(video.timestamps, np.arange(100) / 25)
    np.testing.assert_allclose(video.durations, 0.04)
    assert video.keyframes.tolist() == [0, 20, 30, 31, 51, 71, 76, 96]
    assert [video.locate(n) for n in (29, 30, 31, -1)] == [(0, 29), (1, 0), (2, 0), (3, 23)]
    with pytest.raises(IndexError, match="100 frames"):
        video.locate(100)


def test_a_folder_or_a_pattern_is_in_natural_order(paths, tmp_path):
    for location in (tmp_path, str(tmp_path / "cam*")):
        assert numbers(framepick.concat(location)[::11]) == list(range(0, 100, 11))
    with pytest.raises(FileNotFoundError, match="dog"):
        framepick.concat(tmp_path / "dog*")


@pytest.mark.parametrize("threads", [1, 3])
def test_every_reading_call(paths, threads):
    video, asked = framepick.concat(paths, threads=threads), [99, 30, 2, 31, 29, 99, 75]
    batch = video.frames(asked)
    assert numbers(batch.data) == batch.indices.tolist() == asked
    assert batch.timestamps.tolist() == video.timestamps[asked].tolist()
    assert_same_frames(video.serial(asked), batch)
    assert_same_frames(video.frames_at(np.array(asked) / 25), batch)
    assert_same_frames(video.frame(30), batch, [1])
    assert_same_frames(video.frames(asked, out=np.empty_like(batch.data)), batch)
    assert numbers(video.iter(asked)) == asked
    assert numbers(video) == numbers(reversed(video))[::-1] == list(range(100))
    assert numbers(video.sample(4).data) == [0, 33, 66, 99]
    assert numbers(video.sample(3, start=1, end=3.2, keyframes_only=True).data) == [30, 51, 76]
    assert numbers(video.clips([28], 3, stride=2).data[0]) == [28, 30, 32]
    assert video.clips([55], 5, slack=0.3).indices[0, 0] == 51
    assert video[25:35, 7].shape == (10, 160, 3) and video[[]].shape == (0, 120, 160, 3)
    np.testing.assert_array_equal(video.planes(76)[0], framepick.open(paths[3]).planes(0)[0])


def test_layouts_that_mix_frames_of_several_files(video):
    plain = video.clips([29, 74], 4, size=(28, 28)).data
    first = video.clips([29, 74], 4, size=(28, 28), layout="CNHW").data
    np.testing.assert_array_equal(first, plain.transpose(0, 4, 1, 2, 3))


def test_the_work_is_that_of_the_files_alone(video, paths):
    alone = framepick.open(paths[0]).plan([25]).pictures + 1
    before = video.stats.pictures_decoded
    assert video.frames([25, 76]).stats.pictures_decoded == alone
    assert video.stats.pictures_decoded - before == alone
    for number in range(100):
        video[number]
    assert video.stats.pictures_decoded - before < 150


def test_a_pickle_scans_nothing_and_keeps_its_view(paths, monkeypatch):
    monkeypatch.chdir(paths[0].parent)
    sources = [paths[0].name, paths[1].read_bytes(), io.BytesIO(paths[2].read_bytes())]
    view = framepick.concat(sources, seek="verified").with_output(format="bgr")
    monkeypatch.chdir("/")
    copy = pickle.loads(pickle.dumps(view))
    assert view.stats.pictures_decoded >= 76 and copy.stats.pictures_decoded == 0
    np.testing.assert_array_equal(copy[::15], view[::15])


def test_a_thousand_files_under_a_limit_of_256_descriptors(encode, tmp_path):
    kinds = [encode("a.mkv", H264, src=source(2, 2 * kind, "30")) for kind in range(3)]
    for number in range(1000):
        os.symlink(kinds[number % 3], tmp_path / f"{number}.mkv")
    script = """
        import resource, sys, numpy as np, framepick
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        video = framepick.concat(sys.argv[1]).with_output(crop=(100, 0, 1, 60), format="gray")
        for frames in (video[:], np.stack(list(video))):
            shown = (frames[:, 0, 10::20, 0] > 128) @ [1, 2, 4]
            print((shown == np.arange(2000) % 6).all())
        print((video.indices_at(np.arange(2000) / 30) == np.arange(2000)).all())
    """
    assert run(textwrap.dedent(script), tmp_path).split() == ["True"] * 3


def test_a_file_that_changed_while_closed_is_refused(paths):
    video = framepick.concat([paths[0], *[paths[1]] * 40], threads=1)
    shutil.copy(paths[3], paths[0])
    with pytest.raises(framepick.StaleIndexError, match="cam2"):
        video[0]


def test_the_last_file_may_grow(paths):
    data = paths[2].read_bytes()
    paths[2].write_bytes(data[: len(data) // 376 * 188])
    video = framepick.concat([*[paths[1]] * 30, paths[2]])
    seen, begun = len(video), iter(video)
    with paths[2].open("ab") as file:
        file.write(data[paths[2].stat().st_size :])
    assert numbers(video[:31]) == [30] * 30 + [31]
    assert (video.refresh(), video.refresh(), len(video)) == (75 - seen, 0, 75)
    assert numbers(video[30:]) == list(range(31, 76))
    assert len(list(begun)) == seen < 75
    assert len(pickle.loads(pickle.dumps(video))) == 75


def test_what_cannot_be_joined_is_named(paths, encode):
    large = encode("large.mp4", H264, src=source(1, then="scale=240:180"))
    with pytest.raises(ValueError, match=r"cam2\.mp4 is 160x120, but .*large\.mp4 is 240x180"):
        framepick.concat([*paths, large])
    with pytest.raises(FileNotFoundError, match="gone"):
        framepick.concat([*paths, "gone.mp4"])
    with pytest.raises(framepick.LimitError, match="max_frames"):
        framepick.concat(paths, limits=framepick.Limits(max_frames=99))
    with pytest.raises(ValueError, match="no videos"):
        framepick.concat([])
    with pytest.raises(TypeError, match="list of paths"):
        framepick.concat(paths[0].read_bytes())


def test_reads_can_be_ended_and_closing_frees_the_files(paths):
    before, event = set(os.listdir("/dev/fd")), threading.Event()
    video = framepick.concat(paths)
    frames = video.iter(cancel=event)
    next(frames)
    event.set()
    with pytest.raises(framepick.CancelledError):
        next(frames)
    with pytest.raises(TimeoutError):
        video.sample(4, timeout=0)
    frames = iter(video)
    next(frames)
    video.close()
    assert set(os.listdir("/dev/fd")) == before


@pytest.mark.parametrize("copy", ["cam2.mov", "cam2.MKV", "cam10.mkv.mp4"])
def test_a_recording_beside_its_converted_copy_is_refused(paths, tmp_path, copy):
    shutil.copy(paths[0], tmp_path / copy)
    for location in (tmp_path, tmp_path / "cam*"):
        with pytest.raises(ValueError, match="same recording in two formats") as refusal:
            framepick.concat(location)
        assert copy in str(refusal.value)
    assert len(framepick.concat([paths[0], tmp_path / copy])) == 60
    assert len(framepick.concat(tmp_path / "*.ts")) == 45


@pytest.mark.parametrize("extension", ["dav", "cine", "MOD", "h263", "rm"])
def test_a_folder_has_the_files_of_recorders_and_cameras(paths, tmp_path, extension):
    (tmp_path / "day").mkdir()
    for name in ("08.00", "08.01"):
        shutil.copy(paths[0], tmp_path / "day" / f"{name}.{extension}")
    assert len(framepick.concat(tmp_path / "day")) == 60
