"""Batches of video clips from a PyTorch DataLoader that skips and reports bad files.

python examples/dataloader.py VIDEO...
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch.utils.data import DataLoader, get_worker_info

import framepick


class Batch(NamedTuple):
    """The videos of one step that could be read, and the errors of those that could not."""

    clips: torch.Tensor  # uint8: (video, frame, channel, height, width)
    paths: list[str]
    failures: list[tuple[str, str]]


@dataclass(frozen=True)
class DecodeBatch:
    """A `collate_fn` that decodes each video straight into its place in the batch."""

    frames: int
    size: tuple[int, int]

    def __call__(self, paths: Sequence[str]) -> Batch:
        clips = torch.empty(len(paths), self.frames, 3, *self.size, dtype=torch.uint8)
        if get_worker_info() is not None:
            clips.share_memory_()  # Or torch copies the frames there to hand them over.
        read: list[str] = []
        failures: list[tuple[str, str]] = []
        for path in paths:
            try:
                # Inside a worker framepick uses one thread, so workers do not fight for cores.
                with framepick.open(path) as video:
                    video.sample(
                        self.frames,
                        min_frames=self.frames,  # A short video repeats frames to fill its place.
                        size=self.size,
                        layout="NCHW",
                        out=clips[len(read)],
                    )
            except (framepick.Error, OSError) as error:
                failures.append((path, str(error)))
            else:
                read.append(path)
        return Batch(clips[: len(read)], read, failures)


def main() -> None:
    parser = argparse.ArgumentParser(description="Load videos in batches, as training would.")
    parser.add_argument("videos", nargs="+")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    loader = DataLoader(
        arguments.videos,
        batch_size=4,
        shuffle=True,
        num_workers=arguments.workers,
        collate_fn=DecodeBatch(frames=16, size=(224, 224)),
    )
    for batch in loader:
        for _, reason in batch.failures:
            print(f"skipped {reason}", file=sys.stderr)
        if batch.paths:
            print(f"a batch of shape {tuple(batch.clips.shape)}")


if __name__ == "__main__":
    main()
