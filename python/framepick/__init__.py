"""Exactly the frames you ask for, out of a video, fast.

with framepick.open("talk.mp4") as video:
    batch = video.sample(32, size=(252, 448))
    last = video[-1]
"""

from ._archive import members
from ._audio import Audio, Track
from ._cache import VideoCache
from ._concat import Concat, concat
from ._errors import (
    CancelledError,
    DamagedFrameError,
    DamageWarning,
    Error,
    FormatError,
    LimitError,
    StaleIndexError,
)
from ._frame_cache import FrameCache
from ._index import Index
from ._many import sample_many
from ._member import Member
from ._native import __version__, ffmpeg_version
from ._options import Limits
from ._output import Fit, Patches
from ._results import Frames, Metadata, Plan, Run, Stats, Verification
from ._video import Video, open

__all__ = [
    "Audio",
    "CancelledError",
    "Concat",
    "DamageWarning",
    "DamagedFrameError",
    "Error",
    "Fit",
    "FormatError",
    "FrameCache",
    "Frames",
    "Index",
    "LimitError",
    "Limits",
    "Member",
    "Metadata",
    "Patches",
    "Plan",
    "Run",
    "StaleIndexError",
    "Stats",
    "Track",
    "Verification",
    "Video",
    "VideoCache",
    "__version__",
    "concat",
    "ffmpeg_version",
    "members",
    "open",
    "sample_many",
]

# Tracebacks and pickles should hold the public names, which outlive the private modules.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
del _name
