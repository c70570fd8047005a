"""KempnerForge's rule: a rate within a minimum and a maximum; the first frame from each time on."""

from __future__ import annotations

import os

import numpy as np

import framepick

SLACK_SECONDS = 0.001


def sample_frames(
    path: str | os.PathLike[str], *, fps: float, min_frames: int, max_frames: int
) -> framepick.Frames:
    """RGB frames spread over the whole video. `PIL.Image.fromarray` makes images of `.data`."""
    with framepick.open(path) as video:
        metadata = video.metadata
        duration = metadata.header_duration or metadata.duration
        count = min(max(round(duration * fps), min_frames), max_frames)
        # The rule compares container times; framepick's count from frame 0.
        seconds = np.linspace(0, duration, count) - SLACK_SECONDS - metadata.start_time
        return video.frames_at(np.maximum(seconds, 0), rule="next")
