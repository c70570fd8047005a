"""Videos that are read where they lie in a tar or a zip."""

import io
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
import zipfile

import fsspec
import pytest

import framepick
from corpus.builders import source
from corpus.oracle import bar_number

pytest_plugins = ["servers.fixtures"]

NAMES = ["a.mp4", "día/" + "long " * 40 + ".MKV", "c.ts"]
OTHERS = ["a.json", "._a.mp4", "__MACOSX/._c.ts", "inner.zip"]


@pytest.fixture
def videos(encode):
    """Each name's file. Their lengths differ."""
    return {
        name: encode(f"a.{name.rpartition('.')[2].lower()}", "-c:v libx264", src=source(n))
        for name, n in zip(NAMES, (20, 30, 40), strict=True)
    }


def pack(path, files, kind):
    """`files` maps names to bytes."""
    if kind.startswith("zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("folder.mp4/", b"")
            for name, data in files.items():
                with archive.open(name, "w", force_zip64=kind == "zip64") as member:
                    member.write(data)
        return path
    layout = {"pax": tarfile.PAX_FORMAT, "gnu": tarfile.GNU_FORMAT}[kind]
    with tarfile.open(path, "w", format=layout) as archive:
        for name, data in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return path


@pytest.fixture(params=["pax", "gnu", "zip", "zip64"])
def archive(request, videos, tmp_path):
    files = {name: path.read_bytes() for name, path in videos.items()}
    others = dict.fromkeys(OTHERS, b"PK\5\6" + bytes(18))
    return pack(tmp_path / "shard", {"first.txt": b"1", **files, **others}, request.param)


def test_each_video_is_listed_and_opens_in_place(archive, videos, assert_same_frames):
    members, data = framepick.members(archive), archive.read_bytes()
    assert [member.name for member in members] == NAMES
    for member in members:
        assert data[member.offset :][: member.size] == videos[member.name].read_bytes()
        video = framepick.open(pickle.loads(pickle.dumps(member)))
        assert video.name == f"{archive}/{member.name}"
        assert_same_frames(pickle.loads(pickle.dumps(video)), videos[member.name])
    assert len({*members, *framepick.members(str(archive))}) == 3


def test_all_that_takes_a_source_takes_a_member(archive):
    members = framepick.members(archive)
    joined = pickle.loads(pickle.dumps(framepick.concat(members)))
    assert (len(joined), bar_number(joined[55])) == (90, 5)
    assert [each.indices[-1] for each in framepick.sample_many(members, 2)] == [19, 29, 39]
    cache = framepick.VideoCache()
    assert [len(cache[member]) for member in members] == [20, 30, 40]
    assert cache[pickle.loads(pickle.dumps(members[0]))] is cache[members[0]]


def test_an_archive_may_be_any_source_that_can_seek(archive):
    data = archive.read_bytes()
    fsspec.filesystem("memory").pipe("shard", data)
    with archive.open("rb") as file:
        for each in (data, file, io.BufferedReader(io.BytesIO(data)), "memory://shard"):
            assert bar_number(framepick.open(framepick.members(each)[2])[33]) == 33


def test_a_member_opens_in_a_worker_with_another_folder(videos, tmp_path, monkeypatch):
    pack(tmp_path / "shard", {"a.mp4": videos["a.mp4"].read_bytes()}, "pax")
    monkeypatch.chdir(tmp_path)
    [member] = framepick.members("shard")
    with multiprocessing.get_context("spawn").Pool(1, os.chdir, ["/"]) as pool:
        assert bar_number(pool.apply(framepick.open, [member])[7]) == 7


@pytest.mark.parametrize("kind", ["pax", "zip"])
def test_a_remote_archive_is_read_only_where_needed(nginx, proxy, videos, tmp_path, kind):
    video = videos["a.mp4"].read_bytes()
    files = {
        f"{n}.{end}": data
        for n in range(9)
        for end, data in [("bin", bytes(1 << 20)), ("mp4", video)]
    }
    url = proxy.url + nginx.publish(pack(tmp_path / "shard", files, kind)) + "?hush"
    members = framepick.members(url, {"header.X-Token": "hush"})
    assert len(members) == 9
    assert proxy.bytes_sent < 1 << 20
    assert "hush" not in repr(members)
    proxy.reset()
    opened = framepick.open(pickle.loads(pickle.dumps(members[8])))
    assert (bar_number(opened[13]), "hush" in opened.name) == (13, False)
    [request] = proxy.requests
    assert request.range.stop == members[8].offset + members[8].size
    assert request.headers["X-Token"] == "hush"
    assert proxy.bytes_sent < len(video) + 2000
    with pytest.raises(OSError, match="no ranges"):
        framepick.members(nginx.url + "/whole/shard")


def test_a_large_remote_member_is_sampled_in_ranges(
    nginx, proxy, long_video, tmp_path, assert_same_frames
):
    files = {"a.bin": bytes(1 << 20), "a.mp4": long_video().read_bytes(), "b.bin": bytes(1 << 20)}
    [member] = framepick.members(proxy.url + nginx.publish(pack(tmp_path / "big", files, "gnu")))
    proxy.reset()
    assert_same_frames(framepick.open(member), long_video())
    assert proxy.bytes_sent < 0.1 * member.size


@pytest.mark.parametrize("kind", ["pax", "zip"])
def test_an_archive_that_was_packed_again_is_noticed(videos, tmp_path, kind):
    video = videos["a.mp4"].read_bytes()
    first, second = framepick.members(pack(tmp_path / "x", {"a.mp4": video, "b.mp4": video}, kind))
    pack(tmp_path / "x", {"b.mp4": video}, kind)
    for member in (first, second):
        with pytest.raises(OSError, match="changed since its members were listed"):
            framepick.open(member)


@pytest.mark.parametrize(("mode", "name"), [("gz", "gzip"), ("bz2", "bzip2"), ("xz", "xz")])
def test_a_compressed_archive_is_refused_by_name(videos, tmp_path, mode, name):
    with tarfile.open(tmp_path / "shard", f"w:{mode}") as archive:
        archive.add(videos["a.mp4"], "a.mp4")
    with pytest.raises(framepick.FormatError, match=f"shard: it is compressed with {name}"):
        framepick.members(tmp_path / "shard")


def test_only_a_compressed_video_is_refused(videos, tmp_path):
    with zipfile.ZipFile(tmp_path / "shard", "w") as archive:
        archive.write(videos["a.mp4"], "a.mp4")
        archive.writestr("a.json", "{}", zipfile.ZIP_DEFLATED)
    assert len(framepick.members(tmp_path / "shard")) == 1
    with zipfile.ZipFile(tmp_path / "shard", "a") as archive:
        archive.write(videos["a.mp4"], "b.mp4", zipfile.ZIP_DEFLATED)
    with pytest.raises(framepick.FormatError, match=r'"b\.mp4" is compressed'):
        framepick.members(tmp_path / "shard")


def test_a_hard_link_is_followed_and_a_symbolic_one_is_refused(videos, tmp_path):
    os.link(shutil.copy(videos["a.mp4"], tmp_path / "a.mp4"), tmp_path / "b.mp4")
    (tmp_path / "c.mp4").symlink_to("a.mp4")
    with tarfile.open(tmp_path / "shard", "w") as archive:
        for name in ("a.mp4", "b.mp4"):
            archive.add(tmp_path / name, name)
    assert [len(framepick.open(each)) for each in framepick.members(tmp_path / "shard")] == [20, 20]
    with tarfile.open(tmp_path / "shard", "a") as archive:
        archive.add(tmp_path / "c.mp4", "c.mp4")
    with pytest.raises(framepick.FormatError, match=r'"c\.mp4" is a link'):
        framepick.members(tmp_path / "shard")


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU tar")
@pytest.mark.parametrize("layout", ["gnu", "posix"])
def test_a_sparse_video_is_refused_and_other_sparse_files_are_passed(videos, tmp_path, layout):
    for name in ("holes.bin", "holes.mp4"):
        os.truncate(shutil.copy(videos["a.mp4"], tmp_path / name), 8 << 20)
    shutil.copy(videos["a.mp4"], tmp_path / "a.mp4")
    tar = ["tar", "--sparse", f"--format={layout}", "-cf", "shard"]
    subprocess.run([*tar, "holes.bin", "a.mp4"], cwd=tmp_path, check=True)
    assert [len(framepick.open(each)) for each in framepick.members(tmp_path / "shard")] == [20]
    subprocess.run([*tar, "holes.mp4"], cwd=tmp_path, check=True)
    with pytest.raises(framepick.FormatError, match=r'holes\.mp4" is stored in pieces'):
        framepick.members(tmp_path / "shard")


def test_an_archive_that_is_cut_short_is_never_listed_in_part(archive):
    data, last = archive.read_bytes(), framepick.members(archive)[-1]
    for end in (last.offset - 512, last.offset - 100, last.offset + 100):
        with pytest.raises(framepick.FormatError, match="cut short"):
            framepick.members(data[:end])


def test_what_is_no_archive_says_so(videos):
    for other in (videos["a.mp4"], b"", b"text"):
        with pytest.raises(framepick.FormatError, match="not a tar or a zip"):
            framepick.members(other)
