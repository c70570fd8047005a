"""Paths, buffers and file objects, and the errors that they give."""

import errno
import gzip
import io
import mmap
import os
import pickle
import shutil
import tarfile
import warnings
import zipfile

import numpy as np
import pytest

import framepick
from corpus.oracle import bar_number


@pytest.fixture
def path(corpus):
    return corpus("plain_h264.mp4")


def assert_reads(source):
    with framepick.open(source) as video:
        assert [bar_number(frame) for frame in video[[99, 0, 50]]] == [99, 0, 50]


class Plain:
    """Not an io class: `read` alone."""

    def __init__(self, data):
        self.inner = io.BytesIO(data)

    def read(self, size):
        return self.inner.read(min(size, 1000))


class Seekable(Plain):
    def seek(self, offset, whence=0):
        return self.inner.seek(offset, whence)


class OnlyReadinto(io.BufferedIOBase):
    def __init__(self, data):
        self.inner = io.BytesIO(data)

    def readinto(self, buffer):
        return self.inner.readinto(buffer)


class Failing(io.BytesIO):
    error = None

    def read(self, size):
        if self.error:
            raise self.error
        return super().read(size)


@pytest.mark.parametrize(
    "wrap",
    [
        bytes,
        bytearray,
        memoryview,
        lambda data: np.frombuffer(data, np.uint8),
        lambda data: np.repeat(np.frombuffer(data, np.uint8), 2)[::2],
        io.BytesIO,
        Plain,
        Seekable,
        OnlyReadinto,
        lambda data: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(data))),
    ],
)
def test_kinds_of_source(path, wrap):
    assert_reads(wrap(path.read_bytes()))


def test_archive_members(path, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(path, "a.mp4")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert_reads(archive.open("a.mp4"))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(path, "a.mp4")
    for mode in ("r", "r|"):
        with tarfile.open(tmp_path / "a.tar", mode) as archive:
            assert_reads(archive.extractfile(archive.next()))


def test_buffers_are_borrowed_until_closing(path):
    data = bytearray(path.read_bytes())
    video = framepick.open(data)
    with pytest.raises(BufferError):
        data.clear()
    video.close()
    data.clear()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        assert_reads(mapped)


@pytest.mark.parametrize("mode", ["rb", "r+b"])
def test_files_are_read_whole_and_left_open(path, tmp_path, mode):
    with open(shutil.copy(path, tmp_path), mode) as file:
        file.read(100)
        assert_reads(file)
        assert not file.closed


def test_two_videos_may_take_turns_on_one_file(path):
    file = Seekable(path.read_bytes())
    first, second = framepick.open(file), framepick.open(file)
    assert [bar_number(video[n]) for n, video in enumerate([first, second] * 2)] == [0, 1, 2, 3]


def test_a_file_moved_during_a_read_is_noticed(path):
    class Shared(io.BytesIO):
        def read(self, size):
            self.seek(1, os.SEEK_CUR)
            return super().read(size)

    with pytest.raises(OSError, match="moved"):
        framepick.open(Shared(path.read_bytes()))


@pytest.mark.parametrize(
    "error", [KeyError("mine"), InterruptedError(), FileNotFoundError(), KeyboardInterrupt()]
)
@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_h264.ts"])
def test_a_files_own_exception_comes_through(corpus, name, error):
    file = Failing(corpus(name).read_bytes())
    video = framepick.open(file)
    file.error = error
    for call in (lambda: framepick.open(file), lambda: video.sample(8), lambda: list(video)):
        with pytest.raises(type(error)) as caught:
            call()
        assert caught.value is error
    file.error = None
    assert bar_number(video[70]) == 70


def test_wrong_kinds_of_source(path):
    with path.open() as text, pytest.raises(TypeError, match="'rb'"):
        framepick.open(text)
    for source in (None, 3, [path]):
        with pytest.raises(TypeError, match="source must be"):
            framepick.open(source)
    with pytest.raises(ValueError, match="null"):
        framepick.open("a\0b")
    with pytest.raises(framepick.FormatError):
        framepick.open(b"")


def test_paths_need_not_be_utf8(path, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9 %d:1.mp4")
    with pytest.raises(FileNotFoundError) as caught:
        framepick.open(odd)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(odd))
    shutil.copy(path, odd)
    assert_reads(odd)
    assert_reads(str(odd))


def test_system_errors_are_pythons(tmp_path):
    with pytest.raises(IsADirectoryError) as caught:
        framepick.open(tmp_path)
    assert str(tmp_path) in str(caught.value)
    with pytest.raises(FileNotFoundError) as caught:
        framepick.Index.load(tmp_path / "index")
    assert caught.value.filename == str(tmp_path / "index")


def test_errors_are_typed_named_and_picklable(corpus, path, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    index = framepick.open(corpus("plain_vp9.webm")).index
    failures = {
        framepick.FormatError: lambda: framepick.open(tmp_path / "notes.mp4"),
        framepick.LimitError: lambda: framepick.open(path, limits=framepick.Limits(max_pixels=9)),
        framepick.StaleIndexError: lambda: framepick.open(path, index=index),
        framepick.DamagedFrameError: lambda: framepick.open(corpus("mjpeg_blank_packet.mov"))[50],
    }
    for kind, fail in failures.items():
        with pytest.raises(kind, match=r"\.(mp4|mov)") as caught:
            fail()
        copy = pickle.loads(pickle.dumps(caught.value))
        assert type(copy) is kind and isinstance(copy, framepick.Error)
        assert str(copy) == str(caught.value)


def test_damage_is_warned_of_once_per_video_at_the_callers_line(corpus):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            video = framepick.open(corpus("h264_noise.mp4"))
            assert video.frames(range(100)).damaged.any()
            list(video)
    assert [(w.category, w.filename) for w in caught] == [(framepick.DamageWarning, __file__)] * 2
