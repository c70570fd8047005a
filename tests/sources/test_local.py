"""File objects, archive members, fsspec's files and pipes."""

import io
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import fsspec
import numpy as np
import pytest

import framepick
from corpus.builders import source

pytest_plugins = ["servers.fixtures"]


@pytest.fixture(params=["mp4", "mkv", "ts"])
def path(request, encode):
    return encode(f"small.{request.param}", "-c:v libx264 -g 20")


class Custom(io.RawIOBase):
    """Reads at most 999 bytes at a time, and calls `before_read` first."""

    def __init__(self, path, can_seek=True):
        self.content = io.BytesIO(path.read_bytes())
        self.can_seek = can_seek
        self.before_read = lambda: None
        self.bytes_read = 0

    def readable(self):
        return True

    def seekable(self):
        return self.can_seek

    def seek(self, *where):
        return self.content.seek(*where)

    def readinto(self, buffer):
        self.before_read()
        count = self.content.readinto(memoryview(buffer)[:999])
        self.bytes_read += count
        return count


class UnpluggedError(Exception):
    pass


def unplugged():
    raise UnpluggedError


def test_an_open_file_is_read_from_its_start_and_left_open(path, assert_same_frames):
    with open(path, "rb") as file:
        file.read(100)
        with framepick.open(file) as video:
            assert_same_frames(video, path)
        assert not file.closed


@pytest.mark.parametrize("can_seek", [True, False])
def test_short_reads(path, assert_same_frames, can_seek):
    assert_same_frames(framepick.open(Custom(path, can_seek)), path)


def test_a_file_object_is_read_only_where_needed(long_video):
    file = Custom(long_video())
    video = framepick.open(file)
    video.sample(8)
    assert video.stats.bytes_read == file.bytes_read <= 0.06 * long_video().stat().st_size


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_member(path, tmp_path, assert_same_frames, compression):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", compression) as archive:
        archive.writestr("first", "Something else")
        archive.write(path, "video")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive, archive.open("video") as member:
        assert_same_frames(framepick.open(member), path)


@pytest.mark.parametrize("mode", [":", ":gz", "|", "|gz"])
def test_a_tar_member(path, tmp_path, assert_same_frames, mode):
    with tarfile.open(str(tmp_path / "a.tar"), f"w{mode}") as archive:
        archive.add(path, "video")
    with tarfile.open(str(tmp_path / "a.tar"), f"r{mode}") as archive:
        assert_same_frames(framepick.open(archive.extractfile(archive.next())), path)


def test_fsspec_files(path, nginx, assert_same_frames, loopback_only):
    fsspec.filesystem("memory").pipe(path.name, path.read_bytes())
    for url in (f"file://{path}", f"memory://{path.name}", nginx.url + nginx.publish(path)):
        with fsspec.open(url) as file:
            assert_same_frames(framepick.open(file), path)


@pytest.mark.parametrize("can_seek", [True, False])
def test_an_exception_while_opening_passes_through(path, can_seek):
    file = Custom(path, can_seek)
    file.before_read = unplugged
    with pytest.raises(UnpluggedError):
        framepick.open(file)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_later_exception_passes_through_and_does_no_harm(long_video, assert_same_frames, suffix):
    path = long_video(f"long.{suffix}")
    file = Custom(path)
    video = framepick.open(file)
    file.before_read = unplugged
    for read in (lambda: video.sample(8), lambda: video[4000], lambda: list(video)):
        with pytest.raises(UnpluggedError):
            read()
    file.before_read = lambda: None
    assert_same_frames(video, path)


def test_threads_share_a_file_object(long_video, assert_same_frames):
    video = framepick.open(Custom(long_video()))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda count: assert_same_frames(video, long_video(), count), range(4, 12)))


def test_a_fork_during_a_read_gives_the_child_an_error_and_no_hang(long_video):
    file = Custom(long_video())
    video = framepick.open(file, threads=1)
    reading, forked = threading.Event(), threading.Event()
    file.before_read = lambda: (reading.set(), forked.wait())

    def in_child():
        with pytest.raises(OSError, match="forked"):
            video.sample(4)

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    with ThreadPoolExecutor(1) as pool:
        in_parent = pool.submit(video.sample, 4)
        reading.wait()
        child.start()
        forked.set()
        assert len(in_parent.result().data) == 4
    child.join(60)
    assert child.exitcode == 0


def test_a_file_that_shrank_is_an_error(long_video, tmp_path):
    path = shutil.copy(long_video(), tmp_path / "shrinking.mp4")
    video = framepick.open(path)
    os.truncate(path, 1000)
    with pytest.raises(OSError, match="shorter"):
        video.sample(8)


def test_a_folder_is_an_error(tmp_path):
    with pytest.raises(IsADirectoryError):
        framepick.open(tmp_path)


def test_a_pipe_is_spooled(path, assert_same_frames):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        assert_same_frames(framepick.open(cat.stdout), path)


def test_a_named_pipe_is_spooled_once_it_has_a_writer(path, tmp_path, assert_same_frames):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(TimeoutError):
        framepick.open(pipe, limits=framepick.Limits(timeout=0.1))
    threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()], daemon=True).start()
    assert_same_frames(framepick.open(pipe), path)


