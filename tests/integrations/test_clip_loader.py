"""`framepick.torch.ClipLoader`."""

import itertools
import os
import pickle
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch

import framepick
from corpus.builders import H264, source
from framepick.torch import ClipLoader, RandomCrop

ROOT = Path(__file__).parents[2]
OUTPUT = {"size": (16, 24), "layout": "CNHW", "normalize": (0.5, 0.25)}
RANDOM = {"stride": 2, "crop": RandomCrop(scale=(0.3, 1)), "flip": 0.5, **OUTPUT}


@pytest.fixture(scope="module")
def videos(encode):
    """Eleven, of three lengths and two sizes."""
    kinds = [(40, ""), (25, "-s 96x64"), (31, "")]
    made = [encode(f"load{n}.mp4", f"{H264} -g 10 {size}", src=source(n)) for n, size in kinds]
    return [made[number % 3] for number in range(11)]


def drawn(batches):
    fields = ("items", "indices", "crops", "flips")
    return [
        ([getattr(b, name).tolist() for name in fields], b.data.numpy().tobytes()) for b in batches
    ]


def by_item(batches):
    return {
        item: (batch.indices[row].tolist(), batch.crops[row].tolist(), bool(batch.flips[row]))
        for batch in batches
        for row, item in enumerate(batch.items.tolist())
    }


@pytest.mark.parametrize("more", [{}, {"clips_per_video": 2}, {"slack": 0.3}])
def test_every_clip_can_be_read_again_from_what_was_drawn(videos, more):
    loader = ClipLoader(videos, batch_size=4, length=3, **RANDOM, **more)
    batches = list(loader)
    assert len(batches) == len(loader) and batches[0].data.shape == (4, 3, 3, 16, 24)
    items = torch.cat([batch.items for batch in batches]).tolist()
    assert sorted(items) == sorted(list(range(11)) * more.get("clips_per_video", 1))
    assert {True, False} == set(torch.cat([batch.flips for batch in batches]).tolist())
    for batch in batches:
        for row, item in enumerate(batch.items):
            video, crop, flip = framepick.open(videos[item]), batch.crops[row], batch.flips[row]
            again = video.clips(batch.indices[row, :1], 3, stride=2, crop=crop, flip=flip, **OUTPUT)
            assert again.indices[0].tolist() == batch.indices[row].tolist()
            assert np.array_equal(again.data[0], batch.data[row])
            serial = video.serial(again.indices[0], crop=crop, **OUTPUT).data
            assert np.array_equal(serial[..., ::-1] if flip else serial, batch.data[row])


def test_draws_depend_only_on_the_seed_the_epoch_and_the_item(videos, tmp_path):
    def epoch(number=0, batch_size=4, **more):
        loader = ClipLoader(videos, batch_size, 3, **RANDOM, **more)
        loader.set_epoch(number)
        return list(loader)

    right, cache = drawn(epoch(threads=1)), framepick.FrameCache(tmp_path)
    for more in ({"threads": 5, "prefetch": 3}, {"frame_cache": cache}, {"frame_cache": cache}):
        assert drawn(batches := epoch(**more)) == right
    assert sum(batch.stats.frames_from_cache for batch in batches) == 33
    assert by_item(epoch(batch_size=3, shuffle=False)) == by_item(batches)
    assert by_item(batches) | by_item(epoch(rank=1, world_size=2)) == by_item(batches)
    assert by_item(epoch(1)) != by_item(batches) != by_item(epoch(seed=1))


def test_crops_and_starts_fill_their_ranges(videos):
    crop = RandomCrop(scale=(0.2, 0.5), ratio=(1, 1.5))
    [batch] = ClipLoader(videos[:1], 600, 1, clips_per_video=600, crop=crop, size=(2, 2))
    top, left, height, width = batch.crops.T
    area, ratio = height * width / (120 * 160), width / height
    assert 0.19 < area.min() < 0.22 and 0.48 < area.max() < 0.51
    assert 0.98 < ratio.min() < 1.05 and 1.45 < ratio.max() < 1.53
    assert (top.min(), left.min(), (top + height).max(), (left + width).max()) == (0, 0, 120, 160)
    assert set(batch.indices.flatten().tolist()) == set(range(40))


def test_centred_clips_at_a_rate_and_short_videos(videos):
    fps = framepick.open(videos[0]).metadata.fps
    [batch] = ClipLoader(videos[:1], 1, 4, fps=fps / 3, start="center", dtype=torch.bfloat16)
    assert batch.indices.tolist() == [[15, 18, 21, 24]] and batch.crops.tolist() == [
        [0, 0, 120, 160]
    ]
    assert (batch.data.dtype, batch.data.shape) == (torch.bfloat16, (1, 4, 120, 160, 3))
    with pytest.raises(IndexError, match=r"load25\.mp4"):
        list(ClipLoader(videos[:2], 2, 30, size=(8, 8)))
    [batch] = ClipLoader(videos[1:2], 1, 30, size=8, short="wrap")
    assert batch.indices[0, 23:27].tolist() == [23, 24, 0, 1]


def test_clips_of_one_video_share_their_pictures(videos):
    [batch] = ClipLoader(videos[:1], 8, 20, clips_per_video=8, threads=1, **RANDOM | {"stride": 1})
    assert batch.stats.pictures_decoded <= 40


