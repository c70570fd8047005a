"""LeRobot's own video reader, for tests and benchmarks, without the rest of LeRobot."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from types import ModuleType
from unittest.mock import MagicMock

# What the reader's module imports for encoding and for datasets. They need Python 3.12, or
# libraries that reading does not.
_UNUSED = (
    *("datasets.features.features", "lerobot.configs", "lerobot.utils.import_utils"),
    *("lerobot.datasets.depth_utils", "lerobot.datasets.pyav_utils"),
)


def import_video_utils() -> ModuleType:
    """Imports `lerobot.datasets.video_utils`, but does not run its package's `__init__`."""
    package = importlib.util.find_spec("lerobot.datasets")
    sys.modules.setdefault(package.name, importlib.util.module_from_spec(package))
    sys.modules.update({name: MagicMock() for name in _UNUSED})
    try:
        return importlib.import_module("lerobot.datasets.video_utils")
    finally:
        for name in _UNUSED:
            del sys.modules[name]
