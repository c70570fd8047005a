"""Frames and sound for Qwen2.5-Omni's processor, from a single open."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

import framepick


def omni_inputs(
    processor: Any,
    text: str,
    source: str | os.PathLike[str],
    *,
    start: float = 0.0,
    end: float | None = None,
    fps: float = 2.0,
) -> Any:
    """The model's inputs for a prompt with one video token, whose frames and sound interleave."""
    with framepick.open(source) as video:
        end = video.metadata.duration if end is None else end
        # The model takes frame n to be at n / fps seconds of the sound, so the steps must be exact.
        frames = video.frames_at(np.arange(start, end, 1 / fps), layout="NCHW")
        rate = processor.feature_extractor.sampling_rate
        audio = video.audio(start, end, sample_rate=rate, channels=1)
    return processor(
        text=text,
        videos=[frames.data],
        audio=[audio.data[0]],
        load_audio_from_video=True,
        audio_from_video_indices=[0],
        videos_kwargs={"fps": fps, "do_sample_frames": False},
        return_tensors="pt",
    )