@pytest.mark.parametrize("world_size", [2, 3])
def test_ranks_are_disjoint_and_in_step_around_bad_videos(videos, world_size):
    sources, reported, shares = [*videos, "missing.mp4", b"junk"], [], []
    for rank in range(world_size):
        report = lambda source, error: reported.append((source, type(error)))  # noqa: E731
        options = {"rank": rank, "world_size": world_size, "on_error": report}
        batches = list(loader := ClipLoader(sources, 4, 2, shuffle=False, **options, **RANDOM))
        assert drawn(loader) == drawn(batches)
        shares.append([set(batch.items.tolist()) for batch in batches])
    assert len({len(share) for share in shares}) == 1
    items = [set().union(*share) for share in shares]
    assert sum(map(len, items)) == len(set().union(*items)) == 11
    assert ("missing.mp4", FileNotFoundError) in reported
    assert set(reported) <= {("missing.mp4", FileNotFoundError), (b"junk", framepick.FormatError)}


def test_a_bad_video_raises_with_its_name(videos, tmp_path):
    (bad := tmp_path / "bad.mp4").write_bytes(b"junk" * 99)
    batches = iter(ClipLoader([*videos[:2], bad], 2, 2, shuffle=False, size=(8, 8)))
    assert next(batches).items.tolist() == [0, 1]
    with pytest.raises(framepick.FormatError, match=r"bad\.mp4"):
        next(batches)
    assert next(batches, None) is None
    with pytest.raises(ValueError, match=r"load25\.mp4.*size"):
        list(ClipLoader(videos[:2], 2, 2))
    with pytest.raises(framepick.FormatError):
        list(ClipLoader([bad] * 4, 2, 2, on_error=lambda *_: None))


def test_a_resumed_epoch_goes_on_and_opens_nothing_that_it_skips(videos):
    class Sources(list):
        def __getitem__(self, item):
            asked.append(item)
            return super().__getitem__(item)

    asked, loader = [], ClipLoader(videos, 3, 2, **RANDOM)
    loader.set_epoch(5)
    whole = list(loader)
    list(itertools.islice(loader, 2))
    state = pickle.loads(pickle.dumps(loader.state_dict()))
    resumed = ClipLoader(Sources(videos), 3, 2, **RANDOM)
    resumed.load_state_dict(state)
    resumed.set_epoch(5)
    assert drawn(resumed) == drawn(whole[2:])
    # The first source tells the batches' shape.
    assert asked == [0, *whole[2].items.tolist(), *whole[3].items.tolist()]
    assert drawn(resumed) == drawn(whole)
    with pytest.raises(ValueError, match="seed"):
        ClipLoader(videos, 3, 2, seed=1, **RANDOM).load_state_dict(state)


def test_memory_is_used_again_but_never_while_it_is_held(videos):
    loader = ClipLoader(videos, 1, 2, **RANDOM)
    held = next(iter(loader)).data[0, 1]
    copy, addresses = held.clone(), set()
    for epoch in range(1, 9):
        loader.set_epoch(epoch)
        addresses |= {batch.data.data_ptr() for batch in loader}
    assert held.equal(copy) and len(addresses) <= 6


def test_a_million_sources_start_at_once_and_leave_no_threads(videos):
    before = len(os.listdir("/proc/self/task"))
    batches = iter(loader := ClipLoader([videos[0]] * 1_000_000, 4, 2, **RANDOM))
    assert len(loader) == 250_000 and next(batches).items.max() > 1000
    del batches
    assert len(os.listdir("/proc/self/task")) <= before


def test_pinned_batches_are_the_tensors_that_torch_made(videos, monkeypatch):
    made, empty = [], torch.empty

    def recorded(*size, pin_memory=False, **more):
        tensor = empty(*size, **more, pin_memory=pin_memory and torch.cuda.is_available())
        made.extend([tensor.untyped_storage()._cdata] * pin_memory)
        return tensor

    right = drawn(ClipLoader(videos, 4, 2, pin_memory=False, **RANDOM))
    monkeypatch.setattr(torch, "empty", recorded)
    batches = list(ClipLoader(videos, 4, 2, pin_memory=True, **RANDOM))
    assert drawn(batches) == right
    assert [batch.data.untyped_storage()._cdata for batch in batches] == made


def test_members_of_an_archive_are_sources(videos, tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for number, path in enumerate(videos[:3]):
            archive.add(path, f"{number}.mp4")
    members = framepick.members(tmp_path / "a.tar")
    assert drawn(ClipLoader(members, 2, 2, **RANDOM)) == drawn(
        ClipLoader(videos[:3], 2, 2, **RANDOM)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"crop": RandomCrop(), "size": 8}, "size"),
        ({"crop": RandomCrop(scale=(1, 0.5)), "size": (8, 8)}, "scale"),
        ({"clips_per_video": 3}, "multiple"),
        ({"flip": 2}, "probability"),
        ({"rank": 2, "world_size": 2}, "rank"),
        ({"world_size": 12}, "too few"),
        ({"stride": 2, "fps": 5}, "not both"),
    ],
)
def test_options_that_make_no_sense_are_refused(videos, options, cause):
    with pytest.raises(ValueError, match=cause):
        ClipLoader(videos, 4, 2, **options)


def test_the_example_learns(encode, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for label, pictures in [("bars", "smptebars"), ("test", "testsrc2")]:
        (tmp_path / label).mkdir()
        video = encode(f"{label}.mp4", "-c:v libx264", src=f"-f lavfi -i {pictures}=s=96x64:d=2")
        for number in range(4):
            (tmp_path / label / f"{number}.mp4").write_bytes(video.read_bytes())
    command = [sys.executable, ROOT / "examples/train.py", tmp_path, "--epochs", "12"]
    losses = [
        float(line.split()[-1]) for line in subprocess.check_output(command, text=True).splitlines()
    ]
    assert len(losses) == 12 and losses[-1] < losses[0] / 2
