"""File objects that forked children inherit, and with them the file's position."""

import gzip
import io
import os
import tarfile
import zipfile

import numpy as np
import pytest

import framepick

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def path(encode):
    return encode("raw.avi", "-c:v rawvideo -pix_fmt gray")


def in_tar(path, folder, mode=""):
    with tarfile.open(folder / "a.tar", f"w:{mode}") as archive:
        archive.add(path, "a.avi")
    return tarfile.open(folder / "a.tar").extractfile("a.avi")


def in_zip(path, folder, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(folder / "a.zip", "w", compression) as archive:
        archive.write(path, "a.avi")
    return zipfile.ZipFile(folder / "a.zip").open("a.avi")


def in_zip_in_tar(path, folder):
    in_zip(path, folder).close()
    return zipfile.ZipFile(in_tar(folder / "a.zip", folder)).open("a.avi")


def in_gzip(path, folder):
    (folder / "a.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    return gzip.GzipFile(folder / "a.gz")


class Wrapper:
    def __init__(self, file):
        self.read, self.seek = lambda size: file.read(size), file.seek


RIGHT, WRONG, REFUSED = 0, 1, 2
FILES = {
    "tar": (in_tar, RIGHT),
    "zip": (in_zip, RIGHT),
    "zip in tar": (in_zip_in_tar, RIGHT),
    "wrapped memory": (lambda path, folder: Wrapper(io.BytesIO(path.read_bytes())), RIGHT),
    "wrapped file": (lambda path, folder: Wrapper(path.open("rb")), REFUSED),
    "tar.gz": (lambda path, folder: in_tar(path, folder, "gz"), REFUSED),
    "deflated zip": (lambda path, folder: in_zip(path, folder, zipfile.ZIP_DEFLATED), REFUSED),
    "gzip": (in_gzip, REFUSED),
}


def fork_reader(video, frames, right):
    if child := os.fork():
        return child
    status = WRONG
    try:
        status = RIGHT if all(np.array_equal(video[n], right[n]) for n in frames) else WRONG
    except OSError as error:
        status = REFUSED if "open it in each process" in str(error) else WRONG
    finally:
        os._exit(status)


@pytest.mark.parametrize("join", [False, True], ids=["open", "concat"])
@pytest.mark.parametrize("kind", FILES)
def test_children_read_rightly_or_not_at_all_and_never_disturb_the_parent(
    path, tmp_path, kind, join
):
    make, outcome = FILES[kind]
    right, file = framepick.open(path)[:], make(path, tmp_path)
    # So many parts that the first is closed, and opened again in each child.
    video = framepick.concat([file] + [path] * 40) if join else framepick.open(file)
    children = [fork_reader(video, range(90 - first, 20, -9), right) for first in range(3)]
    np.testing.assert_array_equal(video[30], right[30])
    ends = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
    assert ends == [outcome] * 3
    for frame in (40, 50, 99):
        np.testing.assert_array_equal(video[frame], right[frame])
