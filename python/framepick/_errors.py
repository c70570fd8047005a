"""What framepick raises and warns."""

import sys
import warnings
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._native import FrameInfo


class Error(Exception):
    """The base of framepick's own errors."""


class FormatError(Error):
    """Not a video, no video stream, no decoder for it, or a damaged saved index."""


class DamagedFrameError(Error):
    """A wanted frame has no picture. The other frames stay readable."""


class LimitError(Error):
    """A video or a request exceeds its `Limits`."""


class StaleIndexError(Error):
    """The index was made from other content."""


class CancelledError(Error):
    """The call's `cancel` event was set. The video stays usable."""


class DamageWarning(UserWarning):
    """Frames are damaged or cut off, or sound was silenced. Given once per video for each."""


def warn_of_damage(name: str, info: "FrameInfo") -> bool:
    """Warns if a read's frames give cause, and returns whether they did."""
    indices, _, _, damaged, _, is_truncated = info
    if is_truncated:
        message = "the file is truncated: it holds less than its header describes"
    elif damaged.any():
        frame = indices[damaged][0]
        message = f"the video is damaged at frame {frame}; Frames.damaged flags each such frame"
    else:
        return False
    warn_at_caller(f"{name}: {message}")
    return True


def warn_at_caller(message: str) -> None:
    """Warns at the first line outside this package, however deep the call is."""
    level = 1
    caller: FrameType | None = sys._getframe()
    while caller and caller.f_globals.get("__name__", "").startswith("framepick."):
        caller, level = caller.f_back, level + 1
    warnings.warn(message, DamageWarning, stacklevel=level)
