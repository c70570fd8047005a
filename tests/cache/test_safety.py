"""Nothing that happens to a cache gives a wrong frame, fails a read or leaves it locked."""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import stat
import time

import pytest

import framepick
from corpus.builders import source

from .conftest import assert_same, entries, settled

FORK = multiprocessing.get_context("fork")
SOME = [0, 7, 33]
NOBODY = 65534


def check(path, cache, frames=SOME):
    got = framepick.open(path, frame_cache=cache).frames(frames)
    assert_same(got, framepick.open(path).serial(frames))
    return got.stats


def in_children(work, count=1):
    children = [FORK.Process(target=work, args=(number,)) for number in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0] * count


@pytest.fixture
def twins(encode):
    """Two files that differ in one pixel of frame 33, which no sample of their bytes would see."""
    one = encode("raw.avi", "-c:v rawvideo -pix_fmt gray", src=source(60)).read_bytes()
    other = bytearray(one)
    other[one.index(b"movi") + 33 * (160 * 120 + 8) + 9000] ^= 0xFF
    assert (framepick.open(one)[33] != framepick.open(other)[33]).any()
    return one, bytes(other)


@pytest.mark.parametrize("wait", [settled, lambda path: path])
@pytest.mark.parametrize("way", ["in place", "replaced"])
def test_a_file_of_the_same_name_size_and_date_is_another(twins, cache, tmp_path, wait, way):
    path = tmp_path / "a.avi"
    for content in (*twins, *twins):
        if way == "replaced" or not path.exists():
            path.unlink(missing_ok=True)
            path.touch()
        with path.open("r+b") as file:
            file.write(content)
        os.utime(path, (1e9, 1e9))
        check(wait(path), cache)


def test_bytes_are_known_by_all_of_them(twins, cache):
    assert [check(data, cache).frames_from_cache for data in (*twins, *twins)] == [0, 0, 3, 3]


def flipped(path, others, chance):
    data = bytearray(path.read_bytes())
    data[chance.choice([0, 5, len(data) // 2, -9, -1])] ^= 1 << chance.randrange(8)
    path.write_bytes(data)


HARMS = {
    "flipped": flipped,
    "cut": lambda path, _, chance: os.truncate(path, chance.randrange(path.stat().st_size)),
    "blank": lambda path, *_: path.write_bytes(bytes(path.stat().st_size)),
    "longer": lambda path, *_: path.write_bytes(path.read_bytes() + b"\0"),
    "another's": lambda path, others, _: path.write_bytes(others[0]),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_entry_is_decoded_again_and_mended(harm, clip, cache):
    check(clip, cache)
    chance, contents = random.Random(harm), {path: path.read_bytes() for path in entries(cache)}
    for _ in range(5):
        for path, own in contents.items():
            HARMS[harm](path, [data for data in contents.values() if data != own], chance)
        (cache.folder / "framepick-frames/ledger").write_bytes(chance.randbytes(2072))
        assert check(clip, cache).frames_from_cache == 0
        assert check(clip, cache).frames_from_cache == 3


def test_a_folder_that_is_deleted_in_use_comes_back(clip, cache):
    video = framepick.open(clip, frame_cache=cache)
    right = video.serial(SOME)
    for hits in (0, 0):
        shutil.rmtree(cache.folder)
        assert_same(frames := video.frames(SOME), right)
        assert frames.stats.frames_from_cache == hits
    assert video.frames(SOME).stats.frames_from_cache == 3
    assert stat.S_IMODE(cache.folder.stat().st_mode) == 0o700


def test_a_disk_that_takes_no_more_fails_no_read(clip, cache):
    def read(_):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        assert any("frame cache" in reason for reason in check(clip, cache).fallbacks)

    in_children(read)
    assert check(clip, cache).frames_from_cache == 0
    assert check(clip, cache).frames_from_cache == 3


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if os.geteuid() or os.system(f"mount -t tmpfs -o size=100k tmpfs '{disk}' 2>/dev/null"):
        pytest.skip("it takes root to mount a small disk")
    yield disk
    os.system(f"umount -l '{disk}'")


def test_a_full_disk_and_a_read_only_one_still_give_hits(clip, small_disk):
    cache = framepick.FrameCache(small_disk, max_bytes=1 << 20)
    assert any("disk is full" in reason for reason in check(clip, cache, range(9)).fallbacks)
    hits = check(clip, cache, range(9)).frames_from_cache
    assert 0 < hits < 9
    assert os.system(f"mount -o remount,ro '{small_disk}'") == 0
    stats = check(clip, framepick.FrameCache(small_disk), range(9))
    assert stats.frames_from_cache == hits
    assert any("read-only" in reason for reason in stats.fallbacks)
    assert check(clip, framepick.FrameCache(small_disk / "new")).frames_from_cache == 0


def test_a_writer_that_is_killed_leaves_no_lock_and_no_wrong_frame(clip, tmp_path):
    cache, chance = framepick.FrameCache(tmp_path, max_bytes=1 << 20), random.Random(0)

    def write():
        video = framepick.open(clip, frame_cache=cache)
        while True:
            cache.clear()
            video.frames(slice(30))

    for _ in range(12):
        (child := FORK.Process(target=write)).start()
        time.sleep(chance.uniform(0.02, 0.1))
        child.kill()
        child.join()
        assert check(clip, cache, range(30)).fallbacks == []
        assert cache.size_bytes <= 1 << 20


def test_eight_processes_share_a_cache_that_is_too_small(copies, tmp_path):
    paths, cache = copies(3), framepick.FrameCache(tmp_path / "cache", max_bytes=1 << 20)
    right = framepick.open(paths[0])[:]

    def read(seed):
        chance = random.Random(seed)
        for turn in range(25):
            frames = chance.sample(range(60), 3)
            video = framepick.open(chance.choice(paths), frame_cache=cache)
            assert (video.frames(frames).data == right[frames]).all()
            if (seed, turn) == (0, 12):
                cache.clear()

    in_children(read, 8)
    assert 0 < cache.size_bytes <= 1 << 20


def test_it_is_private_and_clears_only_its_own_files(clip, tmp_path):
    tmp_path.chmod(0o755)
    cache = framepick.FrameCache(tmp_path)
    check(clip, cache)
    own = tmp_path / "framepick-frames"
    assert all(path.stat().st_mode & 0o077 == 0 for path in [own, *own.rglob("*")])
    others = [tmp_path / ("0" * 32), own / "notes.txt", entries(cache)[0].with_name("notes.txt")]
    for path in others:
        path.write_text("mine")
    cache.clear()
    assert all(path.read_text() == "mine" for path in others)
    assert check(clip, cache).frames_from_cache == 0


def test_another_users_entries_and_folders_are_not_used(clip, cache, tmp_path):
    if os.geteuid():
        pytest.skip("it takes root to give a file away")
    check(clip, cache)
    for path in entries(cache):
        os.chown(path, NOBODY, NOBODY)
    assert check(clip, cache).frames_from_cache == 0
    os.chown(cache.folder / "framepick-frames", NOBODY, NOBODY)
    with pytest.raises(OSError, match="this user"):
        framepick.FrameCache(cache.folder)
