"""Batches of clips for training with PyTorch, decoded on threads ahead of the loop."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray

from . import _native, _output
from ._errors import warn_at_caller
from ._numbers import Time, natural, real, time
from ._options import open_options, take_open_options
from ._results import Stats
from ._source import SourceLike, check_several, describe

__all__ = ["Batch", "ClipLoader", "RandomCrop"]


@dataclass(frozen=True)
class RandomCrop:
    """A crop for each clip, drawn as by torchvision's `RandomResizedCrop`."""

    scale: tuple[float, float] = (0.08, 1.0)
    """The bounds on its share of the frame's area."""
    ratio: tuple[float, float] = (3 / 4, 4 / 3)
    """The bounds on its width over its height, as displayed."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Clips, and what was drawn for them. Each tensor has a row for each clip."""

    data: torch.Tensor = field(repr=False)
    items: torch.Tensor
    """The number of each clip's video in `sources`."""
    indices: torch.Tensor = field(repr=False)
    """The frame numbers."""
    crops: torch.Tensor = field(repr=False)
    """Top, left, height and width."""
    flips: torch.Tensor = field(repr=False)
    damaged: torch.Tensor = field(repr=False)
    """For each frame, whether the decoder concealed damage in it."""
    stats: Stats = field(repr=False)

    def __len__(self) -> int:
        return len(self.items)


class _Checked(NamedTuple):
    """The loader's own options, in the types that the engine takes."""

    batch_size: int
    clips_per_video: int
    start: str
    crop: list[float] | None
    flip: float
    shuffle: bool
    seed: int
    drop_last: bool
    rank: int
    world_size: int
    processes: int
    prefetch: int


