"""A hit decodes nothing, and gives what a decode gives."""

import json
import pickle
import random
import subprocess
import sys
import warnings

import numpy as np
import pytest

import corpus
import framepick
from command.test_commands import run
from corpus.builders import source
from framepick import Fit, Patches

from .conftest import assert_same, entries, settled

PICTURE_BYTES = 160 * 120 * 3 // 2
PQ = "-color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
KINDS = [
    *("yuv420p", "yuv422p10le", "yuv444p -color_range pc -colorspace bt709", "gray", "gray12le"),
    *("yuva420p", "bgr0", "gbrp10le", f"yuv420p10le {PQ}", "yuv420p -color_trc arib-std-b67"),
    *("yuv444p -colorspace ycgco", "gray -color_range tv"),
]


def work(frames):
    return frames.stats.frames_from_cache, frames.stats.pictures_decoded > 0


def random_output(chance):
    output = {
        "size": chance.choice([None, 16, (32, 16), (90, 100), Fit(1024, multiple_of=8)]),
        "crop": chance.choice([None, None, (1, 3, 30, 41)]),
        "resampler": chance.choice(["fast", "torch"]),
        "format": chance.choice(["rgb", "bgr", "rgba", "gray"]),
        "dtype": chance.choice(["uint8", "uint16", "float32", "float16"]),
        "layout": chance.choice(["NHWC", "NCHW", "CNHW"]),
        "flip": chance.random() < 0.5,
        "tone_map": chance.random() < 0.7,
    }
    if output["dtype"].startswith("float") and chance.random() < 0.5:
        output["normalize"] = (0.4, 0.3)
    if output["size"] == (32, 16) and chance.random() < 0.5:
        output |= {"layout": "NHWC", "patches": Patches(4, 2, 2)}
    return output


@pytest.mark.parametrize("kind", KINDS)
def test_every_output_is_the_same_with_and_without_the_cache(kind, encode, cache):
    pictures = "-f lavfi -i testsrc2=s=70x46:d=0.2,format=rgb24,crop=69:45"
    path = settled(encode("kind.mkv", f"-c:v ffv1 -pix_fmt {kind}", src=pictures))
    plain, chance = framepick.open(path), random.Random(kind)
    for turn in range(40):
        if turn % 4 == 0:
            cache.clear()
        output = random_output(chance)
        right = plain.serial([2, 0, 2], **output)
        assert_same(framepick.open(path, frame_cache=cache).frames([2, 0, 2], **output), right)
        again = framepick.open(path, frame_cache=cache).frames([2, 0, 2], **output)
        assert_same(again, right)
        assert work(again) == (2, False), output


@pytest.mark.parametrize("name", ["hevc_open_gop.mp4", "h264_vfr.mp4", "gif_partial_frames.gif"])
def test_awkward_files_come_back_whole(name, cache):
    path = settled(corpus.path(name))
    right = framepick.open(path).serial(slice(0, 30))
    for _ in range(2):
        assert_same(frames := framepick.open(path, frame_cache=cache).frames(slice(0, 30)), right)
    assert work(frames) == (len(right), False)


def test_damage_stays_flagged(clip, cache):
    data = bytearray(clip.read_bytes())
    middle = data.index(b"mdat") + len(data) // 3
    data[middle : middle + 12] = b"\xaa" * 12
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", framepick.DamageWarning)
        options = {"on_damage": "nearest"}
        right = framepick.open(data, **options).serial(slice(None))
        assert right.damaged.any()
        for _ in range(2):
            frames = framepick.open(data, frame_cache=cache, **options).frames(slice(None))
            assert_same(frames, right)
    assert frames.stats.frames_from_cache == len(set(right.indices))


def test_only_missing_frames_are_decoded(clip, cache):
    video = framepick.open(clip, frame_cache=cache, threads=1)
    video.frames([15, 35])
    frames = video.frames([15, 35, 40])
    assert (frames.stats.frames_from_cache, frames.stats.pictures_decoded) == (2, 1)
    assert video.stats.frames_from_cache == 2


