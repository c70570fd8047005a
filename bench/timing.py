"""Timing contenders against each other, and checking that they give the same frames."""

from __future__ import annotations

import gc
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Contender = Callable[[], Sequence[Any]]
"""Opens a video, and returns frames as HWC arrays."""

OURS = "framepick"
# Neighbouring frames of the stillest footage are about 30 dB apart.
CLOSE_DB = 35


@dataclass(frozen=True)
class Race:
    seconds: dict[str, float]
    """Each contender's median."""
    agreement: dict[str, str]
    """How each contender's frames compare with the first one's."""

    def best(self, prefix: str) -> str:
        """The fastest of the contenders whose names begin so."""
        return min((n for n in self.seconds if n.startswith(prefix)), key=self.seconds.__getitem__)

    def ratio(self, prefix: str, ours: str = OURS) -> float:
        """That contender's time over framepick's."""
        return self.seconds[self.best(prefix)] / self.seconds[ours]


def agreement(expected: Sequence[Any], actual: Sequence[Any]) -> str:
    """One of "identical", "close" (another build's or scaler's rounding) and "DIFFERENT"."""
    if len(expected) != len(actual):
        return "DIFFERENT"
    verdict = "identical"
    for a, b in zip(expected, actual, strict=True):
        if a.shape != b.shape:
            return "DIFFERENT"
        if not np.array_equal(a, b):
            verdict = "close"
            if np.mean((a[::3].astype(np.float32) - b[::3]) ** 2) > 255**2 / 10 ** (CLOSE_DB / 10):
                return "DIFFERENT"
    return verdict


def timed(contender: Contender) -> tuple[float, Sequence[Any]]:
    gc.collect()
    start = time.perf_counter()
    frames = contender()
    return time.perf_counter() - start, frames


def seconds_of(contender: Contender) -> float:
    """A contender that runs elsewhere keeps its own time."""
    return contender.seconds() if hasattr(contender, "seconds") else timed(contender)[0]


def medians(contenders: Mapping[str, Contender], repeats: int) -> dict[str, float]:
    """Times warm contenders in turns, reversing the order every round."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(repeats):
        for name in list(contenders)[:: (-1) ** turn]:
            times[name].append(seconds_of(contenders[name]))
    return {name: statistics.median(runs) for name, runs in times.items()}


def race(contenders: Mapping[str, Contender], repeats: int, *, compare: bool = True) -> Race:
    """Warm each contender up, comparing its frames with the first one's, and then time them."""
    verdicts: dict[str, str] = {}
    expected = None
    for name, contender in contenders.items():
        frames = contender()
        expected = frames if expected is None else expected
        if compare:
            verdicts[name] = agreement(expected, frames)
    del expected, frames
    return Race(medians(contenders, repeats), verdicts)
