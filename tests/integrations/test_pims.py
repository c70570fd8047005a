"""framepick.pims against pims' own reader, and under trackpy and dask."""

import json
import pickle

import dask.array
import numpy as np
import pims
import pytest
import trackpy

import framepick
from corpus.oracle import bar_number
from framepick.pims import Reader


@pytest.fixture
def path(corpus):
    return str(corpus("plain_h264.mp4"))


def test_pims_open_prefers_it(corpus, path):
    assert type(pims.open(path)) is Reader
    assert type(pims.open(str(corpus("plain_vp9.webm")), as_grey=True)) is Reader


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_vp9.mp4", "plain_mpeg4.mov"])
def test_same_as_the_indexed_reader(corpus, name):
    ours, theirs = Reader(corpus(name)), pims.PyAVReaderIndexed(corpus(name))
    assert (ours.shape, ours.pixel_type) == (theirs.shape, theirs.pixel_type)
    assert ours.toc["ts"][:90] == theirs.toc["ts"][:90]
    for number in (0, 1, 50, 21, -1):
        mine, other = ours[number], theirs[number]
        assert type(mine) is pims.Frame and mine.frame_no == other.frame_no
        # PyAV brings its own FFmpeg, whose rounding may differ.
        assert np.abs(np.asarray(mine, int) - np.asarray(other, int)).max() <= 3
    for reader in (ours, theirs):
        with pytest.raises(IndexError):
            reader[100]


def test_same_times_as_the_timed_reader(path):
    ours, theirs = Reader(path), pims.PyAVReaderTimed(path)
    assert (ours.frame_rate, ours.duration) == pytest.approx((theirs.frame_rate, theirs.duration))
    assert ours[30].metadata == pytest.approx(theirs[30].metadata)


def test_a_saved_toc_is_accepted_and_checked(path):
    toc = json.loads(json.dumps(pims.PyAVReaderIndexed(path).toc))
    reader = Reader(path, toc=toc)
    assert reader.toc == toc and bar_number(reader[99]) == 99
    assert len(Reader(path, json.loads(json.dumps(Reader(path).toc)))) == 100
    with pytest.raises(framepick.StaleIndexError, match="toc"):
        Reader(path, toc={"lengths": [1], "ts": [0]})


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_no_final_frame_is_lost(path, threads):
    frames = [(frame.frame_no, bar_number(frame)) for frame in Reader(path, threads=threads)]
    assert frames == [(number, number) for number in range(100)]


def test_slices_pipelines_and_pickles(path):
    reader = Reader(path, as_grey=True, dtype=np.uint16)
    assert [frame.frame_no for frame in reader[90::4][::-1]] == [98, 94, 90]
    assert pims.pipeline(np.transpose)(reader)[3].shape == (160, 120)
    copy = pickle.loads(pickle.dumps(reader))
    assert (copy[7].shape, copy[7].dtype) == (copy.frame_shape, copy.pixel_type)
    assert copy.frame_shape == (120, 160) and np.array_equal(copy[7], reader[7])


@pytest.mark.parametrize("processes", [1, 2])
def test_trackpy_follows_a_moving_spot(encode, processes):
    spot = "geq=lum='16+200*exp(-(pow(X-20-2*N,2)+pow(Y-32,2))/12)':cb=128:cr=128"
    pictures = f'-f lavfi -i "color=s=96x64:r=10:d=2.5,format=yuv420p,{spot}"'
    reader = Reader(encode("spot.mp4", "-c:v libx264 -crf 10 -g 8", src=pictures), as_grey=True)
    found = trackpy.batch(reader, 11, topn=1, processes=processes)
    assert found["frame"].tolist() == list(range(25))
    assert found["x"].to_numpy() == pytest.approx(20 + 2 * np.arange(25), abs=0.3)


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_dask_takes_a_video_lazily(path, scheduler):
    video = framepick.open(path)
    opening = video.stats.pictures_decoded
    lazy = dask.array.from_array(video, chunks=(10, -1, -1, -1))
    assert video.stats.pictures_decoded == opening
    cut = lazy[35:62, 10:20].compute(scheduler=scheduler, num_workers=2)
    assert np.array_equal(cut, video.serial(range(35, 62)).data[:, 10:20])


def test_the_operators_limits_hold_unless_the_caller_has_others(path, monkeypatch):
    monkeypatch.setenv("FRAMEPICK_MAX_FRAMES", "99")
    with pytest.raises(framepick.LimitError, match="max_frames"):
        Reader(path)
    assert len(Reader(path, limits=framepick.Limits())) == 100
