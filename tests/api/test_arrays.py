"""What comes back: arrays, their memory, and the video as a lazy array."""

import gc
import pickle

import numpy as np
import pytest

import framepick
from corpus.oracle import bar_number


@pytest.fixture
def video(corpus):
    with framepick.open(corpus("plain_h264.mp4")) as video:
        yield video


@pytest.fixture(scope="module")
def everything(corpus):
    return framepick.open(corpus("plain_h264.mp4")).serial(range(100)).data


def test_facts(video):
    assert (len(video), video.shape, video.ndim) == (100, (100, 120, 160, 3), 4)
    assert video.dtype == np.uint8
    assert video.timestamps == pytest.approx(np.arange(100) / 25)
    assert video.durations == pytest.approx(np.full(100, 1 / 25))
    assert video.keyframes[0] == 0
    assert (video.metadata.codec, video.metadata.fps) == ("h264", pytest.approx(25))
    assert "100 frames, 160x120, 25 fps, h264" in repr(video)
    assert framepick.ffmpeg_version()


def test_stats_add_up(video):
    before = video.stats.pictures_decoded
    frames = video.frames([10, 90])
    assert video.stats.pictures_decoded - before == frames.stats.pictures_decoded > 0


def test_results_are_the_callers_own(video, everything):
    video[7][:] = 0
    video.timestamps[:] = 0
    assert np.array_equal(video[7], everything[7])
    assert video.timestamps[1] > 0


@pytest.mark.parametrize("dtype", [np.uint8, "uint16", np.dtype("float32")])
def test_frames_are_not_copied_and_outlive_the_video(corpus, dtype):
    with framepick.open(corpus("plain_h264.mp4")) as video:
        data = video.frames([4, 2], dtype=dtype).data
        expected = video.serial([4, 2], dtype=dtype).data.copy()
    del video
    gc.collect()
    assert data.dtype == dtype and not data.flags.owndata
    assert data.flags.writeable and data.flags.c_contiguous and data.flags.aligned
    assert np.array_equal(data, expected)


def test_empty_requests(video):
    assert video.frames([], dtype="float32", layout="NCHW").data.shape == (0, 3, 120, 160)
    assert video[5:5].shape == (0, 120, 160, 3)
    assert video.clips([], 4).data.shape == (0, 4, 120, 160, 3)
    assert video.frames([], out=np.empty((0, 120, 160, 3), np.uint8)).indices.shape == (0,)
    assert list(video.iter([])) == []


def test_clips_shape_every_field(video, everything):
    clips = video.clips([10, 50], 3, stride=2)
    assert clips.indices.tolist() == [[10, 12, 14], [50, 52, 54]]
    assert clips.timestamps.shape == clips.durations.shape == clips.damaged.shape == (2, 3)
    assert np.array_equal(clips.data, everything[clips.indices])


@pytest.mark.parametrize(
    "key",
    [
        np.s_[-1],
        np.s_[::-7],
        np.s_[[5, 5, 2]],
        np.s_[3, 10:20],
        np.s_[3, 4, 5, 1],
        np.s_[:, 60],
        np.s_[90:10:-9, ::2, -5:, 0],
        np.s_[:3, :, ::-1],
        np.s_[..., 0],
        np.s_[2, ..., None],
        np.s_[None, 2:4, 1],
        np.s_[None, 2],
        np.s_[[1, 9], :, [0, 5]],
        np.s_[[1, 9], [3, 4]],
        np.s_[4, :, [0, 5]],
        np.s_[2:5, [0, 5]],
        np.s_[2:5, np.eye(120, 160, dtype=bool)],
        np.s_[0:0, 0:0, 0:0, 0:0],
        np.s_[...],
        (),
    ],
    ids=lambda key: repr(key)[:60],
)
def test_indexing_is_numpys(video, everything, key):
    assert np.array_equal(video[key], everything[key])


@pytest.mark.parametrize("key", [np.s_[0, 0, 0, 0, 0], np.s_[..., 0, ...], np.s_[:, 120]])
def test_bad_tuples(video, key):
    with pytest.raises(IndexError):
        video[key]


def test_a_row_of_every_frame_costs_only_the_rows(corpus, everything):
    limits = framepick.Limits(max_output_bytes=everything[:10].nbytes)
    video = framepick.open(corpus("plain_h264.mp4"), limits=limits)
    assert np.array_equal(video[:, 60], everything[:, 60])
    with pytest.raises(framepick.LimitError):
        video[:, :60]


def test_as_array(video, everything):
    assert np.array_equal(np.asarray(video), everything)
    assert np.asarray(video.frames([1]), np.float64).dtype == np.float64


def test_iteration(video):
    assert [bar_number(frame) for frame in video] == list(range(100))
    assert [bar_number(frame) for frame in reversed(video)] == list(range(99, -1, -1))
    small = list(video.iter([9, 3], size=(30, 40), layout="NCHW"))
    assert np.array_equal(small, video.frames([9, 3], size=(30, 40), layout="NCHW").data)


def test_out_is_filled_in_place(video, everything):
    batch = np.zeros((2, 3, 120, 160, 3), np.uint8)
    out = batch[1]
    assert video.sample(3, out=out).data is out
    assert np.array_equal(out, everything[[0, 49, 99]]) and not batch[0].any()
    video.clips([10, 20], 3, out=batch)
    assert np.array_equal(batch[1], everything[20:23])
    floats = np.zeros((1, 120, 160, 3), np.float32)
    video.serial([5], dtype="float32", out=floats)
    assert np.array_equal(floats, video.frames([5], dtype="float32").data)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (np.zeros((2, 160, 120, 3), np.uint8), ValueError, r"\(2, 120, 160, 3\)"),
        (np.zeros((2, 120, 160, 3), np.int8), ValueError, "dtype"),
        (np.zeros((2, 120, 160, 3), np.uint8, order="F"), ValueError, "contiguous"),
        (np.broadcast_to(np.uint8(0), (2, 120, 160, 3)), ValueError, "writable"),
        (bytearray(2 * 120 * 160 * 3), TypeError, "bytearray"),
    ],
    ids=["shape", "dtype", "order", "read-only", "type"],
)
def test_unusable_out(video, out, error, message):
    with pytest.raises(error, match=message):
        video.frames([0, 1], out=out)
    assert not np.any(out)


def test_planes_keep_their_depth(corpus):
    planes = framepick.open(corpus("h264_10bit.mkv")).planes(-1)
    assert [plane.shape for plane in planes] == [(120, 160), (60, 80), (60, 80)]
    assert planes[0].dtype == np.uint16 and 255 < planes[0].max() < 1024


def test_results_pickle(video):
    frames = video.sample(2)
    copy = pickle.loads(pickle.dumps(frames))
    assert np.array_equal(copy.data, frames.data) and copy.stats == frames.stats
    for value in (video.metadata, video.plan([5, 70]), video.index, video.verify()):
        assert pickle.loads(pickle.dumps(value)) == value
