"""A DataLoader whose workers decode LeRobot's cameras straight into the batch.

All of it is in the dataset and the collate function, because accelerate builds a loader of its own
from those two.
"""

from __future__ import annotations

import inspect
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import torch
from lerobot.datasets.dataset_reader import DatasetReader
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.datasets.utils import shift_timestamps
from lerobot.utils.collate import lerobot_collate_fn
from torch.utils.data import DataLoader as TorchLoader
from torch.utils.data import Dataset, Subset, default_collate, get_worker_info

from .._batch_memory import Batch, BatchPool, SmallTensor
from ._frames import BACKENDS, HOST, frames_at, is_registered, open_videos, register, rgb_output

_Item = dict[str, Any]


class DataLoader(TorchLoader):
    """torch's `DataLoader`, with its arguments and its batches, for a `LeRobotDataset`.

    A batch's memory is used again once no tensor refers to it. With another collate function,
    image transforms or another kind of dataset, this is torch's loader, and logs why.
    """

    def __init__(self, dataset: Any, *args: Any, **kwargs: Any) -> None:
        given = inspect.signature(TorchLoader).bind(dataset, *args, **kwargs)
        given.apply_defaults()
        options = given.arguments
        collate = options["collate_fn"] or default_collate
        if options["batch_size"] is None and options["batch_sampler"] is None:
            HOST.log_fallback("the loader makes no batches")
        elif collate not in (default_collate, lerobot_collate_fn):
            HOST.log_fallback("the loader has a collate function of its own")
        elif reason := _obstacle(dataset):
            HOST.log_fallback(reason)
        else:
            open_videos()  # A mistyped variable should be reported here, and not by a worker.
            HOST.log_on()
            options.update(dataset=_UndecodedDataset(dataset), collate_fn=_Collate(collate))
        if is_registered():
            options["worker_init_fn"] = partial(_start_worker, options["worker_init_fn"])
        super().__init__(**options)


def _start_worker(then: Callable[[int], object] | None, worker: int) -> None:
    """A spawned worker has not run what its parent did."""
    if not is_registered():
        register()
    if then is not None:
        then(worker)


def _obstacle(dataset: Any) -> str | None:
    """Why the dataset's frames must be decoded sample by sample, if they must."""
    if type(dataset) is Subset:
        return _obstacle(dataset.dataset)
    if getattr(type(dataset), "__getitems__", None) is not LeRobotDataset.__getitems__:
        return f"a {type(dataset).__name__} reads its samples in its own way"
    reader = dataset._ensure_reader()
    if type(reader) is not DatasetReader:
        return f"the dataset reads with a {type(reader).__name__}"
    if reader._image_transforms is not None:
        return "the dataset transforms each sample's images"
    if reader._video_backend not in BACKENDS:
        return f"the video backend is {reader._video_backend!r}"
    return None


class _Request(NamedTuple):
    """One camera's frames for one sample."""

    path: Path
    timestamps: list[float]
    tolerance: float
    as_bytes: bool


class _UndecodedDataset(Dataset):
    """The dataset, except that its batches of samples have a `_Request` for each colour camera."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._places: dict[int, dict[str, tuple[Path, float]]] = {}

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, index: Any) -> Any:
        return self._dataset[index]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Unpickling asks before there is a dataset.
            raise AttributeError(name)
        return getattr(self._dataset, name)

    def __getitems__(self, indices: list[int]) -> Any:
        dataset = self._dataset
        # Transforms can be set at any time.
        if reason := _obstacle(dataset):
            HOST.log_fallback(reason)
            return dataset.__getitems__(indices)
        while type(dataset) is Subset:
            dataset, indices = dataset.dataset, [dataset.indices[index] for index in indices]
        return _UndecodedReader(dataset.reader, self._places).get_items(list(indices))


class _UndecodedReader(DatasetReader):
    """LeRobot's reader, which still gathers the rows, the windows and the times."""

    __slots__ = ("_places",)

    def __init__(self, reader: Any, places: dict[int, dict[str, tuple[Path, float]]]) -> None:
        # Shared and not copied, so that what the reader caches outlives this batch.
        self.__dict__ = vars(reader)  # type: ignore[misc]
        self._places = places

    def _query_videos(self, query_timestamps: dict[str, list[float]], ep_idx: int) -> _Item:
        if ep_idx not in self._places:
            self._places[ep_idx] = self._colour_cameras(ep_idx)
        places = self._places[ep_idx]
        depth = {key: times for key, times in query_timestamps.items() if key not in places}
        videos = super()._query_videos(depth, ep_idx) if depth else {}
        for key, (path, offset) in places.items():
            times = shift_timestamps(query_timestamps[key], offset)
            videos[key] = _Request(path, times, self._tolerance_s, self._return_uint8)
        return {key: videos[key] for key in query_timestamps}

    def _colour_cameras(self, episode: int) -> dict[str, tuple[Path, float]]:
        """Each one's file, and where in it the episode begins. LeRobot is slow to look them up."""
        meta = self._meta
        row = meta.episodes[episode]
        return {
            key: (
                self.root / meta.get_video_file_path(episode, key),
                row[f"videos/{key}/from_timestamp"],
            )
            for key in meta.video_keys
            if key not in meta.depth_keys
        }


class _Collate:
    """Decodes the requests, and leaves the other fields to the host's function."""

    def __init__(self, host: Callable[[list[_Item]], Any]) -> None:
        self._host = host
        self._pools: defaultdict[str, BatchPool] = defaultdict(BatchPool)

    def __call__(self, items: list[_Item]) -> Any:
        in_worker = get_worker_info() is not None
        done: _Item = {}
        for key, first in items[0].items():
            if isinstance(first, _Request):
                frames = _decode([item[key] for item in items], self._pools[key], in_worker)
                done[key] = frames if in_worker else frames.tensor()
            elif in_worker and _is_small(first, len(items)):
                done[key] = SmallTensor(torch.stack([item[key] for item in items]))
        # The host passes text through, so these fields keep their places in the batch.
        blanks = dict.fromkeys(done, "")
        return self._host([item | blanks for item in items]) | done


def _is_small(value: Any, count: int) -> bool:
    return isinstance(value, torch.Tensor) and value.nbytes * count <= SmallTensor.MOST_BYTES


def _decode(requests: list[_Request], pool: BatchPool, shared: bool) -> Batch:
    """One camera's frames, with one read for each run of samples from the same file."""
    first, videos = requests[0], open_videos()
    output = rgb_output(first.as_bytes)
    facts, window = videos[first.path].metadata, len(first.timestamps)
    frame = (3, facts.height, facts.width)
    # LeRobot drops the axis of a window of one frame.
    shape = (len(requests), *frame) if window == 1 else (len(requests), window, *frame)
    batch = pool.take(shape, "uint8" if first.as_bytes else "float32", shared)
    rest = batch.array.reshape(-1, *frame)
    for path, run in groupby(requests, lambda request: request.path):
        video = videos[path]
        indices = frames_at(video, [request.timestamps for request in run], first.tolerance)
        video.frames(indices, out=rest[: len(indices)], **output)
        rest = rest[len(indices) :]
    return batch
