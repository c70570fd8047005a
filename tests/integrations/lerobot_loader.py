"""framepick.lerobot.DataLoader against torch's, on the real LeRobot: `make test-lerobot`."""

import logging
import os
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from lerobot.datasets import LeRobotDataset, video_utils
from lerobot.datasets.io_utils import hf_transform_to_torch
from lerobot.utils.collate import lerobot_collate_fn
from torch.utils.data import ConcatDataset, Subset
from torch.utils.data import DataLoader as TorchLoader

import framepick
from framepick import _drop_in
from framepick.lerobot import DataLoader
from framepick.lerobot._frames import open_videos

NAME = "local/test"
WRIST, TOP, DEPTH, STILL = (f"observation.images.{n}" for n in ("wrist", "top", "depth", "still"))
WINDOWS = {WRIST: [-2 / 30, -1 / 30, 0], "action": [0, 1 / 30, 2 / 30]}


def record(root, pictures):
    """Three episodes of 12 frames. The first two share their video files."""
    features = {
        key: {"dtype": kind, "shape": shape, "names": ["height", "width", "channels"]}
        for key, (kind, shape) in pictures.items()
    }
    if DEPTH in features:
        features[DEPTH]["info"] = {"is_depth_map": True}
    vectors = ("observation.state", "action")
    features |= {key: {"dtype": "float32", "shape": (6,), "names": None} for key in vectors}
    dataset = LeRobotDataset.create(NAME, fps=30, root=root, features=features)
    chance = np.random.default_rng(0)
    for episode in range(3):
        for _ in range(12):
            frame = {key: chance.random(6, np.float32) for key in vectors}
            for key, (_, shape) in pictures.items():
                frame[key] = chance.integers(
                    256, size=shape, dtype=np.uint16 if key == DEPTH else np.uint8
                )
            dataset.add_frame({**frame, "task": f"task {episode % 2}"})
        if episode == 2:
            dataset.meta.update_chunk_settings(video_files_size_in_mb=1e-6)
        dataset.save_episode(parallel_encoding=False)
    dataset.finalize()
    assert len(list((root / "videos" / WRIST).rglob("*.mp4"))) == 2
    return root


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    cameras = {WRIST: ("video", (64, 96, 3)), TOP: ("video", (64, 96, 3))}
    return record(tmp_path_factory.mktemp("lerobot") / "cameras", cameras)


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    monkeypatch.setattr(_drop_in, "_logged", {})
    yield
    # A forked worker must not inherit TorchCodec's decoders.
    video_utils._default_decoder_cache.clear()


@pytest.fixture
def host_decodes_nothing(monkeypatch):
    """Once called, LeRobot's own reader of colour fails, in forked workers too."""
    return lambda: monkeypatch.setattr(video_utils, "decode_video_frames_torchcodec", None)


def dataset_at(root, **options):
    return LeRobotDataset(NAME, root=root, video_backend="torchcodec", **options)


def shuffled(kind, dataset, batch_size=5, **options):
    generator = torch.Generator().manual_seed(3)
    return kind(dataset, batch_size, shuffle=True, generator=generator, **options)


def assert_same(batches, expected):
    assert expected
    for got, wanted in zip(batches, expected, strict=True):
        assert type(got) is dict and list(got) == list(wanted)
        for key, value in wanted.items():
            assert type(got[key]) is type(value), key
            if isinstance(value, torch.Tensor):
                torch.testing.assert_close(got[key], value, rtol=0, atol=0)
            else:
                assert got[key] == value


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(
    "options",
    [
        {"return_uint8": True},
        {"return_uint8": False},
        {"return_uint8": True, "delta_timestamps": WINDOWS, "episodes": [0, 2]},
        {"delta_timestamps": {TOP: [0]}},
    ],
    ids=["uint8", "float32", "windows of some episodes", "a window of one"],
)
def test_batches_equal_torchs(root, options, workers, host_decodes_nothing):
    dataset = dataset_at(root, **options)
    expected = list(shuffled(TorchLoader, dataset, num_workers=workers))
    host_decodes_nothing()
    loader = shuffled(DataLoader, dataset, num_workers=workers)
    assert len(loader) == len(expected)
    assert_same(loader, expected)
    # All held at once, so none may have been written over.
    assert_same(list(shuffled(DataLoader, dataset, num_workers=workers)), expected)


def test_spawned_workers_that_persist_through_an_unfinished_epoch(root):
    dataset = dataset_at(root, return_uint8=True)
    options = {"num_workers": 1, "persistent_workers": True}
    loaders = [
        shuffled(DataLoader, dataset, multiprocessing_context="spawn", **options),
        shuffled(TorchLoader, dataset, **options),
    ]
    assert_same(*([next(iter(loader)), *loader, *loader] for loader in loaders))


def test_subsets_a_batch_sampler_and_lerobots_collate(root, host_decodes_nothing):
    subset = Subset(Subset(dataset_at(root), range(35, 0, -1)), [3, 30, 9, 9, 14])
    options = {"batch_sampler": [[4, 0], [2, 3, 1]], "collate_fn": lerobot_collate_fn}
    expected = list(TorchLoader(subset, **options))
    host_decodes_nothing()
    assert_same(DataLoader(subset, **options), expected)


def test_depth_and_still_images_beside_a_camera(tmp_path, host_decodes_nothing):
    pictures = {
        DEPTH: ("video", (64, 64, 1)),
        WRIST: ("video", (64, 96, 3)),
        STILL: ("image", (96, 96, 3)),
    }
    dataset = dataset_at(record(tmp_path / "mixed", pictures), return_uint8=True)
    expected = list(shuffled(TorchLoader, dataset, num_workers=1))
    host_decodes_nothing()
    assert_same(shuffled(DataLoader, dataset, num_workers=1), expected)


