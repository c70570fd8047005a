"""LeRobot's rule: for each time the nearest frame, which must lie within a tolerance."""

from __future__ import annotations

import os
from collections.abc import Sequence

import numpy as np
import torch

import framepick


def decode_video_frames(
    path: str | os.PathLike[str], timestamps: Sequence[float], tolerance_s: float = 1e-4
) -> torch.Tensor:
    """TCHW float32 frames in [0, 1]. Raises ValueError if a time has no frame near enough."""
    return _nearest(path, timestamps, tolerance_s, depth=False)


def decode_depth_frames(
    path: str | os.PathLike[str], timestamps: Sequence[float], tolerance_s: float = 1e-4
) -> torch.Tensor:
    """Likewise for a `gray12le` depth video: one channel, holding each 12-bit code over 4095."""
    return _nearest(path, timestamps, tolerance_s, depth=True)


def _nearest(
    path: str | os.PathLike[str], timestamps: Sequence[float], tolerance_s: float, *, depth: bool
) -> torch.Tensor:
    with framepick.open(path) as video:
        frames = video.frames_at(
            # LeRobot's times are the container's; framepick's count from frame 0.
            np.asarray(timestamps, np.float64) - video.metadata.start_time,
            rule="nearest",
            tolerance=tolerance_s,
            format="gray" if depth else "rgb",
            dtype=np.float32,
            layout="NCHW",
        )
    return torch.from_numpy(frames.data)
