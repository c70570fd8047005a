"""Rows of datasets, and URLs that fsspec opens."""

import os
import pickle
import sys
import zipfile

import fsspec
import pytest
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem

import framepick
from corpus.oracle import bar_number


class Bucket(AbstractFileSystem):
    """Stands for a cloud's storage: it serves local files in ranges, given the token."""

    protocol, cachable = "bucket", False

    def _open(self, path, mode="rb", block_size=None, **_):
        if self.storage_options.get("token") != {"key": 1}:
            raise PermissionError(path)
        path = "/" + path.partition("/")[2].partition("?")[0]
        return BucketFile(self, path, mode, block_size or "default", size=os.path.getsize(path))


class BucketFile(AbstractBufferedFile):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, cache_type="none", **options)
        self.process = os.getpid()

    def _fetch_range(self, start, end):
        assert self.process == os.getpid()
        with open(self.path, "rb") as file:
            return os.pread(file.fileno(), end - start, start)


fsspec.register_implementation("bucket", Bucket)
TOKEN = {"token": {"key": 1}}


@pytest.fixture
def path(corpus):
    return corpus("plain_h264.mp4")


@pytest.fixture
def archive(path, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.write(path, "clips/[1].mp4")
    return tmp_path / "all.zip"


def assert_reads_and_pickles(source, **options):
    video = framepick.open(source, **options)
    copy = pickle.loads(pickle.dumps(video))
    assert (bar_number(video[70]), bar_number(copy[33]), copy.name) == (70, 33, video.name)
    [sampled] = framepick.sample_many([source], 2, **options)
    assert sampled.indices.tolist() == [0, 99]
    return video


def test_rows(path, archive):
    data = path.read_bytes()
    assert assert_reads_and_pickles({"path": "gone.mp4", "bytes": data}).name == "gone.mp4"
    assert_reads_and_pickles({"path": None, "bytes": data})
    assert_reads_and_pickles({"path": str(path), "bytes": None})
    assert_reads_and_pickles({"path": f"zip://clips/[1].mp4::{archive}", "bytes": None})
    with pytest.raises(framepick.FormatError, match=r"junk\.mp4"):
        framepick.open({"path": "junk.mp4", "bytes": b"junk"})
    with pytest.raises(TypeError, match="label"):
        framepick.open({"video": path, "label": 1})


def test_urls(path, archive):
    fsspec.filesystem("memory").pipe("a.mp4", path.read_bytes())
    assert_reads_and_pickles("memory://a.mp4")
    url = f"zip://clips/[1].mp4::bucket://me:secret@host{archive}?secret"
    video = assert_reads_and_pickles(url, storage_options={"bucket": TOKEN})
    assert video.name == f"zip://clips/[1].mp4::bucket://host{archive}"
    with pytest.raises(FileNotFoundError):
        framepick.open("memory://missing.mp4")
    with pytest.raises(PermissionError):
        framepick.open(f"bucket://host{path}")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_makes_a_connection_of_its_own(path):
    video = assert_reads_and_pickles(f"bucket://host{path}", storage_options=TOKEN)
    if (child := os.fork()) == 0:
        try:
            os._exit(bar_number(video[42]))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 42


def test_a_scheme_that_nothing_opens_is_named(monkeypatch):
    with pytest.raises(ValueError, match="nonesuch"):
        framepick.open("nonesuch://a.mp4")
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(ValueError, match="memory"):
        framepick.open("memory://a.mp4")
