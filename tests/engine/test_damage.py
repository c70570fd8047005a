"""Damaged files give what a serial decode gives, say so, and stay usable."""

import random
import warnings

import pytest

import corpus
import framepick
from corpus import oracle

from .checks import (
    assert_same_frames,
    assert_sparse_equals_serial,
    ignore_damage_warnings,
    random_request,
    skip_unless_comparable,
)

pytestmark = ignore_damage_warnings

TRUNCATED = [name for name in corpus.DAMAGED if "truncated" in name]
BLANKED = [name for name in corpus.DAMAGED if "blank" in name]
CONCEALED = ["h264_noise.mp4", "h264_noise_in_keyframe.mkv", "mpeg2_noise.mkv", "mpeg4_noise.avi"]
CORRUPTIBLE = [
    *("plain_h264.mp4", "plain_h264.ts", "h264_open_gop.mp4", "h264_fragmented.mp4"),
    *("plain_h264.flv", "plain_hevc.mkv", "hevc_open_gop.mp4", "plain_av1.mp4", "plain_vp8.webm"),
    *("vp9_alt_ref.webm", "plain_mpeg2.mpg", "plain_mpeg4.avi", "plain_mjpeg.mov"),
]


def picture_hashes(video, order) -> dict[int, str | None]:
    """The hash of each frame, or None for one that has no picture."""
    hashes = {}
    for index in order:
        try:
            hashes[index] = oracle.hash_planes(video.planes(index))
        except framepick.DamagedFrameError:
            hashes[index] = None
    return hashes


@pytest.mark.parametrize("name", corpus.DAMAGED)
@pytest.mark.parametrize(("threads", "direction"), [(1, 1), (4, -1)])
def test_the_frames_that_damage_does_not_reach_are_ffmpegs(name, threads, direction):
    path = corpus.path(name)
    skip_unless_comparable(path)
    video = framepick.open(path, threads=threads)
    hashes = picture_hashes(video, range(len(video))[::direction])
    readable = [index for index in sorted(hashes) if hashes[index]]
    batch, ffmpegs = video.frames(readable), oracle.plane_hashes(path)
    assert len(readable) == len(ffmpegs)
    sound = [index for index, damaged in zip(readable, batch.damaged, strict=True) if not damaged]
    assert len(sound) >= len(readable) - 25
    # ffmpeg shows the last frame before a lost keyframe late, and framepick in its place.
    late = {39} if name == "h264_blank_keyframe.mp4" else set()
    in_order = iter(ffmpegs)
    assert all(hashes[index] in (ffmpegs if index in late else in_order) for index in sound)


@pytest.mark.parametrize(
    "name", ["h264_noise_in_keyframe.mkv", "h264_noise.mp4", "mpeg4_noise.avi"]
)
def test_a_damaged_group_is_what_ffmpeg_makes_of_it_alone(name):
    path = corpus.path(name)
    skip_unless_comparable(path)
    before = "-bsf:v 'noise=drop=lt(n\\,40)'"
    alone = corpus.encode(f"alone{path.suffix}", f"-c copy {before}", src=f"-i '{path}'")
    video = framepick.open(path)
    assert video.frames(range(40, 60)).damaged.any()
    hashes = picture_hashes(video, range(40, 60))
    assert list(hashes.values()) == oracle.plane_hashes(alone)[:20]


@pytest.mark.parametrize("name", corpus.DAMAGED)
@pytest.mark.parametrize("threads", [1, 4])
def test_sparse_equals_serial_around_the_damage(name, threads):
    rng = random.Random(threads)
    length = len(framepick.open(corpus.path(name)))
    requests = [[index] for index in range(36 + threads % 2, min(length, 84), 2)]
    for indices in (*requests, [-1], *(random_request(rng, length) for _ in range(5))):
        assert_sparse_equals_serial(framepick.open(corpus.path(name), threads=threads), indices)


@pytest.mark.parametrize("name", TRUNCATED)
@pytest.mark.parametrize("threads", [1, 8])
def test_a_truncated_file_gives_the_frames_that_it_has(name, threads):
    path = corpus.path(name)
    skip_unless_comparable(path)
    video = framepick.open(path, threads=threads)
    assert len(video) == len(video[:]) == len(list(video)) == len(oracle.plane_hashes(path))