def test_the_smaller_form_is_kept(clip, cache):
    video = framepick.open(clip, frame_cache=cache)
    video.frames([5], size=(30, 40), dtype="float32")
    assert [path.stat().st_size // 100 for path in entries(cache)] == [30 * 40 * 3 // 100]
    assert work(video.frames([5], size=(30, 40), flip=True, layout="NCHW")) == (1, False)
    cache.clear()
    video.frames([5], size=(30, 40), crop=(0, 0, 50, 50))
    assert [path.stat().st_size // 100 for path in entries(cache)] == [PICTURE_BYTES // 100]
    for output in ({}, {"size": 20}, {"crop": (9, 9, 70, 70)}, {"format": "raw"}):
        assert work(video.frames([5], **output)) == (1, False)


READS = {
    "index": lambda video: np.stack([video[number] for number in (30, 31, 29)]),
    "iter": lambda video: np.stack(list(video.iter([3, 3, 4, 25, 26, 50]))),
    "backwards": lambda video: np.stack(list(video.iter([50, 20, 7]))),
    "clips": lambda video: video.clips([1, 3], 4, crop=[(0, 0, 9, 9), (5, 5, 9, 9)]).data,
    "sample": lambda video: video.sample(4, size=32).data,
}


@pytest.mark.parametrize("read", READS)
def test_every_way_of_reading_uses_it(read, clip, cache):
    right = READS[read](framepick.open(clip))
    framepick.open(clip, frame_cache=cache).frames([4, 26])
    for _ in range(2):
        video = (
            framepick.concat([clip, clip], frame_cache=cache)
            if read != "sample"
            else framepick.open(clip, frame_cache=cache)
        )
        opening = video.stats.pictures_decoded
        assert np.array_equal(READS[read](video), right)
    assert video.stats.pictures_decoded == opening


def test_the_reference_never_uses_it(clip, cache):
    video = framepick.open(clip, frame_cache=cache)
    video.frames([9])
    assert work(video.serial([9])) == (0, True)


def test_many_videos_pickles_and_other_processes_share_it(clip, cache):
    [first] = framepick.sample_many([clip], 4, frame_cache=cache)
    assert work(framepick.VideoCache(frame_cache=cache)[clip].sample(4)) == (4, False)
    code = (
        "import pickle, sys; print(pickle.load(sys.stdin.buffer).sample(4).stats.frames_from_cache)"
    )
    video = pickle.dumps(framepick.open(clip, frame_cache=cache))
    assert subprocess.check_output([sys.executable, "-c", code], input=video).strip() == b"4"
    assert work(first) == (0, True)


def test_an_estimate_is_not_cached(cache):
    video = framepick.open(corpus.path("h264_plain.ts"), seek="approximate", frame_cache=cache)
    assert any("frame cache" in reason for reason in video.frames([3]).stats.fallbacks)
    assert entries(cache) == []


def test_fill_says_how_much_room_it_needs_and_then_fills(copies, cache, capsys):
    paths = copies(3)
    assert cache.fill(paths, count=5, size=32) == 15
    assert "15 frames" in capsys.readouterr().err
    assert work(framepick.open(paths[2], frame_cache=cache).sample(5, size=32)) == (5, False)
    seen = []
    assert cache.fill(paths, progress=lambda *step: seen.append(step)) == 180
    assert seen[-1] == ("caching", 180, 180)
    assert work(framepick.open(paths[1], frame_cache=cache).frames(slice(None), size=20)) == (
        60,
        False,
    )
    before = {path: path.stat().st_ino for path in entries(cache)}
    with pytest.raises(FileNotFoundError):
        cache.fill(["missing.mp4", *paths])
    assert {path: path.stat().st_ino for path in entries(cache)} == before


def test_the_command_fills_shows_uses_and_clears_it(encode, tmp_path):
    path, folder = settled(encode("small.mp4", "-c:v libx264", src=source(12))), tmp_path / "cache"
    assert "12 frames" in run("cache", "fill", folder, path, "--max-bytes", "50M").stdout
    facts = json.loads(run("cache", "info", folder, "--json").stdout)
    assert facts["max_bytes"] == 50_000_000 and facts["size_bytes"] > 12 * PICTURE_BYTES
    said = run("sample", path, "-n", "3", "--frame-cache", folder, "-o", tmp_path / "a.npy").stdout
    assert "3 frames from the cache" in said
    assert np.array_equal(np.load(tmp_path / "a.npy"), framepick.open(path).sample(3).data)
    run("cache", "clear", folder)
    assert framepick.FrameCache(folder).size_bytes == 0
