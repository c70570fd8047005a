"""Trains a small video classifier on a folder that has a folder of videos for each class.

python examples/train.py FOLDER
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import torch
from torch import nn

import framepick
from framepick.torch import ClipLoader, RandomCrop


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small video classifier.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--frame-cache", type=framepick.FrameCache, metavar="FOLDER")
    arguments = parser.parse_args()
    videos = sorted(arguments.folder.glob("*/*.mp4"))
    classes = sorted({video.parent.name for video in videos})
    labels = torch.tensor([classes.index(video.parent.name) for video in videos])

    loader = ClipLoader(
        videos,
        batch_size=8,
        length=8,
        stride=4,
        short="wrap",
        clips_per_video=2,
        crop=RandomCrop(scale=(0.5, 1)),
        size=(32, 32),
        flip=0.5,
        layout="CNHW",
        frame_cache=arguments.frame_cache,
        on_error=lambda _, error: print(f"skipped {error}", file=sys.stderr),
    )
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = nn.Sequential(
        nn.Conv3d(3, 16, 3, stride=2),
        nn.BatchNorm3d(16),
        nn.ReLU(),
        nn.Conv3d(16, 32, 3, stride=2),
        nn.ReLU(),
        nn.AdaptiveAvgPool3d(1),
        nn.Flatten(),
        nn.Linear(32, len(classes)),
    ).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)

    for epoch in range(arguments.epochs):
        loader.set_epoch(epoch)
        total = 0.0
        for batch in loader:
            # Bytes are a quarter of the size of floats, so they are scaled on the device.
            clips = batch.data.to(device, non_blocking=True) / 255
            loss = nn.functional.cross_entropy(model(clips), labels[batch.items].to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(loader):.4f}")


if __name__ == "__main__":
    main()
