"""What a full cache keeps."""

import os
import random

import pytest

import framepick

from .conftest import entries

# Each frame of 160x120 takes eight blocks.
FRAME_ROOM = 8 * 4096


def epoch(paths, cache, chance=None):
    """The share of the frames, ten of each video, that came from the cache."""
    items = [(path, frame) for path in paths for frame in range(0, 60, 6)]
    if chance:
        chance.shuffle(items)
    videos = framepick.VideoCache(frame_cache=cache, threads=1)
    hits = sum(videos[path].frames([frame]).stats.frames_from_cache for path, frame in items)
    return hits / len(items)


def on_disk(cache):
    own = cache.folder / "framepick-frames"
    return sum(path.stat().st_blocks * 512 for path in [own, *own.rglob("*")])


def room_for(frames):
    """With a block for each frame's folder."""
    return frames * (FRAME_ROOM + 4096) + 16384


@pytest.mark.parametrize("shuffled", [True, False])
def test_half_a_dataset_hits_half_the_time(copies, tmp_path, shuffled):
    paths, cache = copies(10), framepick.FrameCache(tmp_path / "cache", room_for(50))
    chance = random.Random(0) if shuffled else None
    rates = [epoch(paths, cache, chance) for _ in range(6)]
    assert rates[0] == 0 and 0.45 <= min(rates[1:]) <= 0.56
    assert on_disk(cache) <= cache.max_bytes


def test_a_new_dataset_displaces_an_old_one(copies, tmp_path):
    cache, chance = framepick.FrameCache(tmp_path / "cache", room_for(40)), random.Random(0)
    old, new = copies(5, "old"), copies(3, "new")
    epoch(old, cache, chance)
    assert [epoch(new, cache, chance) for _ in range(5)][-1] >= 0.85
    assert on_disk(cache) <= cache.max_bytes


def test_entries_that_have_long_lain_unused_go_at_once(copies, tmp_path):
    cache = framepick.FrameCache(tmp_path / "cache", room_for(20))
    epoch(copies(2, "old"), cache)
    for path in entries(cache):
        os.utime(path, (1e9, 1e9))
    # It remembers the oldest date, which only a test can set back.
    (cache.folder / "framepick-frames/ledger").unlink()
    new = copies(1, "new")
    assert [epoch(new, cache) for _ in range(2)] == [0, 1]


def test_fill_displaces_at_once_and_stops_at_the_budget(copies, tmp_path):
    cache = framepick.FrameCache(tmp_path / "cache", room_for(70))
    cache.fill(copies(2, "old"))
    new = copies(3, "new")
    assert 60 <= cache.fill(new, threads=1) < 80
    assert framepick.open(new[0], frame_cache=cache).frames(slice(50)).stats.frames_from_cache == 50
    assert on_disk(cache) <= cache.max_bytes


def test_the_budget_stays_with_the_folder_and_can_be_lowered(copies, tmp_path):
    paths = copies(2)
    epoch(paths[:1], framepick.FrameCache(tmp_path / "cache", room_for(30)))
    assert framepick.FrameCache(tmp_path / "cache").max_bytes == room_for(30)
    smaller = framepick.FrameCache(tmp_path / "cache", room_for(4))
    epoch(paths[1:], smaller)
    assert 0 < smaller.size_bytes <= on_disk(smaller) <= room_for(4)