def test_an_endless_stream_meets_the_limit():
    limits = framepick.Limits(max_spool_bytes=1 << 20)
    with pytest.raises(framepick.LimitError, match="max_spool_bytes"):
        framepick.open("/dev/zero", limits=limits)


def test_a_stream_that_is_no_video_is_refused_from_its_start():
    limits = framepick.Limits(max_spool_bytes=20 << 20)
    with pytest.raises(framepick.FormatError, match="not a video"):
        framepick.open("/dev/zero", limits=limits)


def test_a_long_stream_that_is_a_video_is_copied_whole(long_video, assert_same_frames):
    with subprocess.Popen(["cat", long_video()], stdout=subprocess.PIPE) as cat:
        assert_same_frames(framepick.open(cat.stdout), long_video())


def test_the_command_reads_standard_input(path, tmp_path):
    command = [sys.executable, "-m", "framepick", "sample", "-", "-n", "4", "-o", "frames.npy"]
    subprocess.run(command, input=path.read_bytes(), cwd=tmp_path, check=True)
    expected = framepick.open(path).sample(4).data
    np.testing.assert_array_equal(np.load(tmp_path / "frames.npy"), expected)


OVERWRITTEN = {
    "a.mp4": "-c:v libx264 -g 20",
    "a.mkv": "-c:v libx264 -g 20",
    "a.ts": "-c:v libx264 -g 20",
    "a.avi": "-c:v rawvideo",
    "a.mov": "-c:v rawvideo -pix_fmt rgb24",
}


@pytest.mark.parametrize("frames", [100, 200], ids=["as long", "longer"])
@pytest.mark.parametrize("name", OVERWRITTEN)
def test_a_file_that_was_overwritten_is_an_error(encode, tmp_path, name, frames):
    path = shutil.copy2(encode(name, OVERWRITTEN[name]), tmp_path / name)
    other = encode(name, OVERWRITTEN[name], src=source(frames, then="negate"))
    with open(path, "rb") as file:
        videos = [framepick.open(path), framepick.open(file)]
    path.write_bytes(other.read_bytes().ljust(path.stat().st_size, b"\0"))
    for video in videos * 2:
        with pytest.raises(OSError, match="overwritten since it was opened"):
            video.frames([45])


@pytest.mark.parametrize("frames", [100, 130], ids=["as long", "longer"])
@pytest.mark.parametrize("name", ["a.avi", "a.mov", "a.mkv", "a.nut"])
def test_a_rewrite_that_changes_only_a_few_frames_is_an_error(encode, tmp_path, name, frames):
    raw = "-c:v rawvideo -pix_fmt uyvy422 -bitexact"
    box = r"drawbox=20:60:4:4:red:fill:enable=eq(n\,45)"
    path = shutil.copy2(encode(name, raw), tmp_path / name)
    other = encode(name, raw, src=source(frames, then=box))
    video = framepick.open(path)
    path.write_bytes(other.read_bytes())
    with pytest.raises(OSError, match="overwritten since it was opened"):
        video.frames([45])


def test_a_file_that_was_seen_cut_short_stays_refused(encode, tmp_path):
    path = shutil.copy2(encode("raw.avi", "-c:v rawvideo -pix_fmt gray"), tmp_path / "a.avi")
    video, data = framepick.open(path), path.read_bytes()
    for content in (b"", data + b"more"):
        path.write_bytes(content)
        with pytest.raises(OSError, match="since it was opened"):
            video.frames([45])


def test_a_large_file_may_be_renamed_linked_or_protected(encode, tmp_path, assert_same_frames):
    original = encode("raw.avi", "-c:v rawvideo -pix_fmt gray")
    path = shutil.copy2(original, tmp_path / "a.avi")
    video = framepick.open(path)
    path.chmod(0o400)
    os.link(path.rename(tmp_path / "b.avi"), tmp_path / "c.avi")
    assert_same_frames(video, original)


def append(path):
    with open(path, "ab") as file:
        file.write(bytes(1000))


def replace(path):
    path.with_name("new").write_bytes(b"something else")
    path.with_name("new").replace(path)


@pytest.mark.parametrize("change", [append, os.utime, os.unlink, replace])
def test_a_file_whose_content_stays_is_still_read(path, tmp_path, assert_same_frames, change):
    copy = shutil.copy2(path, tmp_path / path.name)
    video = framepick.open(copy)
    change(copy)
    assert_same_frames(video, path)


def test_a_file_url(path, tmp_path, assert_same_frames):
    copy = shutil.copy(path, tmp_path / "día #1 50%")
    for url in (
        copy.as_uri(),
        copy.as_uri().replace("file://", "FILE://localhost"),
        f"file://{copy}",
    ):
        assert_same_frames(pickle.loads(pickle.dumps(framepick.open(url))), path)
    with pytest.raises(FileNotFoundError, match="absent one"):
        framepick.open((tmp_path / "absent one").as_uri())
    with pytest.raises(ValueError, match="no other host"):
        framepick.open(f"file://elsewhere.invalid{copy}")


def test_an_unsupported_scheme_is_named_and_its_secrets_are_not():
    with pytest.raises(ValueError, match='scheme "rtsp" is not supported') as raised:
        framepick.open("rtsp://me:hush@camera.invalid/live?hush")
    assert "hush" not in str(raised.value)
