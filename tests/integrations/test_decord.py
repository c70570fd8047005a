"""framepick.decord against decord."""

import pickle
import subprocess
import sys

import decord as theirs
import numpy as np
import pytest
import torch

from corpus.oracle import bar_number
from framepick import decord as ours


@pytest.fixture
def path(corpus):
    return str(corpus("plain_h264.mp4"))


def both(path, **options):
    return [library.VideoReader(path, ctx=library.cpu(0), **options) for library in (ours, theirs)]


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_h264.mkv", "h264_rotated.mp4"])
def test_same_frames_and_facts(corpus, name):
    mine, other = both(str(corpus(name)))
    assert len(mine) == len(other)
    assert mine.get_avg_fps() == other.get_avg_fps()
    assert mine.get_key_indices() == other.get_key_indices()
    for key in (3, -1, [0, 50, 99], range(100)):
        spans = mine.get_frame_timestamp(key)
        np.testing.assert_allclose(spans, other.get_frame_timestamp(key), atol=1e-6, strict=True)
    reads = [
        lambda reader: reader[np.int64(7)],
        lambda reader: reader[-1],
        lambda reader: reader[10:60:9],
        lambda reader: reader.get_batch([70, 3, 3, -2]),
        lambda reader: reader.get_batch(np.linspace(0, 99, 8)),
        lambda reader: reader.get_batch([]),
    ]
    for read in reads:
        got, expected = read(mine), read(other)
        assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
        assert np.array_equal(got.asnumpy(), expected.asnumpy())


def test_same_cursor(path):
    def walk(reader):
        moves = [
            lambda: None,
            lambda: reader.skip_frames(3),
            lambda: reader.seek(47),
            lambda: reader.seek(39),
            lambda: reader.seek(95),
            lambda: reader.seek_accurate(47),
            lambda: reader[12],
            lambda: reader.get_batch([30, 5]),
            lambda: reader.seek_accurate(99),
        ]
        seen = []
        for move in moves:
            move()
            seen.append(bar_number(reader.next().asnumpy()))
        with pytest.raises(StopIteration):
            reader.next()
        return seen + [bar_number(frame.asnumpy()) for frame in reader]

    mine, other = both(path)
    assert walk(mine) == walk(other)


@pytest.mark.parametrize("size", [{"width": 80, "height": 60}, {"width": 96}])
def test_resizing_natural_footage_is_close(corpus, size):
    readers = both(str(corpus("vtest.avi")), **size)
    got, expected = (reader[4].asnumpy().astype(float) for reader in readers)
    assert got.shape == expected.shape
    assert np.abs(got - expected).mean() < 2


@pytest.mark.parametrize("library", [ours, theirs], ids=["framepick", "decord"])
def test_same_behaviour(library, path, encode):
    with open(path, "rb") as file:
        reader = library.VideoReader(file, ctx=theirs.cpu(0), num_threads=1)
    frame = reader[9]
    for _ in range(3):
        array = frame.asnumpy()
        assert bar_number(array) == 9
        array[:] = 0
    indices = np.array([-1])
    with library.bridge.use_torch():
        assert reader.get_batch(indices).dtype == reader[0].dtype == torch.uint8
    assert hasattr(reader[0], "asnumpy") and indices[0] == -1

    sound = str(encode("sound.wav", "", src="-f lavfi -i sine=duration=1"))
    for error, fail in [
        (IndexError, lambda: reader[100]),
        (IndexError, lambda: reader.get_batch([0, -101])),
        (IndexError, lambda: reader.get_frame_timestamp(100)),
        (AssertionError, lambda: reader.seek(100)),
        (AssertionError, lambda: reader.skip_frames(0)),
        (AssertionError, lambda: library.bridge.set_bridge("jax")),
        (RuntimeError, lambda: library.VideoReader(path + ".missing")),
        (library.DECORDError, lambda: library.VideoReader(sound)),
        (library.DECORDError, lambda: library.VideoReader(path, ctx=library.gpu(0))),
    ]:
        with pytest.raises(error):
            fail()


@pytest.mark.filterwarnings("ignore::framepick.DamageWarning")
def test_fault_tolerance(corpus):
    damaged = corpus("mjpeg_blank_packet.mov")
    for tolerance in (-1, 1, 0.05):
        assert bar_number(ours.VideoReader(damaged, fault_tol=tolerance)[50].asnumpy()) in (49, 51)
    with pytest.raises(ours.DECORDLimitReachedError):
        list(ours.VideoReader(damaged, fault_tol=0))


def test_what_is_not_supported_says_so(path):
    with pytest.raises(NotImplementedError, match="framepick"):
        ours.VideoLoader(path)


def test_pickles_and_needs_neither_decord_nor_torch(path):
    assert bar_number(pickle.loads(pickle.dumps(ours.VideoReader(path)))[5].asnumpy()) == 5
    script = (
        "import sys; sys.modules.update(decord=None, torch=None); from framepick import decord;"
        "print(decord.VideoReader(sys.argv[1])[0].asnumpy().shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path]) == b"(120, 160, 3)\n"
