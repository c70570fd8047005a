"""`sample_many`: results and errors keep their videos' places."""

import itertools

import numpy as np
import pytest

import framepick


@pytest.fixture
def path(corpus):
    return corpus("plain_h264.mp4")


def test_each_place_has_frames_or_the_error(corpus, path, tmp_path):
    other = corpus("plain_vp9.webm")
    sources = [None, path, tmp_path / "missing", 3, b"junk", other.read_bytes(), None]
    results = list(framepick.sample_many(sources, 3, size=32, start="0:01", threads=2))
    kinds = [TypeError, framepick.Frames, FileNotFoundError, TypeError, framepick.FormatError]
    assert [type(result) for result in results] == [*kinds, framepick.Frames, TypeError]
    for result, source in ((results[1], path), (results[5], other)):
        assert np.array_equal(result.data, framepick.open(source).sample(3, size=32, start=1).data)


def test_sources_may_be_endless(path):
    counter = itertools.count()
    results = framepick.sample_many((path for _ in counter), fps=1, threads=2)
    assert all(isinstance(result, framepick.Frames) for result in itertools.islice(results, 3))
    assert next(counter) < 20


def test_a_failing_listing_is_raised_after_the_videos_before_it(path):
    def listing():
        yield path
        raise LookupError("mine")

    results = framepick.sample_many(listing(), 2)
    assert next(results).indices.tolist() == [0, 99]
    with pytest.raises(LookupError, match="mine"):
        next(results)


def test_an_interrupt_is_raised_not_yielded(path):
    def listing():
        yield path
        raise KeyboardInterrupt

    class File:
        def read(self, size):
            raise KeyboardInterrupt

    for sources in (listing(), [File()]):
        with pytest.raises(KeyboardInterrupt):
            list(framepick.sample_many(sources, 2))


def test_bad_arguments_fail_at_once(path):
    with pytest.raises(TypeError, match="list of paths"):
        framepick.sample_many(str(path), 2)
    with pytest.raises(TypeError, match="out"):
        framepick.sample_many([path], 2, out=np.empty(1))
    with pytest.raises(ValueError, match="count"):
        framepick.sample_many([path], -2)


def test_damage_is_warned_of(corpus):
    with pytest.warns(framepick.DamageWarning, match="h264_noise"):
        list(framepick.sample_many([corpus("h264_noise.mp4")], 100))
