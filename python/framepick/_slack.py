"""`FRAMEPICK_SLACK`, for frames that a host's own sampler has chosen."""

from __future__ import annotations

from collections.abc import Sequence

from . import _native
from ._video import Video


def moved(video: Video, indices: Sequence[int], slack: float) -> list[int]:
    """Each frame, or a cheaper one within `slack` seconds. Distinct frames stay distinct."""
    if not slack:
        return list(indices)
    engine = video._engine()
    starts = engine.select(video._numbered(indices)).tolist()
    cheapest: list[int] = engine.select(
        _native.Selection.clips(starts, 1, 1, slack, "raise")
    ).tolist()
    return cheapest