@pytest.mark.parametrize("name", ["h264_moov_first_audio.mp4", "plain_h264.mkv", "plain_mpeg4.avi"])
@pytest.mark.parametrize("seek", ["exact", "approximate"])
def test_half_a_download_is_announced(name, seek):
    data = corpus.path(name).read_bytes()
    halves = [data[: len(data) // 2]]
    if name.endswith(".mp4"):
        halves.append(halves[0].ljust(len(data), b"\0"))
    assert not framepick.open(data, seek=seek).metadata.truncated
    for half in halves:
        video = framepick.open(half, seek=seek)
        for reader in (video, framepick.open(half, seek=seek, index=video.index)):
            assert reader.metadata.truncated
            with pytest.warns(framepick.DamageWarning, match="truncated"):
                reader.frames([0])
        with pytest.warns(framepick.DamageWarning, match="truncated"):
            list(framepick.sample_many([half], 1))


@pytest.mark.parametrize("name", BLANKED)
def test_a_packet_without_a_picture_keeps_its_number(name):
    video = framepick.open(corpus.path(name))
    assert len(video) == 100
    with pytest.raises(framepick.DamagedFrameError, match=name):
        video.frames(range(100))
    assert len(video) == 100
    assert [oracle.bar_number(frame) for frame in video[[10, 70, 99]]] == [10, 70, 99]


def test_only_the_frame_without_a_picture_raises():
    video = framepick.open(corpus.path("h264_blank_packet.mp4"))
    hashes = picture_hashes(video, range(100))
    assert [index for index, found in hashes.items() if not found] == [50]
    with pytest.raises(framepick.DamagedFrameError, match="50"):
        video[50]
    seen = []
    with pytest.raises(framepick.DamagedFrameError):
        seen.extend(map(oracle.bar_number, video))
    assert seen == list(range(50))


@pytest.mark.parametrize("name", BLANKED)
def test_nearest_gives_a_good_frame_under_its_real_number(name):
    strict = framepick.open(corpus.path(name))
    good = [index for index, found in picture_hashes(strict, range(100)).items() if found]
    lenient = framepick.open(corpus.path(name), on_damage="nearest")
    batch = lenient.frames(range(100))
    for asked, given in enumerate(batch.indices):
        assert abs(given - asked) == min(abs(index - asked) for index in good)
    assert (batch.data == strict.serial(batch.indices).data).all()
    assert batch.timestamps.tolist() == strict.timestamps[batch.indices].tolist()
    for asked in set(range(100)) - set(good):
        fresh = framepick.open(corpus.path(name), on_damage="nearest")
        assert_same_frames(fresh.frames([asked]), batch, [asked])
        assert (fresh[asked] == batch.data[asked]).all()
    assert len(list(lenient)) == 100


@pytest.mark.parametrize("name", CONCEALED)
def test_concealed_frames_are_flagged_with_one_warning(name, capfd):
    video = framepick.open(corpus.path(name))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert not video.frames(range(20)).damaged.any()
        assert not caught
        damaged = video.frames(range(100)).damaged
        video.frames(range(100))
    assert damaged[40:50].any()
    assert not damaged[:38].any()
    assert not damaged[64:].any()
    assert [warning.category for warning in caught] == [framepick.DamageWarning]
    assert capfd.readouterr() == ("", "")


def check_after_random_corruption(name, seed, seek="exact"):
    rng = random.Random(f"{name} {seed}")
    data = bytearray(corpus.path(name).read_bytes())
    for _ in range(rng.choice([1, 3, 10])):
        at, size = rng.randrange(len(data) - 400), rng.choice([1, 8, 400])
        data[at : at + size] = rng.choice([rng.randbytes(size), bytes(size)])
    if rng.random() < 0.3:
        del data[rng.randrange(len(data) // 2, len(data)) :]
    for _ in range(4):
        try:
            video = framepick.open(bytes(data), threads=rng.choice([1, 4]), seek=seek)
        except (framepick.FormatError, framepick.LimitError):
            return
        assert_sparse_equals_serial(video, random_request(rng, len(video)))


@pytest.mark.parametrize("name", CORRUPTIBLE)
@pytest.mark.parametrize("seed", range(6))
def test_after_random_corruption_sparse_equals_serial_or_both_raise(name, seed):
    check_after_random_corruption(name, seed)


@pytest.mark.parametrize(
    ("name", "seed", "seek"),
    [
        pytest.param("plain_hevc.mkv", 34, "exact", id="damaged extradata"),
        pytest.param("plain_mjpeg.mov", 38, "exact", id="a JPEG that stops without a flag"),
        pytest.param("plain_av1.mp4", 38, "verified", id="a lost picture that pruning would skip"),
        pytest.param("plain_av1.mp4", 56, "verified", id="a temporal unit dropped after damage"),
    ],
)
def test_rare_kinds_of_corruption(name, seed, seek):
    check_after_random_corruption(name, seed, seek)


def test_the_frame_before_a_lost_keyframe_is_the_serial_decodes_on_a_fresh_reader():
    path = corpus.path("h264_blank_keyframe.mp4")
    for frame in (37, 38, 39):
        assert_sparse_equals_serial(framepick.open(path), [frame])