def test_it_stays_on_when_accelerate_rebuilds_the_loader(root, host_decodes_nothing):
    dataset = dataset_at(root, return_uint8=True)
    expected = list(TorchLoader(dataset, 5, num_workers=1))
    host_decodes_nothing()
    assert_same(Accelerator(cpu=True).prepare(DataLoader(dataset, 5, num_workers=1)), expected)


def test_frames_go_into_a_few_buffers_with_a_read_for_each_file(root, monkeypatch):
    reads, frames = [], framepick.Video.frames

    def spy(video, indices, **output):
        reads.append(output["out"])
        return frames(video, indices, **output)

    monkeypatch.setattr(framepick.Video, "frames", spy)
    loader = DataLoader(dataset_at(root, return_uint8=True), 4)
    addresses = []
    for batch in loader:
        assert [batch[key].data_ptr() for key in (WRIST, TOP)] == [o.ctypes.data for o in reads]
        addresses.append(batch[WRIST].data_ptr())
        reads.clear()
    assert (len(addresses), len(set(addresses))) == (9, 2)


def test_a_second_epoch_comes_from_the_frame_cache(root, tmp_path, monkeypatch):
    dataset = dataset_at(root, return_uint8=True)
    expected = list(shuffled(TorchLoader, dataset, num_workers=1))
    monkeypatch.setenv("FRAMEPICK_CACHE_DIR", str(tmp_path))
    assert_same(shuffled(DataLoader, dataset, num_workers=1), expected)
    assert_same(shuffled(DataLoader, dataset), expected)
    videos = [open_videos()[path] for path in (root / "videos").rglob("*.mp4")]
    assert sum(video.stats.frames_from_cache for video in videos) == 2 * 36


def test_the_loaders_dataset_still_answers_as_the_dataset(root):
    dataset = dataset_at(root)
    seen = DataLoader(dataset, 4).dataset
    assert (len(seen), seen.meta) == (36, dataset.meta)
    assert_same([seen[7]], [dataset[7]])


def darken(image):
    return image // 2


def last_sample(samples):
    return samples[-1]


@pytest.mark.parametrize(
    ("make", "options", "reason"),
    [
        (lambda root: dataset_at(root, image_transforms=darken), {}, "transforms"),
        (dataset_at, {"collate_fn": last_sample}, "collate function"),
        (dataset_at, {"batch_size": None}, "no batches"),
        (lambda root: ConcatDataset([dataset_at(root, episodes=[1])]), {}, "ConcatDataset"),
    ],
)
def test_what_it_cannot_take_goes_the_hosts_way_and_says_so_once(
    root, caplog, make, options, reason
):
    dataset = make(root)
    expected = list(shuffled(TorchLoader, dataset, **options))
    with caplog.at_level(logging.INFO, "framepick"):
        for _ in range(2):
            assert_same(shuffled(DataLoader, dataset, **options), expected)
    [message] = [r.message for r in caplog.records if r.name == "framepick"]
    assert reason in message


def test_transforms_that_are_set_later_are_applied(root, caplog):
    dataset = dataset_at(root, return_uint8=True)
    loader = DataLoader(dataset, 9)
    dataset.set_image_transforms(darken)
    assert_same(loader, list(TorchLoader(dataset, 9)))
    assert "transforms" in caplog.text


def test_a_time_beyond_the_tolerance_gets_lerobots_error(root):
    def late(rows):
        return hf_transform_to_torch({**rows, "timestamp": [t + 0.001 for t in rows["timestamp"]]})

    dataset = dataset_at(root)
    dataset.hf_dataset.set_transform(late)
    for kind in (TorchLoader, DataLoader):
        with pytest.raises(video_utils.FrameTimestampError):
            list(kind(dataset, 36))


def train(command, root, folder, *more, **variables):
    policy = "type=act device=cpu pretrained_backbone_weights=null push_to_hub=false"
    policy += " dim_model=32 dim_feedforward=32 n_encoder_layers=1 n_vae_encoder_layers=1"
    policy += " chunk_size=4 n_action_steps=4"
    run = "batch_size=2 steps=3 log_freq=1 num_workers=1 save_checkpoint=false trackio.enable=false"
    arguments = [f"--policy.{one}" for one in policy.split()] + [f"--{one}" for one in run.split()]
    arguments += [f"--dataset.repo_id={NAME}", f"--dataset.root={root}", f"--output_dir={folder}"]
    return subprocess.run(
        [sys.executable, "-m", *command.split(), *arguments, *more],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_the_trainer_reaches_the_same_losses(root, tmp_path):
    ours = train("framepick.lerobot train", root, tmp_path / "ours")
    theirs = train("lerobot.scripts.lerobot_train", root, tmp_path / "theirs")
    assert ours.returncode == theirs.returncode == 0, ours.stdout + theirs.stdout
    assert ours.stdout.count("framepick is reading videos for LeRobot") == 1
    assert "framepick leaves" not in ours.stdout
    losses, expected = (re.findall(r"loss:\S+ grdn:\S+", run.stdout) for run in (ours, theirs))
    assert losses == expected and len(losses) == 3


def test_the_trainers_spawned_workers_decode_with_framepick_under_transforms_too(root, tmp_path):
    augment = [
        "--dataset.image_transforms.enable=true",
        "--dataset.image_transforms.backend=dataloader",
    ]
    run = train(
        "framepick.lerobot train", root, tmp_path / "out", *augment, FRAMEPICK_MAX_FRAMES="5"
    )
    assert run.stdout.count("transforms each sample's images") == 1
    assert "LimitError in DataLoader worker" in run.stdout