class ClipLoader:
    """Batches of clips from `sources`. An epoch takes `clips_per_video` from each.

    Starts, crops and flips depend only on the seed, the epoch and the item. Call `set_epoch` before
    each epoch, as with torch's `DistributedSampler`.
    """

    def __init__(
        self,
        sources: Iterable[SourceLike],
        batch_size: int,
        length: int,
        *,
        stride: int = 1,
        fps: float | None = None,
        crop: RandomCrop | Sequence[int] | None = None,
        flip: float = 0.0,
        clips_per_video: int = 1,
        start: Literal["random", "center"] = "random",
        short: Literal["raise", "repeat", "wrap"] = "raise",
        slack: Time = 0.0,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        on_error: Callable[[Any, Exception], object] | None = None,
        prefetch: int = 2,
        pin_memory: bool | None = None,
        **options: Any,
    ) -> None:
        """Takes the options of `framepick.open` and the output options too.

        Args:
            batch_size: The clips in a batch.
            length: The frames in a clip, which are `stride` apart or come at `fps`.
            flip: The probability that a clip is mirrored left to right.
            rank: With `world_size`, this loader's share; by default torch.distributed's.
            on_error: Called with a bad source and its error, and another video takes its place.
                Without it, a bad video raises.
            prefetch: The batches that are read ahead.
            pin_memory: Whether batches are in pinned memory; by default, where there is a GPU.
        """
        check_several(sources)
        if on_error is not None and not callable(on_error):
            raise TypeError(f"on_error must be callable, not {type(on_error).__name__}")
        is_indexable = hasattr(sources, "__getitem__") and hasattr(sources, "__len__")
        # A pandas Series would be indexed by its labels.
        listed = sources if is_indexable and not hasattr(sources, "iloc") else list(sources)
        self._sources = cast("Sequence[SourceLike]", listed)
        opening, self._storage_options = take_open_options(options)
        is_distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
        if rank is None:
            rank = torch.distributed.get_rank() if is_distributed else 0
        if world_size is None:
            world_size = torch.distributed.get_world_size() if is_distributed else 1
        bounds = None
        if isinstance(crop, RandomCrop):
            (a, b), (c, d) = crop.scale, crop.ratio
            bounds = [real(bound, "a bound of RandomCrop") for bound in (a, b, c, d)]
        checked = _Checked(
            batch_size=natural(batch_size, "batch_size", 1),
            clips_per_video=natural(clips_per_video, "clips_per_video", 1),
            start=start,
            crop=bounds,
            flip=float(flip),
            shuffle=bool(shuffle),
            seed=natural(seed, "seed"),
            drop_last=bool(drop_last),
            rank=natural(rank, "rank"),
            world_size=natural(world_size, "world_size", 1),
            processes=_ranks_on_this_machine(world_size),
            prefetch=natural(prefetch, "prefetch", 1),
        )
        clip = _native.Selection.clips(
            [],
            natural(length, "length", 1),
            natural(stride, "stride", 1),
            time(slack, "slack"),
            short,
            None if fps is None else real(fps, "fps"),
        )
        # The result is a tensor, so it may be of bfloat16.
        output = _output.conversion(
            options | {"crop": None if bounds else crop}, out=torch.empty(0)
        )
        count = len(self._sources)
        self._handle = _native.ClipLoader(count, checked, clip, output, open_options(**opening))
        self._on_error, self._warned = on_error, False
        self._pins = torch.cuda.is_available() if pin_memory is None else bool(pin_memory)
        self._epoch, self._next_batch, self._resumes = 0, 0, False
        deciding = "batch_size", "clips_per_video", "shuffle", "seed", "drop_last", "world_size"
        self._order = {"sources": count, **{name: getattr(checked, name) for name in deciding}}

    @property
    def threads(self) -> int:
        """The most threads that it decodes on."""
        return self._handle.threads()

    def __len__(self) -> int:
        return len(self._handle)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch that the next loop goes through."""
        epoch = natural(epoch, "epoch")
        if epoch != self._epoch:
            self._epoch, self._next_batch, self._resumes = epoch, 0, False

    def state_dict(self) -> dict[str, Any]:
        """Where the loop stands. It is the same on every rank."""
        return {"epoch": self._epoch, "batch": self._next_batch, **self._order}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on where `state_dict` stood, without reading what came before."""
        for name, own in self._order.items():
            if state[name] != own:
                raise ValueError(f"the state was saved with {name}={state[name]}, not {own}")
        self._epoch = natural(state["epoch"], "epoch")
        self._next_batch, self._resumes = natural(state["batch"], "batch"), True

    def __iter__(self) -> Iterator[Batch]:
        self._next_batch, self._resumes = self._next_batch if self._resumes else 0, False
        sources, storage_options, on_error = self._sources, self._storage_options, self._on_error

        def report(item: int, error: BaseException) -> None:
            if on_error is None or not isinstance(error, Exception):
                raise error
            on_error(sources[item], error)

        batches = self._handle.epoch(
            self._epoch,
            self._next_batch,
            lambda item: describe(sources[item], storage_options)[0],
            _pinned if self._pins else None,
            report if on_error else None,
        )
        return self._batches(batches)

    def _batches(self, batches: _native.ClipBatches) -> Iterator[Batch]:
        try:
            while (result := batches.next()) is not None:
                self._next_batch += 1
                # Held here, its memory could not be used again for the next but one.
                ready, result = [self._assemble(result)], None
                yield ready.pop()
        finally:
            batches.close()

    def _assemble(self, result: _native.ClipBatch) -> Batch:
        memory, (shape, dtype, _), items, crops, flips, (indices, _, _, damaged, stats, _) = result
        # torch knows when a copy from pinned memory has ended only through the tensor that it made.
        data = memory.base if self._pins else torch.from_numpy(memory)
        damaged = damaged.reshape(len(items), -1)
        if damaged.any() and not self._warned:
            self._warned = True
            item = items[damaged.any(axis=1).argmax()]
            warn_at_caller(f"source {item} is damaged; Batch.damaged flags each such frame")
        return Batch(
            data.view(getattr(torch, dtype)).view(shape),  # type: ignore[union-attr]
            torch.tensor(items),
            torch.from_numpy(indices.reshape(len(items), -1)),
            torch.tensor(crops),
            torch.tensor(flips),
            torch.from_numpy(damaged),
            Stats(*stats),
        )


def _pinned(size: int) -> NDArray[np.uint8]:
    array: NDArray[np.uint8] = torch.empty(size, dtype=torch.uint8, pin_memory=True).numpy()
    return array


def _ranks_on_this_machine(world_size: int) -> int:
    """As torchrun, Open MPI or Slurm tells it. Without them, all ranks are taken to be here."""
    for name in ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_NTASKS_PER_NODE"):
        if os.environ.get(name, "").isdecimal():
            return int(os.environ[name])
    return world_size
